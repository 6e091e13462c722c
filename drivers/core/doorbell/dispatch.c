// SPDX-License-Identifier: GPL-2.0
/* From a trapped store to the queue that it names. */
#include "doorbell/area.h"
#include "queue/qp.h"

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

static void ring_send(struct softhca_engine *engine, u64 value)
{
	if (engine->qp.object.format->ring_send)
		softhca_announce(engine, value);
	softhca_engine_schedule(engine, SOFTHCA_WAKE_DOORBELL);
}

static void ring_recv(struct softhca_engine *engine, u64 value)
{
	const struct softhca_format *format = engine->qp.object.format;
	struct softhca_qp *qp = &engine->qp;

	if (!softhca_qp_has_rq(qp))
		return;
	if (format->ring_recv) {
		spin_lock_bh(&engine->responder.lock);
		if (qp->state != IB_QPS_RESET && !format->ring_recv(qp, value))
			softhca_engine_abort(engine, "the doorbell is malformed");
		spin_unlock_bh(&engine->responder.lock);
	}
	/* A receive waits for its message, unless it is to be flushed. */
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		softhca_engine_schedule(engine, SOFTHCA_WAKE_DOORBELL);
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
	else if (doorbell.queue == SOFTHCA_QUEUE_SEND)
		ring_send(container_of(object, struct softhca_engine, qp.object), doorbell.value);
	else
		ring_recv(container_of(object, struct softhca_engine, qp.object), doorbell.value);
	softhca_object_put(object);
}
