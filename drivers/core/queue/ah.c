// SPDX-License-Identifier: GPL-2.0
/* Address vectors. A request copies its own, so nothing ever waits for an address handle. */
#include "queue/ah.h"

/* The RDMA core has checked @attr, and so has refused one that lacks a GRH which it needs. */
void softhca_av_from_attr(struct softhca_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	memset(av, 0, sizeof(*av));
	av->dlid = rdma_ah_get_dlid(attr);
	av->sl = rdma_ah_get_sl(attr) & 0xf;
	av->path_bits = rdma_ah_get_path_bits(attr);
	av->global = rdma_ah_get_ah_flags(attr) & IB_AH_GRH;
	if (!av->global)
		return;
	av->dgid = grh->dgid;
	av->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	av->sgid_index = grh->sgid_index;
	av->hop_limit = grh->hop_limit;
	av->traffic_class = grh->traffic_class;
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
	struct xarray *ahs = &to_sctx(ah->ctx)->ahs;

	return xa_alloc_bh(ahs, &ah->id, ah, XA_LIMIT(first, last), GFP_KERNEL) ? -ENOMEM : 0;
}
EXPORT_SYMBOL_GPL(softhca_ah_publish);

static bool look_up_ah(const struct softhca_qp *qp, u32 id, struct softhca_av *av)
{
	struct softhca_context *ctx = qp->object.ctx;
	struct softhca_context_priv *sctx = to_sctx(ctx);
	struct softhca_ah *ah;
	bool found;

	if (!qp->object.dev)
		return false;
	xa_lock_bh(&sctx->ahs);
	ah = xa_load(&sctx->ahs, id);
	found = ah && ah->ibah.pd == &qp->pd->ibpd;
	if (found)
		memcpy(av, &ah->av, sizeof(*av));
	xa_unlock_bh(&sctx->ahs);
	return found;
}

bool softhca_ah_find(const struct softhca_qp *qp, u32 id, struct softhca_send *wr)
{
	wr->ud.has_ah = true;
	wr->ud.ah_id = id;
	return look_up_ah(qp, id, &wr->ud.av);
}
EXPORT_SYMBOL_GPL(softhca_ah_find);

/* Return: whether the handle that @wr names is there, with the address that @wr has copied. */
bool softhca_ah_exists(const struct softhca_qp *qp, const struct softhca_send *wr)
{
	struct softhca_av av;

	return look_up_ah(qp, wr->ud.ah_id, &av) && !memcmp(&av, &wr->ud.av, sizeof(av));
}
