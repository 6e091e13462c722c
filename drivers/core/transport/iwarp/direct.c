// SPDX-License-Identifier: GPL-2.0
/*
 * The direct path: where both ends of a connection are QPs of this machine, the requester hands
 * its segments to the peer's responder, with its own memory as the payload. The stream carries the
 * handshake and the close, and takes over at any segment for as long as a copy would be wrong.
 */
#include <linux/hashtable.h>

#include "link/capture.h"
#include "link/path.h"
#include "queue/relaxed.h"
#include "queue/schedule.h"
#include "transport/iwarp/direct.h"
#include "transport/iwarp/execute.h"
#include "transport/iwarp/tx.h"

/* The connections that await a reply, by their own port. */
static DEFINE_HASHTABLE(twins, 8);
static DEFINE_SPINLOCK(twins_lock);	/* that table, and each QP's peer */

void softhca_iw_offer_twin(struct softhca_iw_conn *active)
{
	spin_lock(&twins_lock);
	hash_add(twins, &active->twin_node, ntohs(active->stream.local.v4.sin_port));
	spin_unlock(&twins_lock);
}

void softhca_iw_withdraw_twin(struct softhca_iw_conn *active)
{
	spin_lock(&twins_lock);
	hash_del(&active->twin_node);
	spin_unlock(&twins_lock);
}

/* @passive has the request, and has not replied. */
static struct softhca_iw_conn *find_twin(const struct softhca_iw_conn *passive)
{
	struct softhca_iw_conn *active;

	lockdep_assert_held(&twins_lock);

	hash_for_each_possible(twins, active, twin_node, ntohs(passive->stream.remote.v4.sin_port))
		if (softhca_streams_are_joined(&active->stream, &passive->stream))
			return active;
	return NULL;
}

void softhca_iw_mark_local(struct softhca_iw_conn *passive)
{
	struct softhca_iw_conn *active;

	spin_lock(&twins_lock);
	active = find_twin(passive);
	if (active) {
		WRITE_ONCE(active->stream.is_local, true);
		passive->stream.is_local = true;
	}
	spin_unlock(&twins_lock);
}

void softhca_iw_pair(struct softhca_iw_conn *passive)
{
	struct softhca_iw_conn *active;

	spin_lock(&twins_lock);
	active = find_twin(passive);
	if (active) {
		active->iw->peer_is_near = net_eq(softhca_stream_net(&active->stream),
						  softhca_stream_net(&passive->stream));
		passive->iw->peer_is_near = active->iw->peer_is_near;
		rcu_assign_pointer(active->iw->peer, passive->iw);
		rcu_assign_pointer(passive->iw->peer, active->iw);
	}
	spin_unlock(&twins_lock);
}

/* A copy that is under way holds the receive queue's lock, and the caller takes that next. */
void softhca_iw_unpair(struct softhca_iw_qp *iw)
{
	struct softhca_iw_qp *peer;

	spin_lock(&twins_lock);
	peer = rcu_replace_pointer(iw->peer, NULL, lockdep_is_held(&twins_lock));
	if (peer) {
		RCU_INIT_POINTER(peer->peer, NULL);
		/* It may be waiting for this end to drain the stream. */
		softhca_qp_schedule(&peer->sqp, SOFTHCA_WAKE_UNBLOCKED);
	}
	spin_unlock(&twins_lock);
}

/* Return: the other end, if a copy can reach it now. It lasts until softirqs are enabled again. */
struct softhca_iw_qp *softhca_iw_direct_peer(const struct softhca_qp_priv *sqp)
{
	const struct softhca_iw_qp *iw = to_iw(sqp);
	struct softhca_iw_qp *peer = rcu_dereference_bh(iw->peer);

	if (!peer || !READ_ONCE(softhca_direct) || softhca_is_capturing() ||
	    !softhca_allows_direct(sqp->qp.object.dev) ||
	    !softhca_allows_direct(peer->sqp.qp.object.dev))
		return NULL;
	return softhca_stream_is_unobserved(&iw->conn->stream,
					    iw->peer_is_near ? NULL : peer->sqp.qp.object.dev) ?
	       peer : NULL;
}

/* Return: whether a copy would overtake nothing. If it would, the QP runs again once that has gone. */
bool softhca_iw_is_drained(struct softhca_qp_priv *sqp, const struct softhca_iw_qp *peer,
			   bool is_read)
{
	struct softhca_iw_qp *iw = to_iw(sqp);

	if (is_read && iw->requester.reads)
		return false;
	/* Pairs with the release in softhca_iw_note_received(). */
	if (likely(smp_load_acquire(&peer->fpdus_received) == READ_ONCE(iw->fpdus_sent)))
		return true;
	/* Pairs with the full barrier there. */
	smp_store_mb(iw->requester.awaits_drain, true);
	return READ_ONCE(peer->fpdus_received) == READ_ONCE(iw->fpdus_sent);
}

/*
 * Return: whether what has been read so far has come from a QP of this machine, with nothing on the
 * way that could change it. Its CRCs then need no check, just as TCP's own sums get none there.
 */
bool softhca_iw_is_from_twin(const struct softhca_iw_conn *conn)
{
	const struct softhca_iw_qp *peer;
	bool is_sound;

	rcu_read_lock();
	peer = rcu_dereference(conn->iw->peer);
	is_sound = peer && !READ_ONCE(peer->was_impaired) &&
		   (conn->iw->peer_is_near ?
		    softhca_netdev_is_plain(softhca_stream_net(&conn->stream)->loopback_dev) :
		    softhca_path_is_plain(conn->stream.dev->netdev, peer->sqp.qp.object.dev->netdev));
	rcu_read_unlock();
	return is_sound;
}

/* The connection's job has carried out so many more. */
void softhca_iw_note_received(struct softhca_iw_qp *iw, u32 fpdus)
{
	struct softhca_iw_qp *peer;

	/* Pairs with the acquire in softhca_iw_is_drained(). */
	smp_store_release(&iw->fpdus_received, iw->fpdus_received + fpdus);
	/* Either the peer sees the count, or this sees that it waits. */
	smp_mb();
	rcu_read_lock();
	peer = rcu_dereference(iw->peer);
	if (peer && READ_ONCE(peer->requester.awaits_drain)) {
		WRITE_ONCE(peer->requester.awaits_drain, false);
		softhca_qp_schedule(&peer->sqp, SOFTHCA_WAKE_UNBLOCKED);
	}
	rcu_read_unlock();
}

static bool can_respond(const struct softhca_iw_qp *peer)
{
	lockdep_assert_held(&peer->sqp.rq.lock);

	return rcu_access_pointer(peer->peer) && softhca_iw_is_running(&peer->sqp) &&
	       !peer->responder.refuses_last_read;
}

/* It stands for the FPDUs that the stream would have carried. */
static void count_copy(const struct softhca_stream *stream, struct softhca_device *from,
		       struct softhca_device *to, u32 bytes)
{
	u32 fpdus = bytes / softhca_stream_max_ulpdu(stream) + 1;

	softhca_iw_count(from, stream, SOFTHCA_OUT, fpdus, bytes);
	softhca_iw_count(to, stream, SOFTHCA_IN, fpdus, bytes);
	softhca_count_many(from, SOFTHCA_DIRECT_BYTES, bytes);
}

/*
 * Copy @bytes of @data, or for a READ into it.
 * Return: as softhca_iw_execute() does, or -EAGAIN if the segment is left to the stream.
 */
int softhca_iw_direct_request(struct softhca_qp_priv *sqp, struct softhca_iw_qp *peer,
			      const struct softhca_ddp_segment *seg, const struct softhca_sgl *data,
			      u32 bytes)
{
	struct softhca_device *from = sqp->qp.object.dev, *to = peer->sqp.qp.object.dev;
	bool is_read = seg->opcode == SOFTHCA_RDMAP_READ_REQUEST;
	int err = -EAGAIN;

	lockdep_assert_held(&sqp->sq.lock);

	spin_lock(&peer->sqp.rq.lock);
	if (can_respond(peer))
		err = is_read ? softhca_iw_read_source(&peer->sqp, seg, data, bytes) :
				softhca_iw_execute(&peer->sqp, seg, data);
	spin_unlock(&peer->sqp.rq.lock);
	if (err)
		return err;
	if (is_read && bytes == seg->read_size)
		softhca_count(to, SOFTHCA_RECEIVED_READS);
	count_copy(&to_iw(sqp)->conn->stream, is_read ? to : from, is_read ? from : to, bytes);
	return 0;
}

bool softhca_iw_store_early(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			    const struct ib_sge *range, const struct softhca_sgl *data)
{
	struct softhca_iw_qp *peer = to_iw(sqp)->conn ? softhca_iw_direct_peer(sqp) : NULL;
	bool stored;

	if (!peer || !to_iw(sqp)->requester.may_send || !softhca_iw_is_drained(sqp, peer, false))
		return false;
	spin_lock(&peer->sqp.rq.lock);
	stored = can_respond(peer) && softhca_store_relaxed(&peer->sqp, range, data);
	spin_unlock(&peer->sqp.rq.lock);
	return stored;
}
