// SPDX-License-Identifier: GPL-2.0
/* The executor: who runs a QP's passes, and when. */
#include "queue/qp.h"

#define BULK_PACKETS	16
#define MAX_SLOTS	64
#define FLUSH_PERIOD	(40 * NSEC_PER_MSEC)

void softhca_qp_lock(struct softhca_qp_priv *sqp)
	__acquires(&sqp->requester.lock) __acquires(&sqp->responder.lock)
{
	spin_lock_bh(&sqp->requester.lock);
	spin_lock(&sqp->responder.lock);
}

void softhca_qp_unlock(struct softhca_qp_priv *sqp)
	__releases(&sqp->requester.lock) __releases(&sqp->responder.lock)
{
	spin_unlock(&sqp->responder.lock);
	spin_unlock_bh(&sqp->requester.lock);
}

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
static void run_failed_responder(struct softhca_qp_priv *sqp)
{
	u32 completed = sqp->responder.completed;
	struct softhca_qp *qp = &sqp->qp;
	ktime_t now = ktime_get();

	softhca_flush_receives(sqp, IB_WC_WR_FLUSH_ERR);
	if (!qp->object.ctx || !softhca_qp_has_rq(qp) || qp->object.format->rq_doorbell ||
	    (sqp->orphaned && qp->object.format->rings_on_heap))
		return;
	if (!sqp->idle_since || completed != sqp->responder.completed)
		sqp->idle_since = now;
	else if (ktime_before(now, sqp->next_flush))
		return;
	sqp->next_flush = softhca_job_queue_poll(&sqp->job, SOFTHCA_POLL_FLUSH,
						 sqp->idle_since, FLUSH_PERIOD);
}

/* Return: whether the budget ran out before the work did. */
static bool run_responder(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	/* Only passes start and continue a reply. */
	if (skb_queue_empty_lockless(&sqp->requests) &&
	    !READ_ONCE(sqp->responder.read_resp.active) &&
	    READ_ONCE(sqp->qp.state) != IB_QPS_ERR)
		return false;

	pass->budget = SOFTHCA_PASS_BYTES;
	spin_lock(&sqp->responder.lock);
	if (!sqp->stopped) {
		softhca_responder_run(sqp, pass);
		if (sqp->qp.state == IB_QPS_ERR)
			run_failed_responder(sqp);
	}
	spin_unlock(&sqp->responder.lock);
	return pass->budget <= 0;
}

static bool run_requester(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	pass->budget = SOFTHCA_PASS_BYTES;
	spin_lock(&sqp->requester.lock);
	if (!sqp->stopped)
		softhca_requester_run(sqp, pass);
	spin_unlock(&sqp->requester.lock);
	return pass->budget <= 0;
}

static bool softhca_qp_pass(struct softhca_job *job)
{
	struct softhca_qp_priv *sqp = container_of(job, struct softhca_qp_priv, job);
	struct softhca_pass pass = {};
	struct sk_buff *skb;
	bool more;

	__skb_queue_head_init(&pass.output);
	local_bh_disable();
	if (READ_ONCE(sqp->abort_requested))
		abort_now(sqp);
	more = run_requester(sqp, &pass);
	more |= run_responder(sqp, &pass);
	while ((skb = __skb_dequeue(&pass.output)))
		softhca_transmit(sqp->qp.object.dev, skb);
	WRITE_ONCE(sqp->busy_passes, sqp->busy_passes + pass.progress);
	WRITE_ONCE(job->expects_more, softhca_is_streaming(sqp));
	local_bh_enable();
	return more;
}

static bool has_bulk_traffic(const struct softhca_qp_priv *sqp)
{
	const struct softhca_requester *requester = &sqp->requester;

	return skb_queue_len_lockless(&sqp->requests) > BULK_PACKETS ||
	       READ_ONCE(requester->high_psn) - READ_ONCE(requester->unacked_psn) > BULK_PACKETS;
}

/* This is the one place that decides where a QP runs. Only the first four reasons may sleep. */
void softhca_qp_schedule(struct softhca_qp_priv *sqp, enum softhca_wake_reason reason)
{
	bool has_spare_cpu = num_online_cpus() > 1;
	struct softhca_job *job = &sqp->job;

	switch (reason) {
	case SOFTHCA_WAKE_DOORBELL:
		/* A trap costs as much as a small request, so a stream gains by a second CPU. */
		if (has_spare_cpu && softhca_is_streaming(sqp))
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
	case SOFTHCA_WAKE_KERNEL_POST:
		/* The consumer may hold any lock, and gets on with its next request meanwhile. */
		softhca_job_queue(job);
		break;
	case SOFTHCA_WAKE_PACKET:
		/* A local sender's packets arrive on its CPU. Workers give each end its own. */
		if (has_spare_cpu && has_bulk_traffic(sqp)) {
			softhca_job_queue(job);
			break;
		}
		fallthrough;
	case SOFTHCA_WAKE_TIMEOUT:
	case SOFTHCA_WAKE_ERROR:
		softhca_job_queue_softirq(job);
	}
}

/* Fail the QP for a reason that no one work request can be blamed for. */
void softhca_qp_abort(struct softhca_qp_priv *sqp, const char *reason)
{
	if (READ_ONCE(sqp->qp.state) == IB_QPS_ERR)
		return;
	softhca_trace_error(&sqp->qp, reason);
	WRITE_ONCE(sqp->abort_requested, true);
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_ERROR);
}

static void softhca_qp_timer_expired(struct timer_list *timer)
{
	softhca_qp_schedule(container_of(timer, struct softhca_qp_priv, timer),
			    SOFTHCA_WAKE_TIMEOUT);
}

void softhca_qp_init(struct softhca_qp_priv *sqp)
{
	mutex_init(&sqp->modify_lock);
	spin_lock_init(&sqp->requester.lock);
	spin_lock_init(&sqp->responder.lock);
	spin_lock_init(&sqp->db_lock);
	INIT_KFIFO(sqp->db_fifo);
	skb_queue_head_init(&sqp->requests);
	skb_queue_head_init(&sqp->responses);
	softhca_job_init(&sqp->job, softhca_group_of(&sqp->qp.object), softhca_qp_pass);
	timer_setup(&sqp->timer, softhca_qp_timer_expired, 0);
}

/* Room for the private copies of requests, so that running one allocates nothing. */
int softhca_qp_alloc_wqes(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &sqp->requester;
	struct softhca_responder *responder = &sqp->responder;
	const struct softhca_qp *qp = &sqp->qp;
	const struct ib_device_attr *limits = &qp->object.model->attrs;
	size_t slots_size, recv_size;
	void *room;

	/* Only a request that awaits an acknowledgement keeps its slot for long. */
	requester->num_slots = 1;
	if (softhca_qp_is_reliable(qp)) {
		requester->num_slots = roundup_pow_of_two(clamp_t(u32, qp->cap.max_send_wr, 1,
								  MAX_SLOTS));
		responder->num_resources = roundup_pow_of_two(limits->max_qp_rd_atom);
	}
	requester->slot_size = sizeof(struct softhca_send_wqe) +
			       max_t(u32, qp->cap.max_send_sge * sizeof(struct ib_sge),
				     ALIGN(qp->cap.max_inline_data, sizeof(u64)));
	if (qp->type == IB_QPT_XRC_TGT)
		responder->max_recv_sge = SOFTHCA_MAX_SGE;
	else
		responder->max_recv_sge = qp->srq ? qp->srq->max_sge : qp->cap.max_recv_sge;

	slots_size = requester->num_slots * requester->slot_size;
	recv_size = responder->max_recv_sge * sizeof(struct ib_sge);
	room = kvzalloc(slots_size + recv_size +
			responder->num_resources * sizeof(*responder->resources),
			GFP_KERNEL_ACCOUNT);
	if (!room)
		return -ENOMEM;
	requester->slots = room;
	responder->recv_sge = room + slots_size;
	responder->resources = room + slots_size + recv_size;
	return 0;
}

void softhca_qp_reset(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &sqp->requester;
	struct softhca_responder *responder = &sqp->responder;
	struct softhca_qp *qp = &sqp->qp;

	lockdep_assert_held(&requester->lock);
	lockdep_assert_held(&responder->lock);

	softhca_qp_set_state(qp, IB_QPS_RESET);
	WRITE_ONCE(sqp->abort_requested, false);
	memset(&sqp->attrs, 0, sizeof(sqp->attrs));
	memset_startat(requester, 0, head);
	memset_startat(responder, 0, expected_psn);
	memset(responder->resources, 0, responder->num_resources * sizeof(*responder->resources));
	sqp->idle_since = 0;
	softhca_route_set(&sqp->route, &(struct softhca_av){});
	kfifo_reset_out(&sqp->db_fifo);
	softhca_drop_packets(sqp);
	softhca_purge_completions(qp);
	if (qp->object.format->reset)
		qp->object.format->reset(qp);
}

/* The QP can no longer be found, so only its own timers and passes can ask for more. */
void softhca_qp_stop(struct softhca_qp_priv *sqp)
{
	softhca_qp_lock(sqp);
	sqp->stopped = true;
	softhca_route_forget(&sqp->route);
	softhca_qp_unlock(sqp);

	softhca_job_stop(&sqp->job);
	timer_delete_sync(&sqp->timer);
	kfree_skb(sqp->marker);
	softhca_drop_packets(sqp);
	kvfree(sqp->requester.slots);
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

static void softhca_qp_forget_route(struct softhca_qp_priv *sqp)
{
	softhca_route_forget(&sqp->route);
}

/* An address is going, perhaps with its namespace, which no cached route may outlive. */
void softhca_forget_routes(struct softhca_device *dev)
{
	softhca_visit_qps(dev, softhca_qp_forget_route);
}
