// SPDX-License-Identifier: GPL-2.0
/* The room in which a responder keeps its latest READs and atomics. */
#include "transport/ib/resources.h"

/* Few programs ask for more, though an adapter may allow eight times as many. */
#define USUAL_READS	16U

int softhca_resources_init(struct softhca_qp_priv *sqp)
{
	u32 reads = sqp->qp.object.model->attrs.max_qp_rd_atom;

	if (!softhca_qp_is_reliable(&sqp->qp))
		return 0;
	/* A DCT's connections are sized by this, once. */
	return softhca_resources_reserve(sqp, sqp->qp.type == SOFTHCA_QPT_DCT ?
					 reads : min(reads, USUAL_READS));
}

/* The QP may be responding meanwhile, and keeps what it has saved. */
int softhca_resources_reserve(struct softhca_qp_priv *sqp, u32 reads)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	struct softhca_resource *resources;
	u32 count;

	if (reads <= ibt->num_resources || !softhca_qp_is_reliable(&sqp->qp))
		return 0;
	count = roundup_pow_of_two(reads);
	resources = kcalloc(count, sizeof(*resources), GFP_KERNEL_ACCOUNT);
	if (!resources)
		return -ENOMEM;

	spin_lock_bh(&sqp->rq.lock);
	for (u32 age = 1; age <= ibt->num_resources; age++) {
		u32 position = ibt->responder.resources_taken - age;

		resources[position & (count - 1)] = *softhca_resource(sqp, position);
	}
	swap(ibt->resources, resources);
	ibt->num_resources = count;
	spin_unlock_bh(&sqp->rq.lock);
	kfree(resources);
	return 0;
}
