// SPDX-License-Identifier: GPL-2.0
/* Creating, resizing and destroying completion queues. */
#include "doorbell/area.h"
#include "mem/view.h"
#include "queue/cq.h"
#include "queue/late.h"
#include "verbs/orphan.h"
#include "verbs/verbs.h"

static int check_cq_size(struct softhca_device *dev, const struct softhca_context *ctx,
			 const char *verb, u32 entries)
{
	u32 rounded_limit = ctx ? dev->model->limits.max_ring_cqe : 0;

	return softhca_check_range(dev, verb, "cqe", entries, 1,
				   rounded_limit ?: dev->model->attrs.max_cqe);
}

static int softhca_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			     struct softhca_cq_command *command)
{
	struct ib_udata *udata = softhca_cq_udata(command);
	struct softhca_context *ctx = softhca_context_of(udata);
	const struct softhca_abi *abi = softhca_abi_of(ctx);
	struct softhca_device *dev = to_sdev(ibcq->device);
	struct softhca_cq *cq;
	int err = softhca_fault_in_verb(ibcq->device, SOFTHCA_VERB_CREATE_CQ);

	if (err)
		return err;
	if (attr->flags & ~dev->model->limits.cq_flags)
		return softhca_refuse(dev, "create_cq", -EOPNOTSUPP,
				      "flags is %#x, and this adapter takes %#x", attr->flags,
				      dev->model->limits.cq_flags);
	err = check_cq_size(dev, ctx, "create_cq", attr->cqe);
	if (err)
		return err;
	cq = softhca_object_alloc(dev, ctx, abi->format, sizeof(struct softhca_cq_priv),
				  abi->format->cq_size);
	if (!cq)
		return -ENOMEM;
	softhca_object_set_consumer(&cq->object, ibcq, cq);
	to_scq(cq)->ibcq = ibcq;
	to_scq(cq)->ignores_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	cq->entries = attr->cqe;
	/* For a process's CQ, cq_context is its completion channel. */
	cq->notifies = !ctx || ibcq->cq_context;
	softhca_cq_init(cq);

	err = softhca_object_reserve(&cq->object, &dev->cqs, U32_MAX, 0) ?:
	      abi->create_cq(cq, attr, udata);
	if (!err && ctx && cq->notifies)
		err = xa_insert(&to_sctx(ctx)->notifying_cqs, cq->object.id, cq, GFP_KERNEL);
	if (err) {
		softhca_object_free(&cq->object);
		return softhca_refuse_for_hook(dev, "create_cq", err,
					       "the adapter cannot make %u entries%s", attr->cqe,
					       softhca_memlock_hint(err));
	}
	if (ctx && cq->notifies)
		softhca_doorbells_end_stream(ctx);

	ibcq->cqe = cq->entries;
	container_of(ibcq, struct softhca_cq_handle, ibcq)->cq = cq;
	softhca_table_publish(&dev->cqs, cq->object.id, &cq->object);
	return 0;
}

static int softhca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct softhca_cq *cq = to_cq(ibcq);

	if (cq->object.ctx)
		xa_erase(&to_sctx(cq->object.ctx)->notifying_cqs, cq->object.id);
	softhca_cq_silence(cq);
	softhca_object_destroy(&cq->object);
	return 0;
}

static int softhca_modify_cq(struct ib_cq *ibcq, u16 count, u16 period_us)
{
	const struct ib_cq_caps *caps = &ibcq->device->attrs.cq_caps;
	struct softhca_cq *cq = to_cq(ibcq);
	struct softhca_device *dev = cq->object.dev;
	struct softhca_cq_priv *scq = to_scq(cq);

	if (!caps->max_cq_moderation_period)
		return softhca_refuse(dev, "modify_cq", -EOPNOTSUPP,
				      "this adapter has no moderation");
	if (softhca_check_range(dev, "modify_cq", "cq_count", count, 0,
				caps->max_cq_moderation_count) ||
	    softhca_check_range(dev, "modify_cq", "cq_period", period_us, 0,
				caps->max_cq_moderation_period))
		return -EINVAL;
	spin_lock_irq(&scq->lock);
	scq->moderation.count = count;
	scq->moderation.period_us = period_us;
	spin_unlock_irq(&scq->lock);
	return 0;
}

static int switch_cq_ring(struct softhca_cq *cq)
{
	struct softhca_cq_priv *scq = to_scq(cq);
	struct softhca_context *ctx = cq->object.ctx;
	int err = 0;

	/* The ring keeps its mmap offset, so mmap() must see one ring or the other. */
	if (ctx)
		mutex_lock(&to_sctx(ctx)->mmap_lock);
	spin_lock_irq(&scq->lock);
	if (cq->next_ring.length) {
		err = cq->object.format->switch_ring(cq);
		if (!err)
			softhca_mem_exchange(&cq->ring, &cq->next_ring);
	}
	if (!err) {
		cq->entries = cq->next_entries;
		scq->ibcq->cqe = cq->entries;
	}
	spin_unlock_irq(&scq->lock);
	if (ctx)
		mutex_unlock(&to_sctx(ctx)->mmap_lock);
	return err;
}

static int softhca_resize_cq(struct ib_cq *ibcq, softhca_cq_count entries, struct ib_udata *udata)
{
	struct softhca_cq *cq = to_cq(ibcq);
	const struct softhca_abi *abi = softhca_abi_of(cq->object.ctx);
	int err = softhca_fault_in_verb(ibcq->device, SOFTHCA_VERB_RESIZE_CQ);

	if (err)
		return err;
	if (!abi->resize_cq)
		return softhca_refuse(cq->object.dev, "resize_cq", -EOPNOTSUPP,
				      "this adapter resizes no CQ");
	err = check_cq_size(cq->object.dev, cq->object.ctx, "resize_cq", entries);
	if (err)
		return err;

	if (cq->object.ctx)
		softhca_late_await(cq->object.ctx);
	mutex_lock(&to_scq(cq)->resize_lock);
	cq->next_entries = entries;
	err = abi->resize_cq(cq, udata) ?: switch_cq_ring(cq);
	softhca_mem_detach(&cq->object, &cq->next_ring);
	mutex_unlock(&to_scq(cq)->resize_lock);
	if (err)
		softhca_refuse(cq->object.dev, "resize_cq", err,
			       "the adapter cannot make %u entries, or the CQ holds more%s",
			       entries, softhca_memlock_hint(err));
	return err;
}

const struct ib_device_ops softhca_cq_ops = {
	.create_cq = softhca_create_cq,
	.destroy_cq = softhca_destroy_cq,
	.modify_cq = softhca_modify_cq,
	.softhca_resize_cq_op = softhca_resize_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, softhca_cq_handle, ibcq),
};
