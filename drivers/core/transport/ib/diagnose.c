// SPDX-License-Identifier: GPL-2.0
/* The log and strict=on share one comparison of the two ends of a connection. */
#include <rdma/ib_cache.h>

#include "transport/ib/diagnose.h"
#include "transport/ib/direct.h"

#define MAX_SEARCHED_QPS	4096

/**
 * struct diagnosis - what is wrong with a connection
 * @text: says it, and stays empty if nothing is
 * @breaks_rule: it is the program's fault
 * @rule: the one that it breaks
 * @agrees: the peer's QP has been found, and is connected to this one
 * @arrived: that QP has carried out the oldest packet that is unacknowledged
 * @peer_reads: its max_dest_rd_atomic
 */
struct diagnosis {
	char *text;
	bool breaks_rule;
	enum softhca_rule_id rule;
	bool agrees;
	bool arrived;
	u8 peer_reads;
};

#define conclude(diagnosis, ...) snprintf((diagnosis)->text, SOFTHCA_DIAGNOSIS_BYTES, __VA_ARGS__)

static struct diagnosis *breaking(struct diagnosis *diagnosis, enum softhca_rule_id rule)
{
	diagnosis->breaks_rule = true;
	diagnosis->rule = rule;
	return diagnosis;
}

const char *__softhca_address_name(const union ib_gid *gid, u16 lid, char *text)
{
	if (lid)
		snprintf(text, SOFTHCA_ADDRESS_BYTES, "LID %u", lid);
	else
		snprintf(text, SOFTHCA_ADDRESS_BYTES, "GID %pI6c", gid);
	return text;
}

/* A route has a source LID only on a link layer that goes by LIDs. */
#define destination_name(route, av) \
	softhca_address_name(&(av)->dgid, (route)->slid ? (av)->dlid : 0)
#define source_name(route)	softhca_address_name(&(route)->sgid, (route)->slid)

/* The QPs are not locked, so this is a guess. Return: 0, or one of @peer that leads to @sqp. */
static u32 find_suitor(const struct softhca_qp_priv *sqp, struct softhca_device *peer)
{
	const struct softhca_route *route = &to_ibt(sqp)->route;
	unsigned int left = MAX_SEARCHED_QPS;
	struct softhca_object *object;
	unsigned long qpn;

	xa_for_each(&peer->qps.entries, qpn, object) {
		const struct softhca_qp_priv *other =
			container_of(object, typeof(*other), qp.object);

		if (!left--)
			break;
		if (other != sqp && softhca_qp_receives(&other->qp) &&
		    READ_ONCE(other->attrs.dest_qp_num) == sqp->qp.object.id &&
		    /* A torn address can only spoil the guess. */
		    data_race(peer->link->is_source(&to_ibt(other)->route.av, &route->sgid,
						    route->slid)))
			return qpn;
	}
	return 0;
}

/* The QP that @sqp names is absent, or is connected to @other_qpn. */
static void diagnose_number(const struct softhca_qp_priv *sqp, struct softhca_device *peer,
			    u32 other_qpn, struct diagnosis *result)
{
	u32 suitor = to_ibt(sqp)->dci ? 0 : find_suitor(sqp, peer), qpn = sqp->attrs.dest_qp_num;

	if (to_ibt(sqp)->dci)
		conclude(result,
			 "%s has no DCT %u: the request's number is wrong, or the peer has destroyed it",
			 peer->ibdev.name, qpn);
	else if (suitor)
		conclude(breaking(result, SOFTHCA_RULE_QPN_MISMATCH),
			 "its dest_qp_num is %u, but the QP of %s that is connected to it is %u",
			 qpn, peer->ibdev.name, suitor);
	else if (other_qpn)
		conclude(breaking(result, SOFTHCA_RULE_QPN_MISMATCH),
			 "its peer, qp %u of %s, has dest_qp_num %u, and not %u", qpn,
			 peer->ibdev.name, other_qpn, sqp->qp.object.id);
	else
		conclude(result,
			 "%s has no qp %u: dest_qp_num is wrong, or the peer has destroyed it",
			 peer->ibdev.name, qpn);
}

static void diagnose_addresses(const struct softhca_qp_priv *sqp, struct softhca_qp_priv *target,
			       struct diagnosis *result)
{
	const struct softhca_av *av = &to_ibt(target)->route.av;
	const struct softhca_route *route = &to_ibt(sqp)->route;
	struct ib_device *peer = &target->qp.object.dev->ibdev;
	union ib_gid source;

	if (!to_ibt(target)->dct && !softhca_is_from_peer(target, &route->sgid, route->slid))
		conclude(breaking(result, SOFTHCA_RULE_GID_MISMATCH),
			 "it sends from %s, but its peer, qp %u, is connected to %s; check sgid_index and the peer's address",
			 source_name(route), target->qp.object.id, destination_name(route, av));
	else if (!route->slid && !rdma_query_gid(peer, SOFTHCA_PORT, av->sgid_index, &source) &&
		 !softhca_gid_equal(&source, &route->av.dgid))
		conclude(breaking(result, SOFTHCA_RULE_GID_MISMATCH),
			 "it is connected to GID %pI6c, but its peer, qp %u, answers from %pI6c, which is its sgid_index %u",
			 &route->av.dgid, target->qp.object.id, &source, av->sgid_index);
}

static void diagnose_attributes(const struct softhca_qp_priv *sqp, struct softhca_qp_priv *target,
				struct diagnosis *result)
{
	const struct softhca_requester *requester = &to_ibt(sqp)->requester;
	u32 expected = to_ibt(target)->responder.expected_psn, qpn = target->qp.object.id;
	/* A DCT takes its PSNs from its DCIs, and may be serving another. */
	u32 ahead = to_ibt(target)->dct ? 0 : (expected - requester->unacked_psn) & SOFTHCA_PSN_MASK;

	if (!softhca_pkeys_match(softhca_pkey(sqp), softhca_pkey(target)))
		conclude(result, "its P_Key %#x does not match the %#x of its peer, qp %u",
			 softhca_pkey(sqp), softhca_pkey(target), qpn);
	else if (softhca_qp_is_reliable(&sqp->qp) &&
		 ahead > requester->high_psn - requester->unacked_psn)
		conclude(breaking(result, SOFTHCA_RULE_PSN_MISMATCH),
			 "it sends PSN %u, but its peer, qp %u, expects %u; sq_psn must equal the peer's rq_psn",
			 requester->unacked_psn & SOFTHCA_PSN_MASK, qpn, expected);
	else if (sqp->attrs.path_mtu != target->attrs.path_mtu)
		conclude(breaking(result, SOFTHCA_RULE_MTU_MISMATCH),
			 "its path_mtu is %u, but that of its peer, qp %u, is %u", softhca_mtu(sqp),
			 qpn, softhca_mtu(target));
	else
		result->agrees = true;
	result->arrived = ahead;
	result->peer_reads = target->attrs.max_dest_rd_atomic;
}

static void diagnose_target(const struct softhca_qp_priv *sqp, struct softhca_qp_priv *target,
			    struct diagnosis *result)
{
	struct softhca_device *peer = target->qp.object.dev;
	enum ib_qp_state state = target->qp.state;
	u32 qpn = target->qp.object.id;

	lockdep_assert_held(&target->rq.lock);

	if (target->stopped) {
		diagnose_number(sqp, peer, 0, result);
	} else if (softhca_service(&target->qp) != softhca_service(&sqp->qp) ||
		   to_ibt(target)->dci) {
		conclude(breaking(result, SOFTHCA_RULE_QPN_MISMATCH),
			 "its peer, qp %u of %s, is another type of QP", qpn, peer->ibdev.name);
	} else if (state < IB_QPS_RTR) {
		conclude(breaking(result, SOFTHCA_RULE_PEER_NOT_READY),
			 "its peer, qp %u of %s, is in %s, and not yet in RTR", qpn,
			 peer->ibdev.name, softhca_state_name(state));
	} else if (state == IB_QPS_ERR) {
		conclude(result, "its peer, qp %u of %s, has failed or disconnected, and is in ERR",
			 qpn, peer->ibdev.name);
	} else if (!to_ibt(target)->dct && target->attrs.dest_qp_num != sqp->qp.object.id) {
		diagnose_number(sqp, peer, target->attrs.dest_qp_num, result);
	} else {
		diagnose_addresses(sqp, target, result);
		if (!*result->text)
			diagnose_attributes(sqp, target, result);
	}
}

/* Return: the peer's device, if it is on this machine. */
static struct softhca_device *diagnose_connection(struct softhca_qp_priv *sqp,
						  struct diagnosis *result)
{
	struct softhca_device *dev = sqp->qp.object.dev, *peer;
	struct softhca_route *route = &to_ibt(sqp)->route;
	struct softhca_qp_priv *target;

	if (dev->link->resolve(dev, route)) {
		conclude(result, "there is no route from its sgid_index %u to %s",
			 route->av.sgid_index, destination_name(route, &route->av));
		return NULL;
	}
	peer = route->peer ?: dev->link->find_peer ? dev->link->find_peer(route) : NULL;
	if (!peer)
		return NULL;
	target = softhca_find_target(sqp, peer);
	if (!target) {
		diagnose_number(sqp, peer, 0, result);
		return peer;
	}
	spin_lock(&target->rq.lock);
	diagnose_target(sqp, target, result);
	spin_unlock(&target->rq.lock);
	return peer;
}

/* Return: whether @dev explains why packets of @sqp are lost. */
static bool diagnose_port(const struct softhca_qp_priv *sqp, const struct softhca_device *dev,
			  struct diagnosis *result)
{
	enum ib_mtu mtu = READ_ONCE(dev->port.netdev_mtu) ?: READ_ONCE(dev->port.mtu);
	const struct softhca_send_wqe *oldest = softhca_sq_oldest(sqp);

	if (!READ_ONCE(dev->port.active))
		conclude(result, "the port of %s is down", dev->ibdev.name);
	else if (sqp->attrs.path_mtu > mtu && oldest &&
		 oldest->wr.wqe.length > ib_mtu_enum_to_int(mtu))
		conclude(result, "its path_mtu is %u, but the link of %s carries only %d",
			 softhca_mtu(sqp), dev->ibdev.name, ib_mtu_enum_to_int(mtu));
	else if (READ_ONCE(dev->faults.impaired))
		conclude(result, "faults are being injected into the packets of %s",
			 dev->ibdev.name);
	else
		return false;
	return true;
}

/* A peer in another namespace is known only by its address, which a far host may have too. */
static bool may_be_stranger(const struct softhca_qp_priv *sqp, const struct diagnosis *result)
{
	return result->breaks_rule && !to_ibt(sqp)->route.peer &&
	       (result->rule == SOFTHCA_RULE_QPN_MISMATCH ||
		result->rule == SOFTHCA_RULE_GID_MISMATCH);
}

/* Return: why the oldest request of @sqp gets no answer, in @text. */
const char *__softhca_diagnose(struct softhca_qp_priv *sqp, char *text)
{
	const struct softhca_route *route = &to_ibt(sqp)->route;
	struct diagnosis result = { text };
	struct softhca_device *peer = diagnose_connection(sqp, &result);

	if (may_be_stranger(sqp, &result))
		softhca_misuse(sqp, result.rule, "it has no answer, and %s", text);
	if (result.breaks_rule || diagnose_port(sqp, sqp->qp.object.dev, &result) ||
	    (peer && diagnose_port(sqp, peer, &result)) || *text)
		return text;
	if (!peer)
		conclude(&result,
			 "%s is not that of one softhca device here; check it, the far host's QP%s",
			 destination_name(route, &route->av),
			 route->slid ? " and the subnet manager" :
				       " and any firewall on UDP port 4791");
	else if (to_ibt(sqp)->dci)
		conclude(&result, "DCT %u of %s agrees, but packets to or from it are lost or slow",
			 sqp->attrs.dest_qp_num, peer->ibdev.name);
	else
		conclude(&result, "both QPs agree, but the %s %s are lost or slow; look for %s",
			 result.arrived ? "answers from" : "packets to", peer->ibdev.name,
			 route->slid ? "a fault in the subnet" :
				       "a firewall that drops UDP port 4791, or a missing route");
	return text;
}

static void audit_reads(struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	const struct softhca_requester *requester = &to_ibt(sqp)->requester;
	u32 position = sqp->sq.sending, reads = 0;

	do {
		reads += softhca_wr_reads(&softhca_sq_wqe(sqp, position++)->wr);
	} while (position != sqp->sq.fetched && reads < sqp->attrs.max_rd_atomic &&
		 !(softhca_sq_wqe(sqp, position)->wr.flags & IB_SEND_FENCE));
	if (reads > requester->peer_reads)
		softhca_send_misuse(sqp, SOFTHCA_RULE_TOO_MANY_READS, wr, 0,
				    "%u READs or atomics go out together, since max_rd_atomic is %u, but the peer's max_dest_rd_atomic is %u",
				    reads, sqp->attrs.max_rd_atomic, requester->peer_reads);
}

/* Under strict=on, a connected QP is about to send @wr. */
void softhca_audit_peer(struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;

	if (!requester->peer_audited) {
		struct diagnosis result = { (char[SOFTHCA_DIAGNOSIS_BYTES]) {} };

		diagnose_connection(sqp, &result);
		if (result.breaks_rule && !may_be_stranger(sqp, &result))
			softhca_send_misuse(sqp, result.rule, wr, 0, "%s", result.text);
		requester->peer_audited = !result.breaks_rule ||
					  result.rule != SOFTHCA_RULE_PEER_NOT_READY;
		requester->peer_lacks_reads = result.agrees &&
					      sqp->attrs.max_rd_atomic > result.peer_reads;
		requester->peer_reads = result.peer_reads;
	}
	if (requester->peer_lacks_reads && softhca_wr_reads(wr))
		audit_reads(sqp, wr);
}
