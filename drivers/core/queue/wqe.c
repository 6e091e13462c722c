// SPDX-License-Identifier: GPL-2.0
/* Filling in the core's private copy of a work request. */
#include <softhca/format.h>

void softhca_wqe_add_sge(struct softhca_wqe *wqe, u64 address, u32 length, u32 lkey)
{
	/* An empty entry names no memory, so its key does not matter. */
	if (!length)
		return;
	if (wqe->is_inline || wqe->num_sge >= wqe->max_sge) {
		wqe->status = IB_WC_LOC_QP_OP_ERR;
		return;
	}
	wqe->sge[wqe->num_sge++] = (struct ib_sge) { address, length, lkey };
	wqe->length += length;
}
EXPORT_SYMBOL_GPL(softhca_wqe_add_sge);

void *softhca_wqe_add_inline(struct softhca_wqe *wqe, u32 length)
{
	void *room;

	if (!length)
		return wqe->bytes;
	if (wqe->num_sge || wqe->header_length || length > wqe->max_inline - wqe->length) {
		wqe->status = IB_WC_LOC_QP_OP_ERR;
		return NULL;
	}
	room = wqe->bytes + wqe->length;
	wqe->is_inline = true;
	wqe->length += length;
	return room;
}
EXPORT_SYMBOL_GPL(softhca_wqe_add_inline);

void softhca_wqe_end_header(struct softhca_wqe *wqe)
{
	size_t room = (wqe->max_inline - wqe->length) / sizeof(*wqe->sge);

	if (!wqe->is_inline)
		return;
	wqe->is_inline = false;
	wqe->header_length = wqe->length;
	wqe->max_sge = min_t(size_t, wqe->max_sge, room);
	memmove(softhca_wqe_header(wqe), wqe->bytes, wqe->header_length);
}
EXPORT_SYMBOL_GPL(softhca_wqe_end_header);
