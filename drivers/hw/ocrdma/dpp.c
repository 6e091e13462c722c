// SPDX-License-Identifier: GPL-2.0
/*
 * Direct packet push: the provider copies each inline WQE to its QP's slot, and then rings as
 * usual. We fetch the ring's copy, so the slots are plain memory, and QPs may share them.
 */
#include "ocrdma.h"

int ocrdma_dpp_create(struct softhca_qp *qp, const struct ocrdma_create_qp_ureq *req,
		      struct ocrdma_create_qp_uresp *resp)
{
	const struct ocrdma_context *octx = qp->object.ctx->object.priv;
	struct ocrdma_qp *oqp = qp->object.priv;
	struct ocrdma_dpp *dpp = &oqp->dpp;
	int err;

	if (!qp->object.ctx->pushes || !qp->cap.max_inline_data)
		return 0;
	resp->dpp_credit = OCRDMA_DPP_CREDITS;
	resp->dpp_offset = qp->object.id % OCRDMA_DPP_SLOTS;
	err = softhca_mem_slice(&qp->object, &dpp->slot, &octx->idle_page,
				resp->dpp_offset * OCRDMA_SEND_STRIDE, OCRDMA_SEND_STRIDE);
	if (err || !req->enable_dpp_cq)
		return err;
	return softhca_mem_from_cq(&qp->object, &dpp->cq, req->dpp_cq_id) ?:
	       dpp->cq.length == OCRDMA_DPP_CQE_SIZE ? 0 : -EINVAL;
}

/* An inline WQE has been fetched. Return: whether the provider uses the slot. */
bool ocrdma_dpp_take(struct ocrdma_dpp *dpp)
{
	if (!softhca_mem_load_le32(&dpp->slot, offsetof(struct ocrdma_wqe_header, control)))
		return false;
	softhca_mem_store_le32(&dpp->cq, 0, OCRDMA_DPP_CQE_VALID |
			       FIELD_PREP(OCRDMA_DPP_CQE_INDEX, dpp->taken));
	dpp->taken++;
	return true;
}
