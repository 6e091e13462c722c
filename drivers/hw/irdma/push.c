// SPDX-License-Identifier: GPL-2.0
/*
 * Intel E810: push mode. The provider copies each WQE to one page and announces it in another.
 * It rings the ordinary doorbell all the same, so both are plain memory that nothing reads.
 */
#include "irdma.h"

/* All the QPs of a context share both pages. */
int irdma_open_push(struct softhca_context *ctx)
{
	struct irdma_context *ictx = ctx->object.priv;
	int err = 0;

	for (int i = 0; ctx->pushes && !err && i < ARRAY_SIZE(ictx->push); i++)
		err = softhca_mem_alloc(&ctx->object, &ictx->push[i].page, IRDMA_PAGE_SIZE) ?:
		      softhca_mmap_insert(&ctx->object, &ictx->push[i].page, &ictx->push[i].key);
	return err;
}

/* The provider scales push_offset for one page and not for the other, so only 0 is right. */
void irdma_describe_push(const struct softhca_context *ctx, struct irdma_modify_qp_resp *resp)
{
	const struct irdma_context *ictx = ctx->object.priv;

	resp->push_valid = ctx->pushes;
	resp->push_wqe_mmap_key = ictx->push[0].key;
	resp->push_db_mmap_key = ictx->push[1].key;
}
