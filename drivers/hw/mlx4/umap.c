// SPDX-License-Identifier: GPL-2.0
/* The mlnx_umap ABI: we allocate each queue, and the process maps it. */

#include "../mellanox/umap.h"
#include "mlx4.h"

static u32 round_entries(u32 entries)
{
	return roundup_pow_of_two(entries + 1) - 1;
}

static int describe_cq(const struct softhca_cq *cq, const struct softhca_mem *ring,
		       struct ib_udata *udata)
{
	const struct mlx4_cq *mcq = cq->object.priv;
	struct mlnx_umap_cq_data_out_s out;

	mlnx_umap_describe_cq(&out, cq, ring);
	mlnx_umap_describe_cq_records(&out, &mcq->record, mcq->record_offset,
				      offsetof(struct mlnx_cq_record, consumed),
				      offsetof(struct mlnx_cq_record, arm));
	return mlnx_umap_reply(udata, &out, sizeof(out));
}

static int umap_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			  struct ib_udata *udata)
{
	struct mlx4_cq *mcq = cq->object.priv;
	int err;

	cq->entries = round_entries(cq->entries);
	err = mlnx_umap_alloc_ring(&cq->object, &cq->ring, MLNX_UMAP_CQMEM_RSRC,
				   mlx4_cq_ring_size(cq->entries)) ?:
	      mlnx_umap_alloc_records(&cq->object, &mcq->record, &mcq->record_offset);
	if (err)
		return err;

	mlx4_start_cq(cq, attr->flags, cq->object.ctx->is_infiniband);
	return describe_cq(cq, &cq->ring, udata);
}

/* The new ring takes over the mmap offset, while the old one may stay mapped. */
static int umap_resize_cq(struct softhca_cq *cq, struct ib_udata *udata)
{
	int err;

	cq->next_entries = round_entries(cq->next_entries);
	err = softhca_mem_alloc(&cq->object, &cq->next_ring, mlx4_cq_ring_size(cq->next_entries));
	if (err)
		return err;

	mlx4_prepare_next_ring(cq);
	return describe_cq(cq, &cq->next_ring, udata);
}

static int umap_create_srq(struct softhca_srq *srq, struct ib_udata *udata)
{
	struct mlnx_srq *msrq = srq->object.priv;
	size_t size = mlnx_lay_out_srq(srq);
	struct mlnx_umap_srq_data_out_s out = {
		.msrq_rev = MLNX_UMAP_IF_VERSION,
		.msrq_srqnum = srq->object.id,
		.msrq_mapoffset = mlnx_umap_offset(srq->object.id, MLNX_UMAP_SRQMEM_RSRC),
		.msrq_maplen = size,
		.msrq_numwqe = msrq->ring.slots,
		.msrq_wqesz = BIT(msrq->ring.shift),
		.msrq_rdbr_maplen = PAGE_SIZE,
	};

	return mlnx_umap_alloc_ring(&srq->object, &msrq->buffer, MLNX_UMAP_SRQMEM_RSRC, size) ?:
	       mlnx_umap_alloc_records(&srq->object, &msrq->record, &out.msrq_rdbr_mapoffset) ?:
	       mlnx_umap_reply(udata, &out, sizeof(out));
}

/* Return: the smallest stride that holds the caps, or else one that is too large. */
static u32 choose_sq_shift(const struct softhca_qp *qp)
{
	u32 shift;

	for (shift = MLX4_MIN_SQ_SHIFT; shift <= MLX4_MAX_SQ_SHIFT; shift++)
		if (mlx4_sq_max_sge(qp->type, shift) >= qp->cap.max_send_sge &&
		    mlx4_sq_max_inline(qp->type, shift) >= qp->cap.max_inline_data)
			break;
	return shift;
}

static void describe_qp(struct mlnx_umap_qp_data_out_s *out, const struct softhca_qp *qp)
{
	const struct mlx4_qp *mqp = qp->object.priv;

	*out = (struct mlnx_umap_qp_data_out_s) {
		.mqp_rev = MLNX_UMAP_IF_VERSION,
		.mqp_qpnum = qp->object.id,
		.mqp_mapoffset = mlnx_umap_offset(qp->object.id, MLNX_UMAP_QPMEM_RSRC),
		.mqp_maplen = mqp->buffer.length,
		.mqp_rq_off = mqp->rq.offset,
		.mqp_rq_desc_addr = mqp->rq.offset,
		.mqp_rq_numwqe = mqp->rq.slots,
		.mqp_rq_wqesz = mqp->rq.slots ? BIT(mqp->rq.shift) : 0,
		.mqp_sq_off = mqp->sq.offset,
		.mqp_sq_desc_addr = mqp->sq.offset,
		.mqp_sq_numwqe = mqp->sq.slots,
		.mqp_sq_wqesz = BIT(mqp->sq.shift),
		.mqp_sq_headroomwqes = mlx4_sq_headroom(mqp->sq.shift),
	};
}

static int umap_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	struct mlx4_qp *mqp = qp->object.priv;
	struct mlnx_umap_qp_data_out_s out;
	u32 shift = choose_sq_shift(qp);
	ssize_t size;
	int err;

	size = mlx4_lay_out_qp(qp, order_base_2(qp->cap.max_send_wr + mlx4_sq_headroom(shift)),
			       shift);
	if (size < 0)
		return size;
	mlnx_umap_limit_caps(qp);
	mqp->infiniband = qp->object.ctx->is_infiniband;

	err = mlnx_umap_alloc_ring(&qp->object, &mqp->buffer, MLNX_UMAP_QPMEM_RSRC, size);
	if (err)
		return err;
	describe_qp(&out, qp);

	if (softhca_qp_has_rq(qp)) {
		err = mlnx_umap_alloc_records(&qp->object, &mqp->record, &out.mqp_rdbr_mapoffset);
		if (err)
			return err;
		out.mqp_rdbr_maplen = mqp->record.length;
	}
	return mlnx_umap_reply(udata, &out, sizeof(out));
}

const struct softhca_abi mlx4_umap_abi = {
	.format = &mlx4_format,
	.doorbells = &mlx4_doorbells,
	.alloc_pd = mlnx_umap_alloc_pd,
	.create_cq = umap_create_cq,
	.resize_cq = umap_resize_cq,
	.create_srq = umap_create_srq,
	.create_qp = umap_create_qp,
	.modify_qp = mlx4_modify_qp,
};
