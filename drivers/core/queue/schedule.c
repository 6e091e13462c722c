// SPDX-License-Identifier: GPL-2.0
/* A QP's passes, and where they run for each reason that there can be work. */
#include "queue/late.h"
#include "queue/lookahead.h"
#include "queue/paging.h"
#include "queue/schedule.h"

#define FLUSH_PERIOD	(40 * NSEC_PER_MSEC)

static void abort_now(struct softhca_qp_priv *sqp)
{
	struct softhca_qp *qp = &sqp->qp;

	softhca_qp_lock(sqp);
	WRITE_ONCE(sqp->abort_requested, false);
	if (!sqp->stopped && qp->state != IB_QPS_ERR && qp->state != IB_QPS_RESET) {
		softhca_object_event(&qp->object, IB_EVENT_QP_FATAL);
		softhca_enter_error(sqp, IB_WC_WR_FLUSH_ERR);
	}
	softhca_qp_unlock(sqp);
}

/* Some formats post receives without a doorbell, so a QP in ERR must poll for those. */
static void flush_and_poll_rq(struct softhca_qp_priv *sqp)
{
	u32 completed = sqp->rq.completed;
	struct softhca_qp *qp = &sqp->qp;
	ktime_t now = ktime_get();

	softhca_flush_receives(sqp, IB_WC_WR_FLUSH_ERR);
	if (!qp->object.ctx || !softhca_qp_has_rq(qp) || qp->object.format->rq_doorbell ||
	    (sqp->orphaned && qp->object.format->rings_on_heap))
		return;
	if (!sqp->rq.idle_since || completed != sqp->rq.completed)
		sqp->rq.idle_since = now;
	else if (ktime_before(now, sqp->rq.next_flush))
		return;
	sqp->rq.next_flush = softhca_job_queue_poll(&sqp->job, SOFTHCA_POLL_FLUSH,
						    sqp->rq.idle_since, FLUSH_PERIOD);
}

/* The SQD state is reached once no send that has been started is left. */
static void check_drained(struct softhca_qp_priv *sqp)
{
	if (softhca_sq_oldest(sqp))
		return;
	softhca_report_sends(sqp);
	sqp->sq.draining = false;
	if (sqp->sq.sqd_notify)
		softhca_object_event(&sqp->qp.object, IB_EVENT_SQ_DRAINED);
}

/* Return: whether it needs another pass. */
static bool run_sq(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	bool more;

	pass->budget = SOFTHCA_PASS_BYTES;
	spin_lock(&sqp->sq.lock);
	if (!sqp->stopped) {
		if (!kfifo_is_empty(&sqp->db_fifo))
			softhca_sq_drain_doorbells(sqp);
		if (unlikely(sqp->late.holding || sqp->audit))
			softhca_late_pass(sqp, pass);
		sqp->transport->run_requester(sqp, pass);
		if (READ_ONCE(sqp->qp.state) >= IB_QPS_SQE)
			softhca_flush_sends(sqp, IB_WC_WR_FLUSH_ERR);
		else if (sqp->sq.draining)
			check_drained(sqp);
	}
	more = pass->budget <= 0 || sqp->late.tick_at;
	spin_unlock(&sqp->sq.lock);
	return more;
}

/* Return: whether the budget ran out before the work did. */
static bool run_rq(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	bool has_requests = sqp->transport->run_responder && sqp->transport->has_requests(sqp);
	bool more = false;

	if (!has_requests && READ_ONCE(sqp->qp.state) != IB_QPS_ERR && !sqp->audit &&
	    !READ_ONCE(sqp->rq.paging_length))
		return false;

	pass->budget = SOFTHCA_PASS_BYTES;
	spin_lock(&sqp->rq.lock);
	if (!sqp->stopped) {
		if (unlikely(sqp->rq.paging_length))
			softhca_page_in_receive(sqp);
		if (sqp->transport->run_responder)
			sqp->transport->run_responder(sqp, pass);
		if (sqp->qp.state == IB_QPS_ERR)
			flush_and_poll_rq(sqp);
		else if (sqp->audit)
			more = softhca_look_ahead(sqp);
	}
	spin_unlock(&sqp->rq.lock);
	return more || pass->budget <= 0;
}

bool softhca_qp_pass(struct softhca_job *job)
{
	struct softhca_qp_priv *sqp = container_of(job, struct softhca_qp_priv, job);
	struct softhca_pass pass = {};
	struct sk_buff *skb;
	bool more;

	__skb_queue_head_init(&pass.output);
	if (READ_ONCE(sqp->abort_requested))
		abort_now(sqp);
	more = run_sq(sqp, &pass);
	more |= run_rq(sqp, &pass);
	while ((skb = __skb_dequeue(&pass.output)))
		sqp->transport->transmit(sqp->qp.object.dev, skb);
	WRITE_ONCE(sqp->busy_passes, sqp->busy_passes + pass.progress);
	WRITE_ONCE(job->expects_more, softhca_is_streaming(sqp));
	return more;
}

static bool has_bulk_traffic(const struct softhca_qp_priv *sqp)
{
	return sqp->transport->has_bulk_traffic && sqp->transport->has_bulk_traffic(sqp);
}

void softhca_qp_schedule(struct softhca_qp_priv *sqp, enum softhca_wake_reason reason)
{
	bool has_spare_cpu = num_online_cpus() > 1;
	struct softhca_job *job = &sqp->job;

	if (reason == SOFTHCA_WAKE_DOORBELL || (reason == SOFTHCA_WAKE_VERB && sqp->qp.object.ctx))
		WRITE_ONCE(sqp->late.poster, task_pid_nr(current));

	switch (reason) {
	case SOFTHCA_WAKE_DOORBELL:
		/* Buffers are claimed before the post returns, even if another CPU has the QP. */
		if (unlikely(sqp->audit)) {
			softhca_job_sync(job);
			break;
		}
		/*
		 * A trap costs as much as a small request, so a stream gains by a second CPU. Bulk
		 * traffic gains because requests then gather, and share passes and ACKs.
		 */
		if (has_spare_cpu && (softhca_is_streaming(sqp) || has_bulk_traffic(sqp)))
			softhca_job_queue(job);
		else
			softhca_job_run(job);
		break;
	case SOFTHCA_WAKE_SWEEP:
		if (READ_ONCE(sqp->orphaned) && sqp->qp.object.format->rings_on_heap)
			break;
		fallthrough;
	case SOFTHCA_WAKE_POLLED_DOORBELL:
	case SOFTHCA_WAKE_VERB:
		softhca_job_run(job);
		break;
	case SOFTHCA_WAKE_SYNC:
		/* What was posted before is fetched, even if its doorbell is yet unnoticed. */
		softhca_job_sync(job);
		break;
	case SOFTHCA_WAKE_KERNEL_POST:
		/* The consumer may hold any lock, and gets on with its next request meanwhile. */
		softhca_job_queue_behind(job);
		break;
	case SOFTHCA_WAKE_PACKET:
		/* A local sender's packets arrive on its CPU. Workers give each end its own. */
		if (has_spare_cpu && has_bulk_traffic(sqp)) {
			softhca_job_queue(job);
			break;
		}
		fallthrough;
	case SOFTHCA_WAKE_UNBLOCKED:
	case SOFTHCA_WAKE_TIMEOUT:
	case SOFTHCA_WAKE_ERROR:
		softhca_job_queue_softirq(job);
	}
}
