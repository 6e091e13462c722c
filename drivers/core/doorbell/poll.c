// SPDX-License-Identifier: GPL-2.0
/*
 * The poller of one context's level doorbells.
 *
 * Each round looks at the QP that rang last, at those that were busy lately, and at
 * a few more in turn, so its cost does not grow with the number of idle QPs. An idle
 * poller naps, then unmaps the doorbells, looks at everything once more and ends.
 */
#include <linux/delay.h>

#include "../transport/engine.h"
#include "doorbells.h"

#define SPIN_US		50
#define NAP_US		50
#define LINGER_US	5000
#define SLICE_US	10000
#define SWEEP_BUSY	1
#define SWEEP_IDLE	64
/*
 * A workqueue may keep further work waiting behind so many, so they take turns. Fewer do
 * not, because each turn can move a poller onto the CPU of the process that it serves.
 */
#define MANY_POLLERS	8

static atomic_t running_pollers;

static bool poll_qp(struct softhca_context *ctx, u32 qpn)
{
	struct softhca_engine *engine = softhca_engine_get(ctx->object.dev, qpn);
	bool busy;

	if (!engine)
		return false;
	busy = engine->qp.object.ctx == ctx && softhca_engine_run(engine);
	softhca_engine_put(engine);
	return busy;
}

static bool poll_cq(struct softhca_context *ctx, u32 cqn)
{
	struct softhca_object *object = softhca_object_get(&ctx->object.dev->cqs, cqn);

	if (!object)
		return false;
	if (object->ctx == ctx)
		softhca_cq_ring(container_of(object, struct softhca_cq, object), NULL);
	softhca_object_put(object);
	return false;
}

static bool poll_and_remember(struct softhca_context *ctx, u32 qpn)
{
	bool busy = poll_qp(ctx, qpn);

	if (busy)
		ctx->doorbells->poller.recent_qpns[qpn % SOFTHCA_RECENT_QPS] = qpn;
	return busy;
}

/* Visit up to @count of @ids from *@next on; at their end, start again next time. */
static bool sweep(struct softhca_context *ctx, struct xarray *ids, unsigned long *next,
		  unsigned int count, bool (*visit)(struct softhca_context *ctx, u32 id))
{
	bool busy = false;

	while (count--) {
		if (!xa_find(ids, next, ULONG_MAX, XA_PRESENT)) {
			*next = 0;
			break;
		}
		busy |= visit(ctx, (*next)++);
		cond_resched();
	}
	return busy;
}

static void sweep_all(struct softhca_context *ctx)
{
	unsigned long next = 0;

	sweep(ctx, &ctx->qps, &next, UINT_MAX, poll_qp);
	sweep(ctx, &ctx->notifying_cqs, &next, UINT_MAX, poll_cq);
}

static bool catch_up_qp(struct softhca_context *ctx, u32 qpn)
{
	struct softhca_engine *engine = softhca_engine_get(ctx->object.dev, qpn);

	if (!engine)
		return false;
	if (engine->qp.object.ctx == ctx)
		softhca_engine_catch_up(engine);
	softhca_engine_put(engine);
	return false;
}

/* Fetch what the process posted before its present system call. */
void softhca_doorbells_catch_up(struct softhca_context *ctx)
{
	unsigned long next = 0;

	sweep(ctx, &ctx->qps, &next, UINT_MAX, catch_up_qp);
}

/* Otherwise each datagram has been fetched by its own doorbell. */
bool softhca_doorbells_polled(const struct softhca_context *ctx)
{
	return ctx->doorbells && work_busy(&ctx->doorbells->poller.work);
}

static void take_hint(struct softhca_doorbells *area, struct softhca_context *ctx)
{
	struct softhca_store store = { .offset = area->layout.send_register, .size = sizeof(u32) };
	u32 *word = softhca_doorbells_memory(area, store.offset);
	struct softhca_doorbell doorbell;

	if (!area->layout.has_send_register || !word || !READ_ONCE(*word))
		return;
	store.value = le32_to_cpu((__force __le32)xchg(word, 0));
	if (area->layout.decode(ctx, &store, &doorbell))
		area->poller.recent_qpns[doorbell.id % SOFTHCA_RECENT_QPS] = doorbell.id;
}

static bool poll_round(struct softhca_doorbells *area, struct softhca_context *ctx)
{
	struct softhca_poller *poller = &area->poller;
	unsigned int i, count;
	bool busy = false;

	take_hint(area, ctx);
	for (i = 0; i < SOFTHCA_RECENT_QPS; i++)
		if (poller->recent_qpns[i])
			busy |= poll_qp(ctx, poller->recent_qpns[i]);
	count = busy ? SWEEP_BUSY : SWEEP_IDLE;
	sweep(ctx, &ctx->notifying_cqs, &poller->next_cqn, count, poll_cq);
	return sweep(ctx, &ctx->qps, &poller->next_qpn, count, poll_and_remember) || busy;
}

/* Return: whether it has only made way for others, and must go on. */
static bool poll_until_idle(struct softhca_doorbells *area)
{
	/* Revocation waits for this work, so the context outlasts it. */
	struct softhca_context *ctx = READ_ONCE(area->ctx);
	ktime_t started = ktime_get(), last_busy = started, now;

	while (READ_ONCE(area->ctx)) {
		bool busy = poll_round(area, ctx);

		now = ktime_get();
		if (busy)
			last_busy = now;
		if (ktime_us_delta(now, last_busy) > LINGER_US &&
		    softhca_doorbells_unmap(area, ctx->mm)) {
			sweep_all(ctx);
			break;
		}
		if (ktime_us_delta(now, started) > SLICE_US &&
		    atomic_read(&running_pollers) >= MANY_POLLERS)
			return true;
		/* On one CPU, spinning only keeps the process from posting. */
		if (num_online_cpus() == 1 || ktime_us_delta(now, last_busy) > SPIN_US)
			usleep_range(NAP_US, 2 * NAP_US);
		else
			cond_resched();
	}
	return false;
}

void softhca_poller_work(struct work_struct *work)
{
	atomic_inc(&running_pollers);
	if (poll_until_idle(container_of(work, struct softhca_doorbells, poller.work)))
		queue_work(softhca_poll_wq, work);
	atomic_dec(&running_pollers);
}
