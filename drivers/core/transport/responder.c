// SPDX-License-Identifier: GPL-2.0
/* The responder on the wire: sequence checks, duplicates and answers. */
#include "engine.h"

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
	if (!responder->ack_due || softhca_psn_distance(request->psn, responder->ack_psn) > 0)
		responder->ack_psn = request->psn;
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
		WRITE_ONCE(reply->active, false);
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
	WRITE_ONCE(reply->active, !last);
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
		WRITE_ONCE(responder->reply.active, false);
}

static void answer_duplicate(struct softhca_engine *engine, struct softhca_pass *pass,
			     const struct softhca_packet *packet, u32 behind)
{
	struct softhca_responder *responder = &engine->responder;
	const struct softhca_saved_atomic *saved;
	u32 i;

	softhca_count(engine->qp.object.dev, SOFTHCA_DUPLICATE_REQUESTS);
	if (packet->traits & SOFTHCA_READ) {
		/* It is read afresh, so it is checked afresh. */
		if (engine->attrs.access & IB_ACCESS_REMOTE_READ &&
		    softhca_packets_for(engine, packet->dma_length) <= behind)
			start_reply(engine, pass, packet, true);
	} else if (packet->traits & SOFTHCA_ATOMIC) {
		for (i = responder->num_atomics; i--;) {
			saved = &responder->atomics[(responder->next_atomic + i) %
						    responder->num_atomics];
			if (saved->valid && saved->psn == packet->psn) {
				send_original(engine, pass, saved->psn, saved->original);
				break;
			}
		}
	} else {
		owe_ack(responder, packet);
	}
}

static u8 execute_packet(struct softhca_engine *engine, struct softhca_packet *packet,
			 const struct softhca_data *payload)
{
	u32 mtu = softhca_mtu(engine);

	if (packet->traits & SOFTHCA_LAST ? packet->length > mtu : packet->length != mtu)
		return softhca_refuse(engine, IB_NAK_INVALID_REQUEST,
				      "the packet does not fit the path MTU");
	return softhca_execute(engine, packet, packet->traits & SOFTHCA_READ ? NULL : payload);
}

static void take_reliable(struct softhca_engine *engine, struct softhca_pass *pass,
			  struct softhca_packet *packet, const struct softhca_data *payload)
{
	struct softhca_responder *responder = &engine->responder;
	s32 ahead = softhca_psn_distance(packet->psn, responder->expected_psn);
	u8 syndrome;

	if (ahead < 0) {
		answer_duplicate(engine, pass, packet, -ahead);
		return;
	}
	if (ahead > 0) {
		if (softhca_gap_is_news(&responder->gap, packet->psn))
			send_nak(engine, pass, responder->expected_psn, IB_NAK_PSN_ERROR);
		return;
	}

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

static void take_request(struct softhca_engine *engine, struct softhca_pass *pass,
			 const struct sk_buff *skb)
{
	struct softhca_origin origin;
	struct softhca_packet packet;
	struct softhca_data payload;

	if (!softhca_admit(engine, skb, &packet, &payload, &origin))
		return;
	if (softhca_qp_is_reliable(&engine->qp))
		take_reliable(engine, pass, &packet, &payload);
	else if (softhca_qp_is_datagram(&engine->qp))
		softhca_receive_datagram(engine, &packet, &payload, &origin);
	else
		take_unreliable(engine, &packet, &payload);
}

/* A READ is answered in full before the next request is looked at, which keeps all in order. */
void softhca_responder_run(struct softhca_engine *engine, struct softhca_pass *pass)
{
	struct softhca_responder *responder = &engine->responder;
	struct sk_buff *skb;

	lockdep_assert_held(&responder->lock);

	if (responder->reply.active)
		abandon_reply_if_stale(engine);
	while (pass->budget > 0) {
		if (responder->reply.active) {
			continue_reply(engine, pass);
			continue;
		}
		skb = skb_dequeue(&engine->requests);
		if (!skb)
			break;
		softhca_pass_charge(pass, 0);
		take_request(engine, pass, skb);
		consume_skb(skb);
	}
	send_due_ack(engine, pass);
}
