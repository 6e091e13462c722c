/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler, which runs all of the data path within one budget for each CPU. */
#ifndef SOFTHCA_BASE_SCHED_H
#define SOFTHCA_BASE_SCHED_H

#include <linux/hrtimer.h>
#include <linux/list.h>

/* What a job that polls is waiting for. */
enum softhca_poll_kind {
	SOFTHCA_POLL_RNR,
	SOFTHCA_POLL_FLUSH,
	SOFTHCA_POLL_KINDS
};

/**
 * struct softhca_sched_group - the jobs of one context, or of a device's kernel consumers
 * @node: in the list of groups that have a job waiting, which take turns
 * @jobs: those that wait for a worker; the group's owner initialises it, and zeroes the rest
 * @next_poll: the first time that no job of the group has taken for a poll
 */
struct softhca_sched_group {
	struct list_head node;
	struct list_head jobs;
	ktime_t next_poll[SOFTHCA_POLL_KINDS];
};

/**
 * struct softhca_job - work that is done in bounded passes, never two at once
 * @run: does one pass, with softirqs off, and returns whether work is left
 * @may_sleep: @run has softirqs on instead, and only workers may run the job
 * @expects_more: a worker that has a CPU to itself waits a moment for the next request
 * @had_cpu: whether the last worker to run such a job had a CPU to itself
 */
struct softhca_job {
	bool (*run)(struct softhca_job *job);
	bool may_sleep;
	bool expects_more;
	bool had_cpu;
	/* private: */
	bool in_group;
	atomic_t state;
	u32 passes;
	struct softhca_sched_group *group;
	struct list_head node;
	struct hrtimer timer;
};

enum {
	SOFTHCA_WQ_NORMAL,
	SOFTHCA_WQ_HIGHPRI,
	SOFTHCA_WQ_EVENT,
	SOFTHCA_WQ_REMOVE,
	SOFTHCA_WQ_FAULT,
	SOFTHCA_WQS
};

extern struct workqueue_struct *softhca_wq[SOFTHCA_WQS];

int softhca_sched_init(void);
void softhca_sched_exit(void);
void softhca_sched_charge(u64 start);
bool softhca_worker_has_cpu(void);

void softhca_job_init(struct softhca_job *job, struct softhca_sched_group *group,
		      bool (*run)(struct softhca_job *job));
void softhca_job_stop(struct softhca_job *job);
bool softhca_job_is_idle(const struct softhca_job *job);

/* Running and syncing do the passes in the calling task. */
void softhca_job_run(struct softhca_job *job);
void softhca_job_sync(struct softhca_job *job);
/* One pass. Return: whether the caller must see to another. */
bool softhca_job_pass(struct softhca_job *job);

/* A job may be queued from any context and under any lock. */
void softhca_job_queue(struct softhca_job *job);
void softhca_job_queue_behind(struct softhca_job *job);
void softhca_job_queue_softirq(struct softhca_job *job);

/* Only a job's own pass sets its timer. It has one, so the later call wins. */
void softhca_job_queue_at(struct softhca_job *job, ktime_t when);
ktime_t softhca_job_queue_poll(struct softhca_job *job, enum softhca_poll_kind kind,
			       ktime_t since, u64 min_delay_ns);

#endif
