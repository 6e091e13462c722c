// SPDX-License-Identifier: GPL-2.0
/* The commands of the mlnx_umap mode, in which the kernel allocates rings and records. */
#include "mthca.h"
#include "../mellanox/umap.h"

/* Where a queue's two records are in their page. */
#define FIRST_RECORD	0
#define SECOND_RECORD	MTHCA_RECORD_SIZE

static int alloc_record_pair(struct softhca_object *queue, struct softhca_mem *page,
			     u64 *mapoffset, struct softhca_mem *first, struct softhca_mem *second)
{
	return mlnx_umap_alloc_records(queue, page, mapoffset) ?:
	       softhca_mem_slice(queue, first, page, FIRST_RECORD, MTHCA_RECORD_SIZE) ?:
	       softhca_mem_slice(queue, second, page, SECOND_RECORD, MTHCA_RECORD_SIZE);
}

/* Marks every slot of @ring free, and describes @cq with that ring. */
static int present_cq_ring(struct softhca_cq *cq, struct softhca_mem *ring, struct ib_udata *udata)
{
	const struct mthca_cq *mcq = cq->object.priv;
	struct mlnx_umap_cq_data_out_s out;

	for (size_t at = 0; at < ring->length; at += MLNX_CQE_SIZE)
		softhca_mem_store_u8(ring, at + offsetof(struct mthca_cqe, owner), MTHCA_CQE_FREE);

	mlnx_umap_describe_cq(&out, cq, ring);
	if (mthca_is_arbel(&cq->object))
		mlnx_umap_describe_cq_records(&out, &mcq->records, mcq->records_offset,
					      FIRST_RECORD, SECOND_RECORD);
	return mlnx_umap_reply(udata, &out, sizeof(out));
}

static int umap_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			  struct ib_udata *udata)
{
	struct mthca_cq *mcq = cq->object.priv;
	int err;

	mcq->compacts = true;
	err = mlnx_umap_alloc_ring(&cq->object, &cq->ring, MLNX_UMAP_CQMEM_RSRC,
				   mthca_lay_out_cq(&cq->entries));
	if (!err && mthca_is_arbel(&cq->object))
		err = alloc_record_pair(&cq->object, &mcq->records, &mcq->records_offset,
					&mcq->consumer_record, &mcq->arm_record);
	return err ?: present_cq_ring(cq, &cq->ring, udata);
}

/* The next ring inherits the offset of the one that it replaces. */
static int umap_resize_cq(struct softhca_cq *cq, struct ib_udata *udata)
{
	return softhca_mem_alloc(&cq->object, &cq->next_ring,
				 mthca_lay_out_cq(&cq->next_entries)) ?:
	       present_cq_ring(cq, &cq->next_ring, udata);
}

static int umap_create_srq(struct softhca_srq *srq, struct ib_udata *udata)
{
	struct mlnx_umap_srq_data_out_s out = {
		.msrq_rev = MLNX_UMAP_IF_VERSION,
		.msrq_srqnum = srq->object.id,
		.msrq_mapoffset = mlnx_umap_offset(srq->object.id, MLNX_UMAP_SRQMEM_RSRC),
	};
	struct mthca_srq *msrq = srq->object.priv;
	struct mthca_wq *wq = &msrq->wq;
	int err;

	err = mthca_lay_out_srq(srq, true) ?:
	      mlnx_umap_alloc_ring(&srq->object, &msrq->ring, MLNX_UMAP_SRQMEM_RSRC,
				   mthca_wq_end(wq));
	if (!err && mthca_is_arbel(&srq->object))
		err = mlnx_umap_alloc_records(&srq->object, &wq->record, &out.msrq_rdbr_mapoffset);
	if (err)
		return err;

	srq->max_wr = min_t(u32, srq->max_wr, srq->object.model->attrs.max_srq_wr);
	out.msrq_maplen = msrq->ring.length;
	out.msrq_desc_addr = wq->offset;
	out.msrq_numwqe = wq->slots;
	out.msrq_wqesz = wq->stride;
	out.msrq_rdbr_maplen = wq->record.length;
	return mlnx_umap_reply(udata, &out, sizeof(out));
}

static void describe_qp(struct mlnx_umap_qp_data_out_s *out, const struct softhca_qp *qp,
			u64 records_offset)
{
	const struct mthca_qp *mqp = qp->object.priv;
	u32 rq_offset = qp->srq ? mqp->ring.length : mqp->rq.offset;

	*out = (struct mlnx_umap_qp_data_out_s) {
		.mqp_rev = MLNX_UMAP_IF_VERSION,
		.mqp_qpnum = qp->object.id,
		.mqp_mapoffset = mlnx_umap_offset(qp->object.id, MLNX_UMAP_QPMEM_RSRC),
		.mqp_maplen = mqp->ring.length,
		.mqp_rq_off = rq_offset,
		.mqp_rq_desc_addr = rq_offset,
		.mqp_rq_numwqe = mqp->rq.slots,
		.mqp_rq_wqesz = qp->srq ? 0 : mqp->rq.stride,
		.mqp_sq_off = mqp->sq.offset,
		.mqp_sq_desc_addr = mqp->sq.offset,
		.mqp_sq_numwqe = mqp->sq.slots,
		.mqp_sq_wqesz = mqp->sq.stride,
		.mqp_sdbr_mapoffset = records_offset,
		.mqp_sdbr_maplen = mqp->records.length,
		.mqp_sdbr_offset = FIRST_RECORD,
	};
	if (mthca_is_arbel(&qp->object) && !qp->srq) {
		out->mqp_rdbr_mapoffset = records_offset;
		out->mqp_rdbr_maplen = mqp->records.length;
		out->mqp_rdbr_offset = SECOND_RECORD;
	}
}

static int umap_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	struct mthca_qp *mqp = qp->object.priv;
	struct mlnx_umap_qp_data_out_s out;
	u64 records_offset = 0;
	int err;

	if (qp->srq) {
		qp->cap.max_recv_wr = 0;
		qp->cap.max_recv_sge = 0;
	}
	err = mthca_lay_out_qp(qp, true) ?:
	      mlnx_umap_alloc_ring(&qp->object, &mqp->ring, MLNX_UMAP_QPMEM_RSRC,
				   mthca_wq_end(&mqp->sq));
	if (!err && mthca_is_arbel(&qp->object))
		err = alloc_record_pair(&qp->object, &mqp->records, &records_offset,
					&mqp->sq.record, &mqp->rq.record);
	if (err)
		return err;

	mlnx_umap_limit_caps(qp);
	describe_qp(&out, qp, records_offset);
	return mlnx_umap_reply(udata, &out, sizeof(out));
}

#define UMAP_COMMANDS				\
	.alloc_pd = mlnx_umap_alloc_pd,		\
	.create_cq = umap_create_cq,		\
	.resize_cq = umap_resize_cq,		\
	.create_srq = umap_create_srq,		\
	.create_qp = umap_create_qp

static const struct softhca_abi tavor_umap_abi = {
	.format = &tavor_format,
	.doorbells = &tavor_doorbells,
	UMAP_COMMANDS,
};

static const struct softhca_abi arbel_umap_abi = {
	.format = &arbel_format,
	.doorbells = &arbel_doorbells,
	UMAP_COMMANDS,
};

int mthca_umap_open(struct softhca_context *ctx, struct ib_udata *udata)
{
	if (mthca_is_arbel(&ctx->object))
		return mlnx_umap_open(ctx, udata, &arbel_umap_abi, MLNX_UMAP_FAMILY_ARBEL);
	return mlnx_umap_open(ctx, udata, &tavor_umap_abi, MLNX_UMAP_FAMILY_TAVOR);
}
