// SPDX-License-Identifier: GPL-2.0
/* Address handles. */
#include "doorbell/poll.h"
#include "queue/ah.h"
#include "verbs/verbs.h"

/* Kernel consumers call this and destroy_ah() with interrupts off. */
static int softhca_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			     struct ib_udata *udata)
{
	softhca_av_from_attr(&to_ah(ibah)->av, init->ah_attr);
	return softhca_fault_in_verb(ibah->device, SOFTHCA_VERB_CREATE_AH);
}

static int softhca_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct softhca_ah *ah = to_ah(ibah);

	if (!ah->ctx)
		return 0;
	softhca_poller_sync_datagrams(ah->ctx);
	/* Not every vendor publishes its address handles. */
	xa_cmpxchg_bh(&to_sctx(ah->ctx)->ahs, ah->id, ah, NULL, 0);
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
		return softhca_refuse(dev, "create_ah", -EOPNOTSUPP, SOFTHCA_BAD_COMMAND);
	err = softhca_create_ah(ibah, init, udata);
	if (err)
		return err;
	if (!atomic_add_unless(&dev->user_ahs, 1, dev->model->attrs.max_ah))
		return softhca_refuse(dev, "create_ah", -ENOMEM,
				      "all %d address handles of this adapter are in use",
				      dev->model->attrs.max_ah);
	ah->ctx = ctx;
	if (!ctx->is_infiniband)
		memcpy(ah->dmac, init->ah_attr->roce.dmac, sizeof(ah->dmac));
	err = ctx->abi->create_ah(ctx, ah, udata);
	if (!err)
		return 0;
	softhca_destroy_ah(ibah, 0);
	return softhca_refuse(dev, "create_ah", err,
			      "this context has no free handle, or " SOFTHCA_BAD_COMMAND);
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
