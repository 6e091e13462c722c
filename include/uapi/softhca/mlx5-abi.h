/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The driver data that rdma-core's mlx5 provider adds to uverbs commands, and its own ioctls. */
#ifndef SOFTHCA_UAPI_MLX5_ABI_H
#define SOFTHCA_UAPI_MLX5_ABI_H

#include <linux/types.h>

#define MLX5_IB_UVERBS_ABI_VERSION	1

enum {
	MLX5_IB_ALLOC_UCTX_DEVX = 0x1,
};

enum {
	MLX5_LIB_CAP_DYN_UAR = 0x2,
};

struct mlx5_ib_alloc_ucontext_req {
	__u32 total_num_bfregs;
	__u32 num_low_latency_bfregs;
	__u32 flags;
	__u32 comp_mask;
	__u8 max_cqe_version;
	__u8 reserved[7];
	__aligned_u64 lib_caps;
};

enum {
	MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE = 0x1,
	MLX5_USER_CMDS_SUPP_UHW_CREATE_AH = 0x2,
};

enum {
	MLX5_IB_CLOCK_INFO_V1 = 0,
};

struct mlx5_ib_alloc_ucontext_resp {
	__u32 qp_tab_size;
	__u32 bf_reg_size;
	__u32 tot_bfregs;
	__u32 cache_line_size;
	__u16 max_sq_desc_sz;
	__u16 max_rq_desc_sz;
	__u32 max_send_wqebb;
	__u32 max_recv_wr;
	__u32 max_srq_recv_wr;
	__u16 num_ports;
	__u16 flow_action_flags;
	__u32 comp_mask;
	__u32 response_length;
	__u8 cqe_version;
	__u8 cmds_supp_uhw;
	__u8 eth_min_inline;
	__u8 clock_info_versions;
	__aligned_u64 hca_core_clock_offset;
	__u32 log_uar_size;
	__u32 num_uars_per_page;
	__u32 num_dyn_bfregs;
	__u32 dump_fill_mkey;
};

/* An mmap offset, in pages, is one of these above an index of eight bits. */
enum mlx5_ib_mmap_cmd {
	MLX5_IB_MMAP_REGULAR_PAGE = 0,
	MLX5_IB_MMAP_CLOCK_INFO = 7,
	MLX5_IB_MMAP_DEVICE_MEM = 8,
};

#define MLX5_IB_MMAP_CMD_SHIFT	8

/* A timestamp t is at @nsec + (((t - @cycles) & @mask) * @mult + @frac) / 2^@shift. */
struct mlx5_ib_clock_info {
	__u32 sign;
	__u32 reserved;
	__aligned_u64 nsec;
	__aligned_u64 cycles;
	__aligned_u64 frac;
	__u32 mult;
	__u32 shift;
	__aligned_u64 mask;
	__aligned_u64 overflow_period;
};

enum {
	MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD = 0x2,
};

/* The two arrays describe offloads for raw packet QPs, compressed CQEs and DC streams. */
struct mlx5_ib_query_device_resp {
	__u32 comp_mask;
	__u32 response_length;
	__u32 offloads1[13];
	__u32 flags;
	__u32 offloads2[12];
};

/* The reply to ALLOC_PD, CREATE_CQ and CREATE_SRQ starts with this: pdn, cqn or srqn. */
struct mlx5_ib_number_resp {
	__u32 number;
	__u32 reserved;
};

enum {
	MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD = 0x1,
	MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX = 0x2,
};

struct mlx5_ib_create_cq {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr;
	__u32 cqe_size;
	__u8 cqe_comp_en;
	__u8 cqe_comp_res_format;
	__u16 flags;
	__u16 uar_page_index;
	__u16 reserved[3];
};

struct mlx5_ib_resize_cq {
	__aligned_u64 buf_addr;
	__u16 cqe_size;
	__u16 reserved[3];
};

struct mlx5_ib_create_srq {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr;
	__u32 flags;
	__u32 reserved1;
	__u32 uidx;
	__u32 reserved2;
};

enum {
	MLX5_QP_FLAG_SCATTER_CQE = 0x002,
	MLX5_QP_FLAG_BFREG_INDEX = 0x008,
	MLX5_QP_FLAG_TYPE_DCT = 0x010,
	MLX5_QP_FLAG_TYPE_DCI = 0x020,
	MLX5_QP_FLAG_ALLOW_SCATTER_CQE = 0x100,
	MLX5_QP_FLAG_UAR_PAGE_INDEX = 0x400,
};

struct mlx5_ib_create_qp {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr;
	__u32 sq_wqe_count;
	__u32 rq_wqe_count;
	__u32 rq_wqe_shift;
	__u32 flags;
	__u32 uidx;
	__u32 bfreg_index;
	__aligned_u64 access_key;
	__u32 ece_options;
	__u8 dci_streams[2];
	__u16 reserved;
};

struct mlx5_ib_create_qp_resp {
	__u32 bfreg_index;
	__u32 ece_options;
	__u32 comp_mask;
	__u32 tirn;
	__u32 tisn;
	__u32 rqn;
	__u32 sqn;
	__u32 reserved;
	__aligned_u64 tir_icm_addr;
};

struct mlx5_ib_modify_qp_resp {
	__u32 response_length;
	__u32 dctn;
	__u32 ece_options;
	__u32 reserved;
};

struct mlx5_ib_create_ah_resp {
	__u32 response_length;
	__u8 dmac[6];
	__u8 reserved[6];
};

/* A driver's own objects, methods and attributes are each numbered from here. */
#define MLX5_IB_FIRST_ID	0x1000

enum {
	MLX5_IB_OBJECT_UAR = MLX5_IB_FIRST_ID + 8,
};

enum {
	MLX5_IB_METHOD_UAR_OBJ_ALLOC = MLX5_IB_FIRST_ID,
	MLX5_IB_METHOD_UAR_OBJ_DESTROY,
};

enum {
	MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE = MLX5_IB_FIRST_ID,
	MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE,
	MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET,
	MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH,
	MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID,
};

enum {
	MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE = MLX5_IB_FIRST_ID,
};

enum mlx5_ib_uapi_uar_alloc_type {
	MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF,
	MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC,
};

enum {
	MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX = MLX5_IB_FIRST_ID,
};

enum {
	MLX5_IB_METHOD_PD_QUERY = MLX5_IB_FIRST_ID,
};

enum {
	MLX5_IB_ATTR_QUERY_PD_HANDLE = MLX5_IB_FIRST_ID,
	MLX5_IB_ATTR_QUERY_PD_RESP_PDN,
};

enum {
	MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET = MLX5_IB_FIRST_ID,
	MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX,
	MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE,
};

enum mlx5_ib_uapi_dm_type {
	MLX5_IB_UAPI_DM_TYPE_MEMIC,
};

enum {
	MLX5_IB_METHOD_DM_QUERY = MLX5_IB_FIRST_ID + 1,
};

enum {
	MLX5_IB_ATTR_QUERY_DM_REQ_HANDLE = MLX5_IB_FIRST_ID,
	MLX5_IB_ATTR_QUERY_DM_RESP_START_OFFSET,
	MLX5_IB_ATTR_QUERY_DM_RESP_PAGE_INDEX,
	MLX5_IB_ATTR_QUERY_DM_RESP_LENGTH,
};

#endif
