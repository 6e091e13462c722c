// SPDX-License-Identifier: GPL-2.0
/* A QP's life, and the changes of state that reach into both of its queues. */
#include "queue/audit.h"
#include "queue/cq.h"
#include "queue/late.h"
#include "queue/lookahead.h"
#include "queue/paging.h"
#include "queue/schedule.h"
#include "queue/slots.h"

#define WAITING_DOORBELLS	64

void softhca_qp_lock(struct softhca_qp_priv *sqp)
	__acquires(&sqp->sq.lock) __acquires(&sqp->rq.lock)
{
	spin_lock_bh(&sqp->sq.lock);
	spin_lock(&sqp->rq.lock);
}

void softhca_qp_unlock(struct softhca_qp_priv *sqp)
	__releases(&sqp->sq.lock) __releases(&sqp->rq.lock)
{
	spin_unlock(&sqp->rq.lock);
	spin_unlock_bh(&sqp->sq.lock);
}

/* @visit is called with both locks. */
void softhca_visit_qps(struct softhca_device *dev, void (*visit)(struct softhca_qp_priv *sqp))
{
	struct softhca_qp_priv *sqp;
	unsigned long qpn;
	void *entry;

	xa_for_each(&dev->qps.entries, qpn, entry) {
		sqp = softhca_qp_get(dev, qpn);
		if (!sqp)
			continue;
		softhca_qp_lock(sqp);
		visit(sqp);
		softhca_qp_unlock(sqp);
		softhca_qp_put(sqp);
		cond_resched();
	}
}

static enum softhca_strict strict_of_qp(const struct softhca_qp *qp)
{
	enum softhca_strict strict = softhca_strict_of(qp->object.dev);

	/* A kernel consumer's requests are late by nature, since a worker runs them. */
	if (softhca_qp_is_management(qp) || (strict == SOFTHCA_STRICT_SAMPLE && !qp->object.ctx))
		return SOFTHCA_STRICT_OFF;
	return strict;
}

int softhca_qp_init(struct softhca_qp_priv *sqp)
{
	const struct softhca_qp *qp = &sqp->qp;
	enum softhca_strict strict = strict_of_qp(qp);
	struct softhca_sq *sq = &sqp->sq;
	struct softhca_rq *rq = &sqp->rq;
	int err;

	if (qp->type == IB_QPT_XRC_TGT)
		rq->max_sge = SOFTHCA_MAX_SGE;
	else
		rq->max_sge = qp->srq ? qp->srq->max_sge : qp->cap.max_recv_sge;
	rq->sge = kcalloc(rq->max_sge, sizeof(*rq->sge), GFP_KERNEL_ACCOUNT);
	if (!rq->sge)
		return -ENOMEM;

	mutex_init(&sqp->modify_lock);
	spin_lock_init(&sq->lock);
	spin_lock_init(&rq->lock);
	spin_lock_init(&sqp->db_lock);
	softhca_job_init(&sqp->job, softhca_group_of(&qp->object), softhca_qp_pass);
	sq->fault.job = &sqp->job;
	rq->own_fault.job = &sqp->job;
	rq->fault = &rq->own_fault;
	softhca_late_init(sqp, strict);
	err = sqp->transport->init_qp(sqp) ?: softhca_slots_init(sqp, strict);
	if (!err && qp->object.format->sq_doorbell)
		err = kfifo_alloc(&sqp->db_fifo, WAITING_DOORBELLS, GFP_KERNEL_ACCOUNT);
	return err || strict != SOFTHCA_STRICT_ON ? err : softhca_audit_init(sqp);
}

/* The QP can no longer be found, so only its own timers and passes can ask for more. */
void softhca_qp_stop(struct softhca_qp_priv *sqp)
{
	if (!sqp->rq.sge)
		return;
	softhca_qp_lock(sqp);
	softhca_late_abandon(sqp, "destroyed");
	softhca_audit_reset(sqp);
	softhca_paging_cancel(sqp);
	sqp->stopped = true;
	softhca_qp_unlock(sqp);

	softhca_job_stop(&sqp->job);
	hrtimer_cancel(&sqp->late.timer);
	softhca_audit_free(sqp);
	sqp->transport->release_qp(sqp);
	softhca_cq_purge(&sqp->qp);
	softhca_slots_free(sqp);
	kfifo_free(&sqp->db_fifo);
	kfree(sqp->rq.sge);
}

static void reset_queues(struct softhca_qp_priv *sqp)
{
	softhca_late_abandon(sqp, "reset");
	softhca_audit_reset(sqp);
	softhca_paging_cancel(sqp);
	WRITE_ONCE(sqp->abort_requested, false);
	WRITE_ONCE(sqp->logged_events, 0);
	WRITE_ONCE(sqp->logged_rules, 0);
	memset(&sqp->attrs, 0, sizeof(sqp->attrs));
	memset_startat(&sqp->sq, 0, completed);
	memset_startat(&sqp->rq, 0, completed);
	kfifo_reset_out(&sqp->db_fifo);
	sqp->transport->reset_qp(sqp);
	softhca_cq_purge(&sqp->qp);
	if (sqp->qp.object.format->reset)
		sqp->qp.object.format->reset(&sqp->qp);
}

/* RESET needs the locks of both queues, and any other state that of the receive queue. */
void softhca_qp_set_state(struct softhca_qp_priv *sqp, enum ib_qp_state state)
{
	lockdep_assert_held(&sqp->rq.lock);

	trace_softhca_qp_state(&sqp->qp, state);
	if (state < IB_QPS_SQE) {
		WRITE_ONCE(sqp->logged_flush, false);
		sqp->owner_failed_it = false;
	}
	WRITE_ONCE(sqp->qp.state, state);
	if (state == IB_QPS_RESET)
		reset_queues(sqp);
}

static void fail_rq(struct softhca_qp_priv *sqp, enum ib_wc_status status, bool newly)
{
	softhca_flush_receives(sqp, status);
	if (newly && (sqp->qp.srq || sqp->qp.type == IB_QPT_XRC_TGT))
		softhca_object_event(&sqp->qp.object, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* Both queues are locked. Sends go first, as some providers flush both at the first error. */
void softhca_enter_error(struct softhca_qp_priv *sqp, enum ib_wc_status send_status)
{
	enum ib_qp_state was = sqp->qp.state;

	softhca_qp_set_state(sqp, IB_QPS_ERR);
	softhca_flush_sends(sqp, send_status);
	fail_rq(sqp, IB_WC_WR_FLUSH_ERR, was != IB_QPS_ERR);
}

/* The oldest send has failed. An unreliable QP goes on receiving, if its format can say so. */
void softhca_fail_requester(struct softhca_qp_priv *sqp, enum ib_wc_status status)
{
	struct softhca_qp *qp = &sqp->qp;

	spin_lock(&sqp->rq.lock);
	if (softhca_qp_is_reliable(qp) || qp->object.format->flush == SOFTHCA_FLUSH_QUEUE ||
	    qp->state == IB_QPS_ERR) {
		softhca_enter_error(sqp, status);
	} else {
		softhca_qp_set_state(sqp, IB_QPS_SQE);
		softhca_flush_sends(sqp, status);
	}
	spin_unlock(&sqp->rq.lock);
}

/* Only the receive queue is locked, so the sends are left to the next pass. */
void softhca_fail_responder(struct softhca_qp_priv *sqp, enum ib_wc_status recv_status)
{
	softhca_qp_set_state(sqp, IB_QPS_ERR);
	fail_rq(sqp, recv_status, true);
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_ERROR);
}

/* Fail the QP for a reason that no one work request can be blamed for. */
void softhca_qp_abort(struct softhca_qp_priv *sqp, const char *reason)
{
	if (READ_ONCE(sqp->qp.state) == IB_QPS_ERR)
		return;
	if (!READ_ONCE(sqp->abort_requested))
		softhca_log_qp(&sqp->qp, "failed: %s", reason);
	WRITE_ONCE(sqp->abort_requested, true);
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_ERROR);
}
