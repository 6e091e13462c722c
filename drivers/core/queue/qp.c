// SPDX-License-Identifier: GPL-2.0
/* The executor: who runs a QP's passes, and when. */
#include "queue/qp.h"

#define BULK_PACKETS	16
#define MAX_SLOTS	64
#define FLUSH_PERIOD	(40 * NSEC_PER_MSEC)

void softhca_engine_lock(struct softhca_engine *engine)
	__acquires(&engine->requester.lock) __acquires(&engine->responder.lock)
{
	spin_lock_bh(&engine->requester.lock);
	spin_lock(&engine->responder.lock);
}

void softhca_engine_unlock(struct softhca_engine *engine)
	__releases(&engine->requester.lock) __releases(&engine->responder.lock)
{
	spin_unlock(&engine->responder.lock);
	spin_unlock_bh(&engine->requester.lock);
}

static void abort_now(struct softhca_engine *engine)
{
	struct softhca_qp *qp = &engine->qp;

	softhca_engine_lock(engine);
	WRITE_ONCE(engine->abort_requested, false);
	if (!engine->stopped && qp->state != IB_QPS_ERR && qp->state != IB_QPS_RESET) {
		softhca_object_raise(&qp->object, IB_EVENT_QP_FATAL);
		softhca_enter_error(engine, IB_WC_WR_FLUSH_ERR);
	}
	softhca_engine_unlock(engine);
}

/* Some formats post receives without a doorbell, so a QP in ERR must poll for those. */
static void run_failed_responder(struct softhca_engine *engine)
{
	u32 completed = engine->responder.completed;
	struct softhca_qp *qp = &engine->qp;
	ktime_t now = ktime_get();

	softhca_flush_receives(engine, IB_WC_WR_FLUSH_ERR);
	if (!qp->object.ctx || !softhca_qp_has_rq(qp) || qp->object.format->ring_recv ||
	    (engine->orphaned && qp->object.format->rings_on_heap))
		return;
	if (!engine->idle_since || completed != engine->responder.completed)
		engine->idle_since = now;
	else if (ktime_before(now, engine->next_flush))
		return;
	engine->next_flush = softhca_job_queue_poll(&engine->job, SOFTHCA_POLL_FLUSH,
						    engine->idle_since, FLUSH_PERIOD);
}

/* Return: whether the budget ran out before the work did. */
static bool run_responder(struct softhca_engine *engine, struct softhca_pass *pass)
{
	/* Only passes start and continue a reply. */
	if (skb_queue_empty_lockless(&engine->requests) &&
	    !READ_ONCE(engine->responder.reply.active) &&
	    READ_ONCE(engine->qp.state) != IB_QPS_ERR)
		return false;

	pass->budget = SOFTHCA_PASS_BYTES;
	spin_lock(&engine->responder.lock);
	if (!engine->stopped) {
		softhca_responder_run(engine, pass);
		if (engine->qp.state == IB_QPS_ERR)
			run_failed_responder(engine);
	}
	spin_unlock(&engine->responder.lock);
	return pass->budget <= 0;
}

static bool run_requester(struct softhca_engine *engine, struct softhca_pass *pass)
{
	pass->budget = SOFTHCA_PASS_BYTES;
	spin_lock(&engine->requester.lock);
	if (!engine->stopped)
		softhca_requester_run(engine, pass);
	spin_unlock(&engine->requester.lock);
	return pass->budget <= 0;
}

static bool softhca_engine_pass(struct softhca_job *job)
{
	struct softhca_engine *engine = container_of(job, struct softhca_engine, job);
	struct softhca_pass pass = {};
	struct sk_buff *skb;
	bool more;

	__skb_queue_head_init(&pass.output);
	local_bh_disable();
	if (READ_ONCE(engine->abort_requested))
		abort_now(engine);
	more = run_requester(engine, &pass);
	more |= run_responder(engine, &pass);
	while ((skb = __skb_dequeue(&pass.output)))
		softhca_transmit(engine->qp.object.dev, skb);
	WRITE_ONCE(engine->busy_passes, engine->busy_passes + pass.progress);
	WRITE_ONCE(job->expects_more, softhca_is_streaming(engine));
	local_bh_enable();
	return more;
}

static bool has_bulk_traffic(const struct softhca_engine *engine)
{
	const struct softhca_requester *requester = &engine->requester;

	return skb_queue_len_lockless(&engine->requests) > BULK_PACKETS ||
	       READ_ONCE(requester->fresh_psn) - READ_ONCE(requester->unacked_psn) > BULK_PACKETS;
}

/* This is the one place that decides where a QP runs. Only the first four reasons may sleep. */
void softhca_engine_schedule(struct softhca_engine *engine, enum softhca_wake_reason reason)
{
	bool has_spare_cpu = num_online_cpus() > 1;
	struct softhca_job *job = &engine->job;

	switch (reason) {
	case SOFTHCA_WAKE_DOORBELL:
		/* A trap costs as much as a small request, so a stream gains by a second CPU. */
		if (has_spare_cpu && softhca_is_streaming(engine))
			softhca_job_queue(job);
		else
			softhca_job_run(job);
		break;
	case SOFTHCA_WAKE_SWEEP:
		if (READ_ONCE(engine->orphaned) && engine->qp.object.format->rings_on_heap)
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
		if (has_spare_cpu && has_bulk_traffic(engine)) {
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
void softhca_engine_abort(struct softhca_engine *engine, const char *reason)
{
	if (READ_ONCE(engine->qp.state) == IB_QPS_ERR)
		return;
	softhca_blame(&engine->qp, reason);
	WRITE_ONCE(engine->abort_requested, true);
	softhca_engine_schedule(engine, SOFTHCA_WAKE_ERROR);
}

static void timer_expired(struct timer_list *timer)
{
	softhca_engine_schedule(container_of(timer, struct softhca_engine, timer),
				SOFTHCA_WAKE_TIMEOUT);
}

void softhca_engine_init(struct softhca_engine *engine)
{
	mutex_init(&engine->modify_lock);
	spin_lock_init(&engine->requester.lock);
	spin_lock_init(&engine->responder.lock);
	spin_lock_init(&engine->announce_lock);
	INIT_KFIFO(engine->announced);
	skb_queue_head_init(&engine->requests);
	skb_queue_head_init(&engine->responses);
	softhca_job_init(&engine->job, softhca_group_of(&engine->qp.object), softhca_engine_pass);
	timer_setup(&engine->timer, timer_expired, 0);
}

/* Room for the private copies of requests, so that running one allocates nothing. */
int softhca_engine_alloc_copies(struct softhca_engine *engine)
{
	struct softhca_requester *requester = &engine->requester;
	struct softhca_responder *responder = &engine->responder;
	const struct softhca_qp *qp = &engine->qp;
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
	requester->slot_size = sizeof(struct softhca_request) +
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

void softhca_engine_reset(struct softhca_engine *engine)
{
	struct softhca_requester *requester = &engine->requester;
	struct softhca_responder *responder = &engine->responder;
	struct softhca_qp *qp = &engine->qp;

	lockdep_assert_held(&requester->lock);
	lockdep_assert_held(&responder->lock);

	softhca_set_state(qp, IB_QPS_RESET);
	WRITE_ONCE(engine->abort_requested, false);
	memset(&engine->attrs, 0, sizeof(engine->attrs));
	memset_startat(requester, 0, head);
	memset_startat(responder, 0, expected_psn);
	memset(responder->resources, 0, responder->num_resources * sizeof(*responder->resources));
	engine->idle_since = 0;
	softhca_route_set(&engine->route, &(struct softhca_av){});
	kfifo_reset_out(&engine->announced);
	softhca_drop_packets(engine);
	softhca_purge_completions(qp);
	if (qp->object.format->reset)
		qp->object.format->reset(qp);
}

/* The QP can no longer be found, so only its own timers and passes can ask for more. */
void softhca_engine_stop(struct softhca_engine *engine)
{
	softhca_engine_lock(engine);
	engine->stopped = true;
	softhca_route_forget(&engine->route);
	softhca_engine_unlock(engine);

	softhca_job_stop(&engine->job);
	timer_delete_sync(&engine->timer);
	kfree_skb(engine->marker);
	softhca_drop_packets(engine);
	kvfree(engine->requester.slots);
}

/* @visit is called with both locks. */
void softhca_visit_engines(struct softhca_device *dev, void (*visit)(struct softhca_engine *engine))
{
	struct softhca_engine *engine;
	unsigned long qpn;
	void *entry;

	xa_for_each(&dev->qps.entries, qpn, entry) {
		engine = softhca_engine_get(dev, qpn);
		if (!engine)
			continue;
		softhca_engine_lock(engine);
		visit(engine);
		softhca_engine_unlock(engine);
		softhca_engine_put(engine);
		cond_resched();
	}
}

static void forget_route(struct softhca_engine *engine)
{
	softhca_route_forget(&engine->route);
}

/* An address is going, perhaps with its namespace, which no cached route may outlive. */
void softhca_forget_routes(struct softhca_device *dev)
{
	softhca_visit_engines(dev, forget_route);
}
