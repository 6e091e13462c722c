// SPDX-License-Identifier: GPL-2.0
/* The private halves of qedr's commands. The provider allocates every ring, and we pin it. */
#include "qedr.h"

#define QEDR_DB_AREA_OFFSET	0

static bool qedr_is_iwarp(const struct softhca_object *object)
{
	return object->model->abi == &qedr_iw_abi;
}

static int qedr_open(struct softhca_context *ctx, struct ib_udata *udata)
{
	struct qedr_context *qctx = ctx->object.priv;
	struct qedr_alloc_ucontext_resp resp = {
		.db_pa = QEDR_DB_AREA_OFFSET,
		.db_size = QEDR_DB_SIZE,
		.max_send_wr = QEDR_MAX_WR,
		.max_recv_wr = QEDR_MAX_WR,
		.max_srq_wr = QEDR_MAX_WR,
		.sges_per_send_wr = QEDR_SEND_ELEMENTS,
		.sges_per_recv_wr = QEDR_RECV_ELEMENTS,
		.sges_per_srq_wr = QEDR_SRQ_ELEMENTS,
		.max_cqes = QEDR_MAX_CQE,
	};
	struct qedr_alloc_ucontext_req req;
	int err;

	/* Older providers send no request, and leave room for less. */
	err = softhca_udata_read(udata, &req, sizeof(req), 0) ?:
	      softhca_doorbells_create(ctx, QEDR_DB_AREA_OFFSET);
	if (err)
		return err;
	qctx->has_records = req.context_flags & QEDR_ALLOC_UCTX_DB_REC;
	qedr_describe_push(ctx, qedr_is_iwarp(&ctx->object) ? QEDR_DPM_TYPE_IWARP_LEGACY : QEDR_DPM_ROCE,
			   &req, &resp);

	return softhca_udata_write(udata, &resp, sizeof(resp), offsetof(typeof(resp), dpm_flags));
}

static int qedr_alloc_pd(struct softhca_context *ctx, struct softhca_pd *pd,
			 struct ib_udata *udata)
{
	struct qedr_alloc_pd_uresp resp = { .pd_id = pd->id };

	return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp.pd_id));
}

/* The provider rounds a ring up to pages and uses all of it. */
static int qedr_pin_ring(struct softhca_object *owner, struct softhca_mem *mem, u64 address,
			 u64 length, size_t needed)
{
	if (length != PAGE_ALIGN(needed) || !PAGE_ALIGNED(address))
		return -EINVAL;
	return softhca_mem_pin(owner, mem, address, length, true);
}

static int qedr_attach_doorbell(struct softhca_object *owner, struct qedr_doorbell *doorbell,
				u32 offset, size_t size, u64 *record_offset)
{
	const struct qedr_context *qctx = owner->ctx->object.priv;
	int err;

	err = softhca_mem_doorbell_slot(owner, &doorbell->slot, offset, size);
	if (err)
		return err;
	/* An earlier queue may have had this number. */
	qedr_doorbell_clear(doorbell);

	if (!qctx->has_records)
		return 0;
	return softhca_mem_alloc(owner, &doorbell->record, PAGE_SIZE) ?:
	       softhca_mmap_insert(owner, &doorbell->record, record_offset);
}

static int qedr_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			  struct ib_udata *udata)
{
	struct qedr_cq *qcq = cq->object.priv;
	struct qedr_create_cq_uresp resp = {
		.db_offset = (cq->notifies ? QEDR_DB_NOTIFYING_CQS : QEDR_DB_SILENT_CQS) +
			     cq->object.id * QEDR_DB_CQ_SLOT,
		.icid = cq->object.id,
	};
	struct qedr_create_cq_ureq req;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), sizeof(req)) ?:
	      qedr_pin_ring(&cq->object, &cq->ring, req.addr, req.len,
			    (cq->entries + 1) * sizeof(struct qedr_cqe)) ?:
	      qedr_attach_doorbell(&cq->object, &qcq->doorbell, resp.db_offset, QEDR_DB_CQ_SLOT,
				   &resp.db_rec_addr);
	if (err)
		return err;
	qedr_cq_start(cq);
	cq->entries = min_t(u32, qcq->slots - 1, QEDR_MAX_CQE);

	return softhca_udata_write(udata, &resp, sizeof(resp), offsetofend(typeof(resp), icid));
}

static int qedr_create_srq(struct softhca_srq *srq, struct ib_udata *udata)
{
	struct qedr_create_srq_uresp resp = { .srq_id = srq->object.id };
	struct qedr_srq *qsrq = srq->object.priv;
	struct qedr_create_srq_ureq req;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	if (!IS_ALIGNED(req.prod_pair_addr, sizeof(struct qedr_srq_producers)))
		return -EINVAL;
	srq->max_sge = QEDR_MAX_RECV_SGE;

	return qedr_pin_ring(&srq->object, &qsrq->ring.mem, req.srq_addr, req.srq_len,
			     srq->max_wr * QEDR_SRQ_ELEMENTS * sizeof(union qedr_element)) ?:
	       softhca_mem_pin(&srq->object, &qsrq->producers, req.prod_pair_addr,
			       sizeof(struct qedr_srq_producers), true) ?:
	       softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp.srq_id));
}

/* Whatever is asked for, the provider allows one request, and requests of the greatest size. */
static int qedr_create_sq(struct softhca_qp *qp, const struct qedr_create_qp_ureq *req,
			  struct qedr_create_qp_uresp *resp)
{
	struct qedr_qp *qqp = qp->object.priv;

	qp->cap.max_send_wr = max(qp->cap.max_send_wr, 1U);
	qp->cap.max_send_sge = QEDR_MAX_SEND_SGE;
	qp->cap.max_inline_data = QEDR_MAX_INLINE;
	resp->sq_icid = qedr_wq_id(qp, true);
	resp->sq_db_offset = QEDR_DB_WQS + resp->sq_icid * QEDR_DB_WQ_SLOT;

	return qedr_pin_ring(&qp->object, &qqp->sq.ring.mem, req->sq_addr, req->sq_len,
			     qp->cap.max_send_wr * QEDR_SEND_ELEMENTS *
			     sizeof(union qedr_element)) ?:
	       qedr_attach_doorbell(&qp->object, &qqp->sq.doorbell, resp->sq_db_offset,
				    QEDR_DB_WQ_SLOT, &resp->sq_db_rec_addr);
}

static int qedr_create_rq(struct softhca_qp *qp, const struct qedr_create_qp_ureq *req,
			  struct qedr_create_qp_uresp *resp)
{
	struct qedr_qp *qqp = qp->object.priv;

	qp->cap.max_recv_wr = max(qp->cap.max_recv_wr, 1U);
	qp->cap.max_recv_sge = QEDR_MAX_RECV_SGE;
	resp->rq_icid = qedr_wq_id(qp, false);
	/* A receive waits for its message, so a trap would only add to each round trip. */
	resp->rq_db_offset = (qp->is_audited ? QEDR_DB_WQS : QEDR_DB_SILENT_WQS) +
			     resp->rq_icid * QEDR_DB_WQ_SLOT;
	/* On iWARP each receive rings a second doorbell, which says nothing new. */
	if (qedr_is_iwarp(&qp->object))
		resp->rq_db2_offset = QEDR_DB_IGNORED;

	return qedr_pin_ring(&qp->object, &qqp->rq.ring.mem, req->rq_addr, req->rq_len,
			     qp->cap.max_recv_wr * QEDR_RECV_ELEMENTS *
			     sizeof(union qedr_element)) ?:
	       qedr_attach_doorbell(&qp->object, &qqp->rq.doorbell, resp->rq_db_offset,
				    QEDR_DB_WQ_SLOT, &resp->rq_db_rec_addr);
}

static int qedr_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	struct qedr_create_qp_uresp resp = {
		.qp_id = qp->object.id,
		.atomic_supported = !qedr_is_iwarp(&qp->object),
	};
	struct qedr_qp *qqp = qp->object.priv;
	struct qedr_create_qp_ureq req;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), sizeof(req)) ?:
	      qedr_create_sq(qp, &req, &resp);
	if (!err && softhca_qp_has_rq(qp))
		err = qedr_create_rq(qp, &req, &resp);
	if (err)
		return err;
	qqp->handle = (u64)req.qp_handle_hi << 32 | req.qp_handle_lo;

	return softhca_udata_write(udata, &resp, sizeof(resp), offsetofend(typeof(resp), rq_icid));
}

#define QEDR_HOOKS \
	.format = &qedr_format, \
	.doorbells = &qedr_doorbells, \
	.open = qedr_open, \
	.alloc_pd = qedr_alloc_pd, \
	.create_cq = qedr_create_cq, \
	.create_srq = qedr_create_srq, \
	.create_qp = qedr_create_qp

const struct softhca_abi qedr_abi = { QEDR_HOOKS };
const struct softhca_abi qedr_iw_abi = { QEDR_HOOKS };
