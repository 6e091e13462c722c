// SPDX-License-Identifier: GPL-2.0
/* Completion queues: writing to them, and raising their events. */
#include "mem/pages.h"
#include "verbs/orphan.h"
#include "verbs/verbs.h"

struct softhca_cq_priv {
	struct softhca_cq cq;
	struct softhca_job notifier;
};

static void call_comp_handler(struct ib_cq *ibcq)
{
	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void latch_arm(struct softhca_cq *cq)
{
	if (cq->object.format->armed)
		softhca_cq_arm(cq, cq->object.format->armed(cq));
}

static void clear_pending(struct softhca_cq *cq)
{
	cq->notify_pending = 0;
	cq->solicited_pending = false;
	cq->moderation.deadline = 0;
}

/* An event that is due waits until enough CQEs have gathered, or the period has passed. */
static bool moderation_holds_event(struct softhca_cq *cq)
{
	if (likely(!cq->moderation.period_us) ||
	    (cq->moderation.count && cq->notify_pending >= cq->moderation.count))
		return false;
	if (cq->moderation.deadline)
		return ktime_before(ktime_get(), cq->moderation.deadline);
	cq->moderation.deadline = ktime_add_us(ktime_get(), cq->moderation.period_us);
	hrtimer_start(&cq->moderation.timer, cq->moderation.deadline, HRTIMER_MODE_ABS_SOFT);
	return true;
}

/* This is a job because a kernel consumer's handler must never run twice at once. */
static bool softhca_cq_notifier_pass(struct softhca_job *job)
{
	local_bh_disable();
	call_comp_handler(container_of(job, struct softhca_cq_priv, notifier)->cq.ibcq);
	local_bh_enable();
	return false;
}

static void notify_if_armed(struct softhca_cq *cq)
{
	lockdep_assert_held(&cq->lock);

	/* Either the consumer's poll sees the CQE, or we see the arm that came before it. */
	smp_mb();
	latch_arm(cq);
	if (cq->arm < (cq->solicited_pending ? SOFTHCA_ARM_SOLICITED : SOFTHCA_ARM_ANY) ||
	    moderation_holds_event(cq))
		return;
	if (cq->object.format->disarm)
		cq->object.format->disarm(cq);
	cq->arm = SOFTHCA_ARM_NONE;
	clear_pending(cq);
	/* uverbs' handler only queues an event and wakes its reader. */
	if (cq->object.ctx)
		call_comp_handler(cq->ibcq);
	else
		softhca_job_queue_softirq(cq->notifier);
}

static enum hrtimer_restart softhca_cq_period_ended(struct hrtimer *timer)
{
	struct softhca_cq *cq = container_of(timer, struct softhca_cq, moderation.timer);
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (cq->moderation.deadline)
		notify_if_armed(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return HRTIMER_NORESTART;
}

/* Return: false if the CQ has overflowed, now or earlier. */
bool softhca_cq_post(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	unsigned long flags;
	bool written;

	spin_lock_irqsave(&cq->lock, flags);
	written = !cq->overflowed && cq->object.format->write_cqe(cq, wc);
	if (written && cq->notifies) {
		cq->notify_pending++;
		cq->solicited_pending |= wc->solicited || wc->ib.status != IB_WC_SUCCESS;
		notify_if_armed(cq);
	} else if (!written && !cq->overflowed) {
		cq->overflowed = true;
		softhca_object_event(&cq->object, IB_EVENT_CQ_ERR);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return written;
}

/* The consumer may have armed the CQ. @value is the doorbell's, if that was trapped. */
void softhca_cq_doorbell(struct softhca_cq *cq, const u64 *value)
{
	const struct softhca_format *format = cq->object.format;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (value && format->cq_doorbell)
		format->cq_doorbell(cq, *value);
	/* The consumer's next request may overwrite this one in its record. */
	latch_arm(cq);
	if (cq->notify_pending && format->cq_empty && !cq->moderation.deadline) {
		if (format->cq_empty(cq))
			clear_pending(cq);
		else
			notify_if_armed(cq);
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

static void softhca_deliver_event(struct softhca_object *object, enum ib_event_type type)
{
	struct ib_cq *ibcq = container_of(object, struct softhca_cq, object)->ibcq;
	struct ib_event event = { .device = ibcq->device, .event = type, .element.cq = ibcq };

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

static void softhca_cq_release(struct softhca_object *object)
{
	struct softhca_cq *cq = container_of(object, struct softhca_cq, object);

	softhca_object_unpublish(&object->dev->cqs, object);
	hrtimer_cancel(&cq->moderation.timer);
	softhca_job_stop(cq->notifier);
	softhca_table_release(&object->dev->cqs, object->id);
	softhca_object_free(object);
}

static bool cq_size_allowed(const struct softhca_device *dev, const struct softhca_context *ctx,
			    u32 entries)
{
	u32 rounded_limit = ctx ? dev->model->limits.max_ring_cqe : 0;

	return entries && entries <= (rounded_limit ?: dev->model->attrs.max_cqe);
}

static int add_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
{
	struct softhca_context *ctx = softhca_context_of(udata);
	const struct softhca_abi *abi = softhca_abi_of(ctx);
	struct softhca_device *dev = to_sdev(ibcq->device);
	struct softhca_cq *cq;
	int err;

	err = softhca_fault_in_verb(ibcq->device, SOFTHCA_VERB_CREATE_CQ);
	if (err)
		return err;
	if (attr->flags & ~dev->model->limits.cq_flags)
		return -EOPNOTSUPP;
	if (!cq_size_allowed(dev, ctx, attr->cqe))
		return -EINVAL;
	cq = softhca_object_alloc(dev, ctx, sizeof(struct softhca_cq_priv), abi->format->cq_size);
	if (!cq)
		return -ENOMEM;
	cq->object.deliver_event = softhca_deliver_event;
	cq->object.release = softhca_cq_release;
	cq->ibcq = ibcq;
	cq->entries = attr->cqe;
	/* For a process's CQ, cq_context is its completion channel. */
	cq->notifies = !ctx || ibcq->cq_context;
	spin_lock_init(&cq->lock);
	mutex_init(&cq->resize_lock);
	hrtimer_setup(&cq->moderation.timer, softhca_cq_period_ended, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	cq->notifier = &container_of(cq, struct softhca_cq_priv, cq)->notifier;
	softhca_job_init(cq->notifier, softhca_group_of(&cq->object), softhca_cq_notifier_pass);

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

static int softhca_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			     struct softhca_cq_command *command)
{
	return add_cq(ibcq, attr, softhca_cq_udata(command));
}

static int softhca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct softhca_cq *cq = to_cq(ibcq);

	if (cq->object.ctx)
		xa_erase(&cq->object.ctx->notifying_cqs, cq->object.id);
	/* An orphan may still get CQEs, but it has no channel. */
	spin_lock_irq(&cq->lock);
	cq->notifies = false;
	clear_pending(cq);
	spin_unlock_irq(&cq->lock);
	softhca_object_destroy(&cq->object, softhca_object_is_orphaned(&cq->object));
	return 0;
}

static int softhca_modify_cq(struct ib_cq *ibcq, u16 count, u16 period_us)
{
	const struct ib_cq_caps *caps = &ibcq->device->attrs.cq_caps;
	struct softhca_cq *cq = to_cq(ibcq);

	if (!caps->max_cq_moderation_period)
		return -EOPNOTSUPP;
	if (count > caps->max_cq_moderation_count || period_us > caps->max_cq_moderation_period)
		return -EINVAL;
	spin_lock_irq(&cq->lock);
	cq->moderation.count = count;
	cq->moderation.period_us = period_us;
	spin_unlock_irq(&cq->lock);
	return 0;
}

static int switch_cq_ring(struct softhca_cq *cq)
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

static int softhca_resize_cq(struct ib_cq *ibcq, softhca_cq_count entries, struct ib_udata *udata)
{
	struct softhca_cq *cq = to_cq(ibcq);
	const struct softhca_abi *abi = softhca_abi_of(cq->object.ctx);
	int err;

	err = softhca_fault_in_verb(ibcq->device, SOFTHCA_VERB_RESIZE_CQ);
	if (err)
		return err;
	if (!abi->resize_cq)
		return -EOPNOTSUPP;
	if (!cq_size_allowed(cq->object.dev, cq->object.ctx, entries))
		return -EINVAL;

	mutex_lock(&cq->resize_lock);
	cq->next_entries = entries;
	err = abi->resize_cq(cq, udata) ?: switch_cq_ring(cq);
	softhca_mem_detach(&cq->object, &cq->next_ring);
	mutex_unlock(&cq->resize_lock);
	return err;
}

const struct ib_device_ops softhca_cq_ops = {
	.create_cq = softhca_create_cq,
	.destroy_cq = softhca_destroy_cq,
	.modify_cq = softhca_modify_cq,
	.softhca_resize_cq_op = softhca_resize_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, softhca_cq_handle, ibcq),
};
