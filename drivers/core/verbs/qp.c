// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying queue pairs. */
#include "doorbell/area.h"
#include "queue/qp.h"
#include "verbs/orphan.h"

#define KERNEL_QP_TYPES	(BIT(IB_QPT_SMI) | BIT(IB_QPT_GSI) | BIT(IB_QPT_RC) | BIT(IB_QPT_UC) | \
			 BIT(IB_QPT_UD) | BIT(IB_QPT_XRC_INI) | BIT(IB_QPT_XRC_TGT))

static void softhca_deliver_event(struct softhca_object *object, enum ib_event_type type)
{
	struct ib_qp *ibqp = container_of(object, struct softhca_qp, object)->ibqp;
	struct ib_event event = { .device = ibqp->device, .event = type, .element.qp = ibqp };

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

static u32 create_flags(const struct softhca_model *model)
{
	return model->attrs.kernel_cap_flags & IBK_BLOCK_MULTICAST_LOOPBACK ?
	       IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0;
}

static int check_qp_init_attr(const struct softhca_model *model, const struct softhca_context *ctx,
			      const struct ib_qp_init_attr *init)
{
	u32 max_wr = (ctx ? model->limits.max_ring_wr : 0) ?: model->attrs.max_qp_wr;
	u32 types = ctx ? model->limits.qp_types : KERNEL_QP_TYPES;
	const struct ib_qp_cap *cap = &init->cap;

	if (init->qp_type >= BITS_PER_TYPE(types) || !(types & BIT(init->qp_type)) ||
	    init->create_flags & ~create_flags(model) || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (init->qp_type == IB_QPT_XRC_TGT)
		return 0;
	if (!init->send_cq || (!init->recv_cq && init->qp_type != IB_QPT_XRC_INI))
		return -EINVAL;
	if (cap->max_send_wr > max_wr || cap->max_send_sge > model->attrs.max_send_sge ||
	    cap->max_inline_data > model->limits.max_inline)
		return -EINVAL;
	if (!init->srq &&
	    (cap->max_recv_wr > max_wr || cap->max_recv_sge > model->attrs.max_recv_sge))
		return -EINVAL;
	return 0;
}

static void softhca_qp_release(struct softhca_object *object)
{
	struct softhca_qp_priv *sqp = container_of(object, struct softhca_qp_priv, qp.object);
	struct softhca_device *dev = object->dev;

	if (object->ctx)
		xa_erase(&object->ctx->qps, object->id);
	softhca_object_unpublish(&dev->qps, object);
	softhca_qp_stop(sqp);
	if (!sqp->orphaned)
		softhca_purge_completions(&sqp->qp);
	softhca_fault_forget_qp(dev, object->id);
	softhca_table_release(&dev->qps, object->id);
	softhca_object_free(object);
}

static void init_qp_from_attr(struct softhca_qp *qp, struct ib_qp *ibqp,
			      const struct ib_qp_init_attr *init)
{
	qp->object.deliver_event = softhca_deliver_event;
	qp->object.release = softhca_qp_release;
	qp->ibqp = ibqp;
	qp->type = init->qp_type;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	if (qp->type == IB_QPT_XRC_TGT)
		return;
	qp->cap = init->cap;
	qp->pd = to_pd(ibqp->pd);
	qp->send_cq = to_cq(init->send_cq);
	if (qp->type == IB_QPT_XRC_INI)
		return;
	qp->recv_cq = to_cq(init->recv_cq);
	qp->srq = to_srq(init->srq);
}

static int reserve_qpn(struct softhca_table *qps, struct softhca_qp *qp)
{
	u32 xrc_flag = qp->object.model->limits.xrc_target_qpn_flag;

	if (qp->type == IB_QPT_XRC_TGT && xrc_flag)
		return softhca_table_reserve_flagged(qps, xrc_flag, &qp->object.id);
	if (!softhca_qp_is_management(qp))
		return softhca_table_reserve(qps, &qp->object.id);
	qp->object.id = qp->type == IB_QPT_GSI;
	return softhca_table_reserve_exact(qps, qp->object.id);
}

static int attach_queues(struct softhca_qp_priv *sqp, struct ib_udata *udata)
{
	struct softhca_qp *qp = &sqp->qp;
	struct softhca_context *ctx = qp->object.ctx;
	int err = 0;

	if (qp->type != IB_QPT_XRC_TGT)
		err = softhca_abi_of(ctx)->create_qp(qp, udata);
	if (!err)
		err = softhca_qp_alloc_wqes(sqp);
	if (!err && ctx)
		err = xa_insert(&ctx->qps, qp->object.id, qp, GFP_KERNEL);
	if (!err && ctx && softhca_qp_is_datagram(qp))
		xa_set_mark(&ctx->qps, qp->object.id, SOFTHCA_DATAGRAM_QP);
	return err;
}

static int softhca_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			     struct ib_udata *udata)
{
	struct softhca_device *dev = to_sdev(ibqp->device);
	struct softhca_context *ctx = NULL;
	struct softhca_qp_priv *sqp;
	struct softhca_qp *qp;
	int err;

	err = softhca_fault_in_verb(ibqp->device, SOFTHCA_VERB_CREATE_QP);
	if (err)
		return err;
	/* An XRC target belongs to its domain, and can outlive the context that made it. */
	if (init->qp_type != IB_QPT_XRC_TGT)
		ctx = softhca_context_of(udata);
	err = check_qp_init_attr(dev->model, ctx, init);
	if (err)
		return err;
	sqp = softhca_object_alloc(dev, ctx, sizeof(*sqp),
				   softhca_abi_of(ctx)->format->qp_size);
	if (!sqp)
		return -ENOMEM;
	qp = &sqp->qp;
	init_qp_from_attr(qp, ibqp, init);
	softhca_qp_init(sqp);
	sqp->xrcd = init->xrcd;
	sqp->ignores_own_multicast = init->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;

	err = reserve_qpn(&dev->qps, qp);
	if (err)
		goto free;
	err = attach_queues(sqp, udata);
	if (err)
		goto release_number;

	init->cap = qp->cap;
	ibqp->qp_num = qp->object.id;
	container_of(ibqp, struct softhca_qp_handle, ibqp)->sqp = sqp;
	softhca_table_publish(&dev->qps, qp->object.id, &qp->object);
	return 0;

release_number:
	softhca_table_release(&dev->qps, qp->object.id);
free:
	softhca_qp_stop(sqp);
	softhca_object_free(&qp->object);
	return err;
}

static void softhca_qp_orphan(struct softhca_qp_priv *sqp)
{
	/* Formats read the PD of a QP even while they flush it. */
	static struct softhca_pd no_pd;
	struct softhca_qp *qp = &sqp->qp;

	softhca_qp_lock(sqp);
	if (qp->state != IB_QPS_RESET)
		softhca_enter_error(sqp, softhca_wc_error(qp, IB_WC_WR_FLUSH_ERR,
							  "the device is being removed"));
	softhca_route_forget(&sqp->route);
	qp->pd = &no_pd;
	WRITE_ONCE(sqp->orphaned, true);
	softhca_qp_unlock(sqp);
	/* This also waits for a pass that is still transmitting through the link. */
	softhca_job_sync(&sqp->job);
	softhca_drop_packets(sqp);
}

static int softhca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct softhca_qp_priv *sqp = to_sqp(ibqp);
	struct softhca_object *object = &sqp->qp.object;

	/* What was posted before goes out, even if no one has noticed its doorbell yet. */
	softhca_job_sync(&sqp->job);
	if (!softhca_object_is_orphaned(object)) {
		softhca_qp_release(object);
		return 0;
	}
	softhca_qp_orphan(sqp);
	softhca_object_destroy(object, true);
	return 0;
}

const struct ib_device_ops softhca_qp_ops = {
	.create_qp = softhca_create_qp,
	.destroy_qp = softhca_destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, softhca_qp_handle, ibqp),
};
