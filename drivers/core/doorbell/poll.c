// SPDX-License-Identifier: GPL-2.0
/*
 * The poller of one context's level doorbells.
 *
 * Each pass looks at the QPs that the doorbells name, at those that were busy lately, and at a
 * few more in turn, so its cost does not grow with the number of idle QPs. An idle poller
 * naps, then unmaps the doorbells, looks at everything once more and ends.
 */
#include "doorbell/dispatch.h"
#include "doorbell/poll.h"
#include "doorbell/stream.h"
#include "mem/pages.h"
#include "queue/cq.h"
#include "queue/schedule.h"

#define SPIN_US		50
#define NAP_US		50
#define LINGER_US	5000
#define SWEEP_BUSY	1
#define SWEEP_STREAM	8
#define SWEEP_IDLE	64

#define PAGE_SLOTS	(PAGE_SIZE / sizeof(__le32))

#define UNSWEPT_QPS	BIT(0)
#define UNSWEPT_CQS	BIT(1)

/* Return: whether the QP had work. */
static bool softhca_poll_qp(struct softhca_context *ctx, u32 qpn, enum softhca_wake_reason reason)
{
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;
	struct softhca_qp_priv *sqp = softhca_context_get_qp(ctx, qpn);
	struct softhca_poller *poller = &area->poller;
	unsigned int entry = qpn % SOFTHCA_RECENT_QPS;
	bool has_entry, busy = false;
	u32 passes, fetched;

	has_entry = poller->recent_qpns[entry] == qpn || !(poller->unfinished & BIT(entry));
	if (has_entry)
		poller->unfinished &= ~BIT(entry);
	if (!sqp)
		return false;

	passes = READ_ONCE(sqp->busy_passes);
	fetched = READ_ONCE(sqp->sq.fetched);
	/* A stream never ends, and a second worker for the rest would take the program's CPU. */
	if (has_entry && softhca_is_streaming(sqp) && !READ_ONCE(sqp->orphaned))
		busy = softhca_job_pass(&sqp->job);
	else
		softhca_qp_schedule(sqp, reason);
	if (busy)
		poller->unfinished |= BIT(entry);
	busy |= READ_ONCE(sqp->busy_passes) != passes;
	softhca_stream_polled(area, sqp, READ_ONCE(sqp->sq.fetched) - fetched);
	softhca_qp_put(sqp);
	if (busy && has_entry)
		poller->recent_qpns[entry] = qpn;
	return busy;
}

static bool softhca_poll_store(struct softhca_context *ctx, u32 offset, __le32 value)
{
	struct softhca_store store = { offset, sizeof(value), le32_to_cpu(value) };
	struct softhca_doorbell doorbell = {};

	if (!to_sctx(ctx)->doorbells->layout.decode(ctx, &store, &doorbell))
		return false;
	if (doorbell.pushed)
		softhca_doorbell_take_push(ctx, &doorbell);
	return doorbell.queue == SOFTHCA_QUEUE_SEND &&
	       softhca_poll_qp(ctx, doorbell.id, SOFTHCA_WAKE_POLLED_DOORBELL);
}

static bool softhca_poll_registers(struct softhca_context *ctx)
{
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;
	bool busy = false;

	for (unsigned int i = 0; i < area->layout.num_send_registers; i++) {
		u32 offset = area->layout.send_registers[i];
		u32 *word = softhca_doorbells_memory(area, offset);

		if (word && READ_ONCE(*word))
			busy |= softhca_poll_store(ctx, offset, (__force __le32)xchg(word, 0));
	}
	return busy;
}

/* Compare the slots @first to @end with our copy, up to one whose QP has work. */
static bool softhca_poll_slot_range(struct softhca_context *ctx, size_t first, size_t end)
{
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;
	struct softhca_pages *page;
	unsigned long index;

	if (first == end)
		return false;
	xa_for_each_range(&area->pages, index, page, first / PAGE_SLOTS, (end - 1) / PAGE_SLOTS) {
		size_t base = index * PAGE_SLOTS, count = min_t(size_t, end - base, PAGE_SLOTS);
		__le32 *slots = page->address[0], *seen = page->address[1];
		size_t i = max(first, base) - base;

		if (!memcmp(slots + i, seen + i, (count - i) * sizeof(*slots)))
			continue;
		for (; i < count; i++) {
			__le32 value = READ_ONCE(slots[i]);

			if (value == seen[i])
				continue;
			seen[i] = value;
			if (softhca_poll_store(ctx, (base + i) * sizeof(value), value)) {
				area->poller.next_slot = base + i + 1;
				return true;
			}
		}
	}
	return false;
}

/* A pass ends at the first QP that had work, and the next begins after it. */
static bool softhca_poll_slots(struct softhca_context *ctx)
{
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;
	size_t end = area->layout.slots_length / sizeof(__le32), next = area->poller.next_slot;
	struct softhca_pages *page;
	unsigned long index;

	if (end && xchg(&area->poller.forget_slots, 0))
		xa_for_each_range(&area->pages, index, page, 0, end / PAGE_SLOTS - 1)
			clear_page(page->address[1]);
	return softhca_poll_slot_range(ctx, next, end) || softhca_poll_slot_range(ctx, 0, next);
}

/* A QP is about to count its requests from 0 again, and may reach a count that we have seen. */
void softhca_poller_forget_slots(struct softhca_context *ctx)
{
	if (to_sctx(ctx)->doorbells)
		WRITE_ONCE(to_sctx(ctx)->doorbells->poller.forget_slots, 1);
}

static bool softhca_sweep_qp(struct softhca_context *ctx, u32 qpn)
{
	return softhca_poll_qp(ctx, qpn, SOFTHCA_WAKE_SWEEP);
}

static bool softhca_sweep_cq(struct softhca_context *ctx, u32 cqn)
{
	struct softhca_object *object = softhca_object_get(&ctx->object.dev->cqs, cqn);

	if (!object)
		return false;
	if (object->ctx == ctx)
		softhca_cq_doorbell(container_of(object, struct softhca_cq, object), NULL);
	softhca_object_put(object);
	return false;
}

/* Visit up to @count of @ids from *@next on, until one has work. Their end ends @sweep. */
static bool softhca_sweep(struct softhca_context *ctx, struct xarray *ids, unsigned long *next,
			  unsigned int count, unsigned int sweep,
			  bool (*visit)(struct softhca_context *ctx, u32 id))
{
	while (count--) {
		if (!xa_find(ids, next, ULONG_MAX, XA_PRESENT)) {
			to_sctx(ctx)->doorbells->poller.unswept &= ~sweep;
			*next = 0;
			break;
		}
		if (visit(ctx, (*next)++))
			return true;
	}
	return false;
}

/* Return: whether any QP had work. */
static bool softhca_poll_context(struct softhca_context *ctx)
{
	struct softhca_context_priv *sctx = to_sctx(ctx);
	struct softhca_poller *poller = &sctx->doorbells->poller;
	bool busy = softhca_poll_registers(ctx) || softhca_poll_slots(ctx);
	unsigned int i, count;

	for (i = 0; i < SOFTHCA_RECENT_QPS; i++)
		if (poller->recent_qpns[i])
			busy |= softhca_sweep_qp(ctx, poller->recent_qpns[i]);
	count = busy ? SWEEP_BUSY : SWEEP_IDLE;
	if (READ_ONCE(sctx->doorbells->for_stream))
		count = SWEEP_STREAM;
	softhca_sweep(ctx, &sctx->notifying_cqs, &poller->next_cqn, count, UNSWEPT_CQS,
		      softhca_sweep_cq);
	/* No store to a slot can hide another, so slots leave no QP to search for. */
	if (sctx->doorbells->layout.slots_length)
		poller->unswept &= ~UNSWEPT_QPS;
	else
		busy |= softhca_sweep(ctx, &sctx->qps, &poller->next_qpn, count, UNSWEPT_QPS,
				      softhca_sweep_qp);
	return busy;
}

/* The doorbells are unmapped. Return: whether the poller must go on. */
static bool softhca_poller_wind_down(struct softhca_doorbells *area, bool busy)
{
	struct softhca_poller *poller = &area->poller;

	if (xchg(&poller->unmapped, 0)) {
		/* A store may have landed since its queue was last looked at. */
		poller->unswept = UNSWEPT_QPS | UNSWEPT_CQS;
		poller->next_qpn = 0;
		poller->next_cqn = 0;
		poller->last_busy = 0;
		area->stream.requests_since = 0;
	}
	return busy || poller->unswept;
}

bool softhca_poller_pass(struct softhca_job *job)
{
	struct softhca_doorbells *area = container_of(job, struct softhca_doorbells, poller.job);
	/* Revocation stops this job, so the context outlasts the pass. */
	struct softhca_context *ctx = READ_ONCE(area->ctx);
	struct softhca_poller *poller = &area->poller;
	bool busy = ctx && softhca_poll_context(ctx);
	ktime_t now = ktime_get();
	s64 idle_us;

	if (!ctx)
		return false;
	/* Pairs with the release that follows an unmapping. */
	if (!smp_load_acquire(&area->polling))
		return softhca_poller_wind_down(area, busy);
	if (READ_ONCE(area->for_stream)) {
		if (!softhca_stream_goes_on(area, now))
			softhca_doorbells_unmap(area);
		return true;
	}
	if (busy || !poller->last_busy)
		poller->last_busy = now;
	idle_us = ktime_us_delta(now, poller->last_busy);
	if (idle_us > LINGER_US && softhca_doorbells_unmap(area))
		return softhca_poller_wind_down(area, true);
	if (poller->unfinished)
		return true;
	/* On one CPU, spinning only keeps the process from posting. */
	if (num_online_cpus() > 1 && idle_us <= SPIN_US)
		return true;
	softhca_job_queue_at(job, ktime_add_us(now, NAP_US));
	return false;
}

/* Fetch the datagrams that the process posted before its present system call. */
void softhca_poller_sync_datagrams(struct softhca_context *ctx)
{
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;
	struct softhca_qp_priv *sqp;
	unsigned long qpn;
	void *entry;

	/* A trapped doorbell has done so already. */
	if (!area || (!READ_ONCE(area->polling) && !READ_ONCE(area->poller.unmapped) &&
		      softhca_job_is_idle(&area->poller.job)))
		return;
	xa_for_each_marked(&to_sctx(ctx)->qps, qpn, entry, SOFTHCA_DATAGRAM_QP) {
		sqp = softhca_context_get_qp(ctx, qpn);
		if (sqp) {
			softhca_qp_schedule(sqp, SOFTHCA_WAKE_SYNC);
			softhca_qp_put(sqp);
		}
	}
}
