// SPDX-License-Identifier: GPL-2.0
/* From a trapped store to the queue that it names. */
#include "../transport/engine.h"
#include "doorbells.h"

static struct softhca_object *find_queue(struct softhca_context *ctx,
					 const struct softhca_doorbell *doorbell)
{
	struct softhca_device *dev = ctx->object.dev;
	struct softhca_table *table = &dev->qps;
	struct softhca_object *object;

	if (doorbell->queue == SOFTHCA_QUEUE_CQ)
		table = &dev->cqs;
	else if (doorbell->queue == SOFTHCA_QUEUE_SRQ)
		table = &dev->srqs;
	object = softhca_object_get(table, doorbell->id);
	if (!object || object->ctx == ctx)
		return object;
	softhca_object_put(object);
	return NULL;
}

static void ring_qp(struct softhca_engine *engine, const struct softhca_doorbell *doorbell)
{
	const struct softhca_format *format = engine->qp.object.format;
	bool is_send = doorbell->queue == SOFTHCA_QUEUE_SEND;
	bool (*hook)(struct softhca_qp *qp, u64 value);
	struct softhca_qp *qp = &engine->qp;

	if (!is_send && !softhca_qp_has_rq(qp))
		return;
	hook = is_send ? format->ring_send : format->ring_recv;
	if (hook) {
		spinlock_t *lock = is_send ? &engine->requester.lock : &engine->responder.lock;

		spin_lock_bh(lock);
		if (READ_ONCE(qp->state) != IB_QPS_RESET && !hook(qp, doorbell->value))
			softhca_engine_abort(engine, "the doorbell is malformed");
		spin_unlock_bh(lock);
	}
	/* A receive waits for its message, unless it is to be flushed. */
	if (is_send || READ_ONCE(qp->state) == IB_QPS_ERR)
		softhca_engine_run(engine);
}

void softhca_doorbells_ring(struct softhca_doorbells *area, const struct softhca_store *store)
{
	struct softhca_object *object = NULL;
	struct softhca_doorbell doorbell;

	/* Once a queue is held, its context and the vendor module stay. */
	read_lock(&area->ctx_lock);
	if (area->ctx && area->layout.decode(area->ctx, store, &doorbell))
		object = find_queue(area->ctx, &doorbell);
	read_unlock(&area->ctx_lock);
	if (!object)
		return;

	trace_softhca_doorbell(object->dev, &doorbell);
	if (doorbell.queue == SOFTHCA_QUEUE_CQ)
		softhca_cq_ring(container_of(object, struct softhca_cq, object), &doorbell.value);
	else if (doorbell.queue == SOFTHCA_QUEUE_SRQ)
		softhca_srq_ring(container_of(object, struct softhca_srq, object), doorbell.value);
	else
		ring_qp(container_of(object, struct softhca_engine, qp.object), &doorbell);
	softhca_object_put(object);
}
