/* SPDX-License-Identifier: GPL-2.0 */
/* The iWARP transport: its state for each QP. */
#ifndef SOFTHCA_TRANSPORT_IWARP_QP_H
#define SOFTHCA_TRANSPORT_IWARP_QP_H

#include "link/link.h"
#include "proto/ddp.h"
#include "queue/report.h"
#include "queue/sq.h"

/**
 * struct softhca_iw_wqe - a send request
 * @done: the bytes that have been sent or, of a READ, received
 * @written: the data of a WRITE with immediate has gone, and the immediate is next
 * @sent: all of its segments have gone
 * @awaits_response: it is a READ that has been asked for, and not yet answered in full
 */
struct softhca_iw_wqe {
	struct softhca_send_wqe base;
	u32 done;
	bool written;
	bool sent;
	bool awaits_response;
};

/* It is under the send queue's lock. Each MSN is that of the last message. */
struct softhca_iw_requester {
	u32 send_msn;
	u32 read_msn;
	u32 reads;			/* those that await a response */
	bool may_send;			/* MPA lets the passive end speak only second */
	bool told_of_wait;
	bool awaits_drain;		/* the peer reads it with no lock */
};

/* It is under the receive queue's lock. */
struct softhca_iw_responder {
	u32 send_msn;
	u32 read_msn;
	u32 offset;			/* in the SEND that is arriving */
	u32 write_length;		/* so far of the latest WRITE, for an immediate's completion */
	bool in_write;
	bool refuses_last_read;		/* for its key, so no later request takes effect */
	struct softhca_terminate terminate;
};

/**
 * struct softhca_iw_qp - a queue pair
 * @conn: changes under the locks of both queues, as @dying does
 * @peer: the other end, if that is a QP of this machine; see direct.c
 * @peer_is_near: both ends are in one namespace
 * @was_impaired: fault injection has corrupted an FPDU that it sends
 * @fpdus_sent: only the connection's job counts these two
 * @creator: the address space of the process that made it, which may be a child of the opener
 * @cm_users: the QP's own, its connection's, and those of the RDMA core's connection manager
 */
struct softhca_iw_qp {
	struct softhca_qp_priv sqp;
	struct softhca_iw_conn *conn;
	struct softhca_iw_qp __rcu *peer;
	struct softhca_iw_requester requester;
	struct softhca_iw_responder responder;
	u32 fpdus_sent;
	u32 fpdus_received;
	bool peer_is_near;
	bool was_impaired;
	bool dying;
	struct mm_struct *creator;
	refcount_t cm_users;
	struct completion cm_unused;
};

#define to_iw(qp)	container_of(qp, struct softhca_iw_qp, sqp)
#define to_iw_wqe(wqe)	container_of(wqe, struct softhca_iw_wqe, base)

extern const struct softhca_transport_ops softhca_iwarp_transport;

/* SQD is the graceful close, in which all that has been posted still runs. */
static inline bool softhca_iw_is_running(const struct softhca_qp_priv *sqp)
{
	enum ib_qp_state state = READ_ONCE(sqp->qp.state);

	return state == IB_QPS_RTS || state == IB_QPS_SQD;
}

static inline void softhca_iw_put(struct softhca_iw_qp *iw)
{
	if (refcount_dec_and_test(&iw->cm_users))
		complete(&iw->cm_unused);
}

#endif
