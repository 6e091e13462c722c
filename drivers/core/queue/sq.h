/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_QUEUE_SQ_H
#define SOFTHCA_QUEUE_SQ_H

#include "queue/qp.h"

/* So many unsignalled requests for each signalled one make a stream. */
#define SOFTHCA_STREAM_RUN	16

/**
 * struct softhca_send_wqe - the private copy of a send request
 * @wr: the request
 * @number: counts the QP's requests from 1, for the log
 * @written_early: so many of its last bytes are at the peer already
 * @started: the transport has taken it up
 * @late: it has been held, so the transport calls softhca_late_start() for it
 * @overlaps: it must not wait for the answer to an earlier request, nor get its own at once
 * @passes_reads: it should take effect before the READs that are outstanding
 * @had_window: the window that it binds existed when it was fetched
 * @audited: it has claims, and counts against its CQ if it is signalled
 *
 * The transport's state and then its data follow it, and on a DCI its destination.
 */
struct softhca_send_wqe {
	struct softhca_send wr;
	u32 number;
	u8 written_early;
	bool started: 1;
	bool late: 1;
	bool overlaps: 1;
	bool passes_reads: 1;
	bool had_window: 1;
	bool audited: 1;
};

static inline u32 softhca_wr_number(const struct softhca_send *wr)
{
	return container_of(wr, struct softhca_send_wqe, wr)->number;
}

static inline struct softhca_send_wqe *softhca_sq_wqe(const struct softhca_qp_priv *sqp, u32 count)
{
	return sqp->sq.requests[count & (sqp->sq.num_slots - 1)];
}

/* Return: the oldest request that has not completed, if it has been started. */
static inline struct softhca_send_wqe *softhca_sq_oldest(const struct softhca_qp_priv *sqp)
{
	struct softhca_send_wqe *wqe = softhca_sq_wqe(sqp, sqp->sq.completed);

	return sqp->sq.completed != sqp->sq.fetched && wqe->started ? wqe : NULL;
}

/*
 * Whether the program seems to wait for nothing: it asks for few CQEs, and gets no messages.
 * Datagrams never count, since a program may free their addresses right after posting.
 */
static inline bool softhca_is_streaming(const struct softhca_qp_priv *sqp)
{
	return READ_ONCE(sqp->sq.unsignaled_run) >= SOFTHCA_STREAM_RUN &&
	       !softhca_qp_is_datagram(&sqp->qp);
}

static inline bool softhca_wr_is_atomic(const struct softhca_send *wr)
{
	return wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
}

/* Whether its answer carries data, so that no ACK can stand in for it. */
static inline bool softhca_wr_reads(const struct softhca_send *wr)
{
	return wr->opcode == IB_WR_RDMA_READ || softhca_wr_is_atomic(wr);
}

static inline bool softhca_wr_writes(const struct softhca_send *wr)
{
	return wr->opcode == IB_WR_RDMA_WRITE || wr->opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

/* Whether it is for a peer, and so is neither a local request nor one that has failed. */
static inline bool softhca_wr_is_remote(const struct softhca_send *wr)
{
	return wr->wqe.status == IB_WC_SUCCESS && wr->opcode != IB_WR_BIND_MW &&
	       wr->opcode != IB_WR_REG_MR && wr->opcode != IB_WR_LOCAL_INV &&
	       wr->opcode != SOFTHCA_WR_NOP;
}

/* Both were zeroed before they were filled in, so their padding is equal too. */
static inline bool softhca_destinations_equal(const struct softhca_destination *a,
					      const struct softhca_destination *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* Whether two requests of @qp are for different peers, as only a DCI's can be. */
static inline bool softhca_peers_differ(const struct softhca_qp *qp, const struct softhca_send *a,
					const struct softhca_send *b)
{
	return qp->type == SOFTHCA_QPT_DCI && softhca_wr_is_remote(a) && softhca_wr_is_remote(b) &&
	       !softhca_destinations_equal(a->remote.destination, b->remote.destination);
}

static inline bool softhca_ranges_overlap(u64 a, u64 a_length, u64 b, u64 b_length)
{
	return a_length && b_length && (a - b < b_length || b - a < a_length);
}

static inline struct softhca_sgl softhca_wr_sgl(const struct softhca_qp_priv *sqp,
						const struct softhca_send *wr, u32 offset)
{
	return softhca_wqe_sgl(&sqp->qp, sqp->qp.pd, &wr->wqe, offset,
			       softhca_wr_reads(wr) ? IB_ACCESS_LOCAL_WRITE : 0);
}

void softhca_sq_drain_doorbells(struct softhca_qp_priv *sqp);
void softhca_sq_doorbell(struct softhca_qp_priv *sqp, u64 doorbell);
bool softhca_fetch_send(struct softhca_qp_priv *sqp);
bool softhca_execute_local(const struct softhca_qp_priv *sqp, struct softhca_send *wr);
void softhca_complete_send(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request);
void softhca_report_sends(struct softhca_qp_priv *sqp);
void softhca_flush_sends(struct softhca_qp_priv *sqp, enum ib_wc_status status);

#endif
