// SPDX-License-Identifier: GPL-2.0
/* Address handles. A request copies the address, so nothing ever waits for one. */
#include "doorbell/area.h"
#include "verbs/verbs.h"

int softhca_av_from_attr(const struct softhca_device *dev, const struct rdma_ah_attr *attr,
			 struct softhca_av *av)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	memset(av, 0, sizeof(*av));
	av->dlid = rdma_ah_get_dlid(attr);
	av->sl = rdma_ah_get_sl(attr) & 0xf;
	av->path_bits = rdma_ah_get_path_bits(attr);
	av->global = rdma_ah_get_ah_flags(attr) & IB_AH_GRH;
	if (!av->global)
		return dev->type->layer == IB_LINK_LAYER_ETHERNET ? -EINVAL : 0;
	av->dgid = grh->dgid;
	av->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	av->sgid_index = grh->sgid_index;
	av->hop_limit = grh->hop_limit;
	av->traffic_class = grh->traffic_class;
	return 0;
}

void softhca_av_to_attr(struct softhca_device *dev, const struct softhca_av *av,
			struct rdma_ah_attr *attr)
{
	union ib_gid dgid = av->dgid;

	memset(attr, 0, sizeof(*attr));
	attr->type = rdma_ah_find_type(&dev->ibdev, SOFTHCA_PORT);
	rdma_ah_set_port_num(attr, SOFTHCA_PORT);
	rdma_ah_set_dlid(attr, av->dlid);
	rdma_ah_set_sl(attr, av->sl);
	rdma_ah_set_path_bits(attr, av->path_bits);
	if (av->global)
		rdma_ah_set_grh(attr, &dgid, av->flow_label, av->sgid_index, av->hop_limit,
				av->traffic_class);
}

int softhca_ah_publish(struct softhca_ah *ah, u32 first, u32 last)
{
	int err = xa_alloc_bh(&ah->ctx->ahs, &ah->id, ah, XA_LIMIT(first, last), GFP_KERNEL);

	ah->published = !err;
	return err ? -ENOMEM : 0;
}
EXPORT_SYMBOL_GPL(softhca_ah_publish);

bool softhca_ah_find(const struct softhca_qp *qp, u32 id, struct softhca_av *av)
{
	struct softhca_context *ctx = qp->object.ctx;
	struct softhca_ah *ah;
	bool found;

	if (!qp->object.dev)
		return false;
	xa_lock_bh(&ctx->ahs);
	ah = xa_load(&ctx->ahs, id);
	found = ah && ah->ibah.pd == &qp->pd->ibpd;
	if (found)
		*av = ah->av;
	xa_unlock_bh(&ctx->ahs);
	return found;
}
EXPORT_SYMBOL_GPL(softhca_ah_find);

/* Kernel consumers call this and destroy_ah() with interrupts off. */
static int softhca_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			     struct ib_udata *udata)
{
	return softhca_fault_in_verb(ibah->device, SOFTHCA_VERB_CREATE_AH) ?:
	       softhca_av_from_attr(to_sdev(ibah->device), init->ah_attr, &to_ah(ibah)->av);
}

static int softhca_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct softhca_ah *ah = to_ah(ibah);

	if (!ah->ctx)
		return 0;
	if (ah->published) {
		softhca_poller_sync_datagrams(ah->ctx);
		xa_erase_bh(&ah->ctx->ahs, ah->id);
	}
	atomic_dec(&to_sdev(ibah->device)->user_ahs);
	return 0;
}

static int softhca_create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
				  struct ib_udata *udata)
{
	struct softhca_context *ctx = softhca_context_of(udata);
	struct softhca_device *dev = to_sdev(ibah->device);
	struct softhca_ah *ah = to_ah(ibah);
	int err;

	if (!ctx->abi->create_ah)
		return -EOPNOTSUPP;
	err = softhca_create_ah(ibah, init, udata);
	if (err)
		return err;
	if (!atomic_add_unless(&dev->user_ahs, 1, dev->model->attrs.max_ah))
		return -ENOMEM;
	ah->ctx = ctx;
	err = ctx->abi->create_ah(ctx, ah, udata);
	if (err)
		softhca_destroy_ah(ibah, 0);
	return err;
}

static int softhca_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	softhca_av_to_attr(to_sdev(ibah->device), &to_ah(ibah)->av, attr);
	return 0;
}

const struct ib_device_ops softhca_ah_ops = {
	.create_ah = softhca_create_ah,
	.create_user_ah = softhca_create_user_ah,
	.destroy_ah = softhca_destroy_ah,
	.query_ah = softhca_query_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, softhca_ah, ibah),
};
