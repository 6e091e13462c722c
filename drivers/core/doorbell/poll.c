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
#include "mem/pages.h"
#include "queue/cq.h"
#include "queue/schedule.h"

#define SPIN_US		50
#define NAP_US		50
#define LINGER_US	5000
#define SWEEP_BUSY	1
#define SWEEP_IDLE	64

#define UNSWEPT_QPS	BIT(0)
#define UNSWEPT_CQS	BIT(1)

/* Return: whether the QP had work. */
static bool softhca_poll_qp(struct softhca_context *ctx, u32 qpn, enum softhca_wake_reason reason)
{
	struct softhca_qp_priv *sqp = softhca_context_get_qp(ctx, qpn);
	u32 before;
	bool busy;

	if (!sqp)
		return false;
	before = READ_ONCE(sqp->busy_passes);
	softhca_qp_schedule(sqp, reason);
	busy = READ_ONCE(sqp->busy_passes) != before;
	softhca_qp_put(sqp);
	if (busy)
		to_sctx(ctx)->doorbells->poller.recent_qpns[qpn % SOFTHCA_RECENT_QPS] = qpn;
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

/*
 * Compare each slot with our copy of it. A pass ends at the first QP that had work, and the
 * next begins after it. Return: whether there was one.
 */
static bool softhca_poll_slots(struct softhca_context *ctx)
{
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;
	unsigned int count = PFN_DOWN(area->layout.slots_length), i;
	const size_t per_page = PAGE_SIZE / sizeof(__le32);
	size_t *next = &area->poller.next_slot;
	bool forget = count && xchg(&area->poller.forget_slots, 0);
	struct softhca_pages *page;

	for (i = 0; forget && i < count; i++) {
		page = xa_load(&area->pages, i);
		if (page)
			clear_page(page->address[1]);
	}
	/* The first page comes up twice, since the pass may begin in its middle. */
	for (i = 0; count && i <= count; i++) {
		size_t end = round_up(*next + 1, per_page);

		page = xa_load(&area->pages, *next / per_page % count);
		if (!page || !memcmp(page->address[0], page->address[1], PAGE_SIZE))
			*next = end;
		while (*next < end) {
			size_t slot = (*next)++ % (count * per_page);
			__le32 value = READ_ONCE(((__le32 *)page->address[0])[slot % per_page]);
			__le32 *seen = (__le32 *)page->address[1] + slot % per_page;

			if (value == *seen)
				continue;
			*seen = value;
			if (softhca_poll_store(ctx, slot * sizeof(value), value))
				return true;
		}
	}
	return false;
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

bool softhca_poller_pass(struct softhca_job *job)
{
	struct softhca_doorbells *area = container_of(job, struct softhca_doorbells, poller.job);
	/* Revocation stops this job, so the context outlasts the pass. */
	struct softhca_context *ctx = READ_ONCE(area->ctx);
	struct softhca_poller *poller = &area->poller;
	bool busy = ctx && softhca_poll_context(ctx);
	ktime_t now = ktime_get();
	s64 idle_us;

	if (!ctx || !READ_ONCE(area->polling))
		return ctx && (busy || poller->unswept);
	if (busy || !poller->last_busy)
		poller->last_busy = now;
	idle_us = ktime_us_delta(now, poller->last_busy);
	if (idle_us > LINGER_US && softhca_doorbells_unmap(area)) {
		/* A store may have landed since its queue was last looked at. */
		poller->unswept = UNSWEPT_QPS | UNSWEPT_CQS;
		poller->next_qpn = 0;
		poller->next_cqn = 0;
		poller->last_busy = 0;
		return true;
	}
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
	if (!area || (!READ_ONCE(area->polling) && softhca_job_is_idle(&area->poller.job)))
		return;
	xa_for_each_marked(&to_sctx(ctx)->qps, qpn, entry, SOFTHCA_DATAGRAM_QP) {
		sqp = softhca_context_get_qp(ctx, qpn);
		if (sqp) {
			softhca_qp_schedule(sqp, SOFTHCA_WAKE_SYNC);
			softhca_qp_put(sqp);
		}
	}
}
