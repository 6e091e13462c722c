// SPDX-License-Identifier: GPL-2.0
/*
 * A request is made late by a hold, which also covers all that are posted behind it.
 *
 * A hold is measured in the time that the posting thread has had, and not by the clock alone.
 * It lasts for a few ticks of a timer at which that thread has moved on or is asleep, so it
 * outlasts a preemption of the thread, or of the virtual CPU.
 */
#include <linux/delay.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <asm/irq_regs.h>
#include <asm/syscall.h>

#include "queue/ah.h"
#include "queue/audit.h"
#include "queue/hazard.h"
#include "queue/late.h"
#include "queue/relaxed.h"
#include "queue/report.h"
#include "queue/schedule.h"

#define MIN_HOLD	(300 * NSEC_PER_USEC)
#define MAX_HOLD	(4 * NSEC_PER_MSEC)

/* A QP's first requests are late, and so is one after a pause, for this share of the time. */
#define FIRST_REQUESTS	20
#define PAUSE		(5 * NSEC_PER_MSEC)
#define SHARE		32
/* A hold takes a quarter of what a context has saved up, which it does for this long. */
#define SAVING_TIME	(4 * MAX_HOLD * SHARE)

/*
 * One request in so many is late too. The number is prime, so that each request of a loop has
 * its turn. The hold is a share of the time since the last, so it suits a machine of any speed.
 */
#define HOT_INTERVAL	499
#define HOT_SHARE	64
#define MIN_HOT_HOLD	(40 * NSEC_PER_USEC)
#define MAX_WATCHED_TICK	(80 * NSEC_PER_USEC)

/* Under strict=on each new request prolongs a hold, but not beyond this. */
#define MAX_AUDITED_HOLD	(10 * NSEC_PER_MSEC)
#define FIRST_AUDITED_HOLD	NSEC_PER_MSEC
#define MIN_AUDITED_HOLD	(100 * NSEC_PER_USEC)
#define MAX_AWAIT_MS		200
#define MAX_REPORT_DELAY	NSEC_PER_MSEC

/* What a tick pays off. A thread that never gets a CPU makes a hold 16 times as long. */
enum { TICK_NONE, TICK_WAITING, TICK_IN_PLACE = 4, TICK_RUNNING = 16 };
#define SHORT_HOLD	(2 * TICK_RUNNING)

static bool is_waiting_to_run(struct task_struct *task)
{
#ifdef CONFIG_SMP
	if (READ_ONCE(task->on_cpu))
		return false;
#endif
	/* An uninterruptible sleep is most often a page fault. */
	return task_is_running(task) || READ_ONCE(task->__state) & TASK_UNINTERRUPTIBLE;
}

/* The current task is the poster. Return: whether it has moved since the last call. */
static bool poster_has_moved(struct softhca_late *late)
{
	unsigned long ip = instruction_pointer(task_pt_regs(current));

	return xchg(&late->poster_ip, ip) != ip;
}

static int __judge_poster(struct softhca_late *late)
{
	struct task_struct *poster = pid_task(find_pid_ns(READ_ONCE(late->poster), &init_pid_ns),
					      PIDTYPE_PID);
	struct pt_regs *interrupted = get_irq_regs();
	int call;

	if (poster != current)
		return poster && is_waiting_to_run(poster) ? TICK_WAITING : TICK_RUNNING;
	/* A verb that is under way may be the mistake, and has yet to reach this driver. */
	call = syscall_get_nr(current, task_pt_regs(current));
	if (call == __NR_ioctl || call == __NR_write)
		return TICK_WAITING;
	/*
	 * Neither a softirq nor a fault, such as that of the next doorbell, is its own time.
	 * User-mode Linux takes every tick in the kernel, and so cannot tell.
	 */
	if (in_serving_softirq() ||
	    (!IS_ENABLED(CONFIG_UML) && call < 0 && interrupted && !user_mode(interrupted)))
		return TICK_WAITING;
	/* It spins in one place, or its virtual CPU has not run. */
	return poster_has_moved(late) ? TICK_RUNNING : TICK_IN_PLACE;
}

static int judge_poster(struct softhca_late *late)
{
	int tick;

	rcu_read_lock();
	tick = __judge_poster(late);
	rcu_read_unlock();
	return tick;
}

static enum hrtimer_restart softhca_late_tick(struct hrtimer *timer)
{
	struct softhca_qp_priv *sqp = container_of(timer, struct softhca_qp_priv, late.timer);

	WRITE_ONCE(sqp->late.tick, judge_poster(&sqp->late));
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_TIMEOUT);
	return HRTIMER_NORESTART;
}

void softhca_late_init(struct softhca_qp_priv *sqp, enum softhca_strict strict)
{
	sqp->runs_late = strict != SOFTHCA_STRICT_OFF;
	hrtimer_setup(&sqp->late.timer, softhca_late_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}

/* The timer is pinned, so that it stops whenever the posting thread's virtual CPU does. */
static void set_timer(struct softhca_late *late, s64 delay_ns)
{
	WRITE_ONCE(late->tick, TICK_NONE);
	hrtimer_start(&late->timer, delay_ns, HRTIMER_MODE_REL_PINNED);
}

/*
 * A timer's interrupt can take longer than a short tick, and a stream's worker would go to sleep
 * for it. So a worker that has a CPU to itself goes on making passes, and watches the clock.
 */
static void start_tick(struct softhca_qp_priv *sqp)
{
	struct softhca_late *late = &sqp->late;

	if (late->period_ns <= MAX_WATCHED_TICK && !sqp->audit && softhca_is_streaming(sqp) &&
	    softhca_worker_has_cpu()) {
		late->tick_at = ktime_get() + late->period_ns;
	} else {
		late->tick_at = 0;
		set_timer(late, late->period_ns);
	}
}

/* Return: what the tick that is being watched has found, if it is over. */
static int watch_tick(struct softhca_qp_priv *sqp)
{
	struct softhca_late *late = &sqp->late;

	if (!softhca_worker_has_cpu()) {
		start_tick(sqp);
		return TICK_NONE;
	}
	if (ktime_before(ktime_get(), late->tick_at))
		return TICK_NONE;
	late->tick_at = 0;
	return judge_poster(late);
}

static void set_holding(struct softhca_qp_priv *sqp, bool holding)
{
	if (sqp->qp.object.ctx && holding != sqp->late.holding)
		atomic_add(holding ? 1 : -1, &to_sctx(sqp->qp.object.ctx)->holds);
	sqp->late.holding = holding;
}

/* For a verb that takes a card far longer than its requests do, and that ends none of them. */
void softhca_late_await(struct softhca_context *ctx)
{
	unsigned long limit = jiffies + msecs_to_jiffies(MAX_AWAIT_MS);
	atomic_t *holds = &to_sctx(ctx)->holds;

	while (atomic_read(holds) && time_before(jiffies, limit)) {
		fsleep(MIN_HOLD / NSEC_PER_USEC);
		/* The pass that ends a hold goes on to run its requests, and may hold the next. */
		if (!atomic_read(holds))
			synchronize_rcu();
	}
}

/* Two QPs that race may spend the same savings, which is harmless. */
static s64 spend_savings(struct softhca_context *ctx, ktime_t now, bool always)
{
	ktime_t *paid_at = &to_sctx(ctx)->lateness_paid_at;
	s64 saved = min_t(s64, now - READ_ONCE(*paid_at), SAVING_TIME);
	s64 hold = max_t(s64, saved / SHARE / 4, MIN_HOLD);

	if (saved < hold * SHARE && !always)
		return 0;
	WRITE_ONCE(*paid_at, now - max_t(s64, saved - hold * SHARE, 0));
	return hold;
}

/* rdma-core's mckey sends these and ends at once, which a card is always quick enough for. */
static bool is_unsignalled_multicast(const struct softhca_qp *qp, const struct softhca_send *wr)
{
	return softhca_qp_is_datagram(qp) && !(wr->flags & IB_SEND_SIGNALED) &&
	       (wr->ud.qpn & IB_QPN_MASK) == IB_MULTICAST_QPN;
}

/* Return: for how long strict=sample holds request @number, or 0. */
static s64 sampled_hold(struct softhca_qp_priv *sqp, u32 number, ktime_t now)
{
	struct softhca_late *late = &sqp->late;
	bool paused = now - late->last_fetch > PAUSE && sqp->sq.completed == number - 1;
	s64 hold = 0;

	if (number == 1)
		late->hot_since = now;
	if (number % HOT_INTERVAL == 0) {
		hold = clamp_t(s64, (now - late->hot_since) / HOT_SHARE, MIN_HOT_HOLD, MAX_HOLD);
		late->hot_since = now;
	}
	if ((paused || number <= FIRST_REQUESTS) && !late->holding && sqp->qp.object.ctx)
		hold = max(hold, spend_savings(sqp->qp.object.ctx, now, number <= FIRST_REQUESTS));
	return hold;
}

/* Decide whether @request, the newest, is late. */
void softhca_late_fetched(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request)
{
	struct softhca_late *late = &sqp->late;
	ktime_t now;
	int ticks;
	s64 hold;

	/* No pause comes between the requests of one pass, so most need no look at the clock. */
	if (late->last_fetch_pass == sqp->busy_passes && request->number > FIRST_REQUESTS &&
	    request->number % HOT_INTERVAL && !late->holding && !sqp->audit)
		return;
	now = ktime_get();
	hold = is_unsignalled_multicast(&sqp->qp, &request->wr) ? 0 :
	       sampled_hold(sqp, request->number, now);
	late->last_fetch = now;
	late->last_fetch_pass = sqp->busy_passes;
	if (likely(!hold && !late->holding && !sqp->audit))
		return;

	request->late = true;
	softhca_find_hazards(sqp, request);
	if (sqp->audit)
		softhca_audit_fetched(sqp, request);
	if (late->holding) {
		/* The tick that is under way may be nearly over. */
		if (sqp->audit && now - late->held_since < MAX_AUDITED_HOLD)
			late->owed = max(late->owed, SHORT_HOLD + TICK_RUNNING);
		return;
	}
	if (sqp->audit) {
		s64 least = request->number <= FIRST_REQUESTS ? FIRST_AUDITED_HOLD :
								 MIN_AUDITED_HOLD;

		hold = max_t(s64, hold, least + softhca_audit_random(sqp, 2 * MIN_AUDITED_HOLD));
	}
	set_holding(sqp, true);
	late->first_held = request->number - 1;
	late->held_since = now;
	/* Each stop of the virtual CPU passes for a tick. One more tick needs one more stop. */
	ticks = hold < MIN_HOLD ? 2 : 3;
	late->period_ns = (u32)hold / ticks;
	late->owed = ticks * TICK_RUNNING;
	if (current->mm && task_pid_nr(current) == READ_ONCE(late->poster))
		poster_has_moved(late);
	start_tick(sqp);
	/* Only the QP's own passes watch the clock, and a connection's job fetches too. */
	if (late->tick_at)
		softhca_job_queue(&sqp->job);
}

static void take_tick(struct softhca_qp_priv *sqp, struct softhca_pass *pass, int tick)
{
	struct softhca_late *late = &sqp->late;

	if (late->holding) {
		late->owed -= tick;
		if (late->owed <= 0 && sqp->audit && softhca_write_last_word_early(sqp, pass))
			late->owed = SHORT_HOLD;
		set_holding(sqp, late->owed > 0);
	}
	if (late->holding)
		start_tick(sqp);
	else if (sqp->sq.unreported)
		set_timer(late, max_t(s64, late->report_at - ktime_get(), 0));
}

/* This comes before the transport's turn in a pass, for a QP that is held or audited. */
void softhca_late_pass(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	enum ib_qp_state state = READ_ONCE(sqp->qp.state);
	int budget = SOFTHCA_PASS_BYTES, tick;

	if (state == IB_QPS_RESET || state >= IB_QPS_SQE)
		return;
	if (sqp->sq.unreported && !ktime_before(ktime_get(), sqp->late.report_at))
		softhca_report_sends(sqp);
	while (budget > 0 && softhca_fetch_send(sqp)) {
		const struct softhca_send *wr = &softhca_sq_wqe(sqp, sqp->sq.fetched - 1)->wr;

		budget -= sqp->audit ? softhca_audit_cost(&wr->wqe) : 0;
	}
	if (budget <= 0)
		softhca_job_queue(&sqp->job);

	tick = sqp->late.tick_at ? watch_tick(sqp) : xchg(&sqp->late.tick, TICK_NONE);
	if (tick)
		take_tick(sqp, pass, tick);
}

/* A card would look at all that @request names only now. */
void softhca_late_start(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			struct softhca_send_wqe *request)
{
	struct softhca_send *wr = &request->wr;

	if (wr->wqe.status != IB_WC_SUCCESS)
		return;
	if (sqp->audit) {
		softhca_audit_start(sqp, request);
		pass->budget -= softhca_audit_cost(&wr->wqe);
	}
	if (!softhca_qp_is_datagram(&sqp->qp) || !wr->ud.has_ah || softhca_ah_exists(&sqp->qp, wr))
		return;
	softhca_send_misuse(sqp, SOFTHCA_RULE_AH_DESTROYED, wr, 0,
			    "its address handle was destroyed before its completion");
	wr->wqe.status = softhca_send_error(sqp, wr, IB_WC_LOC_QP_OP_ERR,
					    "its address handle was destroyed after the post");
}

/* Under strict=on, half of all CQEs come so late that the peer's reply can overtake them. */
bool softhca_late_defers_report(struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	u32 delay;

	if (sqp->sq.unreported)
		return true;
	if (!(wr->flags & IB_SEND_SIGNALED) || softhca_audit_random(sqp, 2))
		return false;
	delay = softhca_audit_random(sqp, MAX_REPORT_DELAY);
	sqp->late.report_at = ktime_get() + delay;
	if (!sqp->late.holding)
		set_timer(&sqp->late, delay);
	return true;
}

void softhca_late_cancel(struct softhca_qp_priv *sqp)
{
	set_holding(sqp, false);
	sqp->late.tick_at = 0;
	hrtimer_try_to_cancel(&sqp->late.timer);
}

/* The QP's owner ends it, as @fate says. Requests that are held are never sent. */
void softhca_late_abandon(struct softhca_qp_priv *sqp, const char *fate)
{
	u32 count = sqp->sq.fetched - sqp->late.first_held;
	const struct softhca_send *wr;

	if (!sqp->late.holding) {
		softhca_late_cancel(sqp);
		return;
	}
	wr = &softhca_sq_wqe(sqp, sqp->late.first_held)->wr;
	if (sqp->audit)
		softhca_send_misuse(sqp, SOFTHCA_RULE_WORK_ABANDONED, wr, 0,
				    "the QP was %s before the completion of %u requests, from this on",
				    fate, count);
	else
		softhca_log_qp(&sqp->qp,
			       "%u requests, from %s #%u on, were never sent: the QP was %s before their completion",
			       count, softhca_opcode_name(wr->opcode), softhca_wr_number(wr), fate);
	softhca_late_cancel(sqp);
}
