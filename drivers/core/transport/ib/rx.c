// SPDX-License-Identifier: GPL-2.0
/* Between a QP and its link: packets going out, and packets coming in. */
#include <linux/sched/clock.h>

#include "queue/qp.h"

/* What may wait for one half of one QP: a window, the half that is sent again, and a pass. */
#define MAX_BACKLOG	(SOFTHCA_MAX_CWND * 3 / 2 + SOFTHCA_PASS_BYTES / SOFTHCA_STEP_BYTES)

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
bool softhca_must_pause(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	ktime_t now, waited;

	if (sqp->requester.next_psn % MARKER_INTERVAL || !sqp->marker ||
	    !skb_cloned(sqp->marker))
		return false;
	if (!skb_queue_empty(&pass->output)) {
		pass->budget = 0;
		return true;
	}
	now = ktime_get();
	waited = now - sqp->marker_sent;
	if (waited > MARKER_PATIENCE)
		return false;
	softhca_job_queue_at(&sqp->job, now + max_t(s64, waited / 4, MARKER_MIN_POLL));
	return true;
}

static void set_marker(struct softhca_qp_priv *sqp, struct sk_buff *skb)
{
	consume_skb(sqp->marker);
	sqp->marker = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
	if (!sqp->marker)
		return;
	skb_dst_drop(sqp->marker);
	sqp->marker->dev = NULL;
	sqp->marker_sent = ktime_get();
}

enum softhca_tx_result softhca_tx_packet(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
					 const struct softhca_packet *packet,
					 const struct softhca_sgl *payload)
{
	struct softhca_device *dev = sqp->qp.object.dev;
	struct softhca_sgl room = {};
	struct sk_buff *skb;
	int err;

	/* A multicast packet is carried out for each QP of this machine that has joined. */
	softhca_pass_charge(pass, packet->dest_qpn == IB_MULTICAST_QPN ? SOFTHCA_PASS_BYTES :
									 packet->length);
	err = dev->link->resolve(dev, &sqp->route);
	if (err) {
		softhca_count(dev, SOFTHCA_DROPPED_NO_ROUTE);
		return err == -EINVAL ? SOFTHCA_TX_BAD_ADDRESS : SOFTHCA_TX_SENT;
	}
	skb = dev->link->alloc_skb(&sqp->route, sqp->qp.object.id, packet->dest_qpn,
				   softhca_packet_size(packet));
	if (!skb) {
		softhca_count(dev, SOFTHCA_DROPPED_NO_MEMORY);
		return SOFTHCA_TX_SENT;
	}

	/* The skb gets a copy of the payload, and so keeps no QP, key or page alive. */
	room.bytes = softhca_packet_build(packet, skb->data);
	if (packet->length && softhca_copy(&room, payload, packet->length) != SOFTHCA_COPIED) {
		kfree_skb(skb);
		return SOFTHCA_TX_BAD_DATA;
	}
	dev->link->set_crc(skb);
	if (!softhca_qp_is_reliable(&sqp->qp) && packet->psn % MARKER_INTERVAL == 0)
		set_marker(sqp, skb);
	__skb_queue_tail(&pass->output, skb);
	trace_softhca_packet_sent(&sqp->qp, packet);
	softhca_count(dev, SOFTHCA_SENT_PACKETS);
	softhca_count_many(dev, SOFTHCA_SENT_BYTES, packet->length);
	softhca_count_traffic(dev, SOFTHCA_OUT, &sqp->route.av.dgid, packet->dest_qpn, 1,
			      packet->length);
	return SOFTHCA_TX_SENT;
}

void softhca_transmit(struct softhca_device *dev, struct sk_buff *skb)
{
	if (unlikely(READ_ONCE(dev->faults.impaired)))
		softhca_impair_transmit(dev, skb);
	else
		dev->link->transmit(dev, skb);
}

static bool crc_ok(const struct softhca_device *dev, const struct sk_buff *skb)
{
	return !dev->link->crc_ok || dev->link->crc_ok(skb);
}

/* If @skb is damaged, @reason may be only a consequence. */
static void drop_packet(struct softhca_device *dev, struct sk_buff *skb,
			enum softhca_counter reason)
{
	softhca_drop(dev, skb, crc_ok(dev, skb) ? reason : SOFTHCA_ICRC_ERRORS);
}

static void backlog_add(struct softhca_qp_priv *sqp, struct sk_buff *skb)
{
	struct sk_buff_head *backlog = softhca_opcode_flags(skb->data[0]) & SOFTHCA_RESPONSE ?
				       &sqp->responses : &sqp->requests;
	struct softhca_device *dev = sqp->qp.object.dev;
	u32 waiting = skb_queue_len_lockless(backlog);

	if (waiting >= MAX_BACKLOG || atomic_read(&dev->backlog_bytes) >=
	    (waiting < SOFTHCA_MIN_CWND ? MAX_DEVICE_BACKLOG : MAX_DEVICE_BACKLOG / 2)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_BACKLOG);
		return;
	}
	*BACKLOG_CB(skb) = (struct backlog_cb) {
		.bytes = skb->truesize,
		.resources_freed = READ_ONCE(sqp->responder.resources_freed),
	};
	atomic_add(skb->truesize, &dev->backlog_bytes);
	skb_queue_tail(backlog, skb);
	/* The pass comes after the network's present batch, so one ACK can answer all of it. */
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_PACKET);
}

struct sk_buff *softhca_backlog_take(struct softhca_qp_priv *sqp, struct sk_buff_head *backlog)
{
	struct sk_buff *skb = skb_queue_empty_lockless(backlog) ? NULL : skb_dequeue(backlog);

	if (skb)
		atomic_sub(BACKLOG_CB(skb)->bytes, &sqp->qp.object.dev->backlog_bytes);
	return skb;
}

u32 softhca_freed_on_arrival(const struct sk_buff *skb)
{
	return BACKLOG_CB(skb)->resources_freed;
}

void softhca_drop_packets(struct softhca_qp_priv *sqp)
{
	struct sk_buff *skb;

	while ((skb = softhca_backlog_take(sqp, &sqp->requests) ?:
		      softhca_backlog_take(sqp, &sqp->responses)))
		kfree_skb(skb);
}

void softhca_deliver(struct softhca_device *dev, u32 qpn, struct sk_buff *skb)
{
	struct softhca_qp_priv *sqp = softhca_qp_get(dev, qpn);

	if (!sqp || !softhca_qp_receives(&sqp->qp)) {
		drop_packet(dev, skb, SOFTHCA_DROPPED_NO_QP);
	} else if (softhca_qp_is_reliable(&sqp->qp)) {
		backlog_add(sqp, skb);
	} else {
		softhca_receive_unreliable(sqp, skb);
		consume_skb(skb);
	}
	if (sqp)
		softhca_qp_put(sqp);
}

static void receive_multicast(struct softhca_device *dev, struct sk_buff *skb,
			      const union ib_gid *group)
{
	u64 start = local_clock();

	if (softhca_bth_qpn(skb->data) != IB_MULTICAST_QPN || !crc_ok(dev, skb)) {
		drop_packet(dev, skb, SOFTHCA_DROPPED_MALFORMED);
		return;
	}
	softhca_mcast_deliver(dev, group, skb);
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
static enum softhca_counter check_packet(const struct softhca_qp_priv *sqp,
					 const struct softhca_packet *packet,
					 const struct softhca_rx_info *info)
{
	const struct softhca_qp *qp = &sqp->qp;

	if (!softhca_qp_receives(qp) ||
	    (packet->opcode & SOFTHCA_SERVICE_MASK) != softhca_service(qp) ||
	    qp->type == (packet->flags & SOFTHCA_RESPONSE ? IB_QPT_XRC_TGT : IB_QPT_XRC_INI))
		return SOFTHCA_DROPPED_NO_QP;
	if (!softhca_qp_is_management(qp) && !softhca_pkeys_match(packet->pkey, softhca_pkey(sqp)))
		return SOFTHCA_DROPPED_BAD_PKEY;
	if (!softhca_qp_is_datagram(qp) &&
	    !softhca_comes_from_peer(sqp, &info->sgid, info->slid))
		return SOFTHCA_DROPPED_WRONG_SOURCE;
	return SOFTHCA_COUNTERS;
}

/* Parse @skb in full. Return: as above. */
static enum softhca_counter parse_packet(const struct softhca_qp_priv *sqp,
					 const struct sk_buff *skb, struct softhca_packet *packet,
					 struct softhca_sgl *payload, struct softhca_rx_info *info)
{
	const struct softhca_device *dev = sqp->qp.object.dev;

	/* A multicast packet has been checked once for all of its receivers. */
	if (softhca_bth_qpn(skb->data) != IB_MULTICAST_QPN && !crc_ok(dev, skb))
		return SOFTHCA_ICRC_ERRORS;
	*payload = (struct softhca_sgl) {
		.bytes = (void *)softhca_packet_parse(packet, skb->data, skb->len),
	};
	if (!payload->bytes)
		return SOFTHCA_DROPPED_MALFORMED;
	dev->link->rx_info(dev, skb, info);
	return check_packet(sqp, packet, info);
}

bool softhca_rx_would_accept(const struct softhca_qp_priv *sqp, const struct sk_buff *skb)
{
	struct softhca_rx_info info;
	struct softhca_packet packet;
	struct softhca_sgl payload;

	return parse_packet(sqp, skb, &packet, &payload, &info) == SOFTHCA_COUNTERS;
}

/* Decide whether @skb is for this QP, before any state is touched. */
bool softhca_rx_accept(struct softhca_qp_priv *sqp, const struct sk_buff *skb,
		       struct softhca_packet *packet, struct softhca_sgl *payload,
		       struct softhca_rx_info *info)
{
	enum softhca_counter reason = parse_packet(sqp, skb, packet, payload, info);
	struct softhca_device *dev = sqp->qp.object.dev;

	if (reason != SOFTHCA_COUNTERS) {
		softhca_count(dev, reason);
		return false;
	}
	trace_softhca_packet_received(&sqp->qp, packet);
	softhca_count_many(dev, SOFTHCA_RECEIVED_BYTES, packet->length);
	softhca_count_traffic(dev, SOFTHCA_IN, &info->sgid, packet->dest_qpn, 1, packet->length);
	return true;
}
