/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_MEM_COPY_H
#define SOFTHCA_MEM_COPY_H

#include "mem/mkey.h"

/**
 * struct softhca_sgl - one side of a copy
 * @bytes: a kernel buffer; if NULL, the list is used
 * @header_length: if not 0, @bytes has only so many, and the list follows them
 * @offset: where in the buffer or the list to start
 * @access: what @qp needs, in @pd, of each key in the list; 0 is a local read
 */
struct softhca_sgl {
	void *bytes;
	const struct ib_sge *sge;
	u32 num_sge;
	u32 header_length;
	u32 offset;
	unsigned int access;
	const struct softhca_qp *qp;
	const struct softhca_pd *pd;
};

enum softhca_copy_result {
	SOFTHCA_COPIED,
	SOFTHCA_BAD_SOURCE,
	SOFTHCA_BAD_DESTINATION,
};

enum softhca_mkey_verdict {
	SOFTHCA_MKEY_GRANTED,
	SOFTHCA_MKEY_INVALID,
	SOFTHCA_MKEY_OTHER_PD,
	SOFTHCA_MKEY_NO_RIGHT,
	SOFTHCA_MKEY_LOCAL_WINDOW,
	SOFTHCA_MKEY_OTHER_QP,
	SOFTHCA_MKEY_OUT_OF_RANGE,
};

enum softhca_paging {
	SOFTHCA_PAGING_USELESS,		/* the memory is pinned, refused, or not the process's */
	SOFTHCA_PAGING_PENDING,
	SOFTHCA_PAGING_DONE,
};

/* Cards serve page faults only where they can hold the request back, or its sender. */
static inline bool softhca_sgl_may_fault(const struct softhca_sgl *data)
{
	return data->qp->type != IB_QPT_UC && (data->qp->type != IB_QPT_UD || !data->access);
}

static inline struct softhca_sgl softhca_wqe_sgl(const struct softhca_qp *qp,
						 const struct softhca_pd *pd,
						 const struct softhca_wqe *wqe, u32 offset,
						 unsigned int access)
{
	u8 *header = unlikely(wqe->header_length) ? softhca_wqe_header(wqe) : NULL;

	return (struct softhca_sgl) {
		.bytes = wqe->is_inline ? wqe->bytes : header,
		.sge = wqe->sge,
		.num_sge = wqe->num_sge,
		.header_length = wqe->header_length,
		.offset = offset,
		.access = access,
		.qp = qp,
		.pd = pd,
	};
}

#define SOFTHCA_WHY_BYTES	160

/* Why a key of @data has just been refused. The text lasts until the end of the block. */
#define softhca_sgl_why(data)	__softhca_sgl_why(data, (char[SOFTHCA_WHY_BYTES]) {})

const char *__softhca_sgl_why(const struct softhca_sgl *data, char *text);
enum softhca_mkey_verdict softhca_sgl_verdict(const struct softhca_sgl *data);
bool softhca_sgl_valid(const struct softhca_sgl *data);
enum softhca_paging softhca_sgl_page_in(const struct softhca_sgl *data, u32 length,
					struct softhca_page_fault *fault);
bool softhca_sgl_crc(const struct softhca_sgl *data, u32 length, u32 *crc);
struct softhca_claims *softhca_sgl_locate(const struct softhca_sgl *data, u64 *address);
enum softhca_copy_result softhca_copy(const struct softhca_sgl *to,
				      const struct softhca_sgl *from, u32 length);
int softhca_atomic(const struct softhca_sgl *target, bool is_swap, u64 compare, u64 swap_add,
		   u64 *original);

#endif
