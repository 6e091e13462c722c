// SPDX-License-Identifier: GPL-2.0
/* Packets that arrive: finding their QP, waiting for its pass, and the checks before it. */
#include <linux/sched/clock.h>

#include "link/batch.h"
#include "link/mcast.h"
#include "queue/schedule.h"
#include "transport/ib/dct.h"
#include "transport/ib/diagnose.h"
#include "transport/ib/responder.h"
#include "transport/ib/rx.h"

/* A backlog holds a full congestion window, the half that is sent again, and one pass. */
#define MAX_BACKLOG	(SOFTHCA_MAX_CWND * 3 / 2 + SOFTHCA_PASS_BYTES / SOFTHCA_STEP_BYTES)

/* What may wait for a whole device. Its second half is kept for QPs with a short backlog. */
#define MAX_DEVICE_BACKLOG	SZ_32M

/* The link has the start of an skb's control buffer, and a backlog has its end. */
struct backlog_cb {
	u32 bytes;
	u32 resources_freed;
	u8 taken;			/* so many packets of the skb */
	u8 index;			/* of the one that is being looked at */
};

#define BACKLOG_CB(skb)	((struct backlog_cb *)((skb)->cb + sizeof((skb)->cb)) - 1)

static const u8 *bth_of(const struct sk_buff *skb)
{
	return softhca_skb_bth(skb, BACKLOG_CB(skb)->index);
}

static u32 size_of(const struct sk_buff *skb)
{
	return softhca_is_batch(skb) ?
	       softhca_batch_size(skb, BACKLOG_CB(skb)->index) - SOFTHCA_ICRC_BYTES : skb->len;
}

static bool is_response(const struct sk_buff *skb)
{
	return softhca_opcode_flags(*bth_of(skb)) & SOFTHCA_RESPONSE;
}

static bool crc_ok(const struct softhca_device *dev, const struct sk_buff *skb)
{
	return !dev->link->crc_ok || dev->link->crc_ok(skb);
}

/* If @skb is damaged, @reason may be only a consequence. */
static void drop_packet(struct softhca_device *dev, struct sk_buff *skb,
			enum softhca_counter reason)
{
	softhca_drop_all(dev, skb, crc_ok(dev, skb) ? reason : SOFTHCA_ICRC_ERRORS);
}

static void backlog_add(struct softhca_qp_priv *sqp, struct sk_buff *skb)
{
	struct softhca_backlog *backlog = is_response(skb) ? &to_ibt(sqp)->responses :
							     &to_ibt(sqp)->requests;
	u32 waiting = softhca_backlog_packets(backlog), packets = softhca_skb_packets(skb);
	struct softhca_device *dev = sqp->qp.object.dev;
	/* A DCT also has room for the smallest window of each of its other connections. */
	u32 extra = to_ibt(sqp)->dct ? (SOFTHCA_DCT_CONNECTIONS - 1) * SOFTHCA_MIN_CWND : 0;
	unsigned long flags;

	if (waiting + packets > MAX_BACKLOG + extra || atomic_read(&dev->backlog_bytes) >=
	    (waiting < SOFTHCA_MIN_CWND + extra ? MAX_DEVICE_BACKLOG : MAX_DEVICE_BACKLOG / 2)) {
		softhca_drop_all(dev, skb, SOFTHCA_DROPPED_BACKLOG);
		return;
	}
	*BACKLOG_CB(skb) = (struct backlog_cb) {
		.bytes = softhca_skb_footprint(skb),
		.resources_freed = READ_ONCE(to_ibt(sqp)->responder.resources_freed),
	};
	atomic_add(BACKLOG_CB(skb)->bytes, &dev->backlog_bytes);
	spin_lock_irqsave(&backlog->skbs.lock, flags);
	__skb_queue_tail(&backlog->skbs, skb);
	WRITE_ONCE(backlog->packets, backlog->packets + packets);
	spin_unlock_irqrestore(&backlog->skbs.lock, flags);
	/* The pass comes after the network's present batch, so one ACK can answer all of it. */
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_PACKET);
}

/*
 * Return: a reference to an skb that stands for the next packet, or NULL. A batch stands for each
 * of its packets in turn, so the caller is done with one before it takes another.
 */
struct sk_buff *softhca_backlog_take(struct softhca_qp_priv *sqp, struct softhca_backlog *backlog)
{
	struct backlog_cb *cb;
	struct sk_buff *skb;
	unsigned long flags;

	if (!softhca_backlog_packets(backlog))
		return NULL;
	spin_lock_irqsave(&backlog->skbs.lock, flags);
	WRITE_ONCE(backlog->packets, backlog->packets - 1);
	skb = __skb_peek(&backlog->skbs);
	cb = BACKLOG_CB(skb);
	cb->index = cb->taken++;
	if (cb->taken < softhca_skb_packets(skb)) {
		skb_get(skb);
	} else {
		__skb_unlink(skb, &backlog->skbs);
		atomic_sub(cb->bytes, &sqp->qp.object.dev->backlog_bytes);
	}
	spin_unlock_irqrestore(&backlog->skbs.lock, flags);
	return skb;
}

/* Return: what the responder's resources_freed was when @skb arrived. */
u32 softhca_resources_freed_at(const struct sk_buff *skb)
{
	return BACKLOG_CB(skb)->resources_freed;
}

void softhca_drop_packets(struct softhca_qp_priv *sqp)
{
	struct sk_buff *skb;

	while ((skb = softhca_backlog_take(sqp, &to_ibt(sqp)->requests) ?:
		      softhca_backlog_take(sqp, &to_ibt(sqp)->responses)))
		kfree_skb(skb);
}

/* @sqp is NULL if there is no QP @qpn. A late response or DISCONNECT is no news. */
static void log_not_receiving(struct softhca_device *dev, u32 qpn, struct softhca_qp_priv *sqp,
			      const struct sk_buff *skb)
{
	if (is_response(skb) || *bth_of(skb) == (SOFTHCA_SERVICE_DC | SOFTHCA_DC_DISCONNECT) ||
	    !crc_ok(dev, skb))
		return;
	if (!sqp)
		softhca_log_drop(dev, SOFTHCA_DROPPED_NO_QP, qpn, "this device has no such QP");
	else if (softhca_is_first(sqp, SOFTHCA_DROPPED_NO_QP))
		softhca_log_qp(&sqp->qp,
			       "dropped a packet: this QP is in %s, and receives from RTR on",
			       softhca_state_name(READ_ONCE(sqp->qp.state)));
}

static void softhca_deliver(struct softhca_device *dev, u32 qpn, struct sk_buff *skb)
{
	struct softhca_qp_priv *sqp = softhca_qp_get(dev, qpn);

	if (!sqp || !softhca_qp_receives(&sqp->qp)) {
		log_not_receiving(dev, qpn, sqp, skb);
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
	softhca_mcast_deliver(dev, group, skb, softhca_deliver);
	softhca_sched_charge(start);
}

void softhca_receive(struct softhca_device *dev, struct sk_buff *skb, const union ib_gid *group)
{
	softhca_count_many(dev, SOFTHCA_RECEIVED_PACKETS, softhca_skb_packets(skb));
	BACKLOG_CB(skb)->index = 0;
	if (group)
		receive_multicast(dev, skb, group);
	else if (*bth_of(skb) == SOFTHCA_OPCODE_CNP)
		consume_skb(skb);
	else
		softhca_deliver(dev, softhca_bth_qpn(bth_of(skb)), skb);
}

/* Parse @skb in full. Return: whether the QP may see it; if not, @reason says why. */
static bool parse_packet(const struct softhca_qp_priv *sqp, const struct sk_buff *skb,
			 struct softhca_rx_packet *rx, enum softhca_counter *reason)
{
	const struct softhca_device *dev = sqp->qp.object.dev;
	const struct softhca_packet *packet = &rx->packet;
	const struct softhca_qp *qp = &sqp->qp;
	const u8 *bth = bth_of(skb);

	/* This comes first because a QP in ERR may have outlived its link layer. */
	*reason = SOFTHCA_DROPPED_NO_QP;
	if (!softhca_qp_receives(qp))
		return false;
	/* A multicast packet has been checked once for all of its receivers. */
	*reason = SOFTHCA_ICRC_ERRORS;
	if (softhca_bth_qpn(bth) != IB_MULTICAST_QPN && !crc_ok(dev, skb))
		return false;
	rx->payload = (struct softhca_sgl) {
		.bytes = (void *)softhca_packet_parse(&rx->packet, bth, size_of(skb)),
	};
	dev->link->rx_info(dev, skb, &rx->info);

	if (!rx->payload.bytes)
		*reason = SOFTHCA_DROPPED_MALFORMED;
	else if ((packet->opcode & SOFTHCA_SERVICE_MASK) != softhca_service(qp) ||
		 (packet->flags & SOFTHCA_RESPONSE ? softhca_only_responds(qp) :
						     softhca_only_requests(qp)))
		*reason = SOFTHCA_DROPPED_NO_QP;
	else if (!softhca_qp_is_management(qp) &&
		 !softhca_pkeys_match(packet->pkey, softhca_pkey(sqp)))
		*reason = SOFTHCA_DROPPED_BAD_PKEY;
	/* A DC packet's source is checked with its connection, and a datagram may have any. */
	else if (!(packet->flags & (SOFTHCA_HAS_DETH | SOFTHCA_HAS_DCETH)) &&
		 !softhca_is_from_peer(sqp, &rx->info.sgid, rx->info.slid))
		*reason = SOFTHCA_DROPPED_WRONG_SOURCE;
	else
		return true;
	return false;
}

bool softhca_rx_would_accept(const struct softhca_qp_priv *sqp, const struct sk_buff *skb)
{
	enum softhca_counter reason;
	struct softhca_rx_packet rx;

	return parse_packet(sqp, skb, &rx, &reason);
}

static noinline void count_rejected(struct softhca_qp_priv *sqp, const struct softhca_rx_packet *rx,
				    enum softhca_counter reason)
{
	const struct softhca_av *av = &to_ibt(sqp)->route.av;
	const struct softhca_rx_info *info = &rx->info;

	if (!softhca_qp_receives(&sqp->qp))
		softhca_count(sqp->qp.object.dev, reason);
	else if (reason == SOFTHCA_DROPPED_NO_QP)
		softhca_qp_drop(sqp, reason, "its opcode %#x is for another type of QP",
				rx->packet.opcode);
	else if (reason == SOFTHCA_DROPPED_BAD_PKEY)
		softhca_qp_drop(sqp, reason, "its P_Key %#x does not match this QP's %#x",
				rx->packet.pkey, softhca_pkey(sqp));
	else if (reason == SOFTHCA_DROPPED_WRONG_SOURCE)
		softhca_qp_drop(sqp, reason, "it comes from %s, and this QP is connected to %s",
				softhca_address_name(&info->sgid, info->slid),
				softhca_address_name(&av->dgid, info->slid ? av->dlid : 0));
	else
		softhca_qp_drop(sqp, reason, "%s",
				reason == SOFTHCA_ICRC_ERRORS ? "its CRC is wrong" :
								"it is malformed");
}

/* Decide whether @skb is for this QP, before any state is touched. */
bool softhca_rx_accept(struct softhca_qp_priv *sqp, const struct sk_buff *skb,
		       struct softhca_rx_packet *rx)
{
	struct softhca_device *dev = sqp->qp.object.dev;
	const struct softhca_packet *packet = &rx->packet;
	enum softhca_counter reason;

	rx->packet.opcode = *bth_of(skb);
	if (!parse_packet(sqp, skb, rx, &reason)) {
		count_rejected(sqp, rx, reason);
		return false;
	}
	trace_softhca_packet_received(&sqp->qp, packet);
	softhca_count_many(dev, SOFTHCA_RECEIVED_BYTES, packet->length);
	softhca_count_traffic(dev, SOFTHCA_IN, &rx->info.sgid, packet->dest_qpn, 1, packet->length);
	return true;
}
