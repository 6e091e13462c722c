/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The private halves of the uverbs commands that the irdma provider sends.
 *
 * These structs have grown at their ends without a change of version, so a
 * request may be shorter than shown here, and so may the room for a response.
 */
#ifndef SOFTHCA_IRDMA_ABI_H
#define SOFTHCA_IRDMA_ABI_H

#include <linux/stddef.h>
#include <linux/types.h>

#define IRDMA_ABI_VER		5
#define IRDMA_OLDEST_ABI_VER	4

/* comp_mask, when a context is opened */
enum {
	IRDMA_ALLOC_UCTX_USE_RAW_ATTR		= 1 << 0,
	IRDMA_ALLOC_UCTX_MIN_HW_WQ_SIZE		= 1 << 1,
	IRDMA_ALLOC_UCTX_MAX_HW_SRQ_QUANTA	= 1 << 2,
	IRDMA_SUPPORT_WQE_FORMAT_V2		= 1 << 3,
};

/* feature_flags */
enum {
	IRDMA_FEATURE_RTS_AE	= 1 << 0,
	IRDMA_FEATURE_CQ_RESIZE	= 1 << 1,
};

/* qp_caps */
enum {
	IRDMA_WRITE_WITH_IMM	= 1 << 0,
	IRDMA_SEND_WITH_IMM	= 1 << 1,
	IRDMA_ROCE		= 1 << 2,
	IRDMA_PUSH_MODE		= 1 << 3,
};

enum irdma_memreg_type {
	IRDMA_MEMREG_TYPE_MEM,
	IRDMA_MEMREG_TYPE_QP,
	IRDMA_MEMREG_TYPE_CQ,
	IRDMA_MEMREG_TYPE_SRQ,
};

struct irdma_alloc_ucontext_req {
	__u32 reserved0;
	__u8 userspace_ver;
	__u8 reserved1[3];
	/* rdma-core 44 ends here */
	__aligned_u64 comp_mask;
};

struct irdma_alloc_ucontext_resp {
	__u32 max_pds;
	__u32 max_qps;
	__u32 wq_size;
	__u8 kernel_ver;
	__u8 reserved0[3];
	__aligned_u64 feature_flags;
	__aligned_u64 db_mmap_key;
	__u32 max_hw_wq_frags;
	__u32 max_hw_read_sges;
	__u32 max_hw_inline;
	__u32 max_hw_rq_quanta;
	__u32 max_hw_wq_quanta;
	__u32 min_hw_cq_size;
	__u32 max_hw_cq_size;
	__u16 max_hw_sq_chunk;
	__u8 hw_rev;
	__u8 reserved1;
	/* rdma-core 44 ends here */
	__aligned_u64 comp_mask;
	__u16 min_hw_wq_size;
	__u8 reserved2[2];
	__u32 max_hw_srq_quanta;
};

struct irdma_alloc_pd_resp {
	__u32 pd_id;
	__u8 reserved[4];
};

/* The counts are of 4 KiB pages, and are left unset for ordinary memory. */
struct irdma_mem_reg_req {
	__u16 reg_type;
	__u16 cq_pages;
	__u16 rq_pages;
	__u16 sq_pages;
};

/* Each address below is where a region of the matching reg_type starts. */
struct irdma_create_cq_req {
	__aligned_u64 user_cq_buf;
	__aligned_u64 user_shadow_area;
};

struct irdma_create_cq_resp {
	__u32 cq_id;
	__u32 cq_size;
};

struct irdma_resize_cq_req {
	__aligned_u64 user_cq_buffer;
};

struct irdma_create_qp_req {
	__aligned_u64 user_wqe_bufs;
	__aligned_u64 user_compl_ctx;
};

/* push_idx, for libi40iw, whose response ends before qp_caps */
#define IRDMA_NO_PUSH_PAGE	0xffff

struct irdma_create_qp_resp {
	__u32 qp_id;
	__u32 actual_sq_size;
	__u32 actual_rq_size;
	__u32 irdma_drv_opt;
	__u16 push_idx;
	__u8 lsmm;
	__u8 reserved;
	__u32 qp_caps;
};

struct irdma_modify_qp_req {
	__u8 sq_flush;
	__u8 rq_flush;
	__u8 reserved[6];
};

struct irdma_modify_qp_resp {
	__aligned_u64 push_wqe_mmap_key;
	__aligned_u64 push_db_mmap_key;
	__u16 push_offset;
	__u8 push_valid;
	__u8 reserved[5];
};

struct irdma_create_ah_resp {
	__u32 ah_id;
	__u8 reserved[4];
};

#define IRDMA_ABI_ASSERT(name, size, member, offset)			\
	_Static_assert(sizeof(struct irdma_##name) == (size) &&		\
		       __builtin_offsetof(struct irdma_##name, member) == (offset), #name)

IRDMA_ABI_ASSERT(alloc_ucontext_req, 16, userspace_ver, 4);
IRDMA_ABI_ASSERT(alloc_ucontext_req, 16, comp_mask, 8);
IRDMA_ABI_ASSERT(alloc_ucontext_resp, 80, kernel_ver, 12);
IRDMA_ABI_ASSERT(alloc_ucontext_resp, 80, db_mmap_key, 24);
IRDMA_ABI_ASSERT(alloc_ucontext_resp, 80, hw_rev, 62);
IRDMA_ABI_ASSERT(alloc_ucontext_resp, 80, comp_mask, 64);
IRDMA_ABI_ASSERT(alloc_ucontext_resp, 80, min_hw_wq_size, 72);
IRDMA_ABI_ASSERT(alloc_pd_resp, 8, pd_id, 0);
IRDMA_ABI_ASSERT(mem_reg_req, 8, cq_pages, 2);
IRDMA_ABI_ASSERT(mem_reg_req, 8, sq_pages, 6);
IRDMA_ABI_ASSERT(create_cq_req, 16, user_shadow_area, 8);
IRDMA_ABI_ASSERT(create_cq_resp, 8, cq_size, 4);
IRDMA_ABI_ASSERT(resize_cq_req, 8, user_cq_buffer, 0);
IRDMA_ABI_ASSERT(create_qp_req, 16, user_compl_ctx, 8);
IRDMA_ABI_ASSERT(create_qp_resp, 24, lsmm, 18);
IRDMA_ABI_ASSERT(create_qp_resp, 24, qp_caps, 20);
IRDMA_ABI_ASSERT(modify_qp_req, 8, rq_flush, 1);
IRDMA_ABI_ASSERT(modify_qp_resp, 24, push_valid, 18);
IRDMA_ABI_ASSERT(create_ah_resp, 8, ah_id, 0);

#endif
