// SPDX-License-Identifier: GPL-2.0
/*
 * When doorbell=auto polls a level page, and when it traps it again.
 *
 * A stream's requests already run in a worker, so that its traps only slow the program down.
 * The page is polled for as long as the context posts nothing but quick streams, and the worker
 * has a CPU to itself. Whatever a program waits for is better served by a trap.
 */
#include <linux/sched/stat.h>

#include "doorbell/stream.h"

/* A stream is quick if its requests are no further apart than this, on average. */
#define MAX_GAP_NS	(50 * NSEC_PER_USEC)
/* That is judged over so many traps, which also spaces the moves; or over so long a time. */
#define TRAPS		256
#define PERIOD_NS	(500 * NSEC_PER_USEC)
/* The stream's doorbell can hide another QP's, which then waits for the poller's sweep. */
#define MAX_SWEPT_QPS	64

/* A send doorbell has been trapped. Threads that race here only make the count inexact. */
void softhca_stream_trapped(struct softhca_doorbells *area, const struct softhca_qp_priv *sqp)
{
	struct softhca_stream *stream = &area->stream;

	if (!area->follows_streams)
		return;
	WRITE_ONCE(stream->traps, softhca_is_streaming(sqp) ? READ_ONCE(stream->traps) + 1 : 0);
	WRITE_ONCE(stream->worker_has_cpu, READ_ONCE(sqp->job.had_cpu));
}

/* Return: whether the level page whose store the caller has just trapped is worth polling. */
bool softhca_stream_is_due(struct softhca_doorbells *area)
{
	struct softhca_stream *stream = &area->stream;
	ktime_t now, since;

	if (READ_ONCE(stream->traps) < TRAPS)
		return false;
	now = ktime_get();
	since = READ_ONCE(stream->traps_since);
	WRITE_ONCE(stream->traps, 0);
	WRITE_ONCE(stream->traps_since, now);
	return now - since <= TRAPS * MAX_GAP_NS && READ_ONCE(stream->worker_has_cpu) &&
	       single_task_running();
}

/* Whoever makes a queue that changes this answer calls softhca_doorbells_end_stream() next. */
bool softhca_stream_may_be_polled(struct softhca_doorbells *area)
{
	struct softhca_context_priv *sctx = to_sctx(area->ctx);
	unsigned int count = 0;
	unsigned long qpn;
	void *entry;

	lockdep_assert_held(&area->lock);

	/* Only a trap shows each request for an event, and what a buffer held at its post. */
	if (!xa_empty(&sctx->notifying_cqs) || xa_marked(&sctx->qps, SOFTHCA_AUDITED_QP))
		return false;
	if (area->layout.slots_length)
		return true;
	xa_for_each(&sctx->qps, qpn, entry)
		if (++count > MAX_SWEPT_QPS)
			return false;
	return true;
}

/* The poller has fetched so many @requests of @sqp. */
void softhca_stream_polled(struct softhca_doorbells *area, const struct softhca_qp_priv *sqp,
			   u32 requests)
{
	area->stream.requests += requests;
	area->stream.disturbed |= requests && !softhca_is_streaming(sqp);
}

/* Once this has returned false, the next call begins anew. */
bool softhca_stream_goes_on(struct softhca_doorbells *area, ktime_t now)
{
	struct softhca_stream *stream = &area->stream;
	s64 elapsed = now - stream->requests_since;
	bool goes_on = softhca_worker_has_cpu();

	if (stream->requests_since) {
		goes_on &= !stream->disturbed;
		if (goes_on && elapsed < PERIOD_NS)
			return true;
		goes_on &= elapsed <= (s64)stream->requests * MAX_GAP_NS;
	}
	stream->requests_since = goes_on ? now : 0;
	stream->requests = 0;
	stream->disturbed = false;
	return goes_on;
}
