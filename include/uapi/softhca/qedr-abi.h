/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* What rdma-core's qedr provider adds to the uverbs commands. */
#ifndef SOFTHCA_UAPI_QEDR_ABI_H
#define SOFTHCA_UAPI_QEDR_ABI_H

#include <linux/types.h>

#define QEDR_ABI_VERSION	8

/* In context_flags: what the provider can do. */
enum {
	QEDR_ALLOC_UCTX_EDPM_MODE = 0x1,
	QEDR_ALLOC_UCTX_DB_REC = 0x2,
	QEDR_SUPPORT_DPM_SIZES = 0x4,
};

/* In dpm_flags: the ways in which it may push a WQE through the doorbell area. */
enum {
	QEDR_DPM_TYPE_NONE = 0x00,
	QEDR_DPM_TYPE_ROCE_ENHANCED = 0x01,
	QEDR_DPM_TYPE_ROCE_LEGACY = 0x02,
	QEDR_DPM_TYPE_IWARP_LEGACY = 0x04,
	QEDR_DPM_TYPE_ROCE_EDPM_MODE = 0x08,
	QEDR_DPM_SIZES_SET = 0x10,
};

struct qedr_alloc_ucontext_req {
	__u32 context_flags;
	__u32 reserved;
};

struct qedr_alloc_ucontext_resp {
	__aligned_u64 db_pa;		/* the mmap offset of the doorbell area */
	__u32 db_size;
	__u32 max_send_wr;
	__u32 max_recv_wr;
	__u32 max_srq_wr;
	__u32 sges_per_send_wr;		/* ring elements, the header's included */
	__u32 sges_per_recv_wr;
	__u32 sges_per_srq_wr;
	__u32 max_cqes;
	__u8 dpm_flags;
	__u8 wids_enabled;
	__u16 wid_count;
	__u16 ldpm_limit_size;
	__u8 edpm_trans_size;
	__u8 reserved0;
	__u16 edpm_limit_size;
	__u8 reserved1[6];
};

struct qedr_alloc_pd_ureq {
	__aligned_u64 reserved;
};

struct qedr_alloc_pd_uresp {
	__u32 pd_id;
	__u32 reserved;
};

struct qedr_create_cq_ureq {
	__aligned_u64 addr;
	__aligned_u64 len;
};

struct qedr_create_cq_uresp {
	__u32 db_offset;		/* within the doorbell area */
	__u16 icid;			/* the id in this queue's doorbells */
	__u16 reserved;
	__aligned_u64 db_rec_addr;	/* the mmap offset of its record, or 0 */
};

struct qedr_create_qp_ureq {
	__u32 qp_handle_hi;		/* a pointer of the provider's, for CQEs */
	__u32 qp_handle_lo;
	__aligned_u64 sq_addr;
	__aligned_u64 sq_len;
	__aligned_u64 rq_addr;
	__aligned_u64 rq_len;
};

struct qedr_create_qp_uresp {
	__u32 qp_id;
	__u32 atomic_supported;
	__u32 sq_db_offset;
	__u16 sq_icid;
	__u16 reserved0;
	__u32 rq_db_offset;
	__u16 rq_icid;
	__u16 reserved1;
	__u32 rq_db2_offset;		/* iWARP only */
	__u32 reserved2;
	__aligned_u64 sq_db_rec_addr;
	__aligned_u64 rq_db_rec_addr;
};

struct qedr_create_srq_ureq {
	__aligned_u64 prod_pair_addr;	/* of a struct qedr_srq_producers */
	__aligned_u64 srq_addr;
	__aligned_u64 srq_len;
};

struct qedr_create_srq_uresp {
	__u16 srq_id;
	__u16 reserved[3];
};

/* The provider's copy of the last doorbell that it rang for a queue. */
struct qedr_user_db_rec {
	__aligned_u64 db_data;
};

/* What has been posted to an SRQ. The firmware calls it rdma_srq_producers. */
struct qedr_srq_producers {
	__le32 sge_prod;
	__le32 wqe_prod;
};

#define QEDR_ABI_SIZE(name, size) \
	_Static_assert(sizeof(struct qedr_##name) == (size), #name)
#define QEDR_ABI_OFFSET(name, field, offset) \
	_Static_assert(__builtin_offsetof(struct qedr_##name, field) == (offset), #field)

QEDR_ABI_SIZE(alloc_ucontext_req, 8);
QEDR_ABI_SIZE(alloc_ucontext_resp, 56);
QEDR_ABI_OFFSET(alloc_ucontext_resp, dpm_flags, 40);
QEDR_ABI_OFFSET(alloc_ucontext_resp, edpm_limit_size, 48);
QEDR_ABI_SIZE(alloc_pd_ureq, 8);
QEDR_ABI_SIZE(alloc_pd_uresp, 8);
QEDR_ABI_SIZE(create_cq_ureq, 16);
QEDR_ABI_SIZE(create_cq_uresp, 16);
QEDR_ABI_OFFSET(create_cq_uresp, db_rec_addr, 8);
QEDR_ABI_SIZE(create_qp_ureq, 40);
QEDR_ABI_OFFSET(create_qp_ureq, rq_addr, 24);
QEDR_ABI_SIZE(create_qp_uresp, 48);
QEDR_ABI_OFFSET(create_qp_uresp, rq_db_offset, 16);
QEDR_ABI_OFFSET(create_qp_uresp, sq_db_rec_addr, 32);
QEDR_ABI_SIZE(create_srq_ureq, 24);
QEDR_ABI_SIZE(create_srq_uresp, 8);
QEDR_ABI_SIZE(user_db_rec, 8);
QEDR_ABI_OFFSET(srq_producers, wqe_prod, 4);

#endif
