// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying queue pairs, and attaching them to multicast groups. */
#include "doorbell/area.h"
#include "link/mcast.h"
#include "queue/schedule.h"
#include "verbs/orphan.h"
#include "verbs/verbs.h"

#define KERNEL_QP_TYPES	(BIT(IB_QPT_SMI) | BIT(IB_QPT_GSI) | BIT(IB_QPT_RC) | BIT(IB_QPT_UC) | \
			 BIT(IB_QPT_UD) | BIT(IB_QPT_XRC_INI) | BIT(IB_QPT_XRC_TGT))

static int check_cap(struct softhca_device *dev, const char *name, u32 value, u32 max)
{
	return softhca_check_range(dev, "create_qp", name, value, 0, max);
}

/* Find the core's own @type, which for IB_QPT_DRIVER is in the provider's part of the command. */
static int find_qp_type(struct softhca_device *dev, const struct softhca_context *ctx,
			const struct ib_qp_init_attr *init, struct ib_udata *udata,
			enum ib_qp_type *type)
{
	u32 types = ctx || softhca_is_iwarp(dev) ? dev->model->limits.qp_types : KERNEL_QP_TYPES;
	const struct softhca_abi *abi = softhca_abi_of(ctx);
	int err;

	*type = init->qp_type;
	if (*type == IB_QPT_DRIVER && abi->driver_qp_type && !init->rwq_ind_tbl) {
		err = abi->driver_qp_type(udata, type);
		return err ? softhca_refuse(dev, "create_qp", err, SOFTHCA_BAD_COMMAND) : 0;
	}
	if (*type >= BITS_PER_TYPE(types) || !(types & BIT(*type)) || init->rwq_ind_tbl)
		return softhca_refuse(dev, "create_qp", -EOPNOTSUPP,
				      "this adapter has no qp_type %u%s", *type,
				      init->rwq_ind_tbl ? " with an indirection table" : "");
	return 0;
}

static int check_qp_init_attr(struct softhca_device *dev, const struct softhca_context *ctx,
			      const struct ib_qp_init_attr *init, enum ib_qp_type type)
{
	const struct softhca_model *model = dev->model;
	u32 max_wr = (ctx ? model->limits.max_ring_wr : 0) ?: model->attrs.max_qp_wr;
	u32 flags = model->attrs.kernel_cap_flags & IBK_BLOCK_MULTICAST_LOOPBACK ?
		    IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0;
	const struct ib_qp_cap *cap = &init->cap;
	int err;

	if (init->create_flags & ~flags)
		return softhca_refuse(dev, "create_qp", -EOPNOTSUPP,
				      "create_flags is %#x, and this adapter takes %#x",
				      init->create_flags, flags);
	if (type == IB_QPT_XRC_TGT)
		return 0;
	if (type == SOFTHCA_QPT_DCT)
		return init->srq && init->recv_cq ? 0 :
		       softhca_refuse(dev, "create_qp", -EINVAL, "a DCT needs srq and recv_cq");
	if (type == SOFTHCA_QPT_DCI && (cap->max_recv_wr || cap->max_recv_sge))
		return softhca_refuse(dev, "create_qp", -EINVAL,
				      "max_recv_wr is %u and max_recv_sge %u, and a DCI needs 0 for both",
				      cap->max_recv_wr, cap->max_recv_sge);
	if (!init->send_cq || (!init->recv_cq && type != IB_QPT_XRC_INI))
		return softhca_refuse(dev, "create_qp", -EINVAL, "send_cq or recv_cq is missing");
	err = check_cap(dev, "max_send_wr", cap->max_send_wr, max_wr) ?:
	      check_cap(dev, "max_send_sge", cap->max_send_sge, model->attrs.max_send_sge);
	/* A provider that keeps its own caps may send any number here, so the hook bounds it. */
	if (!err && !softhca_abi_of(ctx)->private_caps)
		err = check_cap(dev, "max_inline_data", cap->max_inline_data,
				model->limits.max_inline);
	if (err || init->srq)
		return err;
	return check_cap(dev, "max_recv_wr", cap->max_recv_wr, max_wr) ?:
	       check_cap(dev, "max_recv_sge", cap->max_recv_sge, model->attrs.max_recv_sge);
}

static void softhca_stop_qp(struct softhca_object *object)
{
	if (object->ctx)
		xa_erase(&to_sctx(object->ctx)->qps, object->id);
	softhca_qp_stop(container_of(object, struct softhca_qp_priv, qp.object));
	/* Another QP may get its number, and must not get its injected failure. */
	softhca_fault_take(object->dev, object->id);
}

static void init_qp_from_attr(struct softhca_qp *qp, struct ib_qp *ibqp,
			      const struct ib_qp_init_attr *init, enum ib_qp_type type)
{
	softhca_object_set_consumer(&qp->object, ibqp, qp);
	qp->type = type;
	qp->is_audited = softhca_strict_of(qp->object.dev) == SOFTHCA_STRICT_ON;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	if (qp->type == IB_QPT_XRC_TGT)
		return;
	if (qp->type != SOFTHCA_QPT_DCT)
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
	u32 flag = qp->type == IB_QPT_XRC_TGT ? qp->object.model->limits.xrc_target_qpn_flag : 0;
	u32 last = softhca_qp_is_management(qp) ? qp->type == IB_QPT_GSI : U32_MAX;

	return softhca_object_reserve(&qp->object, qps, last, flag);
}

static int attach_queues(struct softhca_qp_priv *sqp, struct ib_udata *udata)
{
	struct softhca_qp *qp = &sqp->qp;
	struct softhca_context *ctx = qp->object.ctx;
	int err = 0;

	to_sobj(&qp->object)->stop = softhca_stop_qp;
	if (qp->type != IB_QPT_XRC_TGT)
		err = softhca_abi_of(ctx)->create_qp(qp, udata);
	if (err)
		return softhca_refuse_for_hook(qp->object.dev, "create_qp", err,
					       "the adapter cannot make queues of %u sends with %u entries or %u inline bytes, and %u receives with %u entries%s",
					       qp->cap.max_send_wr, qp->cap.max_send_sge,
					       qp->cap.max_inline_data, qp->cap.max_recv_wr,
					       qp->cap.max_recv_sge, softhca_memlock_hint(err));
	err = softhca_qp_init(sqp);
	if (!err && ctx)
		err = xa_insert(&to_sctx(ctx)->qps, qp->object.id, qp, GFP_KERNEL);
	if (!err && ctx && softhca_qp_is_datagram(qp))
		xa_set_mark(&to_sctx(ctx)->qps, qp->object.id, SOFTHCA_DATAGRAM_QP);
	if (!err && ctx && sqp->audit) {
		xa_set_mark(&to_sctx(ctx)->qps, qp->object.id, SOFTHCA_AUDITED_QP);
		softhca_job_queue(&to_sctx(ctx)->watcher);
	}
	if (!err && ctx)
		softhca_doorbells_end_stream(ctx);
	return err;
}

static int softhca_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			     struct ib_udata *udata)
{
	struct softhca_device *dev = to_sdev(ibqp->device);
	const struct softhca_format *format;
	struct softhca_context *ctx = NULL;
	struct softhca_qp_priv *sqp;
	enum ib_qp_type type;
	struct softhca_qp *qp;
	int err;

	/* An XRC target belongs to its domain, and can outlive the context that made it. */
	if (init->qp_type != IB_QPT_XRC_TGT)
		ctx = softhca_context_of(udata);
	err = softhca_fault_in_verb(ibqp->device, SOFTHCA_VERB_CREATE_QP) ?:
	      find_qp_type(dev, ctx, init, udata, &type) ?: check_qp_init_attr(dev, ctx, init, type);
	if (err)
		return err;
	format = softhca_abi_of(ctx)->format;
	sqp = softhca_object_alloc(dev, ctx, format, dev->transport->qp_size, format->qp_size);
	if (!sqp)
		return -ENOMEM;
	qp = &sqp->qp;
	init_qp_from_attr(qp, ibqp, init, type);
	sqp->ibqp = ibqp;
	sqp->transport = dev->transport;
	sqp->xrcd = init->xrcd;
	sqp->ignores_own_multicast = init->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;

	err = reserve_qpn(&dev->qps, qp) ?: attach_queues(sqp, udata);
	if (err) {
		softhca_object_free(&qp->object);
		return err;
	}

	if (!softhca_abi_of(ctx)->private_caps)
		init->cap = qp->cap;
	ibqp->qp_num = qp->object.id;
	container_of(ibqp, struct softhca_qp_handle, ibqp)->sqp = sqp;
	softhca_table_publish(&dev->qps, qp->object.id, &qp->object);
	return 0;
}

static void softhca_qp_orphan(struct softhca_qp_priv *sqp)
{
	/* Formats read the PD of a QP even while they flush it. */
	static struct softhca_pd no_pd;
	struct softhca_qp *qp = &sqp->qp;

	softhca_qp_lock(sqp);
	if (qp->state != IB_QPS_RESET) {
		softhca_log_qp(qp, "failed: the device is being removed");
		softhca_enter_error(sqp, IB_WC_WR_FLUSH_ERR);
	}
	if (sqp->transport->forget_route)
		sqp->transport->forget_route(sqp);
	qp->pd = &no_pd;
	WRITE_ONCE(sqp->orphaned, true);
	/* The provider may free its rings, so a timer of the QP's earlier life must not fire. */
	hrtimer_try_to_cancel(&sqp->job.timer);
	sqp->rq.next_flush = 0;
	softhca_qp_unlock(sqp);
	/* This also waits for a pass that is still transmitting through the link. */
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_SYNC);
}

static int softhca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct softhca_qp_priv *sqp = to_sqp(ibqp);
	struct softhca_object *object = &sqp->qp.object;

	softhca_qp_schedule(sqp, SOFTHCA_WAKE_SYNC);
	if (sqp->transport->disconnect_qp)
		sqp->transport->disconnect_qp(sqp);
	if (softhca_object_is_orphaned(object))
		softhca_qp_orphan(sqp);
	softhca_object_destroy(object);
	return 0;
}

const struct ib_device_ops softhca_qp_ops = {
	.create_qp = softhca_create_qp,
	.destroy_qp = softhca_destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, softhca_qp_handle, ibqp),
};

static int softhca_attach_mcast(struct ib_qp *ibqp, union ib_gid *group, u16 lid)
{
	struct softhca_device *dev = to_sdev(ibqp->device);
	int err = softhca_fault_in_verb(ibqp->device, SOFTHCA_VERB_ATTACH_MCAST);

	if (err)
		return err;
	mutex_lock(&dev->groups.lock);
	err = softhca_mcast_add(dev, group, ibqp->qp_num);
	mutex_unlock(&dev->groups.lock);
	if (err)
		softhca_refuse(dev, "attach_mcast", err,
			       "qp %u cannot join %pI6c; the adapter takes %d groups of %d QPs, and has %u groups",
			       ibqp->qp_num, group, dev->model->attrs.max_mcast_grp,
			       dev->model->attrs.max_mcast_qp_attach,
			       READ_ONCE(dev->groups.num_groups));
	return err;
}

static int softhca_detach_mcast(struct ib_qp *ibqp, union ib_gid *group, u16 lid)
{
	struct softhca_device *dev = to_sdev(ibqp->device);
	int err;

	/* What is not late goes out first: once the port has left, a switch may drop the group. */
	softhca_qp_schedule(to_sqp(ibqp), SOFTHCA_WAKE_SYNC);
	mutex_lock(&dev->groups.lock);
	err = softhca_mcast_remove(dev, group, ibqp->qp_num);
	mutex_unlock(&dev->groups.lock);
	if (err)
		softhca_refuse(dev, "detach_mcast", err, "qp %u has not joined %pI6c", ibqp->qp_num,
			       group);
	return err;
}

const struct ib_device_ops softhca_mcast_ops = {
	.attach_mcast = softhca_attach_mcast,
	.detach_mcast = softhca_detach_mcast,
};
