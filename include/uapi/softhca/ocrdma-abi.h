/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* What rdma-core's ocrdma provider adds to the uverbs commands. */
#ifndef SOFTHCA_UAPI_OCRDMA_ABI_H
#define SOFTHCA_UAPI_OCRDMA_ABI_H

#include <linux/types.h>

#define OCRDMA_ABI_VERSION	2

/* These two concern the card's drivers alone, and no command carries them. */
#define OCRDMA_BE_ROCE_ABI_VERSION	1
#define OCRDMA_MAX_UD_AV_PAGES		8

/* A ring may come in this many pieces, but the provider maps only the first. */
#define OCRDMA_RING_PIECES	8

struct ocrdma_alloc_ucontext_resp {
	__u32 dev_id;
	__u32 wqe_size;			/* the stride of every send ring */
	__u32 max_inline_data;
	__u32 dpp_wqe_size;
	__aligned_u64 ah_tbl_page;	/* like every address here, an mmap offset */
	__u32 ah_tbl_len;
	__u32 rqe_size;			/* the stride of every receive ring */
	__u8 fw_ver[32];
	__aligned_u64 reserved[2];
};

struct ocrdma_alloc_pd_ureq {
	__u32 reserved[2];
};

struct ocrdma_alloc_pd_uresp {
	__u32 id;
	__u32 dpp_enabled;
	__u32 dpp_page_addr_hi;
	__u32 dpp_page_addr_lo;
	__u32 reserved[2];
};

struct ocrdma_create_cq_ureq {
	__u32 dpp_cq;
	__u32 reserved;
};

struct ocrdma_create_cq_uresp {
	__u32 cq_id;
	__u32 page_size;		/* the length of one piece */
	__u32 num_pages;
	__u32 max_hw_cqe;
	__aligned_u64 page_addr[OCRDMA_RING_PIECES];
	__aligned_u64 db_page_addr;
	__u32 db_page_size;
	__u32 phase_change;		/* 0: the consumer clears the valid bit */
	__aligned_u64 reserved[2];
};

struct ocrdma_create_qp_ureq {
	__u8 enable_dpp_cq;
	__u8 reserved0;
	__u16 dpp_cq_id;
	__u32 reserved1;
};

struct ocrdma_create_qp_uresp {
	__u16 qp_id;
	__u16 sq_dbid;
	__u16 rq_dbid;
	__u16 reserved0;
	__u32 sq_page_size;
	__u32 rq_page_size;
	__u32 num_sq_pages;
	__u32 num_rq_pages;
	__aligned_u64 sq_page_addr[OCRDMA_RING_PIECES];
	__aligned_u64 rq_page_addr[OCRDMA_RING_PIECES];
	__aligned_u64 db_page_addr;
	__u32 db_page_size;
	__u32 dpp_credit;
	__u32 dpp_offset;
	__u32 num_wqe_allocated;
	__u32 num_rqe_allocated;
	__u32 db_sq_offset;
	__u32 db_rq_offset;
	__u32 db_shift;			/* of the count in a receive doorbell */
	__aligned_u64 reserved1[11];
};

struct ocrdma_create_srq_uresp {
	__u16 rq_dbid;
	__u16 reserved0[3];
	__u32 rq_page_size;
	__u32 num_rq_pages;
	__aligned_u64 rq_page_addr[OCRDMA_RING_PIECES];
	__aligned_u64 db_page_addr;
	__u32 db_page_size;
	__u32 num_rqe_allocated;
	__u32 db_rq_offset;
	__u32 db_shift;
	__aligned_u64 reserved1[2];
};

#define OCRDMA_ABI_SIZE(name, size) \
	_Static_assert(sizeof(struct ocrdma_##name) == (size), #name)
#define OCRDMA_ABI_OFFSET(name, field, offset) \
	_Static_assert(__builtin_offsetof(struct ocrdma_##name, field) == (offset), #field)

OCRDMA_ABI_SIZE(alloc_ucontext_resp, 80);
OCRDMA_ABI_OFFSET(alloc_ucontext_resp, ah_tbl_page, 16);
OCRDMA_ABI_OFFSET(alloc_ucontext_resp, fw_ver, 32);
OCRDMA_ABI_SIZE(alloc_pd_ureq, 8);
OCRDMA_ABI_SIZE(alloc_pd_uresp, 24);
OCRDMA_ABI_SIZE(create_cq_ureq, 8);
OCRDMA_ABI_SIZE(create_cq_uresp, 112);
OCRDMA_ABI_OFFSET(create_cq_uresp, page_addr, 16);
OCRDMA_ABI_OFFSET(create_cq_uresp, phase_change, 92);
OCRDMA_ABI_SIZE(create_qp_ureq, 8);
OCRDMA_ABI_SIZE(create_qp_uresp, 280);
OCRDMA_ABI_OFFSET(create_qp_uresp, sq_page_addr, 24);
OCRDMA_ABI_OFFSET(create_qp_uresp, db_page_addr, 152);
OCRDMA_ABI_OFFSET(create_qp_uresp, db_shift, 188);
OCRDMA_ABI_SIZE(create_srq_uresp, 120);
OCRDMA_ABI_OFFSET(create_srq_uresp, rq_page_size, 8);
OCRDMA_ABI_OFFSET(create_srq_uresp, db_shift, 100);

#endif
