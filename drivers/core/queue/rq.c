// SPDX-License-Identifier: GPL-2.0
/* Receive queues, shared ones included: fetching, completing and flushing. */
#include "queue/cq.h"
#include "queue/lookahead.h"
#include "queue/report.h"

static bool take_receive(struct softhca_lookahead *lookahead, const struct softhca_rx_target *rx,
			 struct softhca_wqe *wqe)
{
	return unlikely(lookahead) ? softhca_lookahead_take(lookahead, rx, wqe) :
				     softhca_fetch_from_ring(rx, wqe);
}

static bool fetch_from_srq(const struct softhca_rx_target *rx, struct softhca_wqe *wqe)
{
	struct softhca_srq *srq = rx->srq;
	struct softhca_srq_priv *ssrq = to_ssrq(srq);
	bool taken;

	spin_lock(&ssrq->lock);
	taken = take_receive(ssrq->lookahead, rx, wqe);
	if (taken && ssrq->limit && srq->object.format->srq_posted(srq) +
				    softhca_lookahead_count(ssrq->lookahead) < ssrq->limit) {
		ssrq->limit = 0;
		softhca_object_event(&srq->object, IB_EVENT_SRQ_LIMIT_REACHED);
	}
	spin_unlock(&ssrq->lock);
	return taken;
}

void softhca_srq_doorbell(struct softhca_srq *srq, u64 value)
{
	if (!srq->object.format->srq_doorbell)
		return;
	spin_lock_bh(&to_ssrq(srq)->lock);
	srq->object.format->srq_doorbell(srq, value);
	spin_unlock_bh(&to_ssrq(srq)->lock);
}

static void validate_recv_wqe(const struct softhca_qp_priv *sqp, struct softhca_wqe *wqe)
{
	if (wqe->status != IB_WC_SUCCESS) {
		softhca_recv_error(sqp, wqe->status, "its WQE is malformed, or has over %u entries",
				   wqe->max_sge);
		return;
	}
	wqe->status = softhca_fault_in_qp(&sqp->qp);
	if (wqe->status != IB_WC_SUCCESS)
		softhca_recv_error(sqp, wqe->status, "injected through fail_qp");
}

/* Have a receive in hand. One that an abandoned message left there is used again. */
bool softhca_fetch_recv(const struct softhca_rx_target *rx)
{
	struct softhca_rq *rq = &rx->sqp->rq;
	struct softhca_qp *qp = &rx->sqp->qp;

	lockdep_assert_held(&rq->lock);

	if (rq->has_wqe)
		return true;
	rq->wqe = (struct softhca_wqe) {
		.sge = rq->sge,
		.max_sge = rq->max_sge,
	};
	if (rx->srq) {
		rq->has_wqe = fetch_from_srq(rx, &rq->wqe);
		rq->srqn = rx->srq->object.id;
	} else {
		rq->has_wqe = take_receive(rq->lookahead, rx, &rq->wqe);
	}
	if (!rq->has_wqe)
		return false;

	trace_softhca_recv_request(qp, &rq->wqe);
	if (qp->state != IB_QPS_ERR)
		validate_recv_wqe(rx->sqp, &rq->wqe);
	return true;
}

/* An XRC SRQ is held for one packet at a time, so no peer can keep it from being destroyed. */
bool softhca_rx_target_get_xrc(struct softhca_rx_target *rx, struct softhca_qp_priv *sqp, u32 srqn)
{
	struct softhca_object *object = softhca_object_get(&sqp->qp.object.dev->srqs, srqn);
	struct softhca_srq *srq;

	if (!object)
		return false;
	srq = container_of(object, struct softhca_srq, object);
	if (READ_ONCE(to_ssrq(srq)->xrcd) != sqp->xrcd) {
		softhca_object_put(object);
		return false;
	}
	*rx = (struct softhca_rx_target) { sqp, srq->pd, srq, srq->xrc_cq };
	return true;
}

void softhca_complete_recv(const struct softhca_rx_target *rx, struct softhca_wc *wc)
{
	struct softhca_rq *rq = &rx->sqp->rq;

	wc->ib.wr_id = rq->wqe.cookie;
	wc->srq = rx->srq;
	rq->has_wqe = false;
	rq->completed++;
	if (wc->ib.status == IB_WC_SUCCESS && wc->ib.opcode == IB_WC_RECV)
		softhca_count(rx->sqp->qp.object.dev, SOFTHCA_RECEIVED_SENDS);
	softhca_cq_post(rx->sqp, rx->cq, wc);
}

static void fail_recv(const struct softhca_rx_target *rx, enum ib_wc_status status)
{
	struct softhca_wc wc = { .ib.status = status, .ib.opcode = IB_WC_RECV };

	softhca_complete_recv(rx, &wc);
}

static void flush_own_receives(const struct softhca_rx_target *rx, enum ib_wc_status status)
{
	struct softhca_rq *rq = &rx->sqp->rq;
	const struct softhca_qp *qp = &rx->sqp->qp;
	u32 left = softhca_flush_limit(qp->cap.max_recv_wr);

	/* One multicast packet can fail hundreds of QPs, so each one's pass flushes the rest. */
	if (status != IB_WC_WR_FLUSH_ERR && qp->object.format->flush != SOFTHCA_FLUSH_QUEUE)
		left = 1;
	/* Pairs with a kernel consumer's post: we see the request, or it sees the state. */
	smp_mb();
	while (left && softhca_fetch_recv(rx)) {
		u64 cookie = rq->wqe.cookie;

		do {
			rq->has_wqe = false;
		} while (--left && qp->object.format->flush == SOFTHCA_FLUSH_QUEUE &&
			 softhca_fetch_recv(rx));
		rq->wqe.cookie = cookie;
		fail_recv(rx, status);
		status = IB_WC_WR_FLUSH_ERR;
	}
}

/* Complete the oldest receive with @status, and flush the rest. An SRQ keeps its own. */
void softhca_flush_receives(struct softhca_qp_priv *sqp, enum ib_wc_status status)
{
	struct softhca_rq *rq = &sqp->rq;
	struct softhca_rx_target rx;

	lockdep_assert_held(&rq->lock);

	if ((rq->has_wqe || softhca_qp_has_rq(&sqp->qp)) &&
	    softhca_rx_target_get(&rx, sqp, rq->srqn)) {
		if (rx.srq)
			fail_recv(&rx, status);
		else
			flush_own_receives(&rx, status);
		softhca_rx_target_put(&rx);
	}
	rq->has_wqe = false;
}
