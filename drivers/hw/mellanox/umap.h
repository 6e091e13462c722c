/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the mlnx_umap mode that is the same on every family. */
#ifndef MLNX_UMAP_COMMON_H
#define MLNX_UMAP_COMMON_H

#include <linux/sched.h>
#include <softhca/mlnx_umap.h>
#include <softhca/softhca.h>

#include "completions.h"

static_assert(sizeof(struct mlnx_umap_context_in) == 8);
static_assert(sizeof(struct mlnx_umap_context_out) == 8);
static_assert(sizeof(struct mlnx_umap_cq_data_out_s) == 72);
static_assert(offsetof(struct mlnx_umap_cq_data_out_s, mcq_armdbr_mapoffset) == 32);
static_assert(sizeof(struct mlnx_umap_qp_data_out_s) == 104);
static_assert(offsetof(struct mlnx_umap_qp_data_out_s, mqp_sdbr_mapoffset) == 56);
static_assert(offsetof(struct mlnx_umap_qp_data_out_s, mqp_sq_headroomwqes) == 96);
static_assert(sizeof(struct mlnx_umap_srq_data_out_s) == 64);
static_assert(offsetof(struct mlnx_umap_srq_data_out_s, msrq_rdbr_mapoffset) == 40);
static_assert(sizeof(struct mlnx_umap_pd_data_out_s) == 8);

/* A context's vendor state starts with this, in the formats of both modes. */
struct mlnx_umap_context {
	atomic_t record_pages;
};

/* The stock providers pass no driver input when they open a device. */
static inline bool mlnx_umap_requested(const struct ib_udata *udata)
{
	return udata->inlen;
}

static inline u64 mlnx_umap_offset(u32 key, u8 type)
{
	return MLNX_UMAP_OFFSET(key, type, PAGE_SIZE);
}

int mlnx_umap_open(struct softhca_context *ctx, struct ib_udata *udata,
		   const struct softhca_abi *abi, enum mlnx_umap_family family);
int mlnx_umap_reply(struct ib_udata *udata, const void *out, size_t size);
int mlnx_umap_alloc_pd(struct softhca_context *ctx, struct softhca_pd *pd, struct ib_udata *udata);
int mlnx_umap_alloc_ring(struct softhca_object *queue, struct softhca_mem *ring, u8 type,
			 size_t length);
int mlnx_umap_alloc_records(struct softhca_object *queue, struct softhca_mem *page, u64 *mapoffset);
void mlnx_umap_limit_caps(struct softhca_qp *qp);
void mlnx_umap_describe_cq(struct mlnx_umap_cq_data_out_s *out, const struct softhca_cq *cq,
			   const struct softhca_mem *ring);
void mlnx_umap_describe_cq_records(struct mlnx_umap_cq_data_out_s *out,
				   const struct softhca_mem *page, u64 mapoffset, u32 poll_offset,
				   u32 arm_offset);

#endif
