// SPDX-License-Identifier: GPL-2.0
/* Between a QP and its link: packets going out, and packets coming in. */
#include <linux/sched/clock.h>

#include "queue/qp.h"

/* What may wait for one half of one QP: a window, the half that is sent again, and a pass. */
#define MAX_BACKLOG	(SOFTHCA_MAX_WINDOW * 3 / 2 + SOFTHCA_PASS_BYTES / SOFTHCA_STEP_BYTES)

/* What may wait for a whole device. Its second half is kept for QPs with a short backlog. */
#define MAX_DEVICE_BACKLOG	SZ_32M

/* An unreliable QP has at most twice so many packets on their way through this machine. */
#define MARKER_INTERVAL	32
#define MARKER_MIN_POLL	(50 * NSEC_PER_USEC)
/* A packet for a neighbour that never answers holds up the rest only this long. */
#define MARKER_PATIENCE	(250 * NSEC_PER_MSEC)

/* The link has the start of an skb's control buffer, and a backlog has its end. */
struct backlog_cb {
	u32 bytes;
	u32 resources_freed;
};

#define BACKLOG_CB(skb)	((struct backlog_cb *)((skb)->cb + sizeof((skb)->cb)) - 1)

/*
 * Whether an unreliable QP must wait before it sends its next packet. No ACK paces it, so it
 * keeps a clone of one packet in each MARKER_INTERVAL. That is shared for as long as the packet
 * is in a qdisc or in another queue of this machine, and the next such packet waits until then.
 */
bool softhca_must_pause(struct softhca_engine *engine, struct softhca_pass *pass)
{
	ktime_t now, waited;

	if (engine->requester.next_psn % MARKER_INTERVAL || !engine->marker ||
	    !skb_cloned(engine->marker))
		return false;
	if (!skb_queue_empty(&pass->output)) {
		pass->budget = 0;
		return true;
	}
	now = ktime_get();
	waited = now - engine->marker_sent;
	if (waited > MARKER_PATIENCE)
		return false;
	softhca_job_queue_at(&engine->job, now + max_t(s64, waited / 4, MARKER_MIN_POLL));
	return true;
}

static void set_marker(struct softhca_engine *engine, struct sk_buff *skb)
{
	consume_skb(engine->marker);
	engine->marker = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
	if (!engine->marker)
		return;
	skb_dst_drop(engine->marker);
	engine->marker->dev = NULL;
	engine->marker_sent = ktime_get();
}

enum softhca_emitted softhca_emit(struct softhca_engine *engine, struct softhca_pass *pass,
				  const struct softhca_packet *packet,
				  const struct softhca_data *payload)
{
	struct softhca_device *dev = engine->qp.object.dev;
	struct softhca_data room = {};
	struct sk_buff *skb;
	int err;

	/* A multicast packet is carried out for each QP of this machine that has joined. */
	softhca_pass_charge(pass, packet->dest_qpn == IB_MULTICAST_QPN ? SOFTHCA_PASS_BYTES :
									 packet->length);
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
	if (!softhca_qp_is_reliable(&engine->qp) && packet->psn % MARKER_INTERVAL == 0)
		set_marker(engine, skb);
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

static void backlog_add(struct softhca_engine *engine, struct sk_buff *skb)
{
	struct sk_buff_head *backlog = softhca_opcode_traits(skb->data[0]) & SOFTHCA_RESPONSE ?
				       &engine->responses : &engine->requests;
	struct softhca_device *dev = engine->qp.object.dev;
	u32 waiting = skb_queue_len_lockless(backlog);

	if (waiting >= MAX_BACKLOG || atomic_read(&dev->backlog_bytes) >=
	    (waiting < SOFTHCA_MIN_WINDOW ? MAX_DEVICE_BACKLOG : MAX_DEVICE_BACKLOG / 2)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_BACKLOG);
		return;
	}
	*BACKLOG_CB(skb) = (struct backlog_cb) {
		.bytes = skb->truesize,
		.resources_freed = READ_ONCE(engine->responder.resources_freed),
	};
	atomic_add(skb->truesize, &dev->backlog_bytes);
	skb_queue_tail(backlog, skb);
	/* The pass comes after the network's present batch, so one ACK can answer all of it. */
	softhca_engine_schedule(engine, SOFTHCA_WAKE_PACKET);
}

struct sk_buff *softhca_backlog_take(struct softhca_engine *engine, struct sk_buff_head *backlog)
{
	struct sk_buff *skb = skb_queue_empty_lockless(backlog) ? NULL : skb_dequeue(backlog);

	if (skb)
		atomic_sub(BACKLOG_CB(skb)->bytes, &engine->qp.object.dev->backlog_bytes);
	return skb;
}

u32 softhca_freed_on_arrival(const struct sk_buff *skb)
{
	return BACKLOG_CB(skb)->resources_freed;
}

void softhca_drop_packets(struct softhca_engine *engine)
{
	struct sk_buff *skb;

	while ((skb = softhca_backlog_take(engine, &engine->requests) ?:
		      softhca_backlog_take(engine, &engine->responses)))
		kfree_skb(skb);
}

void softhca_deliver(struct softhca_device *dev, u32 qpn, struct sk_buff *skb)
{
	struct softhca_engine *engine = softhca_engine_get(dev, qpn);

	if (!engine || !softhca_qp_receives(&engine->qp)) {
		turn_away(dev, skb, SOFTHCA_DROPPED_NO_QP);
	} else if (softhca_qp_is_reliable(&engine->qp)) {
		backlog_add(engine, skb);
	} else {
		softhca_receive_unreliable(engine, skb);
		consume_skb(skb);
	}
	if (engine)
		softhca_engine_put(engine);
}

static void receive_multicast(struct softhca_device *dev, struct sk_buff *skb,
			      const union ib_gid *group)
{
	u64 start = local_clock();

	if (softhca_bth_qpn(skb->data) != IB_MULTICAST_QPN || !is_intact(dev, skb)) {
		turn_away(dev, skb, SOFTHCA_DROPPED_MALFORMED);
		return;
	}
	softhca_multicast_deliver(dev, group, skb);
	softhca_sched_charge(start);
}

/* @group is the destination of a multicast packet, and NULL for any other. */
void softhca_receive(struct softhca_device *dev, struct sk_buff *skb, const union ib_gid *group)
{
	softhca_count(dev, SOFTHCA_RECEIVED_PACKETS);
	if (group)
		receive_multicast(dev, skb, group);
	else if (skb->data[0] == SOFTHCA_OPCODE_CNP)
		consume_skb(skb);
	else
		softhca_deliver(dev, softhca_bth_qpn(skb->data), skb);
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

	/* A multicast packet has been checked once for all of its receivers. */
	if (softhca_bth_qpn(skb->data) != IB_MULTICAST_QPN && !is_intact(dev, skb))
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
