// SPDX-License-Identifier: GPL-2.0
/* From a trapped store to the queue that it names. */
#include "doorbell/dispatch.h"
#include "doorbell/stream.h"
#include "queue/cq.h"
#include "queue/report.h"
#include "queue/rq.h"
#include "queue/schedule.h"
#include "queue/sq.h"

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

/* Also for the poller, which calls no other doorbell hook. */
void softhca_doorbell_take_push(struct softhca_context *ctx,
				const struct softhca_doorbell *doorbell)
{
	const struct softhca_format *format = ctx->abi->format;
	struct softhca_object *object;

	softhca_count(ctx->object.dev, SOFTHCA_PUSHED_REQUESTS);
	if (doorbell->queue != SOFTHCA_QUEUE_SEND || !format->sq_push)
		return;
	object = find_queue(ctx, doorbell);
	if (!object)
		return;
	format->sq_push(container_of(object, struct softhca_qp, object), doorbell->value);
	softhca_object_put(object);
}

static void qp_doorbell(struct softhca_qp_priv *sqp, const struct softhca_doorbell *doorbell)
{
	const struct softhca_format *format = sqp->qp.object.format;
	bool sends = doorbell->queue == SOFTHCA_QUEUE_SEND;
	struct softhca_qp *qp = &sqp->qp;

	if (unlikely(sqp->audit) && READ_ONCE(qp->state) == IB_QPS_RESET)
		softhca_misuse(sqp, SOFTHCA_RULE_WRONG_STATE,
			       "a %s was posted in RESET, and needs %s", sends ? "send" : "receive",
			       sends ? "RTS" : "INIT");
	if (sends)
		softhca_stream_trapped(to_sctx(qp->object.ctx)->doorbells, sqp);
	if (sends && format->sq_doorbell) {
		softhca_sq_doorbell(sqp, doorbell->value);
	} else if (!sends && format->rq_doorbell && softhca_qp_has_rq(qp)) {
		spin_lock_bh(&sqp->rq.lock);
		if (qp->state != IB_QPS_RESET && !format->rq_doorbell(qp, doorbell->value))
			softhca_qp_abort(sqp, "the doorbell is malformed");
		spin_unlock_bh(&sqp->rq.lock);
	}
	/* A receive waits for its message, unless it is to be flushed or claimed. */
	if (sends || sqp->audit || READ_ONCE(qp->state) == IB_QPS_ERR)
		softhca_qp_schedule(sqp, SOFTHCA_WAKE_DOORBELL);
}

void softhca_doorbell_dispatch(struct softhca_doorbells *area, const struct softhca_store *store)
{
	struct softhca_object *object = NULL;
	struct softhca_doorbell doorbell = {};

	/* Once a queue is held, its context and the vendor module stay. */
	read_lock(&area->ctx_lock);
	if (area->ctx && area->layout.decode(area->ctx, store, &doorbell)) {
		if (doorbell.pushed)
			softhca_doorbell_take_push(area->ctx, &doorbell);
		if (doorbell.queue != SOFTHCA_QUEUE_NONE)
			object = find_queue(area->ctx, &doorbell);
	}
	read_unlock(&area->ctx_lock);
	if (!object)
		return;

	trace_softhca_doorbell(object->dev, &doorbell);
	if (doorbell.queue == SOFTHCA_QUEUE_CQ)
		softhca_cq_doorbell(container_of(object, struct softhca_cq, object),
				    &doorbell.value);
	else if (doorbell.queue == SOFTHCA_QUEUE_SRQ)
		softhca_srq_doorbell(container_of(object, struct softhca_srq, object),
				     doorbell.value);
	else
		qp_doorbell(container_of(object, struct softhca_qp_priv, qp.object), &doorbell);
	softhca_object_put(object);
}
