// SPDX-License-Identifier: GPL-2.0
/* The iWARP transport's table of operations, and the states of its QPs. */
#include <linux/sched/mm.h>
#include <rdma/restrack.h>

#include "transport/iwarp/direct.h"
#include "transport/iwarp/requester.h"

static int softhca_iw_init_qp(struct softhca_qp_priv *sqp)
{
	refcount_set(&to_iw(sqp)->cm_users, 1);
	init_completion(&to_iw(sqp)->cm_unused);
	if (sqp->qp.object.ctx) {
		to_iw(sqp)->creator = current->mm;
		mmgrab(current->mm);
	}
	return 0;
}

static void softhca_iw_release_qp(struct softhca_qp_priv *sqp)
{
	if (to_iw(sqp)->creator)
		mmdrop(to_iw(sqp)->creator);
}

/* The connection manager keeps the RDMA core's half of the QP until it hears of the end. */
static void softhca_iw_disconnect_qp(struct softhca_qp_priv *sqp)
{
	struct softhca_iw_qp *iw = to_iw(sqp);

	softhca_qp_lock(sqp);
	WRITE_ONCE(iw->dying, true);
	if (iw->conn)
		softhca_iw_conn_wake(iw->conn);
	softhca_qp_unlock(sqp);
	softhca_iw_put(iw);
	wait_for_completion(&iw->cm_unused);
}

/* A connection changes the state too, so a request that has come too late changes nothing. */
static enum ib_qp_state softhca_iw_next_state(enum ib_qp_state now, enum ib_qp_state wanted)
{
	switch (wanted) {
	case IB_QPS_INIT:
	case IB_QPS_RTR:
		return now <= IB_QPS_RTR ? wanted : now;
	case IB_QPS_RTS:
		return now;
	case IB_QPS_SQD:
		return now == IB_QPS_RTS ? wanted : now;
	default:
		return now == wanted ? now : IB_QPS_ERR;
	}
}

static void softhca_iw_run_requester(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_iw_conn *conn = to_iw(sqp)->conn;

	/* Only the connection's job may use the stream, and it also sees to a close. */
	if (conn && (softhca_iw_request(sqp, pass, NULL) != SOFTHCA_IW_IDLE ||
		     READ_ONCE(sqp->qp.state) > IB_QPS_RTS))
		softhca_iw_conn_wake(conn);
}

/* The QP may be running, so the figures need not agree with each other. */
static int softhca_iw_fill_res(struct sk_buff *msg, const struct softhca_qp_priv *sqp)
{
	const struct softhca_iw_qp *iw = to_iw(sqp);

	return rdma_nl_put_driver_u32(msg, "fpdus-sent", READ_ONCE(iw->fpdus_sent)) ?:
	       rdma_nl_put_driver_u32(msg, "fpdus-received", READ_ONCE(iw->fpdus_received)) ?:
	       rdma_nl_put_driver_u32(msg, "reads", READ_ONCE(iw->requester.reads));
}

const struct softhca_transport_ops softhca_iwarp_transport = {
	.qp_size = sizeof(struct softhca_iw_qp),
	.wqe_size = sizeof(struct softhca_iw_wqe),
	.init_qp = softhca_iw_init_qp,
	.release_qp = softhca_iw_release_qp,
	.disconnect_qp = softhca_iw_disconnect_qp,
	.next_state = softhca_iw_next_state,
	.run_requester = softhca_iw_run_requester,
	.store_early = softhca_iw_store_early,
	.fill_res = softhca_iw_fill_res,
};
