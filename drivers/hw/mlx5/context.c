// SPDX-License-Identifier: GPL-2.0
/* Opening the device: what a provider may ask for, what it is told, and what it can map. */

#include <linux/ktime.h>

#include "mlx5.h"

static_assert(sizeof(struct mlx5_ib_alloc_ucontext_req) == 32);
static_assert(sizeof(struct mlx5_ib_alloc_ucontext_resp) == 72);
static_assert(offsetof(struct mlx5_ib_alloc_ucontext_resp, cqe_version) == 44);
static_assert(sizeof(struct mlx5_ib_clock_info) == 56);

/* In this version, a CQE names its queue by the provider's own index. */
#define MLX5_CQE_VERSION	1
/* A provider without dynamic UARs maps one page for each two. */
#define MLX5_STATIC_REGISTERS	2
#define MLX5_CACHE_LINE		64

void mlx5_describe_context(const struct softhca_context *ctx,
			   struct mlx5_ib_alloc_ucontext_resp *response)
{
	const struct mlx5_context *mctx = ctx->object.priv;

	*response = (struct mlx5_ib_alloc_ucontext_resp) {
		.qp_tab_size = MLX5_QPS,
		.bf_reg_size = ctx->pushes ? MLX5_BLUEFLAME_SIZE : 0,
		.tot_bfregs = mctx->dynamic_uars ? 0 : MLX5_STATIC_REGISTERS,
		.cache_line_size = MLX5_CACHE_LINE,
		.max_sq_desc_sz = MLX5_MAX_SEND_WQE,
		.max_rq_desc_sz = MLX5_MAX_RECV_WQE,
		.max_send_wqebb = MLX5_MAX_SLOTS,
		.max_recv_wr = MLX5_MAX_SLOTS,
		.max_srq_recv_wr = MLX5_MAX_SLOTS,
		.num_ports = 1,
		.response_length = sizeof(*response),
		.cqe_version = MLX5_CQE_VERSION,
		.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE |
				 MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		.clock_info_versions = mctx->clock.length ? BIT(MLX5_IB_CLOCK_INFO_V1) : 0,
		.log_uar_size = PAGE_SHIFT,
		.num_uars_per_page = 1,
	};
}

/* Timestamps count monotonic nanoseconds. This page lets a process turn them into dates. */
static int mlx5_offer_clock(struct softhca_context *ctx)
{
	struct mlx5_context *mctx = ctx->object.priv;
	struct mlx5_ib_clock_info info = {
		.nsec = ktime_get_real_ns(),
		.cycles = ktime_get_ns(),
		.mult = 1,
		.mask = MLX5_TIMESTAMP_MASK,
	};

	/* The card opens for a process that may lock no memory, and so must we. */
	if (softhca_mem_alloc(&ctx->object, &mctx->clock, sizeof(info)))
		return 0;
	softhca_mem_write(&mctx->clock, 0, &info, sizeof(info));
	return softhca_mmap_insert_at(&ctx->object, &mctx->clock,
				      MLX5_MMAP_OFFSET(MLX5_IB_MMAP_CLOCK_INFO), 0);
}

int mlx5_open(struct softhca_context *ctx, struct ib_udata *udata)
{
	struct mlx5_context *mctx = ctx->object.priv;
	struct mlx5_ib_alloc_ucontext_resp response;
	struct mlx5_ib_alloc_ucontext_req request;
	int err;

	err = softhca_udata_read(udata, &request, sizeof(request),
				 offsetofend(typeof(request), comp_mask));
	if (err)
		return err;
	/* Every open first asks for DEVX and then goes without, so this is not for the log. */
	if (request.flags || request.comp_mask || request.max_cqe_version < MLX5_CQE_VERSION)
		return -EOPNOTSUPP;
	mctx->dynamic_uars = request.lib_caps & MLX5_LIB_CAP_DYN_UAR;

	err = softhca_doorbells_create(ctx, MLX5_UAR_OFFSET) ?: mlx5_offer_clock(ctx);
	if (err)
		return err;
	mlx5_describe_context(ctx, &response);
	response.response_length = min(udata->outlen, sizeof(response));
	return softhca_udata_write(udata, &response, sizeof(response),
				   offsetofend(typeof(response), clock_info_versions));
}
