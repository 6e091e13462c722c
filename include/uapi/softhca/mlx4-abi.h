/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The driver data that rdma-core's mlx4 provider adds to uverbs commands. */
#ifndef SOFTHCA_UAPI_MLX4_ABI_H
#define SOFTHCA_UAPI_MLX4_ABI_H

#include <linux/types.h>

#define MLX4_IB_UVERBS_ABI_VERSION	4

struct mlx4_ib_alloc_ucontext_resp {
	__u32 dev_caps;
	__u32 qp_tab_size;
	__u16 bf_reg_size;
	__u16 bf_regs_per_page;
	__u32 cqe_size;
};

struct mlx4_uverbs_ex_query_device_resp {
	__u32 comp_mask;
	__u32 response_length;
	__aligned_u64 hca_core_clock_offset;
	__u32 max_inl_recv_sz;
	__u32 reserved;
	struct {
		__aligned_u64 rx_hash_fields_mask;
		__u8 rx_hash_function;
		__u8 reserved[7];
	} rss_caps;
	struct {
		__u32 max_tso;
		__u32 supported_qpts;
	} tso_caps;
};

/* The reply to ALLOC_PD, CREATE_CQ and CREATE_SRQ: pdn, cqn or srqn. */
struct mlx4_ib_number_resp {
	__u32 number;
	__u32 reserved;
};

/* The request of CREATE_CQ and CREATE_SRQ. */
struct mlx4_ib_create_queue {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr;
};

struct mlx4_ib_resize_cq {
	__aligned_u64 buf_addr;
};

struct mlx4_ib_create_qp {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr;
	__u8 log_sq_bb_count;
	__u8 log_sq_stride;
	__u8 sq_no_prefetch;
	__u8 reserved;
	__u32 inl_recv_sz;
};

#endif
