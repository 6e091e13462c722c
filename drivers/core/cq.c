// SPDX-License-Identifier: GPL-2.0
/* Completion queues: writing to them, and raising their events. */
#include "doorbell/doorbells.h"
#include "mem/pages.h"
#include "verbs.h"

/* A tasklet, because a consumer's handler must never run twice at once. */
static void call_consumer(struct tasklet_struct *notifier)
{
	struct softhca_cq *cq = from_tasklet(cq, notifier, notifier);
	struct ib_cq *ibcq = cq->ibcq;

	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void announce_if_armed(struct softhca_cq *cq)
{
	const struct softhca_format *format = cq->object.format;
	enum softhca_arm armed;

	lockdep_assert_held(&cq->lock);

	/* Either the consumer's poll sees the CQE, or we see the arm that came before it. */
	smp_mb();
	armed = format->armed(cq);
	if (armed < (cq->unannounced_solicited ? SOFTHCA_ARM_SOLICITED : SOFTHCA_ARM_ANY))
		return;
	format->disarm(cq);
	cq->unannounced = false;
	cq->unannounced_solicited = false;
	/* uverbs' handler only queues an event and wakes its reader. */
	if (cq->object.ctx)
		call_consumer(&cq->notifier);
	else
		tasklet_schedule(&cq->notifier);
}

/* Return: false if the CQ has overflowed, now or earlier. */
bool softhca_cq_post(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	unsigned long flags;
	bool written;

	spin_lock_irqsave(&cq->lock, flags);
	written = !cq->overflowed && cq->object.format->write_cqe(cq, wc);
	if (written && cq->notifies) {
		cq->unannounced = true;
		cq->unannounced_solicited |= wc->solicited || wc->ib.status != IB_WC_SUCCESS;
		announce_if_armed(cq);
	} else if (!written && !cq->overflowed) {
		cq->overflowed = true;
		softhca_object_raise(&cq->object, IB_EVENT_CQ_ERR);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return written;
}

/* The consumer may have armed the CQ. @value is the doorbell's, if that was trapped. */
void softhca_cq_ring(struct softhca_cq *cq, const u64 *value)
{
	const struct softhca_format *format = cq->object.format;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (value && format->ring_cq)
		format->ring_cq(cq, *value);
	if (cq->unannounced && format->cq_empty) {
		if (format->cq_empty(cq)) {
			cq->unannounced = false;
			cq->unannounced_solicited = false;
		} else {
			announce_if_armed(cq);
		}
	}
	spin_unlock_irqrestore(&cq->lock, flags);
}

void softhca_cq_purge(struct softhca_cq *cq, const struct softhca_qp *qp)
{
	unsigned long flags;

	if (!cq || !cq->object.format->purge_cq)
		return;
	spin_lock_irqsave(&cq->lock, flags);
	cq->object.format->purge_cq(cq, qp);
	spin_unlock_irqrestore(&cq->lock, flags);
}

static void deliver_event(struct softhca_object *object, enum ib_event_type type)
{
	struct ib_cq *ibcq = container_of(object, struct softhca_cq, object)->ibcq;
	struct ib_event event = { .device = ibcq->device, .event = type, .element.cq = ibcq };

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

static bool size_allowed(const struct softhca_device *dev, const struct softhca_context *ctx,
			 u32 entries)
{
	u32 rounded_limit = ctx ? dev->model->limits.max_ring_cqe : 0;

	return entries && entries <= (rounded_limit ?: dev->model->attrs.max_cqe);
}

static int add_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
{
	struct softhca_context *ctx = softhca_context_of(udata);
	const struct softhca_abi *abi = softhca_abi_of(ctx);
	struct softhca_device *dev = to_device(ibcq->device);
	struct softhca_cq *cq;
	int err;

	err = softhca_fault_in_verb(ibcq->device, SOFTHCA_VERB_CREATE_CQ);
	if (err)
		return err;
	if (attr->flags & ~dev->model->limits.cq_flags)
		return -EOPNOTSUPP;
	if (!size_allowed(dev, ctx, attr->cqe))
		return -EINVAL;
	cq = softhca_object_alloc(dev, ctx, sizeof(*cq), abi->format->cq_size);
	if (!cq)
		return -ENOMEM;
	cq->object.deliver_event = deliver_event;
	cq->ibcq = ibcq;
	cq->entries = attr->cqe;
	/* For a process's CQ, cq_context is its completion channel. */
	cq->notifies = !ctx || ibcq->cq_context;
	spin_lock_init(&cq->lock);
	mutex_init(&cq->resize_lock);
	tasklet_setup(&cq->notifier, call_consumer);

	err = softhca_table_reserve(&dev->cqs, &cq->object.id);
	if (err)
		goto free;
	err = abi->create_cq(cq, attr, udata);
	if (!err && ctx && cq->notifies)
		err = xa_insert(&ctx->notifying_cqs, cq->object.id, cq, GFP_KERNEL);
	if (err)
		goto release_id;

	ibcq->cqe = cq->entries;
	container_of(ibcq, struct softhca_cq_handle, ibcq)->cq = cq;
	softhca_table_publish(&dev->cqs, cq->object.id, &cq->object);
	return 0;

release_id:
	softhca_table_release(&dev->cqs, cq->object.id);
free:
	softhca_object_free(&cq->object);
	return err;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct softhca_cq_command *command)
{
	return add_cq(ibcq, attr, softhca_cq_udata(command));
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct softhca_device *dev = to_device(ibcq->device);
	struct softhca_cq *cq = to_cq(ibcq);

	if (cq->object.ctx)
		xa_erase(&cq->object.ctx->notifying_cqs, cq->object.id);
	softhca_object_retire(&dev->cqs, &cq->object);
	tasklet_kill(&cq->notifier);
	softhca_table_release(&dev->cqs, cq->object.id);
	softhca_object_free(&cq->object);
	return 0;
}

static int switch_ring(struct softhca_cq *cq)
{
	struct softhca_context *ctx = cq->object.ctx;
	int err = 0;

	/* The ring keeps its mmap offset, so mmap() must see one ring or the other. */
	if (ctx)
		mutex_lock(&ctx->mmap_lock);
	spin_lock_irq(&cq->lock);
	if (cq->next_ring.length) {
		err = cq->object.format->switch_ring(cq);
		if (!err)
			softhca_mem_exchange(&cq->ring, &cq->next_ring);
	}
	if (!err) {
		cq->entries = cq->next_entries;
		cq->ibcq->cqe = cq->entries;
	}
	spin_unlock_irq(&cq->lock);
	if (ctx)
		mutex_unlock(&ctx->mmap_lock);
	return err;
}

static int resize_cq(struct ib_cq *ibcq, softhca_cq_count entries, struct ib_udata *udata)
{
	struct softhca_cq *cq = to_cq(ibcq);
	const struct softhca_abi *abi = softhca_abi_of(cq->object.ctx);
	int err;

	err = softhca_fault_in_verb(ibcq->device, SOFTHCA_VERB_RESIZE_CQ);
	if (err)
		return err;
	if (!abi->resize_cq)
		return -EOPNOTSUPP;
	if (!size_allowed(cq->object.dev, cq->object.ctx, entries))
		return -EINVAL;

	/* What was posted before counts against the new size, even if no pass has seen it yet. */
	if (cq->object.ctx)
		softhca_doorbells_catch_up(cq->object.ctx);
	mutex_lock(&cq->resize_lock);
	cq->next_entries = entries;
	err = abi->resize_cq(cq, udata) ?: switch_ring(cq);
	softhca_mem_detach(&cq->object, &cq->next_ring);
	mutex_unlock(&cq->resize_lock);
	return err;
}

const struct ib_device_ops softhca_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.softhca_resize_cq_op = resize_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, softhca_cq_handle, ibcq),
};
