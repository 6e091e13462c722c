// SPDX-License-Identifier: GPL-2.0
/*
 * A job runs in one of three places.
 *
 * - In the task that asked for it, for a few passes. The kernel bills that task.
 * - In a softirq, for one pass, while the CPU has budget left.
 * - In a worker. There is at most one for each CPU, and the groups take turns on them. A
 *   worker has high priority while its CPU has budget left, and normal priority otherwise.
 *
 * The budget is the share of a CPU that we may take ahead of the tasks that want it. Once it
 * is spent, a worker competes as an ordinary thread. Such a thread outweighs a cgroup's tasks,
 * which divide one weight between CPUs, so a worker also rests to stay under a ceiling.
 */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq_poll.h>
#include <linux/kernel_stat.h>
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>
#include <linux/tick.h>
#include <linux/wait_bit.h>
#include <linux/workqueue.h>

#include "base/sched.h"

#define JOB_WANTED	BIT(0)	/* a pass must still begin */
#define JOB_RUNNING	BIT(1)
#define JOB_QUEUED	BIT(2)	/* it is on a list, or in the hands of whoever took it off */
#define JOB_STOPPED	BIT(3)

#define INLINE_PASSES	8
#define BUDGET_PERCENT	40
#define CEILING_PERCENT	55
/* An unspent budget adds up over this long. */
#define BUDGET_WINDOW	(25 * NSEC_PER_MSEC)
/* A shorter rest would cost more in context switches than it gives. */
#define REST_US		3000
#define NO_REST_PERIOD	(100 * NSEC_PER_MSEC)
#define WORKER_SPIN_NS	(30 * NSEC_PER_USEC)
/* Each kind of poll of a group happens this often at most, however many jobs wait. */
#define POLL_SPACING	(2 * NSEC_PER_MSEC)
#define MAX_BACKOFF	(10 * NSEC_PER_MSEC)

struct sched_cpu {
	/* When, on local_clock(), all time that has been charged at each share is paid off. */
	u64 budget_full_at;
	u64 ceiling_clear_at;
	u64 no_rest_until;
	struct irq_poll softirq;
	spinlock_t lock;	/* jobs */
	struct list_head jobs;
};

struct sched_worker {
	struct work_struct work;
	struct list_head idle;
	bool high_priority;
	ktime_t demoted_until;
};

static DEFINE_PER_CPU(struct sched_cpu, sched_cpus);
static DEFINE_PER_CPU(struct sched_worker, sched_workers);
struct workqueue_struct *softhca_wq[SOFTHCA_WQS];

static DEFINE_SPINLOCK(sched_lock);	/* all below, and each group's node and jobs */
static LIST_HEAD(waiting_groups);
static LIST_HEAD(idle_workers);
static unsigned int active_workers;
static unsigned int worker_jobs;	/* those in a group, and those that workers hold */

/* A task that migrates while it uses these loses one charge at worst. */
static s64 budget_debt(u64 now)
{
	return this_cpu_read(sched_cpus.budget_full_at) - now;
}

static bool has_budget(void)
{
	return budget_debt(local_clock()) < BUDGET_WINDOW;
}

static u64 add_debt(u64 paid_at, u64 now, u64 cost)
{
	return min_t(u64, max(paid_at, now) + cost, now + 2 * BUDGET_WINDOW);
}

/* Take the time from @start, on local_clock(), out of this CPU's budget. */
void softhca_sched_charge(u64 start)
{
	struct sched_cpu *cpu = raw_cpu_ptr(&sched_cpus);
	u64 now = local_clock(), used = max_t(s64, now - start, 0) * 100;

	/* A CPU that no other task wants costs nothing. */
	if (is_idle_task(current) || (in_task() && single_task_running()))
		return;
	cpu->budget_full_at = add_debt(cpu->budget_full_at, now, used / BUDGET_PERCENT);
	cpu->ceiling_clear_at = add_debt(cpu->ceiling_clear_at, now, used / CEILING_PERCENT);
}

/* Return: whether the caller must see to another pass. */
static bool __softhca_job_pass(struct softhca_job *job)
{
	int state = atomic_read(&job->state), next;

	/* If a pass is under way, whoever runs it will find JOB_WANTED. */
	do {
		next = state & JOB_RUNNING ? state | JOB_WANTED :
					     (state | JOB_RUNNING) & ~JOB_WANTED;
	} while (!atomic_try_cmpxchg(&job->state, &state, next));
	if (state & JOB_RUNNING)
		return false;

	if (job->run(job))
		atomic_or(JOB_WANTED, &job->state);
	WRITE_ONCE(job->passes, job->passes + 1);
	return atomic_fetch_andnot(JOB_RUNNING, &job->state) & JOB_WANTED;
}

/* A task that waits for a pass may have a higher priority, so none is preempted midway. */
bool softhca_job_pass(struct softhca_job *job)
{
	bool more;

	if (job->may_sleep)
		return __softhca_job_pass(job);
	local_bh_disable();
	more = __softhca_job_pass(job);
	local_bh_enable();
	return more;
}

/* Ask for a pass. Return: whether the caller must put @job on a list. */
static bool softhca_job_claim(struct softhca_job *job)
{
	int state = atomic_read(&job->state);
	bool claimed;

	do {
		claimed = !(state & (JOB_RUNNING | JOB_QUEUED | JOB_STOPPED));
	} while (!atomic_try_cmpxchg(&job->state, &state,
				     state | JOB_WANTED | (claimed ? JOB_QUEUED : 0)));
	return claimed;
}

/* Return: false if @job needs another pass, and must go on a list again. */
static bool softhca_job_unclaim(struct softhca_job *job)
{
	int state = atomic_read(&job->state);

	do {
		if (state == (JOB_QUEUED | JOB_WANTED))
			return false;
	} while (!atomic_try_cmpxchg(&job->state, &state, state & ~JOB_QUEUED));
	/* The job may be freed from here on, but only its address is used. */
	if (state & JOB_STOPPED)
		wake_up_var(&job->state);
	return true;
}

static void group_add(struct softhca_job *job)
{
	lockdep_assert_held(&sched_lock);

	if (list_empty(&job->group->jobs))
		list_add_tail(&job->group->node, &waiting_groups);
	list_add_tail(&job->node, &job->group->jobs);
	job->in_group = true;
}

static void group_remove(struct softhca_job *job)
{
	lockdep_assert_held(&sched_lock);

	job->in_group = false;
	list_del(&job->node);
	if (list_empty(&job->group->jobs))
		list_del(&job->group->node);
}

static struct softhca_job *take_next_job(void)
{
	struct softhca_sched_group *group;
	struct softhca_job *job;

	group = list_first_entry_or_null(&waiting_groups, typeof(*group), node);
	if (!group)
		return NULL;
	list_move_tail(&group->node, &waiting_groups);
	job = list_first_entry(&group->jobs, typeof(*job), node);
	group_remove(job);
	return job;
}

static void start_worker(struct sched_worker *worker, bool high)
{
	worker->high_priority = high;
	queue_work(softhca_wq[high ? SOFTHCA_WQ_HIGHPRI : SOFTHCA_WQ_NORMAL], &worker->work);
}

static void __give_to_workers(struct softhca_job *job, unsigned int jobs_per_worker)
{
	struct sched_worker *worker = NULL;
	unsigned long flags;

	spin_lock_irqsave(&sched_lock, flags);
	group_add(job);
	if (++worker_jobs > jobs_per_worker * active_workers &&
	    active_workers < num_online_cpus()) {
		worker = list_first_entry(&idle_workers, typeof(*worker), idle);
		list_del(&worker->idle);
		active_workers++;
	}
	spin_unlock_irqrestore(&sched_lock, flags);
	if (worker)
		start_worker(worker, true);
}

static void give_to_workers(struct softhca_job *job)
{
	__give_to_workers(job, 1);
}

/* Waking a worker costs more than a small request does, so it pays to spin for the next. */
static void spin_for_job(void)
{
	u64 deadline = local_clock() + WORKER_SPIN_NS;

	while (list_empty(&waiting_groups) && single_task_running() && local_clock() < deadline)
		cpu_relax();
}

/* Return: false if there was no job, and @worker has become idle. */
static bool softhca_worker_pass(struct sched_worker *worker)
{
	u64 start = local_clock();
	struct softhca_job *job;
	bool spins, done;

	spin_lock_irq(&sched_lock);
	job = take_next_job();
	if (!job) {
		list_add(&worker->idle, &idle_workers);
		active_workers--;
	}
	spin_unlock_irq(&sched_lock);
	if (!job)
		return false;

	if (atomic_read(&job->state) == (JOB_QUEUED | JOB_WANTED))
		softhca_job_pass(job);
	spins = READ_ONCE(job->expects_more);
	WRITE_ONCE(job->had_cpu, spins && single_task_running());

	spin_lock_irq(&sched_lock);
	done = softhca_job_unclaim(job);
	if (done)
		worker_jobs--;
	else
		group_add(job);
	spin_unlock_irq(&sched_lock);

	softhca_sched_charge(start);
	if (done && spins)
		spin_for_job();
	return true;
}

/*
 * It regains high priority only with a full budget, or it would change at every pass. It must
 * also wait, since each change may take it to another CPU, whose budget sends it straight back.
 */
static bool must_change_priority(const struct sched_worker *worker)
{
	if (single_task_running())
		return false;
	if (worker->high_priority)
		return !has_budget();
	return budget_debt(local_clock()) <= 0 && ktime_after(ktime_get(), worker->demoted_until);
}

static void rest_above_ceiling(void)
{
	int id = raw_smp_processor_id();
	struct sched_cpu *cpu = per_cpu_ptr(&sched_cpus, id);
	u64 now = local_clock(), idle_us;

	if (cpu->ceiling_clear_at < now + BUDGET_WINDOW || now < cpu->no_rest_until ||
	    single_task_running())
		return;
	idle_us = get_cpu_idle_time_us(id, NULL);
	usleep_range(REST_US, REST_US + REST_US / 8);
	/* If the CPU fell idle, the rivals were our own, or have had all that they wanted. */
	if (get_cpu_idle_time_us(id, NULL) - idle_us > REST_US / 4)
		cpu->no_rest_until = now + NO_REST_PERIOD;
}

static void softhca_worker(struct work_struct *work)
{
	struct sched_worker *worker = container_of(work, struct sched_worker, work);

	while (!must_change_priority(worker)) {
		if (!softhca_worker_pass(worker))
			return;
		rest_above_ceiling();
		cond_resched();
	}
	if (worker->high_priority)
		worker->demoted_until = ktime_get() + BUDGET_WINDOW;
	start_worker(worker, !worker->high_priority);
}

/* Whether the caller is a worker, on a CPU that nothing else wants, and not the only CPU. */
bool softhca_worker_has_cpu(void)
{
	struct work_struct *work = in_task() ? current_work() : NULL;

	return work && work->func == softhca_worker && num_online_cpus() > 1 &&
	       single_task_running();
}

static int softhca_softirq(struct irq_poll *softirq, int weight)
{
	struct sched_cpu *cpu = container_of(softirq, struct sched_cpu, softirq);
	struct softhca_job *job;
	int done;

	for (done = 0; done < weight; done++) {
		spin_lock_irq(&cpu->lock);
		job = list_first_entry_or_null(&cpu->jobs, typeof(*job), node);
		if (job)
			list_del(&job->node);
		else
			irq_poll_complete(softirq);
		spin_unlock_irq(&cpu->lock);
		if (!job)
			break;

		if (atomic_read(&job->state) == (JOB_QUEUED | JOB_WANTED) && has_budget()) {
			u64 start = local_clock();

			softhca_job_pass(job);
			softhca_sched_charge(start);
		}
		if (!softhca_job_unclaim(job))
			give_to_workers(job);
	}
	return done;
}

void softhca_job_queue(struct softhca_job *job)
{
	if (softhca_job_claim(job))
		give_to_workers(job);
}

/* For brief work, which costs less than waking a worker: it may wait behind one other job. */
void softhca_job_queue_behind(struct softhca_job *job)
{
	if (softhca_job_claim(job))
		__give_to_workers(job, 2);
}

/* Run @job as soon as softirqs are enabled. If they are already, a worker is as quick. */
void softhca_job_queue_softirq(struct softhca_job *job)
{
	struct sched_cpu *cpu;
	unsigned long flags;

	if (!softhca_job_claim(job))
		return;
	if (!irq_count()) {
		give_to_workers(job);
		return;
	}
	cpu = this_cpu_ptr(&sched_cpus);
	spin_lock_irqsave(&cpu->lock, flags);
	list_add_tail(&job->node, &cpu->jobs);
	irq_poll_sched(&cpu->softirq);
	spin_unlock_irqrestore(&cpu->lock, flags);
}

/* A worker does what a few passes leave. */
void softhca_job_run(struct softhca_job *job)
{
	unsigned int passes = INLINE_PASSES;
	bool more;

	do {
		more = softhca_job_pass(job);
	} while (more && --passes && !need_resched());
	if (more)
		softhca_job_queue(job);
}

/* Return once a whole pass has seen what came before this call, whoever has run it. */
void softhca_job_sync(struct softhca_job *job)
{
	u32 before;

	/* Order the caller's stores before the count, and so before any later pass. */
	smp_mb();
	before = READ_ONCE(job->passes);
	/* The pass that is under way may have missed those stores, so wait for the next too. */
	while (READ_ONCE(job->passes) - before < 2) {
		softhca_job_run(job);
		cond_resched();
	}
}

static enum hrtimer_restart softhca_job_timer(struct hrtimer *timer)
{
	softhca_job_queue(container_of(timer, struct softhca_job, timer));
	return HRTIMER_NORESTART;
}

void softhca_job_queue_at(struct softhca_job *job, ktime_t when)
{
	hrtimer_start(&job->timer, when, HRTIMER_MODE_ABS);
}

/*
 * Look again for something that raises no event, and that @job has awaited @since then.
 *
 * The polls of a group are spaced, so that thousands of waiting jobs cost no more than a few.
 * A job waits for its turn only in proportion to how long it has waited already, so a short
 * wait stays short. Return: the time before which the job's timer does not fire.
 */
ktime_t softhca_job_queue_poll(struct softhca_job *job, enum softhca_poll_kind kind,
			       ktime_t since, u64 min_delay_ns)
{
	static const u8 patience[] = { [SOFTHCA_POLL_RNR] = 2, [SOFTHCA_POLL_FLUSH] = 8 };
	ktime_t *next_poll = &job->group->next_poll[kind];
	ktime_t now = ktime_get(), turn = max(READ_ONCE(*next_poll), now);
	s64 waited = now - since;
	s64 delay = max_t(s64, min_delay_ns, min_t(s64, waited / 16, MAX_BACKOFF));

	delay = max(delay, min(turn - now, waited * patience[kind]));
	/* Two jobs that race for one turn both get it, which is harmless. */
	if (now + delay >= turn)
		WRITE_ONCE(*next_poll, turn + POLL_SPACING);
	/* The slack lets many timers share an interrupt. */
	hrtimer_start_range_ns(&job->timer, now + delay, delay / 4, HRTIMER_MODE_ABS);
	return now + delay;
}

bool softhca_job_is_idle(const struct softhca_job *job)
{
	return !(atomic_read(&job->state) & (JOB_RUNNING | JOB_QUEUED));
}

void softhca_job_init(struct softhca_job *job, struct softhca_sched_group *group,
		      bool (*run)(struct softhca_job *job))
{
	job->run = run;
	job->group = group;
	hrtimer_setup(&job->timer, softhca_job_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}

/* No task may be running @job itself. Requests to queue it are ignored from now on. */
void softhca_job_stop(struct softhca_job *job)
{
	atomic_fetch_or(JOB_STOPPED, &job->state);

	/* Its turn may be thousands of passes away. */
	spin_lock_irq(&sched_lock);
	if (job->in_group) {
		group_remove(job);
		worker_jobs--;
		softhca_job_unclaim(job);
	}
	spin_unlock_irq(&sched_lock);

	wait_var_event(&job->state, !(atomic_read_acquire(&job->state) & JOB_QUEUED));
	hrtimer_cancel(&job->timer);
}

static void destroy_workqueues(int count)
{
	while (count--)
		destroy_workqueue(softhca_wq[count]);
}

int softhca_sched_init(void)
{
	static const char *const names[SOFTHCA_WQS] = {
		"", "-highpri", "-event", "-remove", "-fault"
	};
	/* Storage consumers write pages out through jobs, and wait for events as they recover. */
	static const unsigned int flags[SOFTHCA_WQS] = {
		WQ_MEM_RECLAIM, WQ_MEM_RECLAIM | WQ_HIGHPRI, WQ_MEM_RECLAIM, 0, 0
	};
	int i;

	for (i = 0; i < SOFTHCA_WQS; i++) {
		softhca_wq[i] = alloc_workqueue("softhca%s", WQ_UNBOUND | flags[i], 0, names[i]);
		if (!softhca_wq[i]) {
			destroy_workqueues(i);
			return -ENOMEM;
		}
	}
	for_each_possible_cpu(i) {
		struct sched_worker *worker = per_cpu_ptr(&sched_workers, i);
		struct sched_cpu *cpu = per_cpu_ptr(&sched_cpus, i);

		irq_poll_init(&cpu->softirq, 16, softhca_softirq);
		spin_lock_init(&cpu->lock);
		INIT_LIST_HEAD(&cpu->jobs);
		INIT_WORK(&worker->work, softhca_worker);
		list_add(&worker->idle, &idle_workers);
	}
	return 0;
}

/* No job is left, but a worker may still be moving from one workqueue to the other. */
void softhca_sched_exit(void)
{
	int i;

	/* The last user of an address space closes its mappings, which can release orphans. */
	flush_workqueue(softhca_wq[SOFTHCA_WQ_FAULT]);
	flush_workqueue(softhca_wq[SOFTHCA_WQ_REMOVE]);
	for_each_possible_cpu(i)
		irq_poll_disable(&per_cpu(sched_cpus, i).softirq);
	while (READ_ONCE(active_workers)) {
		flush_workqueue(softhca_wq[SOFTHCA_WQ_HIGHPRI]);
		flush_workqueue(softhca_wq[SOFTHCA_WQ_NORMAL]);
	}
	destroy_workqueues(SOFTHCA_WQS);
}
