// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "queue/lookahead.h"
#include "verbs/orphan.h"
#include "verbs/verbs.h"

static void softhca_stop_srq(struct softhca_object *object)
{
	struct softhca_srq_priv *ssrq = container_of(object, struct softhca_srq_priv, srq.object);

	spin_lock_bh(&ssrq->lock);
	softhca_lookahead_clear(ssrq->lookahead);
	spin_unlock_bh(&ssrq->lock);
	kvfree(ssrq->lookahead);
}

static int add_lookahead(struct softhca_srq *srq)
{
	if (softhca_strict_of(srq->object.dev) != SOFTHCA_STRICT_ON)
		return 0;
	to_sobj(&srq->object)->stop = softhca_stop_srq;
	to_ssrq(srq)->lookahead = softhca_lookahead_alloc(srq->max_wr, srq->max_sge);
	return to_ssrq(srq)->lookahead ? 0 : -ENOMEM;
}

static int softhca_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			      struct ib_udata *udata)
{
	struct softhca_context *ctx = softhca_context_of(udata);
	const struct softhca_abi *abi = softhca_abi_of(ctx);
	struct softhca_device *dev = to_sdev(ibsrq->device);
	struct softhca_srq *srq;
	u32 last_id = U32_MAX;
	int err = softhca_fault_in_verb(ibsrq->device, SOFTHCA_VERB_CREATE_SRQ);

	if (err)
		return err;
	if (!abi->create_srq || (init->srq_type != IB_SRQT_BASIC && init->srq_type != IB_SRQT_XRC))
		return softhca_refuse(dev, "create_srq", -EOPNOTSUPP,
				      "this adapter has no srq_type %u", init->srq_type);
	if (softhca_check_range(dev, "create_srq", "max_wr", init->attr.max_wr,
				ctx && dev->model->limits.srq_may_be_empty ? 0 : 1,
				dev->model->attrs.max_srq_wr) ||
	    softhca_check_range(dev, "create_srq", "max_sge", init->attr.max_sge, 0,
				dev->model->attrs.max_srq_sge))
		return -EINVAL;
	srq = softhca_object_alloc(dev, ctx, abi->format, sizeof(struct softhca_srq_priv),
				   abi->format->srq_size);
	if (!srq)
		return -ENOMEM;
	softhca_object_set_consumer(&srq->object, ibsrq, srq);
	srq->pd = to_pd(ibsrq->pd);
	srq->max_wr = init->attr.max_wr;
	srq->max_sge = init->attr.max_sge;
	spin_lock_init(&to_ssrq(srq)->lock);
	if (init->srq_type == IB_SRQT_XRC) {
		to_ssrq(srq)->xrcd = init->ext.xrc.xrcd;
		srq->xrc_cq = to_cq(init->ext.cq);
		last_id = dev->model->limits.max_xrc_srqn ?: U32_MAX;
	}

	err = softhca_object_reserve(&srq->object, &dev->srqs, last_id, 0) ?:
	      abi->create_srq(srq, udata) ?: add_lookahead(srq);
	if (err) {
		softhca_object_free(&srq->object);
		return softhca_refuse_for_hook(dev, "create_srq", err,
					       "the adapter cannot make %u receives with %u entries%s",
					       init->attr.max_wr, init->attr.max_sge,
					       softhca_memlock_hint(err));
	}

	init->attr.max_wr = srq->max_wr;
	init->attr.max_sge = srq->max_sge;
	if (srq->xrc_cq)
		ibsrq->ext.xrc.srq_num = srq->object.id;
	container_of(ibsrq, struct softhca_srq_handle, ibsrq)->srq = srq;
	softhca_table_publish(&dev->srqs, srq->object.id, &srq->object);
	return 0;
}

static int softhca_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	/* An orphan keeps its number, but must match no XRC domain. */
	WRITE_ONCE(to_ssrq(to_srq(ibsrq))->xrcd, NULL);
	softhca_object_destroy(&to_srq(ibsrq)->object);
	return 0;
}

static int softhca_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			      enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct softhca_srq *srq = to_srq(ibsrq);
	struct softhca_srq_priv *ssrq = to_ssrq(srq);
	int err = softhca_fault_in_verb(ibsrq->device, SOFTHCA_VERB_MODIFY_SRQ);

	if (err)
		return err;
	/* The real drivers all refuse resizing with this errno. */
	if (mask & ~IB_SRQ_LIMIT)
		return softhca_refuse(srq->object.dev, "modify_srq", -EINVAL,
				      "no SRQ can be resized");
	if (!mask)
		return 0;
	if (softhca_check_range(srq->object.dev, "modify_srq", "srq_limit", attr->srq_limit, 0,
				srq->max_wr - srq->object.model->limits.srq_limit_below_depth))
		return -EINVAL;
	spin_lock_bh(&ssrq->lock);
	ssrq->limit = attr->srq_limit;
	spin_unlock_bh(&ssrq->lock);
	return 0;
}

static int softhca_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct softhca_srq *srq = to_srq(ibsrq);
	struct softhca_srq_priv *ssrq = to_ssrq(srq);

	attr->max_wr = srq->max_wr;
	attr->max_sge = srq->max_sge;
	spin_lock_bh(&ssrq->lock);
	attr->srq_limit = ssrq->limit;
	spin_unlock_bh(&ssrq->lock);
	return 0;
}

const struct ib_device_ops softhca_srq_ops = {
	.create_srq = softhca_create_srq,
	.destroy_srq = softhca_destroy_srq,
	.modify_srq = softhca_modify_srq,
	.query_srq = softhca_query_srq,
	INIT_RDMA_OBJ_SIZE(ib_srq, softhca_srq_handle, ibsrq),
};
