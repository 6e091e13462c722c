// SPDX-License-Identifier: GPL-2.0
/* A copy that meets a missing page fails like any other. Here the two are told apart. */
#include "queue/paging.h"

/* A copy of @length bytes of @data has failed. Return: whether to make it again later. */
bool softhca_copy_faulted(struct softhca_page_fault *fault, const struct softhca_sgl *data,
			  u32 length)
{
	if (!SOFTHCA_HAS_ODP || !softhca_sgl_may_fault(data))
		return false;
	switch (softhca_sgl_page_in(data, length, fault)) {
	case SOFTHCA_PAGING_DONE:
		/* The pages have come since the copy. */
		softhca_job_queue(fault->job);
		return true;
	case SOFTHCA_PAGING_PENDING:
		return true;
	default:
		softhca_page_fault_cancel(fault);
		return false;
	}
}

/* The same, where @sink is the receive in hand. */
bool softhca_recv_faulted(struct softhca_qp_priv *sqp, const struct softhca_sgl *sink, u32 length)
{
	if (!softhca_copy_faulted(sqp->rq.fault, sink, length))
		return false;
	sqp->rq.paging_offset = sink->offset;
	WRITE_ONCE(sqp->rq.paging_length, length);
	return true;
}

/* Go on to the receive's next entry, so that its sender need not use up a retry for each. */
void softhca_page_in_receive(struct softhca_qp_priv *sqp)
{
	enum softhca_paging result = SOFTHCA_PAGING_USELESS;
	struct softhca_rq *rq = &sqp->rq;
	struct softhca_rx_target rx;
	struct softhca_sgl sink;

	lockdep_assert_held(&rq->lock);

	if (rq->has_wqe && softhca_rx_target_get(&rx, sqp, rq->srqn)) {
		sink = softhca_wqe_sgl(&sqp->qp, softhca_recv_pd(&rx), &rq->wqe, rq->paging_offset,
				       IB_ACCESS_LOCAL_WRITE);
		result = softhca_sgl_page_in(&sink, rq->paging_length, rq->fault);
		softhca_rx_target_put(&rx);
	}
	if (result != SOFTHCA_PAGING_PENDING)
		WRITE_ONCE(rq->paging_length, 0);
}

/* Both queues are locked. */
void softhca_paging_cancel(struct softhca_qp_priv *sqp)
{
	softhca_page_fault_cancel(&sqp->sq.fault);
	softhca_page_fault_cancel(sqp->rq.fault);
}
