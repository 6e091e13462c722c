// SPDX-License-Identifier: GPL-2.0
/*
 * The direct path: a requester hands its peer's responder a run of packets as one,
 * with its own memory as the payload, so each byte is copied once.
 *
 * It takes only the plain case. Whatever else happens (no such QP, another PSN or
 * MTU, packets still in flight) is left to real packets, whose rules then apply.
 */
#include "queue/relaxed.h"
#include "transport/ib/dct.h"
#include "transport/ib/direct.h"
#include "transport/ib/execute.h"

/* A copy ends before the next begins, so only packets can show that too many are outstanding. */
static bool exceeds_resources(const struct softhca_qp_priv *target,
			      const struct softhca_qp_priv *source,
			      const struct softhca_packet *packet)
{
	return packet->flags & (SOFTHCA_READ | SOFTHCA_ATOMIC) &&
	       source->attrs.max_rd_atomic > target->attrs.max_dest_rd_atomic;
}

/* What holds for every service. */
static bool can_respond(struct softhca_qp_priv *target, const struct softhca_qp_priv *source,
			const struct softhca_packet *packet)
{
	return !target->stopped && softhca_qp_receives(&target->qp) &&
	       !softhca_only_requests(&target->qp) &&
	       softhca_service(&target->qp) == softhca_service(&source->qp) &&
	       target->attrs.path_mtu == source->attrs.path_mtu &&
	       softhca_pkeys_match(packet->pkey, softhca_pkey(target)) &&
	       !exceeds_resources(target, source, packet) &&
	       !to_ibt(target)->responder.read_resp.active;
}

static bool responder_expects(struct softhca_qp_priv *target, const struct softhca_qp_priv *source,
			      const struct softhca_packet *packet)
{
	const struct softhca_route *route = &to_ibt(source)->route;

	return can_respond(target, source, packet) &&
	       packet->psn == to_ibt(target)->responder.expected_psn &&
	       target->attrs.dest_qp_num == source->qp.object.id &&
	       softhca_is_from_peer(target, &route->sgid, route->slid) &&
	       (route->peer || to_ibt(target)->route.av.sgid_index == route->peer_gid_index) &&
	       to_ibt(target)->responder.paging_naks < SOFTHCA_MAX_PAGING_NAKS &&
	       !softhca_backlog_packets(&to_ibt(target)->requests);
}

static __always_inline void count_traffic(struct softhca_device *from, struct softhca_device *to,
					  const union ib_gid *gid, u32 packets, u32 bytes)
{
	softhca_count_many(from, SOFTHCA_SENT_PACKETS, packets);
	softhca_count_many(from, SOFTHCA_SENT_BYTES, bytes);
	softhca_count_many(from, SOFTHCA_DIRECT_BYTES, bytes);
	softhca_count_many(to, SOFTHCA_RECEIVED_PACKETS, packets);
	softhca_count_many(to, SOFTHCA_RECEIVED_BYTES, bytes);
	softhca_count_traffic(from, SOFTHCA_OUT, gid, 0, packets, bytes);
	softhca_count_traffic(to, SOFTHCA_IN, gid, 0, packets, bytes);
	if (from->link->count_direct)
		from->link->count_direct(from, to, packets, bytes);
}

static void count_exchange(struct softhca_qp_priv *sqp, struct softhca_device *peer,
			   const struct softhca_packet *packet, u8 syndrome)
{
	u32 answer = packet->flags & SOFTHCA_READ && syndrome == SOFTHCA_SYNDROME_ACK ?
		     packet->dma_length : 0;
	struct softhca_device *dev = sqp->qp.object.dev;
	const union ib_gid *gid = &to_ibt(sqp)->route.av.dgid;

	trace_softhca_packet_direct(&sqp->qp, packet);
	count_traffic(dev, peer, gid, softhca_packets_for(sqp, packet->length), packet->length);
	if (!softhca_qp_is_reliable(&sqp->qp))
		return;
	count_traffic(peer, dev, gid, softhca_packets_for(sqp, answer), answer);
	if (syndrome != SOFTHCA_SYNDROME_ACK)
		softhca_count_nak(peer, syndrome, true);
}

/* Return: the responder's syndrome, or a negative errno if packets must be sent instead. */
int softhca_direct_request(struct softhca_qp_priv *sqp, struct softhca_device *peer,
			  struct softhca_packet *packet, const struct softhca_sgl *data)
{
	struct softhca_qp_priv *target = softhca_find_target(sqp, peer);
	int syndrome = -EAGAIN;

	lockdep_assert_held(&sqp->sq.lock);

	if (!target)
		return syndrome;
	spin_lock(&target->rq.lock);
	if (unlikely(to_ibt(sqp)->dci)) {
		if (can_respond(target, sqp, packet))
			syndrome = softhca_dct_direct(target, sqp, packet, data);
	} else if (responder_expects(target, sqp, packet)) {
		syndrome = softhca_execute(target, packet, data);
	}
	spin_unlock(&target->rq.lock);

	if (syndrome >= 0)
		count_exchange(sqp, peer, packet, syndrome);
	return syndrome;
}

bool softhca_direct_store_early(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
				const struct ib_sge *range, const struct softhca_sgl *data)
{
	struct softhca_device *peer = softhca_direct_peer(sqp, pass);
	struct softhca_qp_priv *target = peer ? softhca_find_target(sqp, peer) : NULL;
	struct softhca_packet packet = {
		.pkey = softhca_pkey(sqp),
		.psn = to_ibt(sqp)->requester.next_psn & SOFTHCA_PSN_MASK,
	};
	bool stored;

	if (!target)
		return false;
	spin_lock(&target->rq.lock);
	stored = responder_expects(target, sqp, &packet) &&
		 target->attrs.qp_access_flags & IB_ACCESS_REMOTE_WRITE &&
		 softhca_store_relaxed(target, range, data);
	spin_unlock(&target->rq.lock);
	return stored;
}
