/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_QUEUE_RQ_H
#define SOFTHCA_QUEUE_RQ_H

#include "queue/qp.h"

struct softhca_srq_priv {
	struct softhca_srq srq;
	struct ib_xrcd *xrcd;
	spinlock_t lock;		/* the format's state and all below */
	u32 limit;
	struct softhca_lookahead *lookahead;	/* under strict=on */
};

#define to_ssrq(queue)	container_of(queue, struct softhca_srq_priv, srq)

/* Where a request's rkey must belong, and where its receive comes from and completes. */
struct softhca_rx_target {
	struct softhca_qp_priv *sqp;
	const struct softhca_pd *pd;
	struct softhca_srq *srq;
	struct softhca_cq *cq;
	bool stores_nothing;		/* the request needs only the receive's completion */
};

/* The lkeys of a receive belong to the PD of the queue that it was posted to. */
static inline const struct softhca_pd *softhca_recv_pd(const struct softhca_rx_target *rx)
{
	return rx->srq ? rx->srq->pd : rx->pd;
}

/* The queue that @rx takes its receives from is locked. */
static inline bool softhca_fetch_from_ring(const struct softhca_rx_target *rx,
					   struct softhca_wqe *wqe)
{
	struct softhca_qp *qp = &rx->sqp->qp;

	return rx->srq ? rx->srq->object.format->fetch_srq(rx->srq, wqe) :
			 qp->object.format->fetch_recv(qp, wqe);
}

void softhca_srq_doorbell(struct softhca_srq *srq, u64 value);
bool softhca_fetch_recv(const struct softhca_rx_target *rx);
bool softhca_rx_target_get_xrc(struct softhca_rx_target *rx, struct softhca_qp_priv *sqp, u32 srqn);
void softhca_complete_recv(const struct softhca_rx_target *rx, struct softhca_wc *wc);
void softhca_flush_receives(struct softhca_qp_priv *sqp, enum ib_wc_status status);

static inline bool softhca_rx_target_get(struct softhca_rx_target *rx, struct softhca_qp_priv *sqp,
					 u32 srqn)
{
	struct softhca_qp *qp = &sqp->qp;

	if (qp->type == IB_QPT_XRC_TGT)
		return softhca_rx_target_get_xrc(rx, sqp, srqn);
	*rx = (struct softhca_rx_target) { sqp, qp->pd, qp->srq, qp->recv_cq };
	return true;
}

static inline void softhca_rx_target_put(const struct softhca_rx_target *rx)
{
	if (rx->sqp->qp.type == IB_QPT_XRC_TGT)
		softhca_object_put(&rx->srq->object);
}

static inline struct softhca_sgl softhca_remote_sgl(const struct softhca_rx_target *rx,
						    const struct ib_sge *range, u32 offset,
						    unsigned int access)
{
	return (struct softhca_sgl) {
		.sge = range,
		.num_sge = 1,
		.offset = offset,
		.access = access,
		.qp = &rx->sqp->qp,
		.pd = rx->pd,
	};
}

#endif
