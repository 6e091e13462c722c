/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What rdma-core's mthca provider adds to the uverbs commands.
 *
 * A ring is named by the lkey of the region that holds it. An Arbel doorbell record
 * is named by the address of its page and its index in the context's table; on Tavor
 * both are zero.
 */
#ifndef SOFTHCA_UAPI_MTHCA_ABI_H
#define SOFTHCA_UAPI_MTHCA_ABI_H

#include <linux/types.h>

#define MTHCA_UVERBS_ABI_VERSION	1

struct mthca_alloc_ucontext_resp {
	__u32 qp_tab_size;	/* a power of two; QP numbers differ modulo it */
	__u32 uarc_size;	/* bytes in the table of doorbell records */
};

struct mthca_alloc_pd_resp {
	__u32 pdn;
	__u32 reserved;
};

/* Asks that writes to the region be ordered after earlier DMA. */
#define MTHCA_MR_DMASYNC		0x1

struct mthca_reg_mr {
	__u32 mr_attrs;
	__u32 reserved;
};

struct mthca_create_cq {
	__u32 lkey;
	__u32 pdn;		/* of the ring's region */
	__aligned_u64 arm_db_page;
	__aligned_u64 set_db_page;
	__u32 arm_db_index;
	__u32 set_db_index;
};

struct mthca_create_cq_resp {
	__u32 cqn;
	__u32 reserved;
};

struct mthca_resize_cq {
	__u32 lkey;
	__u32 reserved;
};

struct mthca_create_srq {
	__u32 lkey;
	__u32 db_index;
	__aligned_u64 db_page;
};

struct mthca_create_srq_resp {
	__u32 srqn;
	__u32 reserved;
};

struct mthca_create_qp {
	__u32 lkey;
	__u32 reserved;
	__aligned_u64 sq_db_page;
	__aligned_u64 rq_db_page;
	__u32 sq_db_index;
	__u32 rq_db_index;
};

#endif
