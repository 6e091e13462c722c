// SPDX-License-Identifier: GPL-2.0
/* The stock provider's ABI: the process allocates each queue, and we pin it. */

#include <softhca/mlx4-abi.h>

#include "../mellanox/umap.h"
#include "mlx4.h"

static_assert(sizeof(struct mlx4_ib_alloc_ucontext_resp) == 16);
static_assert(offsetof(struct mlx4_ib_alloc_ucontext_resp, cqe_size) == 12);
static_assert(sizeof(struct mlx4_uverbs_ex_query_device_resp) == 48);
static_assert(offsetof(struct mlx4_uverbs_ex_query_device_resp, rss_caps) == 24);
static_assert(sizeof(struct mlx4_ib_number_resp) == 8);
static_assert(sizeof(struct mlx4_ib_create_queue) == 16);
static_assert(sizeof(struct mlx4_ib_resize_cq) == 8);
static_assert(sizeof(struct mlx4_ib_create_qp) == 24);
static_assert(offsetof(struct mlx4_ib_create_qp, log_sq_stride) == 17);
static_assert(offsetof(struct mlx4_ib_create_qp, inl_recv_sz) == 20);

#define MLX4_UAR_OFFSET		0
#define MLX4_BLUEFLAME_OFFSET	PAGE_SIZE

/* The provider takes the size of a CQ as its index mask, so it cannot be rounded. */
static int pin_cq_ring(struct softhca_cq *cq, struct softhca_mem *ring, u64 address, u32 entries)
{
	if (!is_power_of_2(entries + 1))
		return -EINVAL;
	return mlnx_pin_ring(&cq->object, ring, address, mlx4_cq_ring_size(entries), true);
}

static int reply_number(struct ib_udata *udata, u32 number)
{
	struct mlx4_ib_number_resp response = { .number = number };

	return softhca_udata_write(udata, &response, sizeof(response), sizeof(response.number));
}

static int mlx4_open(struct softhca_context *ctx, struct ib_udata *udata)
{
	struct mlx4_ib_alloc_ucontext_resp response = {
		.qp_tab_size = MLX4_QP_TABLE_SIZE,
		.cqe_size = MLNX_CQE_SIZE,
	};
	int err;

	if (mlnx_umap_requested(udata))
		return mlnx_umap_open(ctx, udata, &mlx4_umap_abi, MLNX_UMAP_FAMILY_HERMON);

	err = softhca_doorbells_create(ctx, MLX4_UAR_OFFSET);
	if (err)
		return err;
	if (ctx->pushes) {
		softhca_doorbells_offer_window(ctx, MLX4_BLUEFLAME_OFFSET);
		response.bf_reg_size = MLX4_BLUEFLAME_SIZE;
		response.bf_regs_per_page = PAGE_SIZE / MLX4_BLUEFLAME_SIZE;
	}
	return softhca_udata_write(udata, &response, sizeof(response), sizeof(response));
}

/* There is no clock page, inline receive, RSS or TSO to report. */
static int mlx4_query_device(struct ib_udata *udata)
{
	struct mlx4_uverbs_ex_query_device_resp response = {
		.response_length = min(udata->outlen, sizeof(response)),
	};

	return softhca_udata_write(udata, &response, sizeof(response), 0);
}

static int mlx4_alloc_pd(struct softhca_context *ctx, struct softhca_pd *pd,
			 struct ib_udata *udata)
{
	return reply_number(udata, pd->id);
}

static int mlx4_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			  struct ib_udata *udata)
{
	struct mlx4_cq *mcq = cq->object.priv;
	struct mlx4_ib_create_queue request;
	int err;

	err = softhca_udata_read(udata, &request, sizeof(request), sizeof(request)) ?:
	      pin_cq_ring(cq, &cq->ring, request.buf_addr, cq->entries) ?:
	      mlnx_pin_record(&cq->object, &mcq->record, request.db_addr,
			      sizeof(struct mlnx_cq_record), false);
	if (err)
		return err;

	mlx4_start_cq(cq, attr->flags, cq->object.ctx->is_infiniband);
	return reply_number(udata, cq->object.id);
}

static int mlx4_resize_cq(struct softhca_cq *cq, struct ib_udata *udata)
{
	struct mlx4_ib_resize_cq request;
	int err;

	err = softhca_udata_read(udata, &request, sizeof(request), sizeof(request)) ?:
	      pin_cq_ring(cq, &cq->next_ring, request.buf_addr, cq->next_entries);
	if (err)
		return err;

	mlx4_prepare_next_ring(cq);
	return 0;
}

static int mlx4_create_srq(struct softhca_srq *srq, struct ib_udata *udata)
{
	struct mlx4_ib_create_queue request;

	return softhca_udata_read(udata, &request, sizeof(request), sizeof(request)) ?:
	       mlnx_pin_srq(srq, request.buf_addr, request.db_addr) ?:
	       reply_number(udata, srq->object.id);
}

static int mlx4_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	struct mlx4_qp *mqp = qp->object.priv;
	struct mlx4_ib_create_qp request;
	ssize_t size;
	int err;

	err = softhca_udata_read(udata, &request, sizeof(request),
				 offsetof(struct mlx4_ib_create_qp, inl_recv_sz));
	if (err)
		return err;
	if (request.inl_recv_sz)
		return softhca_refuse(qp->object.dev, "create_qp", -EOPNOTSUPP,
				      "this adapter has no inline receives");

	size = mlx4_lay_out_qp(qp, request.log_sq_bb_count, request.log_sq_stride);
	if (size < 0)
		return size;
	mqp->infiniband = qp->object.ctx->is_infiniband;

	err = mlnx_pin_ring(&qp->object, &mqp->buffer, request.buf_addr, size, false);
	if (err || !softhca_qp_has_rq(qp))
		return err;
	return mlnx_pin_record(&qp->object, &mqp->record, request.db_addr, sizeof(__be32), false);
}

/* The provider builds address vectors by itself, so there is no create_ah. */
const struct softhca_abi mlx4_abi = {
	.format = &mlx4_format,
	.doorbells = &mlx4_doorbells,
	.open = mlx4_open,
	.query_device = mlx4_query_device,
	.alloc_pd = mlx4_alloc_pd,
	.create_cq = mlx4_create_cq,
	.resize_cq = mlx4_resize_cq,
	.create_srq = mlx4_create_srq,
	.create_qp = mlx4_create_qp,
	.modify_qp = mlx4_modify_qp,
};
