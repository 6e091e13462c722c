// SPDX-License-Identifier: GPL-2.0
/* Writing CQEs, and raising completion events. */
#include "queue/cq.h"
#include "queue/report.h"

static void call_comp_handler(struct ib_cq *ibcq)
{
	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void latch_arm(struct softhca_cq *cq)
{
	if (cq->object.format->armed)
		softhca_cq_arm(cq, cq->object.format->armed(cq));
}

static void clear_pending(struct softhca_cq *cq)
{
	struct softhca_cq_priv *scq = to_scq(cq);

	scq->notify_pending = 0;
	scq->solicited_pending = false;
	scq->moderation.deadline = 0;
}

/* An event that is due waits until enough CQEs have gathered, or the period has passed. */
static bool moderation_holds_event(struct softhca_cq *cq)
{
	struct softhca_cq_priv *scq = to_scq(cq);

	if (likely(!scq->moderation.period_us) ||
	    (scq->moderation.count && scq->notify_pending >= scq->moderation.count))
		return false;
	if (scq->moderation.deadline)
		return ktime_before(ktime_get(), scq->moderation.deadline);
	scq->moderation.deadline = ktime_add_us(ktime_get(), scq->moderation.period_us);
	hrtimer_start(&scq->moderation.timer, scq->moderation.deadline, HRTIMER_MODE_ABS_SOFT);
	return true;
}

/* This is a job because a kernel consumer's handler must never run twice at once. */
static bool softhca_cq_notifier_pass(struct softhca_job *job)
{
	call_comp_handler(container_of(job, struct softhca_cq_priv, notifier)->ibcq);
	return false;
}

static void notify_if_armed(struct softhca_cq *cq)
{
	struct softhca_cq_priv *scq = to_scq(cq);

	lockdep_assert_held(&scq->lock);

	/* Either the consumer's poll sees the CQE, or we see the arm that came before it. */
	smp_mb();
	latch_arm(cq);
	if (cq->arm < (scq->solicited_pending ? SOFTHCA_ARM_SOLICITED : SOFTHCA_ARM_ANY) ||
	    moderation_holds_event(cq))
		return;
	if (cq->object.format->disarm)
		cq->object.format->disarm(cq);
	cq->arm = SOFTHCA_ARM_NONE;
	clear_pending(cq);
	/* uverbs' handler only queues an event and wakes its reader. */
	if (cq->object.ctx)
		call_comp_handler(scq->ibcq);
	else
		softhca_job_queue_softirq(&scq->notifier);
}

static enum hrtimer_restart softhca_cq_period_ended(struct hrtimer *timer)
{
	struct softhca_cq *cq = &container_of(timer, struct softhca_cq_priv, moderation.timer)->cq;
	struct softhca_cq_priv *scq = to_scq(cq);
	unsigned long flags;

	spin_lock_irqsave(&scq->lock, flags);
	if (scq->moderation.deadline)
		notify_if_armed(cq);
	spin_unlock_irqrestore(&scq->lock, flags);
	return HRTIMER_NORESTART;
}

static void log_flush(struct softhca_qp_priv *sqp)
{
	if (READ_ONCE(sqp->logged_flush))
		return;
	WRITE_ONCE(sqp->logged_flush, true);
	softhca_log_qp(&sqp->qp, "its requests complete with WR_FLUSH_ERR from now on: %s",
		       sqp->owner_failed_it ? "it has been disconnected, or moved to ERR" :
					      "it has failed, for the reason in an earlier entry");
}

static void log_overrun(struct softhca_qp_priv *sqp, const struct softhca_cq *cq)
{
	softhca_misuse(sqp, SOFTHCA_RULE_CQ_TOO_SMALL,
		       "a completion found all %u entries of its CQ unpolled", cq->entries);
	softhca_log_qp(&sqp->qp,
		       "CQ %u has overflowed: it holds %u completions, and none was polled in time",
		       cq->object.id, cq->entries);
}

/* Every CQE is written here. A QP whose CQ has overflowed, now or earlier, fails. */
void softhca_cq_post(struct softhca_qp_priv *sqp, struct softhca_cq *cq, struct softhca_wc *wc)
{
	struct softhca_cq_priv *scq = to_scq(cq);
	unsigned long flags;
	bool written;

	wc->qp = &sqp->qp;
	wc->ib.qp = sqp->ibqp;
	wc->ib.port_num = SOFTHCA_PORT;
	if (unlikely(wc->ib.status == IB_WC_WR_FLUSH_ERR))
		log_flush(sqp);
	trace_softhca_completion(wc);
	softhca_count(sqp->qp.object.dev, wc->is_send ? SOFTHCA_SEND_CQES(wc->ib.status) :
							SOFTHCA_RECV_CQES(wc->ib.status));

	spin_lock_irqsave(&scq->lock, flags);
	written = !scq->overflowed && cq->object.format->write_cqe(cq, wc);
	if (written && cq->notifies) {
		scq->notify_pending++;
		scq->solicited_pending |= wc->solicited || wc->ib.status != IB_WC_SUCCESS;
		notify_if_armed(cq);
	} else if (!written && !scq->overflowed) {
		scq->overflowed = true;
		log_overrun(sqp, cq);
		softhca_object_event(&cq->object, IB_EVENT_CQ_ERR);
	}
	spin_unlock_irqrestore(&scq->lock, flags);
	if (!written)
		softhca_qp_abort(sqp, "its CQ has overflowed");
}

/* The consumer may have armed the CQ. @value is the doorbell's, if that was trapped. */
void softhca_cq_doorbell(struct softhca_cq *cq, const u64 *value)
{
	struct softhca_cq_priv *scq = to_scq(cq);
	const struct softhca_format *format = cq->object.format;
	unsigned long flags;

	spin_lock_irqsave(&scq->lock, flags);
	if (value && format->cq_doorbell)
		format->cq_doorbell(cq, *value);
	/* The consumer's next request may overwrite this one in its record. */
	latch_arm(cq);
	if (scq->notify_pending && format->cq_empty && !scq->moderation.deadline) {
		if (format->cq_empty(cq))
			clear_pending(cq);
		else
			notify_if_armed(cq);
	}
	spin_unlock_irqrestore(&scq->lock, flags);
}

/* Remove the CQEs of @qp, if its format takes any back. */
void softhca_cq_purge(const struct softhca_qp *qp)
{
	struct softhca_cq *cqs[] = { qp->send_cq, qp->recv_cq != qp->send_cq ? qp->recv_cq : NULL };
	unsigned long flags;

	for (int i = 0; i < ARRAY_SIZE(cqs); i++) {
		struct softhca_cq *cq = cqs[i];

		if (!cq || !cq->object.format->purge_cq)
			continue;
		spin_lock_irqsave(&to_scq(cq)->lock, flags);
		cq->object.format->purge_cq(cq, qp);
		spin_unlock_irqrestore(&to_scq(cq)->lock, flags);
	}
}

/* The consumer is going. An orphan may still get CQEs, but it has no channel. */
void softhca_cq_silence(struct softhca_cq *cq)
{
	struct softhca_cq_priv *scq = to_scq(cq);

	spin_lock_irq(&scq->lock);
	cq->notifies = false;
	clear_pending(cq);
	spin_unlock_irq(&scq->lock);
	hrtimer_cancel(&scq->moderation.timer);
	softhca_job_stop(&scq->notifier);
}

void softhca_cq_init(struct softhca_cq *cq)
{
	struct softhca_cq_priv *scq = to_scq(cq);

	spin_lock_init(&scq->lock);
	mutex_init(&scq->resize_lock);
	hrtimer_setup(&scq->moderation.timer, softhca_cq_period_ended, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	softhca_job_init(&scq->notifier, softhca_group_of(&cq->object), softhca_cq_notifier_pass);
}
