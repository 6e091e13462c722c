// SPDX-License-Identifier: GPL-2.0
/* The responder on the wire: PSN checks, duplicates, and sending ACKs, NAKs and responses. */
#include "link/batch.h"
#include "transport/ib/dct.h"
#include "transport/ib/execute.h"
#include "transport/ib/responder.h"
#include "transport/ib/rx.h"
#include "transport/ib/tx.h"
#include "transport/ib/ud.h"

static struct softhca_packet response_packet(const struct softhca_qp_priv *sqp, u8 operation,
					     u32 psn, u8 syndrome)
{
	struct softhca_packet packet = {
		.pkey = softhca_pkey(sqp),
		.dest_qpn = sqp->attrs.dest_qp_num,
		.psn = psn,
		.syndrome = syndrome,
		.msn = sqp->rq.msn,
	};

	softhca_set_opcode(sqp, &packet, operation);
	return packet;
}

/* One that has an AETH, and nothing after it. */
void softhca_send_response(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u8 operation,
			   u32 psn, u8 syndrome)
{
	struct softhca_packet packet = response_packet(sqp, operation, psn, syndrome);

	softhca_tx_packet(sqp, pass, &packet, NULL);
}

static void send_aeth(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u32 psn,
		      u8 syndrome)
{
	softhca_count_nak(sqp->qp.object.dev, syndrome, true);
	softhca_send_response(sqp, pass, IB_OPCODE_ACKNOWLEDGE, psn, syndrome);
}

/* Responses leave in order, so any other one is preceded by this. */
void softhca_send_due_ack(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	if (!to_ibt(sqp)->responder.ack_due)
		return;
	to_ibt(sqp)->responder.ack_due = false;
	send_aeth(sqp, pass, to_ibt(sqp)->responder.ack_psn, SOFTHCA_SYNDROME_ACK);
}

static void owe_ack(struct softhca_qp_priv *sqp, const struct softhca_packet *request)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	const struct softhca_resource *last = softhca_resource(sqp, responder->resources_taken - 1);
	u32 latest = (responder->expected_psn - 1) & SOFTHCA_PSN_MASK;

	if (!request->ack_request && !(request->flags & SOFTHCA_LAST))
		return;
	/*
	 * A duplicate gets the latest PSN too, unless a READ or an atomic came after it. Some
	 * requesters complete those on an ACK, without the data.
	 */
	if (request->psn == latest || !last->flags ||
	    softhca_psn_distance(last->psn, request->psn) < 0)
		responder->ack_psn = latest;
	else if (!responder->ack_due)
		responder->ack_psn = request->psn;
	responder->ack_due = true;
}

/* Every NAK packet is sent here. On the direct path, a NAK is only a return value. */
void softhca_send_nak(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u32 psn, u8 syndrome)
{
	softhca_send_due_ack(sqp, pass);
	send_aeth(sqp, pass, psn, syndrome);
}

static void send_atomic_ack(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u32 psn,
			    u64 original)
{
	struct softhca_packet packet = response_packet(sqp, IB_OPCODE_ATOMIC_ACKNOWLEDGE, psn,
						       SOFTHCA_SYNDROME_ACK);

	packet.orig_data = original;
	softhca_send_due_ack(sqp, pass);
	softhca_tx_packet(sqp, pass, &packet, NULL);
}

static void start_read_resp(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			    const struct softhca_packet *read, bool replay)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;

	softhca_send_due_ack(sqp, pass);
	responder->read_resp.replay = replay;
	responder->read_resp.psn = read->psn;
	responder->read_resp.offset = 0;
	responder->read_resp.srqn = read->srqn;
	responder->read_resp.source =
		(struct ib_sge){ read->address, read->dma_length, read->rkey };
	WRITE_ONCE(responder->read_resp.active, true);
}

static void end_read_resp(struct softhca_responder *responder)
{
	WRITE_ONCE(responder->read_resp.active, false);
	WRITE_ONCE(responder->resources_freed, responder->resources_taken);
}

static u8 read_resp_operation(bool first, bool last)
{
	if (first)
		return last ? IB_OPCODE_RDMA_READ_RESPONSE_ONLY :
			      IB_OPCODE_RDMA_READ_RESPONSE_FIRST;
	return last ? IB_OPCODE_RDMA_READ_RESPONSE_LAST : IB_OPCODE_RDMA_READ_RESPONSE_MIDDLE;
}

static void send_read_resp(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_read_resp *resp = &to_ibt(sqp)->responder.read_resp;
	u32 left = resp->source.length - resp->offset;
	bool last = left <= softhca_mtu(sqp);
	struct softhca_packet packet;
	struct softhca_rx_target rx;
	struct softhca_sgl source;
	bool readable = false, waits = false;

	packet = response_packet(sqp, read_resp_operation(!resp->offset, last), resp->psn,
				 SOFTHCA_SYNDROME_ACK);
	packet.length = min(left, softhca_mtu(sqp));
	if (softhca_rx_target_get(&rx, sqp, resp->srqn)) {
		source = softhca_remote_sgl(&rx, &resp->source, resp->offset,
					    IB_ACCESS_REMOTE_READ);
		readable = softhca_tx_packet(sqp, pass, &packet, &source) != -EFAULT;
		waits = !readable && softhca_copy_faulted(sqp->rq.fault, &source, packet.length);
		/* A refused key fails the QP, but that of a duplicate may rightly have gone. */
		if (!readable && !waits && !resp->replay)
			softhca_reject_key(sqp, &packet, &source);
		softhca_rx_target_put(&rx);
	} else if (!resp->replay) {
		softhca_reject_request(sqp, &packet, IB_NAK_REMOTE_ACCESS_ERROR,
				       "its SRQ %u has been destroyed", resp->srqn);
	}
	/* A requester heeds these only if it still awaits the data. It then repeats the rest. */
	if (waits)
		softhca_send_nak(sqp, pass, resp->psn, softhca_paging_nak(sqp));
	else if (!readable)
		softhca_send_nak(sqp, pass, resp->psn, IB_NAK_REMOTE_ACCESS_ERROR);
	else
		to_ibt(sqp)->responder.paging_naks = 0;
	resp->psn = (resp->psn + 1) & SOFTHCA_PSN_MASK;
	resp->offset += packet.length;
	if (last || !readable)
		end_read_resp(&to_ibt(sqp)->responder);
}

/* A requester that has gone back would discard the rest of a long reply. */
static void abandon_stale_read_resp(struct softhca_qp_priv *sqp)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	struct sk_buff_head *waiting = &to_ibt(sqp)->requests.skbs;
	struct sk_buff *skb, *retry = NULL;
	unsigned long flags;

	if (responder->read_resp.source.length <= SOFTHCA_READ_SEGMENT * softhca_mtu(sqp))
		return;
	/* What is sent again is never in a batch. */
	spin_lock_irqsave(&waiting->lock, flags);
	skb_queue_walk(waiting, skb)
		if (!softhca_is_batch(skb) &&
		    softhca_psn_distance(softhca_bth_psn(skb->data), responder->read_resp.psn) < 0)
			retry = skb;
	spin_unlock_irqrestore(&waiting->lock, flags);
	/* The responder's lock keeps it queued. */
	if (retry && softhca_rx_would_accept(sqp, retry))
		end_read_resp(responder);
}

/* A READ may be repeated from any of its packets on, but not for other memory. */
static bool is_duplicate_of(const struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
			    const struct softhca_resource *original)
{
	u64 skipped = (u64)((packet->psn - original->psn) & SOFTHCA_PSN_MASK) <<
		      softhca_mtu_shift(sqp);

	if (!(packet->flags & original->flags) || packet->srqn != original->srqn)
		return false;
	if (packet->flags & SOFTHCA_ATOMIC)
		return !skipped;
	return packet->rkey == original->source.lkey &&
	       packet->address == original->source.addr + skipped &&
	       skipped + packet->dma_length <= original->source.length &&
	       (packet->dma_length || !original->source.length);
}

/* One that matches no saved request is dropped, so a peer cannot try out keys with it. */
static void answer_duplicate(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			     const struct softhca_packet *packet)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	const struct softhca_resource *original;

	softhca_count(sqp->qp.object.dev, SOFTHCA_DUPLICATE_REQUESTS);
	if (!(packet->flags & (SOFTHCA_READ | SOFTHCA_ATOMIC))) {
		owe_ack(sqp, packet);
		return;
	}
	for (u32 age = 1; age <= to_ibt(sqp)->num_resources; age++) {
		original = softhca_resource(sqp, responder->resources_taken - age);
		if (!is_duplicate_of(sqp, packet, original))
			continue;
		if (packet->flags & SOFTHCA_ATOMIC)
			send_atomic_ack(sqp, pass, packet->psn, original->orig_data);
		else if (sqp->attrs.qp_access_flags & IB_ACCESS_REMOTE_READ)
			start_read_resp(sqp, pass, packet, true);
		return;
	}
}

static int execute_packet(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
			 const struct softhca_sgl *payload)
{
	u32 mtu = softhca_mtu(sqp);

	if (packet->flags & SOFTHCA_UNSUPPORTED)
		return softhca_reject_invalid(sqp, packet, "opcode %#x is not supported",
					      packet->opcode);
	if (packet->flags & SOFTHCA_LAST ? packet->length > mtu : packet->length != mtu)
		return softhca_reject_invalid(sqp, packet,
					      "a packet has %u bytes, and this QP's path_mtu is %u; both ends need the same",
					      packet->length, mtu);
	return softhca_execute(sqp, packet, packet->flags & SOFTHCA_READ ? NULL : payload);
}

/*
 * Requests are carried out one by one, so what counts is how many READs and atomics had yet
 * to be answered when this one arrived. An adapter would have needed a resource for each.
 * A DCT has as many for each connection as any DCI can use.
 */
static bool lacks_resource(const struct softhca_qp_priv *sqp,
			   const struct softhca_packet *packet, const struct sk_buff *skb)
{
	s32 held = to_ibt(sqp)->responder.resources_taken - softhca_resources_freed_at(skb);

	return packet->flags & (SOFTHCA_READ | SOFTHCA_ATOMIC) && !to_ibt(sqp)->dct &&
	       held >= sqp->attrs.max_dest_rd_atomic && !softhca_continues_read(sqp, packet);
}

/* Once a request has been carried out, the PSNs agree, and only loss can explain another. */
static void log_unexpected_psn(struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
			       s32 ahead)
{
	const struct softhca_responder *responder = &to_ibt(sqp)->responder;

	if (!responder->established &&
	    softhca_is_first(sqp,
			     ahead < 0 ? SOFTHCA_DUPLICATE_REQUESTS : SOFTHCA_SENT_SEQUENCE_NAKS))
		softhca_log_qp(&sqp->qp,
			       "dropped a packet: its PSN is %u and rq_psn is %u, so %s; the sq_psn of qp %u must be the same",
			       packet->psn, responder->expected_psn,
			       ahead < 0 ? "it passes for a duplicate" : "earlier ones seem lost",
			       sqp->attrs.dest_qp_num);
}

static void receive_reliable(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			     const struct sk_buff *skb, struct softhca_packet *packet,
			     const struct softhca_sgl *payload)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	s32 ahead = softhca_psn_distance(packet->psn, responder->expected_psn);
	int syndrome;

	if (unlikely(ahead))
		log_unexpected_psn(sqp, packet, ahead);
	if (ahead < 0) {
		answer_duplicate(sqp, pass, packet);
		return;
	}
	if (ahead > 0) {
		if (softhca_seq_err_is_new(&responder->seq_err, packet->psn))
			softhca_send_nak(sqp, pass, responder->expected_psn, IB_NAK_PSN_ERROR);
		return;
	}

	if (lacks_resource(sqp, packet, skb))
		syndrome = softhca_reject_invalid(sqp, packet,
						  "more are outstanding than this QP's max_dest_rd_atomic %u; lower the peer's max_rd_atomic",
						  sqp->attrs.max_dest_rd_atomic);
	else
		syndrome = execute_packet(sqp, packet, payload);
	if (syndrome != SOFTHCA_SYNDROME_ACK) {
		/* The requester knows to go back, so what follows needs no NAK of its own. */
		responder->seq_err = (struct softhca_seq_err) { true, packet->psn };
		softhca_send_nak(sqp, pass, packet->psn, syndrome);
	} else if (packet->flags & SOFTHCA_READ) {
		start_read_resp(sqp, pass, packet, false);
	} else if (packet->flags & SOFTHCA_ATOMIC) {
		send_atomic_ack(sqp, pass, packet->psn, packet->orig_data);
	} else {
		owe_ack(sqp, packet);
	}
}

/* A missing packet loses its message, and the next message's first packet starts afresh. */
static void receive_uc(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
		       const struct softhca_sgl *payload)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;

	if (packet->flags & SOFTHCA_FIRST || packet->psn != responder->expected_psn)
		responder->operation = 0;
	execute_packet(sqp, packet, payload);
}

/*
 * An unreliable packet needs no answer, so it is carried out where it arrives. It waits in no
 * backlog that could overflow, and a local sender pays for it.
 */
void softhca_receive_unreliable(struct softhca_qp_priv *sqp, const struct sk_buff *skb)
{
	struct softhca_rx_packet rx;

	spin_lock(&sqp->rq.lock);
	if (softhca_rx_accept(sqp, skb, &rx)) {
		if (softhca_qp_is_datagram(&sqp->qp))
			softhca_receive_datagram(sqp, &rx.packet, &rx.payload, &rx.info);
		else
			receive_uc(sqp, &rx.packet, &rx.payload);
	}
	spin_unlock(&sqp->rq.lock);
}

/* A READ is answered in full before the next request is looked at, which keeps all in order. */
void softhca_responder_run(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	struct softhca_rx_packet rx;
	struct sk_buff *skb;

	lockdep_assert_held(&sqp->rq.lock);

	if (sqp->qp.state == IB_QPS_ERR) {
		end_read_resp(responder);
		if (to_ibt(sqp)->dct)
			softhca_dct_close_all(sqp);
	} else if (responder->read_resp.active) {
		abandon_stale_read_resp(sqp);
	}
	while (pass->budget > 0) {
		if (responder->read_resp.active) {
			send_read_resp(sqp, pass);
			continue;
		}
		skb = softhca_backlog_take(sqp, &to_ibt(sqp)->requests);
		if (!skb)
			break;
		softhca_pass_charge(pass, 0);
		if (softhca_rx_accept(sqp, skb, &rx) &&
		    (likely(!to_ibt(sqp)->dct) || softhca_dct_receive(sqp, pass, &rx)))
			receive_reliable(sqp, pass, skb, &rx.packet, &rx.payload);
		consume_skb(skb);
	}
	softhca_send_due_ack(sqp, pass);
}
