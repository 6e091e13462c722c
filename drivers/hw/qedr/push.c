// SPDX-License-Identifier: GPL-2.0
/*
 * EDPM and LDPM: the provider pushes a request that it posts to an empty send queue, in place of
 * the doorbell. A push starts with the word that the doorbell would have been.
 */
#include "qedr.h"

#define QEDR_LDPM_LIMIT		SZ_8K
#define QEDR_EDPM_TRANSACTION	64

/* @modes are the QEDR_DPM_TYPE_* of the adapter's protocol. */
void qedr_describe_push(const struct softhca_context *ctx, u8 modes,
			const struct qedr_alloc_ucontext_req *req,
			struct qedr_alloc_ucontext_resp *resp)
{
	resp->dpm_flags = ctx->pushes ? modes : QEDR_DPM_TYPE_NONE;
	resp->wids_enabled = 1;
	resp->wid_count = 1;
	if (!(req->context_flags & QEDR_SUPPORT_DPM_SIZES))
		return;
	resp->dpm_flags |= QEDR_DPM_SIZES_SET;
	resp->ldpm_limit_size = QEDR_LDPM_LIMIT;
	resp->edpm_trans_size = QEDR_EDPM_TRANSACTION;
	resp->edpm_limit_size = QEDR_MAX_INLINE;
}

static bool qedr_is_later(u32 word, u32 than)
{
	return (s16)(FIELD_GET(QEDR_DB_WQ_POSTED, word) - FIELD_GET(QEDR_DB_WQ_POSTED, than)) > 0;
}

/*
 * Ring for the provider. A record that was left behind would seem ahead after 32768 pushes.
 * A polled push may be older than a doorbell, so no count goes back. The provider writes in the
 * other order, and so one of its two words survives a race.
 */
void qedr_take_push(struct softhca_qp *qp, u64 word)
{
	const struct qedr_qp *qqp = qp->object.priv;
	const struct qedr_doorbell *doorbell = &qqp->sq.doorbell;

	if (qedr_is_later(word, softhca_mem_load_le64(&doorbell->record, 0)))
		softhca_mem_store_le64(&doorbell->record, 0, word);
	if (qedr_is_later(word, softhca_mem_load_le32(&doorbell->slot, 0)))
		softhca_mem_store_le32(&doorbell->slot, 0, word);
}
