// SPDX-License-Identifier: GPL-2.0
/* The executor: who runs a QP's passes, and when. */
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>

#include "engine.h"

#define RUNNING		BIT(0)
#define WANTED		BIT(1)
#define WATCHED		BIT(2)	/* by a worker that is awake */

/* What one caller runs before a worker takes over, or goes to the back of its queue. */
#define TASK_PASSES	8
#define SOFTIRQ_PASSES	5
#define BULK_PACKETS	16
#define MAX_SLOTS	64
/* How long a worker awaits a stream's doorbell, and stays in all: it may be the only one. */
#define WATCH_NS	(30 * NSEC_PER_USEC)
#define TURN_NS		(6 * NSEC_PER_MSEC)
/* Some formats post receives without a doorbell, and those must be flushed too. */
#define FLUSH_PERIOD	(HZ / 25)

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

static void run_failed_responder(struct softhca_engine *engine)
{
	struct softhca_qp *qp = &engine->qp;

	softhca_flush_receives(engine, IB_WC_WR_FLUSH_ERR);
	if (qp->object.ctx && softhca_qp_has_rq(qp) && !qp->object.format->ring_recv)
		timer_reduce(&engine->timer, jiffies + FLUSH_PERIOD);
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

/* Return: whether the caller must see to another pass. */
static bool run_pass(struct softhca_engine *engine, bool *progress)
{
	struct softhca_pass pass = {};
	struct sk_buff *skb;
	bool more;

	/* Whoever is running will see WANTED, and so see to our work. */
	if (atomic_fetch_or(RUNNING | WANTED, &engine->executor) & RUNNING)
		return false;
	atomic_xchg(&engine->executor, RUNNING);

	__skb_queue_head_init(&pass.output);
	if (READ_ONCE(engine->abort_requested))
		abort_now(engine);
	more = run_requester(engine, &pass);
	more |= run_responder(engine, &pass);
	while ((skb = __skb_dequeue(&pass.output)))
		softhca_transmit(engine->qp.object.dev, skb);
	*progress |= pass.progress;
	WRITE_ONCE(engine->passes, engine->passes + 1);

	return atomic_xchg(&engine->executor, 0) & WANTED || more;
}

static bool run_passes(struct softhca_engine *engine, unsigned int passes)
{
	bool more, progress = false;

	do {
		local_bh_disable();
		more = run_pass(engine, &progress);
		local_bh_enable();
	} while (more && --passes);
	if (more)
		queue_work(softhca_engine_wq, &engine->work);
	return progress;
}

/* Do the QP's work in this task, up to a budget. Return: whether there was any. */
bool softhca_engine_run(struct softhca_engine *engine)
{
	return run_passes(engine, TASK_PASSES);
}

/* Return once a whole pass has seen what was posted before, whoever has run it. */
void softhca_engine_catch_up(struct softhca_engine *engine)
{
	u32 before;

	/* The posts come before the count, and so before any pass that starts after it. */
	smp_mb();
	before = READ_ONCE(engine->passes);
	/* The first to end may have started too early. */
	while (READ_ONCE(engine->passes) - before < 2) {
		softhca_engine_run(engine);
		cond_resched();
	}
}

/*
 * Waking a worker costs a stream's next doorbell more than its request does, so one that
 * has a CPU to itself waits a moment. Return: whether it must see to a pass.
 */
static bool watch(struct softhca_engine *engine)
{
	u64 deadline = local_clock() + WATCH_NS;

	if (!softhca_is_streaming(engine) || atomic_cmpxchg(&engine->executor, 0, WATCHED))
		return false;
	while (atomic_read(&engine->executor) == WATCHED && single_task_running() &&
	       local_clock() < deadline)
		cpu_relax();
	return atomic_fetch_andnot(WATCHED, &engine->executor) & WANTED;
}

static void run_from_work(struct work_struct *work)
{
	struct softhca_engine *engine = container_of(work, struct softhca_engine, work);
	u64 end = local_clock() + TURN_NS;

	do {
		softhca_engine_run(engine);
		cond_resched();
	} while (local_clock() < end && !work_pending(work) && watch(engine));
}

static bool has_bulk_traffic(const struct softhca_engine *engine)
{
	const struct softhca_requester *requester = &engine->requester;

	return skb_queue_len_lockless(&engine->requests) > BULK_PACKETS ||
	       READ_ONCE(requester->fresh_psn) - READ_ONCE(requester->unacked_psn) > BULK_PACKETS;
}

/* A local sender's packets arrive on its own CPU. Workers let the two ends use one each. */
static void run_from_tasklet(struct tasklet_struct *tasklet)
{
	struct softhca_engine *engine = from_tasklet(engine, tasklet, tasklet);

	if (has_bulk_traffic(engine) && num_online_cpus() > 1)
		softhca_engine_hand_over(engine);
	else
		run_passes(engine, SOFTIRQ_PASSES);
}

/* Ask for a pass, from any context and under any lock. */
void softhca_engine_kick(struct softhca_engine *engine)
{
	if (irqs_disabled() || in_interrupt()) {
		tasklet_schedule(&engine->tasklet);
		return;
	}
	/* Have it run at once, as an interrupt might, and spare waking ksoftirqd. */
	local_bh_disable();
	tasklet_schedule(&engine->tasklet);
	local_bh_enable();
}

/* Likewise, but in a worker, which can take another CPU and a batch of requests. */
void softhca_engine_hand_over(struct softhca_engine *engine)
{
	if (!(atomic_fetch_or(WANTED, &engine->executor) & (RUNNING | WATCHED)))
		queue_work(softhca_engine_wq, &engine->work);
}

/* Fail the QP for a reason that no one work request can be blamed for. */
void softhca_engine_abort(struct softhca_engine *engine, const char *reason)
{
	if (READ_ONCE(engine->qp.state) == IB_QPS_ERR)
		return;
	softhca_blame(&engine->qp, reason);
	WRITE_ONCE(engine->abort_requested, true);
	softhca_engine_kick(engine);
}

static void timer_expired(struct timer_list *timer)
{
	softhca_engine_kick(container_of(timer, struct softhca_engine, timer));
}

/* These retries can be rapid and endless, so the scheduler must have a say in them. */
static enum hrtimer_restart rnr_timer_expired(struct hrtimer *timer)
{
	softhca_engine_hand_over(container_of(timer, struct softhca_engine, rnr_timer));
	return HRTIMER_NORESTART;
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
	tasklet_setup(&engine->tasklet, run_from_tasklet);
	INIT_WORK(&engine->work, run_from_work);
	timer_setup(&engine->timer, timer_expired, 0);
	hrtimer_setup(&engine->rnr_timer, rnr_timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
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
		if (limits->atomic_cap != IB_ATOMIC_NONE)
			responder->num_atomics = limits->max_qp_rd_atom;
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
			responder->num_atomics * sizeof(*responder->atomics), GFP_KERNEL_ACCOUNT);
	if (!room)
		return -ENOMEM;
	requester->slots = room;
	responder->recv_sge = room + slots_size;
	responder->atomics = room + slots_size + recv_size;
	return 0;
}

static void drop_backlog(struct softhca_engine *engine)
{
	skb_queue_purge(&engine->requests);
	skb_queue_purge(&engine->responses);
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
	memset(responder->atomics, 0, responder->num_atomics * sizeof(*responder->atomics));
	softhca_route_set(&engine->route, &(struct softhca_av){});
	kfifo_reset_out(&engine->announced);
	drop_backlog(engine);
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

	/* Timers lead to the tasklet or the work, and the tasklet to the work; nothing back. */
	timer_delete_sync(&engine->timer);
	hrtimer_cancel(&engine->rnr_timer);
	tasklet_kill(&engine->tasklet);
	cancel_work_sync(&engine->work);

	drop_backlog(engine);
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
