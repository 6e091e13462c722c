// SPDX-License-Identifier: GPL-2.0
/* Building packets, and giving them to the link layer. */
#include "link/batch.h"
#include "transport/ib/tx.h"

/* An unreliable QP has at most twice so many packets on their way through this machine. */
#define MARKER_INTERVAL	32
#define MARKER_MIN_POLL	(50 * NSEC_PER_USEC)
/* A packet for a neighbour that never answers holds up the rest only this long. */
#define PACE_PATIENCE	(250 * NSEC_PER_MSEC)
#define ORDER_PATIENCE	(50 * NSEC_PER_MSEC)

static bool await_marker(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			 const struct softhca_marker *marker, s64 patience)
{
	ktime_t now, waited;

	if (!marker->skb || !skb_cloned(marker->skb))
		return false;
	if (!skb_queue_empty(&pass->output)) {
		pass->budget = 0;
		return true;
	}
	now = ktime_get();
	waited = now - marker->sent;
	if (waited > patience)
		return false;
	softhca_job_queue_at(&sqp->job, now + max_t(s64, waited / 4, MARKER_MIN_POLL));
	return true;
}

/*
 * Whether an unreliable QP must wait before it sends its next packet. No ACK paces it, so it
 * waits for one packet in each MARKER_INTERVAL. Nor would it repeat packets that were overtaken,
 * as those are that wait in another CPU's backlog.
 */
bool softhca_must_pause(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);

	return (skb_queue_empty(&pass->output) && ibt->order_cpu != smp_processor_id() &&
		await_marker(sqp, pass, &ibt->order, ORDER_PATIENCE)) ||
	       (ibt->requester.next_psn % MARKER_INTERVAL == 0 &&
		await_marker(sqp, pass, &ibt->pace, PACE_PATIENCE));
}

static void set_marker(struct softhca_marker *marker, struct sk_buff *skb)
{
	consume_skb(marker->skb);
	marker->skb = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
	if (!marker->skb)
		return;
	skb_dst_drop(marker->skb);
	marker->skb->dev = NULL;
	marker->sent = ktime_get();
}

/*
 * Only the backlogs of this machine's network stack reorder. A packet with no dst meets none, and
 * a card's driver may hold one long after it has left.
 */
static bool may_be_overtaken(const struct softhca_ibt_qp *ibt)
{
	const struct softhca_link_ops *link = ibt->sqp.qp.object.dev->link;

	return ibt->route.dst &&
	       (ibt->route.peer || (link->find_peer && link->find_peer(&ibt->route)));
}

/* An unreliable QP has put out all the packets of @pass. */
void softhca_mark_order(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct sk_buff *last = skb_peek_tail(&pass->output);
	struct softhca_ibt_qp *ibt = to_ibt(sqp);

	if (!last || num_online_cpus() == 1 || !may_be_overtaken(ibt))
		return;
	/* Two clones of one packet would keep each other shared. */
	if (ibt->pace.skb && ibt->pace.skb->head == last->head) {
		consume_skb(ibt->order.skb);
		ibt->order = (struct softhca_marker) { skb_get(ibt->pace.skb), ibt->pace.sent };
	} else {
		set_marker(&ibt->order, last);
	}
	ibt->order_cpu = smp_processor_id();
}

/*
 * Only the data of a reliable connection goes in batches. What is sent again goes singly, so that
 * it gets past whatever has spoilt a batch, and so does all that a fault is to act on.
 */
static bool suits_batch(const struct softhca_qp_priv *sqp, const struct softhca_packet *packet)
{
	const struct softhca_device *dev = sqp->qp.object.dev;
	const struct softhca_ibt_qp *ibt = to_ibt(sqp);

	if (!packet->length || !dev->link->may_batch || !softhca_qp_is_reliable(&sqp->qp) ||
	    softhca_qp_is_dc(&sqp->qp) || READ_ONCE(dev->faults.impaired))
		return false;
	return packet->flags & SOFTHCA_RESPONSE ? !ibt->responder.read_resp.replay :
						  ibt->requester.next_psn == ibt->requester.high_psn;
}

/* The packet gets a copy of the payload, and so keeps no QP, key or page alive. */
static bool build_packet(const struct softhca_packet *packet, const struct softhca_sgl *payload,
			 u8 *bth)
{
	struct softhca_sgl room = { .bytes = softhca_packet_build(packet, bth) };

	return !packet->length || softhca_copy(&room, payload, packet->length) == SOFTHCA_COPIED;
}

/* Put @packet into the pass's last skb, or a new one. Return: 0 or a negative errno. */
static int put_packet(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		      const struct softhca_packet *packet, const struct softhca_sgl *payload)
{
	struct sk_buff *skb = skb_peek_tail(&pass->output);
	struct softhca_route *route = &to_ibt(sqp)->route;
	struct softhca_device *dev = sqp->qp.object.dev;
	bool batches = suits_batch(sqp, packet);
	u32 size = softhca_packet_size(packet);
	u8 *room = NULL;
	int err;

	if (batches && skb && softhca_batch_takes(skb, packet, size))
		room = softhca_batch_room(size);
	if (room) {
		if (!build_packet(packet, payload, room))
			return -EFAULT;
		softhca_batch_append(skb, size);
		return 0;
	}

	err = dev->link->resolve(dev, route);
	if (err)
		return err == -EINVAL ? err : -ENETUNREACH;
	/* A pass's first message may well be its only one. */
	if (batches && (skb || !(packet->flags & SOFTHCA_LAST)) && dev->link->may_batch(dev, route))
		room = softhca_batch_room(size);
	skb = dev->link->alloc_skb(route, sqp->qp.object.id, packet->dest_qpn, room ? 0 : size);
	if (!skb)
		return -ENOMEM;
	if (!build_packet(packet, payload, room ?: skb->data)) {
		kfree_skb(skb);
		return -EFAULT;
	}
	if (room)
		softhca_batch_append(skb, size);
	else
		dev->link->set_crc(skb);
	if (!softhca_qp_is_reliable(&sqp->qp) && packet->psn % MARKER_INTERVAL == 0)
		set_marker(&to_ibt(sqp)->pace, skb);
	__skb_queue_tail(&pass->output, skb);
	return 0;
}

/* Return: 0, even if it is lost; -EINVAL for a bad address; -EFAULT for a bad key. */
int softhca_tx_packet(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		      const struct softhca_packet *packet, const struct softhca_sgl *payload)
{
	const struct softhca_av *av = &to_ibt(sqp)->route.av;
	struct softhca_device *dev = sqp->qp.object.dev;
	int err;

	/* A multicast packet is carried out for each QP of this machine that has joined. */
	softhca_pass_charge(pass, packet->dest_qpn == IB_MULTICAST_QPN ? SOFTHCA_PASS_BYTES :
									 packet->length);
	err = put_packet(sqp, pass, packet, payload);
	if (likely(!err)) {
		trace_softhca_packet_sent(&sqp->qp, packet);
		softhca_count(dev, SOFTHCA_SENT_PACKETS);
		softhca_count_many(dev, SOFTHCA_SENT_BYTES, packet->length);
		softhca_count_traffic(dev, SOFTHCA_OUT, &av->dgid, packet->dest_qpn, 1,
				      packet->length);
	} else if (err == -ENOMEM) {
		softhca_count_drop(dev, SOFTHCA_DROPPED_NO_MEMORY);
	} else if (err != -EFAULT) {
		softhca_qp_drop(sqp, SOFTHCA_DROPPED_NO_ROUTE,
				"there is no route from sgid_index %u to GID %pI6c", av->sgid_index,
				&av->dgid);
	}
	return err == -EINVAL || err == -EFAULT ? err : 0;
}
