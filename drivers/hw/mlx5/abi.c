// SPDX-License-Identifier: GPL-2.0
/* The commands that make queues: the process allocates each, and we pin it. */

#include "mlx5.h"

static_assert(sizeof(struct mlx5_ib_query_device_resp) == 112);
static_assert(offsetof(struct mlx5_ib_query_device_resp, flags) == 60);
static_assert(sizeof(struct mlx5_ib_create_cq) == 32);
static_assert(sizeof(struct mlx5_ib_resize_cq) == 16);
static_assert(sizeof(struct mlx5_ib_create_srq) == 32);
static_assert(sizeof(struct mlx5_ib_create_qp) == 56);
static_assert(sizeof(struct mlx5_ib_create_qp_resp) == 40);
static_assert(sizeof(struct mlx5_ib_modify_qp_resp) == 16);
static_assert(sizeof(struct mlx5_ib_create_ah_resp) == 16);

/* None of these asks anything of us. Scattering into a CQE is allowed, and never required. */
#define MLX5_CQ_FLAGS	(MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD | \
			 MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX)
#define MLX5_QP_FLAGS	(MLX5_QP_FLAG_SCATTER_CQE | MLX5_QP_FLAG_ALLOW_SCATTER_CQE | \
			 MLX5_QP_FLAG_BFREG_INDEX | MLX5_QP_FLAG_UAR_PAGE_INDEX)

#define MLX5_DC_FLAGS	(MLX5_QP_FLAG_TYPE_DCI | MLX5_QP_FLAG_TYPE_DCT)

static int mlx5_reply_number(struct ib_udata *udata, u32 number)
{
	struct mlx5_ib_number_resp response = { .number = number };

	return softhca_udata_write(udata, &response, sizeof(response), sizeof(response.number));
}

static int mlx5_query_device(struct ib_udata *udata)
{
	struct mlx5_ib_query_device_resp response = {
		.response_length = min(udata->outlen, sizeof(response)),
		.flags = MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD,
	};

	return softhca_udata_write(udata, &response, sizeof(response), 0);
}

static int mlx5_alloc_pd(struct softhca_context *ctx, struct softhca_pd *pd,
			 struct ib_udata *udata)
{
	return mlx5_reply_number(udata, pd->id);
}

/* The provider takes the size of a CQ as its index mask, so it cannot be rounded. */
static int mlx5_pin_cq_ring(struct softhca_cq *cq, struct softhca_mem *ring, u64 address,
			    u32 entries)
{
	const struct mlx5_cq *mcq = cq->object.priv;

	if (!is_power_of_2(entries + 1))
		return -EINVAL;
	return mlnx_pin_ring(&cq->object, ring, address, ((size_t)entries + 1) << mcq->shift, true);
}

static int mlx5_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			  struct ib_udata *udata)
{
	struct mlx5_cq *mcq = cq->object.priv;
	struct mlx5_ib_create_cq request;
	int err;

	err = softhca_udata_read(udata, &request, sizeof(request), offsetof(typeof(request), flags));
	if (err)
		return err;
	if (request.cqe_comp_en || request.flags & ~MLX5_CQ_FLAGS)
		return softhca_refuse(cq->object.dev, "create_cq", -EOPNOTSUPP,
				      "this adapter has no compressed CQEs and no real-time clock");
	if (request.cqe_size != sizeof(struct mlx5_cqe) &&
	    request.cqe_size != 2 * sizeof(struct mlx5_cqe))
		return -EINVAL;
	mcq->shift = ilog2(request.cqe_size);

	err = mlx5_pin_cq_ring(cq, &cq->ring, request.buf_addr, cq->entries) ?:
	      mlnx_pin_record(&cq->object, &mcq->record, request.db_addr,
			      sizeof(struct mlnx_cq_record), true);
	if (err)
		return err;
	mlx5_start_cq(cq, attr->flags);
	return mlx5_reply_number(udata, cq->object.id);
}

static int mlx5_resize_cq(struct softhca_cq *cq, struct ib_udata *udata)
{
	const struct mlx5_cq *mcq = cq->object.priv;
	struct mlx5_ib_resize_cq request;
	int err;

	err = softhca_udata_read(udata, &request, sizeof(request), sizeof(request));
	if (err)
		return err;
	if (request.cqe_size != BIT(mcq->shift))
		return -EINVAL;
	return mlx5_pin_cq_ring(cq, &cq->next_ring, request.buf_addr, cq->next_entries);
}

static int mlx5_create_srq(struct softhca_srq *srq, struct ib_udata *udata)
{
	struct mlx5_srq *msrq = srq->object.priv;
	struct mlx5_ib_create_srq request;
	int err;

	err = softhca_udata_read(udata, &request, sizeof(request), sizeof(request));
	if (err)
		return err;
	if (request.flags)
		return softhca_refuse(srq->object.dev, "create_srq", -EOPNOTSUPP,
				      "this adapter has no WQE signatures");
	if (request.uidx & ~MLX5_NUMBER)
		return -EINVAL;
	msrq->user_index = request.uidx;
	return mlnx_pin_srq(srq, request.buf_addr, request.db_addr) ?:
	       mlx5_reply_number(udata, srq->object.id);
}

static int mlx5_read_create_qp(struct ib_udata *udata, struct mlx5_ib_create_qp *request)
{
	return softhca_udata_read(udata, request, sizeof(*request),
				  offsetofend(typeof(*request), uidx));
}

static int mlx5_driver_qp_type(struct ib_udata *udata, enum ib_qp_type *type)
{
	struct mlx5_ib_create_qp request;
	int err = mlx5_read_create_qp(udata, &request);

	if (err)
		return err;
	switch (request.flags & MLX5_DC_FLAGS) {
	case MLX5_QP_FLAG_TYPE_DCI:
		*type = SOFTHCA_QPT_DCI;
		return 0;
	case MLX5_QP_FLAG_TYPE_DCT:
		*type = SOFTHCA_QPT_DCT;
		return 0;
	default:
		return -EINVAL;
	}
}

static int mlx5_pin_qp(struct softhca_qp *qp, const struct mlx5_ib_create_qp *request)
{
	struct mlx5_qp *mqp = qp->object.priv;
	ssize_t size = mlx5_lay_out_qp(qp, request->sq_wqe_count, request->rq_wqe_count,
				       request->rq_wqe_shift);
	int err = 0;

	if (size < 0)
		return size;
	/* A QP that sends nothing and receives from an SRQ has no buffer. */
	if (size)
		err = mlnx_pin_ring(&qp->object, &mqp->buffer, request->buf_addr, size, false);
	return err ?: mlnx_pin_record(&qp->object, &mqp->record, request->db_addr,
				      sizeof(struct mlx5_qp_record), false);
}

static int mlx5_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	/* Without dynamic UARs, every QP rings the first register. */
	struct mlx5_ib_create_qp_resp response = { .bfreg_index = 0 };
	struct mlx5_qp *mqp = qp->object.priv;
	struct mlx5_ib_create_qp request;
	u32 refused;
	int err;

	err = mlx5_read_create_qp(udata, &request);
	if (err)
		return err;
	refused = request.flags & ~(MLX5_QP_FLAGS | (softhca_qp_is_dc(qp) ? MLX5_DC_FLAGS : 0));
	if (refused)
		return softhca_refuse(qp->object.dev, "create_qp", -EOPNOTSUPP,
				      "this adapter has no WQE signatures or offloads, and the provider asks for MLX5_QP_FLAG_* %#x",
				      refused);
	if (request.uidx & ~MLX5_NUMBER)
		return -EINVAL;
	mqp->user_index = request.uidx;

	/* A DCT has no record, which therefore never counts a send. */
	if (qp->type == SOFTHCA_QPT_DCT)
		qp->access_key = request.access_key;
	else
		err = mlx5_pin_qp(qp, &request);
	return err ?:
	       softhca_udata_write(udata, &response, sizeof(response), sizeof(response.bfreg_index));
}

/* The card numbers a DCT only as it moves to RTR, so that is when the provider asks. */
static int mlx5_modify_qp(struct softhca_qp *qp, const struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct mlx5_ib_modify_qp_resp response = {
		.response_length = offsetofend(typeof(response), dctn),
		.dctn = qp->object.id,
	};

	if (qp->type != SOFTHCA_QPT_DCT || attr->qp_state != IB_QPS_RTR)
		return 0;
	return softhca_udata_write(udata, &response, sizeof(response), response.response_length);
}

/* On Ethernet the provider asks only for the MAC address, which it then writes into each WQE. */
static int mlx5_create_ah(struct softhca_context *ctx, struct softhca_ah *ah,
			  struct ib_udata *udata)
{
	struct mlx5_ib_create_ah_resp response = {
		.response_length = offsetofend(typeof(response), dmac),
	};

	memcpy(response.dmac, ah->dmac, sizeof(response.dmac));
	return softhca_udata_write(udata, &response, sizeof(response), response.response_length);
}

const struct softhca_abi mlx5_abi = {
	.format = &mlx5_format,
	.doorbells = &mlx5_doorbells,
	.ioctls = mlx5_ioctls,
	.private_caps = true,
	.open = mlx5_open,
	.query_context = mlx5_query_context,
	.query_device = mlx5_query_device,
	.alloc_pd = mlx5_alloc_pd,
	.create_cq = mlx5_create_cq,
	.resize_cq = mlx5_resize_cq,
	.create_srq = mlx5_create_srq,
	.driver_qp_type = mlx5_driver_qp_type,
	.create_qp = mlx5_create_qp,
	.modify_qp = mlx5_modify_qp,
	.create_ah = mlx5_create_ah,
	.alloc_dm = mlx5_alloc_dm,
};
