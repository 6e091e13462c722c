// SPDX-License-Identifier: GPL-2.0
/* Building packets, and giving them to the link layer. */
#include "transport/ib/tx.h"

/* An unreliable QP has at most twice so many packets on their way through this machine. */
#define MARKER_INTERVAL	32
#define MARKER_MIN_POLL	(50 * NSEC_PER_USEC)
/* A packet for a neighbour that never answers holds up the rest only this long. */
#define MARKER_PATIENCE	(250 * NSEC_PER_MSEC)

/*
 * Whether an unreliable QP must wait before it sends its next packet. No ACK paces it, so it
 * keeps a clone of one packet in each MARKER_INTERVAL. That is shared for as long as the packet
 * is in a qdisc or in another queue of this machine, and the next such packet waits until then.
 */
bool softhca_must_pause(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	ktime_t now, waited;

	if (to_ibt(sqp)->requester.next_psn % MARKER_INTERVAL || !to_ibt(sqp)->marker ||
	    !skb_cloned(to_ibt(sqp)->marker))
		return false;
	if (!skb_queue_empty(&pass->output)) {
		pass->budget = 0;
		return true;
	}
	now = ktime_get();
	waited = now - to_ibt(sqp)->marker_sent;
	if (waited > MARKER_PATIENCE)
		return false;
	softhca_job_queue_at(&sqp->job, now + max_t(s64, waited / 4, MARKER_MIN_POLL));
	return true;
}

static void set_marker(struct softhca_qp_priv *sqp, struct sk_buff *skb)
{
	consume_skb(to_ibt(sqp)->marker);
	to_ibt(sqp)->marker = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
	if (!to_ibt(sqp)->marker)
		return;
	skb_dst_drop(to_ibt(sqp)->marker);
	to_ibt(sqp)->marker->dev = NULL;
	to_ibt(sqp)->marker_sent = ktime_get();
}

/* Return: 0, even if it is lost; -EINVAL for a bad address; -EFAULT for a bad key. */
int softhca_tx_packet(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		      const struct softhca_packet *packet, const struct softhca_sgl *payload)
{
	struct softhca_device *dev = sqp->qp.object.dev;
	struct softhca_sgl room = {};
	struct sk_buff *skb;
	int err;

	/* A multicast packet is carried out for each QP of this machine that has joined. */
	softhca_pass_charge(pass, packet->dest_qpn == IB_MULTICAST_QPN ? SOFTHCA_PASS_BYTES :
									 packet->length);
	err = dev->link->resolve(dev, &to_ibt(sqp)->route);
	if (err) {
		softhca_qp_drop(sqp, SOFTHCA_DROPPED_NO_ROUTE,
				"there is no route from sgid_index %u to GID %pI6c",
				to_ibt(sqp)->route.av.sgid_index, &to_ibt(sqp)->route.av.dgid);
		return err == -EINVAL ? err : 0;
	}
	skb = dev->link->alloc_skb(&to_ibt(sqp)->route, sqp->qp.object.id, packet->dest_qpn,
				   softhca_packet_size(packet));
	if (!skb) {
		softhca_count_drop(dev, SOFTHCA_DROPPED_NO_MEMORY);
		return 0;
	}

	/* The skb gets a copy of the payload, and so keeps no QP, key or page alive. */
	room.bytes = softhca_packet_build(packet, skb->data);
	if (packet->length && softhca_copy(&room, payload, packet->length) != SOFTHCA_COPIED) {
		kfree_skb(skb);
		return -EFAULT;
	}
	dev->link->set_crc(skb);
	if (!softhca_qp_is_reliable(&sqp->qp) && packet->psn % MARKER_INTERVAL == 0)
		set_marker(sqp, skb);
	__skb_queue_tail(&pass->output, skb);
	trace_softhca_packet_sent(&sqp->qp, packet);
	softhca_count(dev, SOFTHCA_SENT_PACKETS);
	softhca_count_many(dev, SOFTHCA_SENT_BYTES, packet->length);
	softhca_count_traffic(dev, SOFTHCA_OUT, &to_ibt(sqp)->route.av.dgid, packet->dest_qpn, 1,
			      packet->length);
	return 0;
}
