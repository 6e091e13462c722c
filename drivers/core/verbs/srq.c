// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "verbs/orphan.h"
#include "verbs/verbs.h"

bool softhca_srq_fetch(struct softhca_srq *srq, struct softhca_wqe *wqe)
{
	const struct softhca_format *format = srq->object.format;
	bool taken;

	spin_lock(&srq->lock);
	taken = format->fetch_srq(srq, wqe);
	if (taken && srq->limit && format->srq_posted(srq) < srq->limit) {
		srq->limit = 0;
		softhca_object_event(&srq->object, IB_EVENT_SRQ_LIMIT_REACHED);
	}
	spin_unlock(&srq->lock);
	return taken;
}

void softhca_srq_doorbell(struct softhca_srq *srq, u64 value)
{
	if (!srq->object.format->srq_doorbell)
		return;
	spin_lock_bh(&srq->lock);
	srq->object.format->srq_doorbell(srq, value);
	spin_unlock_bh(&srq->lock);
}

static void softhca_deliver_event(struct softhca_object *object, enum ib_event_type type)
{
	struct ib_srq *ibsrq = container_of(object, struct softhca_srq, object)->ibsrq;
	struct ib_event event = { .device = ibsrq->device, .event = type, .element.srq = ibsrq };

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static void softhca_srq_release(struct softhca_object *object)
{
	softhca_object_unpublish(&object->dev->srqs, object);
	softhca_table_release(&object->dev->srqs, object->id);
	softhca_object_free(object);
}

static int check_srq_init_attr(const struct softhca_model *model, const struct softhca_abi *abi,
			       const struct ib_srq_init_attr *init)
{
	if (!abi->create_srq || (init->srq_type != IB_SRQT_BASIC && init->srq_type != IB_SRQT_XRC))
		return -EOPNOTSUPP;
	if (!init->attr.max_wr || init->attr.max_wr > model->attrs.max_srq_wr ||
	    init->attr.max_sge > model->attrs.max_srq_sge)
		return -EINVAL;
	return 0;
}

static int softhca_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			      struct ib_udata *udata)
{
	struct softhca_context *ctx = softhca_context_of(udata);
	const struct softhca_abi *abi = softhca_abi_of(ctx);
	struct softhca_device *dev = to_sdev(ibsrq->device);
	struct softhca_srq *srq;
	u32 last_id = U32_MAX;
	int err;

	err = softhca_fault_in_verb(ibsrq->device, SOFTHCA_VERB_CREATE_SRQ);
	if (err)
		return err;
	err = check_srq_init_attr(dev->model, abi, init);
	if (err)
		return err;
	srq = softhca_object_alloc(dev, ctx, sizeof(*srq), abi->format->srq_size);
	if (!srq)
		return -ENOMEM;
	srq->object.deliver_event = softhca_deliver_event;
	srq->object.release = softhca_srq_release;
	srq->ibsrq = ibsrq;
	srq->pd = to_pd(ibsrq->pd);
	srq->max_wr = init->attr.max_wr;
	srq->max_sge = init->attr.max_sge;
	spin_lock_init(&srq->lock);
	if (init->srq_type == IB_SRQT_XRC) {
		srq->xrcd = init->ext.xrc.xrcd;
		srq->xrc_cq = to_cq(init->ext.cq);
		last_id = dev->model->limits.max_xrc_srqn ?: U32_MAX;
	}

	err = softhca_table_reserve_below(&dev->srqs, last_id, &srq->object.id);
	if (err)
		goto free;
	err = abi->create_srq(srq, udata);
	if (err)
		goto release_id;

	init->attr.max_wr = srq->max_wr;
	init->attr.max_sge = srq->max_sge;
	if (srq->xrc_cq)
		ibsrq->ext.xrc.srq_num = srq->object.id;
	container_of(ibsrq, struct softhca_srq_handle, ibsrq)->srq = srq;
	softhca_table_publish(&dev->srqs, srq->object.id, &srq->object);
	return 0;

release_id:
	softhca_table_release(&dev->srqs, srq->object.id);
free:
	softhca_object_free(&srq->object);
	return err;
}

static int softhca_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct softhca_object *object = &to_srq(ibsrq)->object;

	softhca_object_destroy(object, softhca_object_is_orphaned(object));
	return 0;
}

static int softhca_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			      enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct softhca_srq *srq = to_srq(ibsrq);
	int err;

	err = softhca_fault_in_verb(ibsrq->device, SOFTHCA_VERB_MODIFY_SRQ);
	if (err)
		return err;
	/* The real drivers all refuse resizing with this errno. */
	if (mask & ~IB_SRQ_LIMIT)
		return -EINVAL;
	if (!mask)
		return 0;
	if (attr->srq_limit > srq->max_wr - srq->object.model->limits.srq_limit_below_depth)
		return -EINVAL;
	spin_lock_bh(&srq->lock);
	srq->limit = attr->srq_limit;
	spin_unlock_bh(&srq->lock);
	return 0;
}

static int softhca_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct softhca_srq *srq = to_srq(ibsrq);

	attr->max_wr = srq->max_wr;
	attr->max_sge = srq->max_sge;
	spin_lock_bh(&srq->lock);
	attr->srq_limit = srq->limit;
	spin_unlock_bh(&srq->lock);
	return 0;
}

const struct ib_device_ops softhca_srq_ops = {
	.create_srq = softhca_create_srq,
	.destroy_srq = softhca_destroy_srq,
	.modify_srq = softhca_modify_srq,
	.query_srq = softhca_query_srq,
	INIT_RDMA_OBJ_SIZE(ib_srq, softhca_srq_handle, ibsrq),
};
