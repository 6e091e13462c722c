// SPDX-License-Identifier: GPL-2.0
/* The requester's sending side: starting requests, and cutting them into packets. */
#include "queue/late.h"
#include "transport/ib/completer.h"
#include "transport/ib/dci.h"
#include "transport/ib/diagnose.h"
#include "transport/ib/direct.h"
#include "transport/ib/requester.h"
#include "transport/ib/tx.h"
#include "transport/ib/ud.h"

/* Often enough that the smallest window always holds a packet that asks for an ACK. */
#define ACK_INTERVAL	(SOFTHCA_MIN_CWND / 2)

static bool must_wait(const struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	const struct softhca_requester *requester = &to_ibt(sqp)->requester;

	if (READ_ONCE(sqp->qp.state) != IB_QPS_RTS || softhca_late_holds_next(sqp))
		return true;
	/* An earlier request may yet be sent again through the key that this one ends. */
	if (wr->opcode == IB_WR_LOCAL_INV)
		return sqp->sq.completed != sqp->sq.sending;
	return wr->flags & IB_SEND_FENCE && requester->reads;
}

/*
 * Carry out a local request, and count the packets of any other. The lkeys of data to be sent
 * are checked now. Those of a READ or an atomic are checked when its response arrives, as on
 * an adapter, so the request has its remote effect whatever they are.
 */
static enum ib_wc_status start_wqe(struct softhca_qp_priv *sqp, struct softhca_ibt_wqe *wqe)
{
	const struct softhca_qp *qp = &sqp->qp;
	struct softhca_send *wr = &wqe->base.wr;
	struct softhca_sgl data;

	wqe->first_psn = to_ibt(sqp)->requester.next_psn;
	if (softhca_execute_local(sqp, wr))
		return wr->wqe.status;
	if (softhca_wr_reads(wr) && !sqp->attrs.max_rd_atomic)
		return softhca_send_error(sqp, wr, IB_WC_LOC_QP_OP_ERR,
					  "its QP's max_rd_atomic is 0");
	data = softhca_wr_sgl(sqp, wr, 0);
	if (!softhca_wr_reads(wr) && !softhca_sgl_valid(&data))
		return softhca_send_key_error(sqp, wr, &data);
	if (unlikely(sqp->audit) && !softhca_qp_is_datagram(qp))
		softhca_audit_peer(sqp, wr);
	wqe->packets = softhca_qp_is_datagram(qp) ? 1 : softhca_packets_for(sqp, wr->wqe.length);
	return IB_WC_SUCCESS;
}

static u8 request_operation(enum ib_wr_opcode opcode, bool first, bool last)
{
	bool is_write = opcode == IB_WR_RDMA_WRITE || opcode == IB_WR_RDMA_WRITE_WITH_IMM;
	bool has_imm = opcode == IB_WR_SEND_WITH_IMM || opcode == IB_WR_RDMA_WRITE_WITH_IMM;
	/* The WRITE operations repeat the order of the SENDs. */
	u8 base = is_write ? IB_OPCODE_RDMA_WRITE_FIRST : IB_OPCODE_SEND_FIRST;

	if (opcode == IB_WR_RDMA_READ)
		return IB_OPCODE_RDMA_READ_REQUEST;
	if (opcode == IB_WR_ATOMIC_CMP_AND_SWP)
		return IB_OPCODE_COMPARE_SWAP;
	if (opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
		return IB_OPCODE_FETCH_ADD;
	if (!last)
		return base + (first ? IB_OPCODE_SEND_FIRST : IB_OPCODE_SEND_MIDDLE);
	if (opcode == IB_WR_SEND_WITH_INV)
		return first ? IB_OPCODE_SEND_ONLY_WITH_INVALIDATE :
			       IB_OPCODE_SEND_LAST_WITH_INVALIDATE;
	return base + (first ? IB_OPCODE_SEND_ONLY : IB_OPCODE_SEND_LAST) + has_imm;
}

/* A piece of a message: one packet, a READ segment, or a run on the direct path. */
struct segment {
	struct softhca_packet packet;
	struct softhca_sgl data;
	u32 bytes;
	u32 packets;
};

/* From next_psn to the end of the message, or to a multiple of @unit bytes within it. */
static __always_inline void build_segment(struct softhca_qp_priv *sqp,
					  const struct softhca_ibt_wqe *wqe, u32 unit,
					  struct segment *seg)
{
	u32 psn = to_ibt(sqp)->requester.next_psn;
	u32 offset = (psn - wqe->first_psn) << softhca_mtu_shift(sqp);
	struct softhca_packet *packet = &seg->packet;
	const struct softhca_send *wr = &wqe->base.wr;
	bool last;

	seg->bytes = min_t(u32, wr->wqe.length - offset, unit - (offset & (unit - 1)));
	seg->packets = softhca_packets_for(sqp, seg->bytes);
	seg->data = softhca_wr_sgl(sqp, wr, offset);
	last = offset + seg->bytes == wr->wqe.length;

	*packet = (struct softhca_packet) {
		.pkey = softhca_pkey(sqp),
		.dest_qpn = sqp->attrs.dest_qp_num,
		.psn = psn & SOFTHCA_PSN_MASK,
		.ack_request = softhca_qp_is_reliable(&sqp->qp) &&
			       (last || psn % ACK_INTERVAL == 0),
		.srqn = wr->srqn,
		.imm_data = wr->imm_data,
		.address = wr->remote.address + offset,
		.rkey = wr->remote.rkey,
		.dma_length = wr->opcode == IB_WR_RDMA_READ ? seg->bytes : wr->wqe.length,
		.swap_add = wr->remote.compare_add,
	};
	softhca_set_opcode(sqp, packet, request_operation(wr->opcode, !offset, last));
	if (wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP) {
		packet->swap_add = wr->remote.swap;
		packet->compare = wr->remote.compare_add;
	}
	if (packet->flags & SOFTHCA_HAS_PAYLOAD)
		packet->length = seg->bytes;
	packet->solicited = last && wr->flags & IB_SEND_SOLICITED &&
			    packet->flags & (SOFTHCA_SEND | SOFTHCA_HAS_IMM);
}

static void mark_sent(struct softhca_qp_priv *sqp, u32 packets)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;

	if (requester->next_psn != requester->high_psn)
		softhca_count(sqp->qp.object.dev, SOFTHCA_RETRANSMITTED_PACKETS);
	requester->next_psn += packets;
	if ((s32)(requester->next_psn - requester->high_psn) > 0)
		requester->high_psn = requester->next_psn;
}

enum direct_result { DIRECT_DONE, DIRECT_AWAITS_PAGES, DIRECT_LEFT_TO_PACKETS };

static enum direct_result send_directly(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
					struct softhca_ibt_wqe *wqe, struct softhca_device *peer)
{
	struct segment seg;
	int syndrome;

	build_segment(sqp, wqe, SOFTHCA_PASS_BYTES, &seg);
	if (softhca_send_awaits_pages(sqp, &seg.data, seg.bytes))
		return DIRECT_AWAITS_PAGES;
	seg.packet.read_left = wqe->base.wr.wqe.length - seg.data.offset;
	if (seg.packet.flags & SOFTHCA_LAST)
		seg.packet.written_early = min_t(u32, wqe->base.written_early, seg.bytes);
	syndrome = softhca_direct_request(sqp, peer, &seg.packet, &seg.data);
	if (syndrome < 0)
		return DIRECT_LEFT_TO_PACKETS;
	softhca_pass_charge(pass, seg.bytes);

	if (syndrome != SOFTHCA_SYNDROME_ACK && softhca_qp_is_reliable(&sqp->qp)) {
		softhca_handle_nak(sqp, syndrome);
		return DIRECT_DONE;
	}
	if (softhca_wr_is_atomic(&wqe->base.wr)) {
		struct softhca_sgl original = { .bytes = &seg.packet.orig_data };

		if (softhca_copy(&seg.data, &original, sizeof(u64)) != SOFTHCA_COPIED) {
			/* As a packet it is a duplicate, which gets the same answer again. */
			if (softhca_copy_faulted(&sqp->sq.fault, &seg.data, sizeof(u64)))
				return DIRECT_LEFT_TO_PACKETS;
			wqe->base.wr.wqe.status = softhca_send_key_error(sqp, &wqe->base.wr, &seg.data);
		}
	}
	mark_sent(sqp, seg.packets);
	softhca_packets_acked(sqp, seg.packets);
	return DIRECT_DONE;
}

/* Return: false if an acknowledgement or a page must come first. */
static bool send_packet(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			struct softhca_ibt_wqe *wqe)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	bool reads = softhca_wr_reads(&wqe->base.wr);
	struct segment seg;

	if (!softhca_qp_is_reliable(&sqp->qp) && softhca_must_pause(sqp, pass))
		return false;
	if (unlikely(to_ibt(sqp)->dci) && !softhca_dci_connect(sqp, pass))
		return false;
	if (requester->next_psn - requester->unacked_psn >= requester->cwnd ||
	    (reads && requester->reads >= sqp->attrs.max_rd_atomic))
		return false;

	build_segment(sqp, wqe, softhca_mtu(sqp) * (reads ? SOFTHCA_READ_SEGMENT : 1), &seg);
	if (reads && softhca_send_awaits_pages(sqp, &seg.data, seg.bytes))
		return false;
	if (softhca_tx_packet(sqp, pass, &seg.packet, &seg.data) == -EFAULT) {
		if (softhca_copy_faulted(&sqp->sq.fault, &seg.data, seg.bytes))
			return false;
		wqe->base.wr.wqe.status = softhca_send_key_error(sqp, &wqe->base.wr, &seg.data);
		return true;
	}
	if (requester->unacked_psn == requester->high_psn)
		softhca_restart_ack_timer(sqp);
	mark_sent(sqp, seg.packets);
	if (unlikely(wqe->base.passes_reads) && seg.packet.flags & SOFTHCA_LAST) {
		wqe->base.passes_reads = false;
		requester->rereads = requester->reads;
	}
	requester->reads += reads;
	if (!softhca_qp_is_reliable(&sqp->qp))
		softhca_packets_acked(sqp, seg.packets);
	return true;
}

static bool send_segment(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			 struct softhca_ibt_wqe *wqe)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	struct softhca_device *peer;

	if (softhca_qp_is_datagram(&sqp->qp)) {
		if (softhca_must_pause(sqp, pass) || !softhca_send_datagram(sqp, pass, &wqe->base.wr))
			return false;
		mark_sent(sqp, 1);
		softhca_packets_acked(sqp, 1);
		return true;
	}

	/* Only packets can overlap. A copy must not overtake one, so they drain before it. */
	peer = wqe->base.overlaps ? NULL : softhca_direct_peer(sqp, pass);
	if (peer && requester->next_psn == requester->unacked_psn) {
		enum direct_result result = skb_queue_empty(&pass->output) ?
					    send_directly(sqp, pass, wqe, peer) :
					    DIRECT_LEFT_TO_PACKETS;

		if (result != DIRECT_LEFT_TO_PACKETS)
			return result == DIRECT_DONE;
	} else if (peer && requester->next_psn == wqe->first_psn) {
		return false;
	}
	return send_packet(sqp, pass, wqe);
}

/* Return: whether anything happened. */
static bool requester_step(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	struct softhca_ibt_wqe *wqe;

	if (requester->rnr_waiting ||
	    (sqp->sq.sending == sqp->sq.fetched && !softhca_fetch_send(sqp)))
		return false;
	wqe = to_ibt_wqe(softhca_sq_wqe(sqp, sqp->sq.sending));
	if (!wqe->base.started) {
		if (must_wait(sqp, &wqe->base.wr) ||
		    (unlikely(to_ibt(sqp)->dci) && !softhca_dci_aim(sqp, pass, &wqe->base.wr)))
			return false;
		if (unlikely(wqe->base.late))
			softhca_late_start(sqp, pass, &wqe->base);
		if (wqe->base.wr.wqe.status == IB_WC_SUCCESS)
			wqe->base.wr.wqe.status = start_wqe(sqp, wqe);
		wqe->base.started = true;
		if (!wqe->packets)
			softhca_pass_charge(pass, 0);
	}

	/* A failed request holds up the rest until it is the oldest, and can be reported. */
	if (wqe->base.wr.wqe.status != IB_WC_SUCCESS)
		return sqp->sq.sending == sqp->sq.completed;
	if (requester->next_psn - wqe->first_psn < wqe->packets)
		return send_segment(sqp, pass, wqe);
	sqp->sq.sending++;
	return true;
}

static bool is_sending(const struct softhca_qp *qp)
{
	enum ib_qp_state state = READ_ONCE(qp->state);

	return state == IB_QPS_RTS || state == IB_QPS_SQD;
}

void softhca_requester_run(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_qp *qp = &sqp->qp;

	/* Responses come first, so that a late pass does not look like a silent peer. */
	if (softhca_backlog_packets(&to_ibt(sqp)->responses))
		softhca_handle_responses(sqp, pass);
	if (is_sending(qp) && pass->budget > 0)
		softhca_check_timers(sqp);
	while (is_sending(qp) && pass->budget > 0 && requester_step(sqp, pass))
		softhca_complete_acked(sqp);
	if (!softhca_qp_is_reliable(qp))
		softhca_mark_order(sqp, pass);
	else if (is_sending(qp))
		softhca_arm_timers(sqp);
	if (unlikely(to_ibt(sqp)->dci))
		softhca_dci_end_pass(sqp, pass);
}
