// SPDX-License-Identifier: GPL-2.0
/* The responder on the wire: sequence checks, duplicates and answers. */
#include "queue/qp.h"

static struct softhca_packet response(const struct softhca_engine *engine, u8 operation, u32 psn,
				      u8 syndrome)
{
	struct softhca_packet packet = {
		.pkey = softhca_pkey(engine),
		.dest_qpn = engine->attrs.dest_qpn,
		.psn = psn,
		.syndrome = syndrome,
		.msn = engine->responder.msn,
	};

	softhca_packet_set_opcode(&packet, softhca_service(&engine->qp) | operation);
	return packet;
}

static void send_aeth(struct softhca_engine *engine, struct softhca_pass *pass, u32 psn,
		      u8 syndrome)
{
	struct softhca_packet packet = response(engine, IB_OPCODE_ACKNOWLEDGE, psn, syndrome);

	softhca_count_refusal(engine->qp.object.dev, syndrome, true);
	softhca_emit(engine, pass, &packet, NULL);
}

/* Responses leave in order, so any other one is preceded by this. */
static void send_due_ack(struct softhca_engine *engine, struct softhca_pass *pass)
{
	if (!engine->responder.ack_due)
		return;
	engine->responder.ack_due = false;
	send_aeth(engine, pass, engine->responder.ack_psn, SOFTHCA_SYNDROME_ACK);
}

static void owe_ack(struct softhca_responder *responder, const struct softhca_packet *request)
{
	if (!request->ack_request && !(request->traits & SOFTHCA_LAST))
		return;
	/* A duplicate too is answered with the latest PSN, which is all that has been done. */
	responder->ack_psn = (responder->expected_psn - 1) & SOFTHCA_PSN_MASK;
	responder->ack_due = true;
}

static void send_nak(struct softhca_engine *engine, struct softhca_pass *pass, u32 psn, u8 syndrome)
{
	send_due_ack(engine, pass);
	send_aeth(engine, pass, psn, syndrome);
}

static void send_original(struct softhca_engine *engine, struct softhca_pass *pass, u32 psn,
			  u64 original)
{
	struct softhca_packet packet = response(engine, IB_OPCODE_ATOMIC_ACKNOWLEDGE, psn,
						SOFTHCA_SYNDROME_ACK);

	packet.original = original;
	send_due_ack(engine, pass);
	softhca_emit(engine, pass, &packet, NULL);
}

static void start_reply(struct softhca_engine *engine, struct softhca_pass *pass,
			const struct softhca_packet *read, bool replay)
{
	struct softhca_responder *responder = &engine->responder;

	send_due_ack(engine, pass);
	responder->reply.replay = replay;
	responder->reply.psn = read->psn;
	responder->reply.offset = 0;
	responder->reply.srqn = read->srqn;
	responder->reply.source = (struct ib_sge) { read->address, read->dma_length, read->rkey };
	WRITE_ONCE(responder->reply.active, true);
}

static void end_reply(struct softhca_responder *responder)
{
	WRITE_ONCE(responder->reply.active, false);
	WRITE_ONCE(responder->resources_freed, responder->resources_taken);
}

static u8 reply_operation(bool first, bool last)
{
	if (first)
		return last ? IB_OPCODE_RDMA_READ_RESPONSE_ONLY :
			      IB_OPCODE_RDMA_READ_RESPONSE_FIRST;
	return last ? IB_OPCODE_RDMA_READ_RESPONSE_LAST : IB_OPCODE_RDMA_READ_RESPONSE_MIDDLE;
}

static void continue_reply(struct softhca_engine *engine, struct softhca_pass *pass)
{
	typeof(engine->responder.reply) *reply = &engine->responder.reply;
	u32 left = reply->source.length - reply->offset;
	bool last = left <= softhca_mtu(engine);
	struct softhca_packet packet;
	struct softhca_scope scope;
	struct softhca_data source;
	bool readable = false;

	packet = response(engine, reply_operation(!reply->offset, last), reply->psn,
			  SOFTHCA_SYNDROME_ACK);
	packet.length = min(left, softhca_mtu(engine));
	if (softhca_scope_open(&scope, engine, reply->srqn)) {
		source = softhca_remote_data(&scope, &reply->source, reply->offset,
					     IB_ACCESS_REMOTE_READ);
		readable = softhca_emit(engine, pass, &packet, &source) != SOFTHCA_EMIT_BAD_DATA;
		softhca_scope_close(&scope);
	}
	/*
	 * The network may repeat a READ long after it has completed and its key has gone,
	 * so this QP goes on. A requester heeds the NAK only if it still awaits the data.
	 */
	if (!readable && reply->replay) {
		end_reply(&engine->responder);
		send_nak(engine, pass, reply->psn, IB_NAK_REMOTE_ACCESS_ERROR);
		return;
	}
	if (!readable) {
		send_nak(engine, pass, reply->psn,
			 softhca_refuse(engine, IB_NAK_REMOTE_ACCESS_ERROR,
					"the READ's key was refused"));
		return;
	}
	reply->psn = (reply->psn + 1) & SOFTHCA_PSN_MASK;
	reply->offset += packet.length;
	if (last)
		end_reply(&engine->responder);
}

/* A requester that has gone back would discard the rest of a long reply. */
static void abandon_reply_if_stale(struct softhca_engine *engine)
{
	struct softhca_responder *responder = &engine->responder;
	struct sk_buff *skb, *retry = NULL;
	unsigned long flags;

	if (responder->reply.source.length <= SOFTHCA_READ_SEGMENT * softhca_mtu(engine))
		return;
	spin_lock_irqsave(&engine->requests.lock, flags);
	skb_queue_walk(&engine->requests, skb)
		if (softhca_psn_distance(softhca_bth_psn(skb->data), responder->reply.psn) < 0)
			retry = skb;
	spin_unlock_irqrestore(&engine->requests.lock, flags);
	/* The responder's lock keeps it queued. */
	if (retry && softhca_would_admit(engine, retry))
		end_reply(responder);
}

/* A READ may be repeated from any of its packets on, but not for other memory. */
static bool repeats(const struct softhca_engine *engine, const struct softhca_packet *packet,
		    const struct softhca_resource *original)
{
	u64 skipped = (u64)((packet->psn - original->psn) & SOFTHCA_PSN_MASK) <<
		      softhca_mtu_shift(engine);

	if (!(packet->traits & original->traits) || packet->srqn != original->srqn)
		return false;
	if (packet->traits & SOFTHCA_ATOMIC)
		return !skipped;
	return packet->rkey == original->source.lkey &&
	       packet->address == original->source.addr + skipped &&
	       skipped + packet->dma_length <= original->source.length &&
	       (packet->dma_length || !original->source.length);
}

/* One that matches no saved request is dropped, so a peer cannot try out keys with it. */
static void answer_duplicate(struct softhca_engine *engine, struct softhca_pass *pass,
			     const struct softhca_packet *packet)
{
	struct softhca_responder *responder = &engine->responder;
	const struct softhca_resource *original;
	u32 age;

	softhca_count(engine->qp.object.dev, SOFTHCA_DUPLICATE_REQUESTS);
	if (!(packet->traits & (SOFTHCA_READ | SOFTHCA_ATOMIC))) {
		owe_ack(responder, packet);
		return;
	}
	for (age = 1; age <= responder->num_resources; age++) {
		original = softhca_resource(responder, responder->resources_taken - age);
		if (!repeats(engine, packet, original))
			continue;
		if (packet->traits & SOFTHCA_ATOMIC)
			send_original(engine, pass, packet->psn, original->original);
		else if (engine->attrs.access & IB_ACCESS_REMOTE_READ)
			start_reply(engine, pass, packet, true);
		return;
	}
}

static u8 execute_packet(struct softhca_engine *engine, struct softhca_packet *packet,
			 const struct softhca_data *payload)
{
	u32 mtu = softhca_mtu(engine);

	if (packet->traits & SOFTHCA_UNSUPPORTED)
		return softhca_refuse(engine, IB_NAK_INVALID_REQUEST, "the opcode is not supported");
	if (packet->traits & SOFTHCA_LAST ? packet->length > mtu : packet->length != mtu)
		return softhca_refuse(engine, IB_NAK_INVALID_REQUEST,
				      "the packet does not fit the path MTU");
	return softhca_execute(engine, packet, packet->traits & SOFTHCA_READ ? NULL : payload);
}

/*
 * Requests are carried out one by one, so what counts is how many READs and atomics had yet
 * to be answered when this one arrived. An adapter would have needed a resource for each.
 */
static bool lacks_resource(const struct softhca_engine *engine,
			   const struct softhca_packet *packet, const struct sk_buff *skb)
{
	s32 held = engine->responder.resources_taken - softhca_freed_on_arrival(skb);

	return packet->traits & (SOFTHCA_READ | SOFTHCA_ATOMIC) &&
	       held >= engine->attrs.max_dest_rd_atomic && !softhca_continues_read(engine, packet);
}

static void take_reliable(struct softhca_engine *engine, struct softhca_pass *pass,
			  const struct sk_buff *skb, struct softhca_packet *packet,
			  const struct softhca_data *payload)
{
	struct softhca_responder *responder = &engine->responder;
	s32 ahead = softhca_psn_distance(packet->psn, responder->expected_psn);
	u8 syndrome;

	if (ahead < 0) {
		answer_duplicate(engine, pass, packet);
		return;
	}
	if (ahead > 0) {
		if (softhca_gap_is_news(&responder->gap, packet->psn))
			send_nak(engine, pass, responder->expected_psn, IB_NAK_PSN_ERROR);
		return;
	}

	if (lacks_resource(engine, packet, skb))
		syndrome = softhca_refuse(engine, IB_NAK_INVALID_REQUEST,
					  "more READs and atomics than max_dest_rd_atomic allows");
	else
		syndrome = execute_packet(engine, packet, payload);
	if (syndrome != SOFTHCA_SYNDROME_ACK) {
		/* The requester knows to go back, so what follows needs no NAK of its own. */
		responder->gap = (struct softhca_gap) { true, packet->psn };
		send_nak(engine, pass, packet->psn, syndrome);
	} else if (packet->traits & SOFTHCA_READ) {
		start_reply(engine, pass, packet, false);
	} else if (packet->traits & SOFTHCA_ATOMIC) {
		send_original(engine, pass, packet->psn, packet->original);
	} else {
		owe_ack(responder, packet);
	}
}

/* A missing packet loses its message, and the next message's first packet starts afresh. */
static void take_unreliable(struct softhca_engine *engine, struct softhca_packet *packet,
			    const struct softhca_data *payload)
{
	struct softhca_responder *responder = &engine->responder;

	if (packet->traits & SOFTHCA_FIRST || packet->psn != responder->expected_psn)
		responder->operation = 0;
	execute_packet(engine, packet, payload);
}

/*
 * An unreliable packet needs no answer, so it is carried out where it arrives. It waits in no
 * backlog that could overflow, and a local sender pays for it.
 */
void softhca_receive_unreliable(struct softhca_engine *engine, const struct sk_buff *skb)
{
	struct softhca_origin origin;
	struct softhca_packet packet;
	struct softhca_data payload;

	spin_lock(&engine->responder.lock);
	if (softhca_admit(engine, skb, &packet, &payload, &origin)) {
		if (softhca_qp_is_datagram(&engine->qp))
			softhca_receive_datagram(engine, &packet, &payload, &origin);
		else
			take_unreliable(engine, &packet, &payload);
	}
	spin_unlock(&engine->responder.lock);
}

/* A READ is answered in full before the next request is looked at, which keeps all in order. */
void softhca_responder_run(struct softhca_engine *engine, struct softhca_pass *pass)
{
	struct softhca_responder *responder = &engine->responder;
	struct softhca_origin origin;
	struct softhca_packet packet;
	struct softhca_data payload;
	struct sk_buff *skb;

	lockdep_assert_held(&responder->lock);

	if (responder->reply.active)
		abandon_reply_if_stale(engine);
	while (pass->budget > 0) {
		if (responder->reply.active) {
			continue_reply(engine, pass);
			continue;
		}
		skb = softhca_backlog_take(engine, &engine->requests);
		if (!skb)
			break;
		softhca_pass_charge(pass, 0);
		if (softhca_admit(engine, skb, &packet, &payload, &origin))
			take_reliable(engine, pass, skb, &packet, &payload);
		consume_skb(skb);
	}
	send_due_ack(engine, pass);
}
