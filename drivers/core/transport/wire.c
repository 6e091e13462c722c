// SPDX-License-Identifier: GPL-2.0
/* Between a QP and its link: packets going out, and packets coming in. */
#include "engine.h"

/* What may wait for one half of one QP: a window, the half that is sent again, and a pass. */
#define MAX_BACKLOG	(SOFTHCA_MAX_WINDOW * 3 / 2 + SOFTHCA_PASS_BYTES / SOFTHCA_STEP_BYTES)

enum softhca_emitted softhca_emit(struct softhca_engine *engine, struct softhca_pass *pass,
				  const struct softhca_packet *packet,
				  const struct softhca_data *payload)
{
	struct softhca_device *dev = engine->qp.object.dev;
	struct softhca_data room = {};
	struct sk_buff *skb;
	int err;

	softhca_pass_charge(pass, packet->length);
	err = dev->link->resolve(dev, &engine->route);
	if (err) {
		softhca_count(dev, SOFTHCA_DROPPED_NO_ROUTE);
		return err == -EINVAL ? SOFTHCA_EMIT_BAD_ADDRESS : SOFTHCA_EMITTED;
	}
	skb = dev->link->frame(&engine->route, engine->qp.object.id, packet->dest_qpn,
			       softhca_packet_size(packet));
	if (!skb) {
		softhca_count(dev, SOFTHCA_DROPPED_NO_MEMORY);
		return SOFTHCA_EMITTED;
	}

	/* The skb gets a copy of the payload, and so keeps no QP, key or page alive. */
	room.bytes = softhca_packet_build(packet, skb->data);
	if (packet->length && softhca_copy(&room, payload, packet->length) != SOFTHCA_COPIED) {
		kfree_skb(skb);
		return SOFTHCA_EMIT_BAD_DATA;
	}
	dev->link->seal(skb);
	__skb_queue_tail(&pass->output, skb);
	trace_softhca_packet_sent(&engine->qp, packet);
	softhca_count(dev, SOFTHCA_SENT_PACKETS);
	softhca_count_many(dev, SOFTHCA_SENT_BYTES, packet->length);
	softhca_count_traffic(dev, SOFTHCA_OUT, &engine->route.av.dgid, packet->dest_qpn, 1,
			      packet->length);
	return SOFTHCA_EMITTED;
}

void softhca_transmit(struct softhca_device *dev, struct sk_buff *skb)
{
	if (unlikely(READ_ONCE(dev->faults.spoils_packets)))
		softhca_faults_transmit(dev, skb);
	else
		dev->link->transmit(dev, skb);
}

static bool is_intact(const struct softhca_device *dev, const struct sk_buff *skb)
{
	return !dev->link->intact || dev->link->intact(skb);
}

/* If @skb is damaged, @reason may be only a consequence. */
static void turn_away(struct softhca_device *dev, struct sk_buff *skb, enum softhca_counter reason)
{
	softhca_drop(dev, skb, is_intact(dev, skb) ? reason : SOFTHCA_ICRC_ERRORS);
}

/* The pass comes after the network's present batch, so one ACK can answer all of it. */
void softhca_deliver(struct softhca_device *dev, u32 qpn, struct sk_buff *skb)
{
	struct softhca_engine *engine = softhca_engine_get(dev, qpn);
	struct sk_buff_head *backlog;

	if (!engine) {
		turn_away(dev, skb, SOFTHCA_DROPPED_NO_QP);
		return;
	}
	backlog = softhca_opcode_traits(skb->data[0]) & SOFTHCA_RESPONSE ?
		  &engine->responses : &engine->requests;
	if (!softhca_qp_receives(&engine->qp)) {
		turn_away(dev, skb, SOFTHCA_DROPPED_NO_QP);
	} else if (skb_queue_len_lockless(backlog) >= MAX_BACKLOG) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_BACKLOG);
	} else {
		skb_queue_tail(backlog, skb);
		softhca_engine_kick(engine);
	}
	softhca_engine_put(engine);
}

/* @group is the destination of a multicast packet, and NULL for any other. */
void softhca_receive(struct softhca_device *dev, struct sk_buff *skb, const union ib_gid *group)
{
	u32 qpn = softhca_bth_qpn(skb->data);

	softhca_count(dev, SOFTHCA_RECEIVED_PACKETS);
	if (!group)
		softhca_deliver(dev, qpn, skb);
	else if (qpn == IB_MULTICAST_QPN)
		softhca_multicast_deliver(dev, group, skb);
	else
		turn_away(dev, skb, SOFTHCA_DROPPED_MALFORMED);
}

/* Return: why the QP must not see @packet, or SOFTHCA_COUNTERS. */
static enum softhca_counter objection(const struct softhca_engine *engine,
				      const struct softhca_packet *packet,
				      const struct softhca_origin *origin)
{
	const struct softhca_qp *qp = &engine->qp;

	if (!softhca_qp_receives(qp) ||
	    (packet->opcode & SOFTHCA_SERVICE_MASK) != softhca_service(qp) ||
	    qp->type == (packet->traits & SOFTHCA_RESPONSE ? IB_QPT_XRC_TGT : IB_QPT_XRC_INI))
		return SOFTHCA_DROPPED_NO_QP;
	if (!softhca_qp_is_management(qp) && !softhca_pkeys_match(packet->pkey, softhca_pkey(engine)))
		return SOFTHCA_DROPPED_BAD_PKEY;
	if (!softhca_qp_is_datagram(qp) &&
	    !softhca_comes_from_peer(engine, &origin->sgid, origin->slid))
		return SOFTHCA_DROPPED_WRONG_SOURCE;
	return SOFTHCA_COUNTERS;
}

/* Parse @skb in full. Return: as above. */
static enum softhca_counter examine(const struct softhca_engine *engine, const struct sk_buff *skb,
				    struct softhca_packet *packet, struct softhca_data *payload,
				    struct softhca_origin *origin)
{
	const struct softhca_device *dev = engine->qp.object.dev;

	if (!is_intact(dev, skb))
		return SOFTHCA_ICRC_ERRORS;
	*payload = (struct softhca_data) {
		.bytes = (void *)softhca_packet_parse(packet, skb->data, skb->len),
	};
	if (!payload->bytes)
		return SOFTHCA_DROPPED_MALFORMED;
	dev->link->origin(dev, skb, origin);
	return objection(engine, packet, origin);
}

bool softhca_would_admit(const struct softhca_engine *engine, const struct sk_buff *skb)
{
	struct softhca_origin origin;
	struct softhca_packet packet;
	struct softhca_data payload;

	return examine(engine, skb, &packet, &payload, &origin) == SOFTHCA_COUNTERS;
}

/* Decide whether @skb is for this QP, before any state is touched. */
bool softhca_admit(struct softhca_engine *engine, const struct sk_buff *skb,
		   struct softhca_packet *packet, struct softhca_data *payload,
		   struct softhca_origin *origin)
{
	enum softhca_counter reason = examine(engine, skb, packet, payload, origin);
	struct softhca_device *dev = engine->qp.object.dev;

	if (reason != SOFTHCA_COUNTERS) {
		softhca_count(dev, reason);
		return false;
	}
	trace_softhca_packet_received(&engine->qp, packet);
	softhca_count_many(dev, SOFTHCA_RECEIVED_BYTES, packet->length);
	softhca_count_traffic(dev, SOFTHCA_IN, &origin->sgid, packet->dest_qpn, 1, packet->length);
	return true;
}
