// SPDX-License-Identifier: GPL-2.0
/*
 * The private halves of ocrdma's commands. We allocate every ring and the provider maps it.
 * Responses are written whole, because the provider does not initialise them.
 */
#include "ocrdma.h"

#define OCRDMA_DB_PAGE_OFFSET	0
#define OCRDMA_AH_TABLE_WORDS	1024	/* an id has ten bits */

static int ocrdma_open(struct softhca_context *ctx, struct ib_udata *udata)
{
	struct ocrdma_context *octx = ctx->object.priv;
	struct ocrdma_alloc_ucontext_resp resp = {
		.wqe_size = OCRDMA_SEND_STRIDE,
		.dpp_wqe_size = OCRDMA_SEND_STRIDE,
		.rqe_size = OCRDMA_RECV_STRIDE,
		.max_inline_data = OCRDMA_MAX_INLINE,
		.ah_tbl_len = OCRDMA_AH_TABLE_WORDS * sizeof(u32),
		.fw_ver = OCRDMA_FW_VERSION,
	};

	return softhca_doorbells_create(ctx, OCRDMA_DB_PAGE_OFFSET) ?:
	       softhca_mem_alloc(&ctx->object, &octx->idle_page, PAGE_SIZE) ?:
	       softhca_mmap_insert(&ctx->object, &octx->idle_page, &octx->idle_page_offset) ?:
	       softhca_mem_alloc(&ctx->object, &octx->ah_table, PAGE_ALIGN(resp.ah_tbl_len)) ?:
	       softhca_mmap_insert(&ctx->object, &octx->ah_table, &resp.ah_tbl_page) ?:
	       softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

static int ocrdma_alloc_pd(struct softhca_context *ctx, struct softhca_pd *pd,
			   struct ib_udata *udata)
{
	const struct ocrdma_context *octx = ctx->object.priv;
	struct ocrdma_alloc_pd_uresp resp = { .id = pd->id, .dpp_enabled = ctx->pushes };

	if (resp.dpp_enabled) {
		resp.dpp_page_addr_hi = upper_32_bits(octx->idle_page_offset);
		resp.dpp_page_addr_lo = lower_32_bits(octx->idle_page_offset);
	}
	return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

static int ocrdma_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			    struct ib_udata *udata)
{
	const struct ocrdma_context *octx = cq->object.ctx->object.priv;
	struct ocrdma_create_cq_uresp resp = {
		.cq_id = cq->object.id,
		.page_size = PAGE_ALIGN(OCRDMA_CQ_SLOTS * sizeof(struct ocrdma_cqe)),
		.num_pages = 1,
		.max_hw_cqe = OCRDMA_CQ_SLOTS,
		/* The ring shows what has been polled, so only arming is worth a trap. */
		.db_page_addr = cq->notifies ? OCRDMA_DB_PAGE_OFFSET : octx->idle_page_offset,
		.db_page_size = PAGE_SIZE,
	};
	struct ocrdma_create_cq_ureq req;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	if (req.dpp_cq) {
		resp.page_size = PAGE_SIZE;
		resp.max_hw_cqe = 1;
	}

	return softhca_mem_alloc(&cq->object, &cq->ring,
				 req.dpp_cq ? OCRDMA_DPP_CQE_SIZE : resp.page_size) ?:
	       softhca_mmap_insert(&cq->object, &cq->ring, &resp.page_addr[0]) ?:
	       softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

/* The ring already has room for any size that the core lets through. */
static int ocrdma_resize_cq(struct softhca_cq *cq, struct ib_udata *udata)
{
	return ocrdma_cq_exceeds(cq, cq->next_entries) ? -EINVAL : 0;
}

static bool ocrdma_is_dpp_cq(const struct softhca_cq *cq)
{
	return cq && cq->ring.length == OCRDMA_DPP_CQE_SIZE;
}

static int ocrdma_offer_queue(struct softhca_object *owner, struct ocrdma_queue *queue,
			      u32 *depth, u32 stride, u64 *offset)
{
	return ocrdma_queue_alloc(owner, queue, depth, stride) ?:
	       softhca_mmap_insert(owner, &queue->ring, offset);
}

static int ocrdma_create_srq(struct softhca_srq *srq, struct ib_udata *udata)
{
	struct ocrdma_queue *queue = srq->object.priv;
	struct ocrdma_create_srq_uresp resp = {
		.rq_dbid = srq->object.id,
		.num_rq_pages = 1,
		.db_page_addr = OCRDMA_DB_PAGE_OFFSET,
		.db_page_size = PAGE_SIZE,
		.db_rq_offset = OCRDMA_DB_SRQ,
		.db_shift = __ffs(OCRDMA_DB_RECV_COUNT),
	};
	int err;

	err = ocrdma_offer_queue(&srq->object, queue, &srq->max_wr, OCRDMA_RECV_STRIDE,
				 &resp.rq_page_addr[0]);
	if (err)
		return err;
	resp.rq_page_size = queue->ring.length;
	resp.num_rqe_allocated = queue->slots;

	return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

static int ocrdma_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	struct ocrdma_qp *oqp = qp->object.priv;
	struct ocrdma_create_qp_uresp resp = {
		.qp_id = qp->object.id,
		.sq_dbid = qp->object.id,
		.rq_dbid = qp->object.id,
		.num_sq_pages = 1,
		.num_rq_pages = softhca_qp_has_rq(qp),
		.db_page_addr = OCRDMA_DB_PAGE_OFFSET,
		.db_page_size = PAGE_SIZE,
		.db_sq_offset = OCRDMA_DB_SQ,
		.db_rq_offset = OCRDMA_DB_RQ,
		.db_shift = __ffs(OCRDMA_DB_RECV_COUNT),
	};
	struct ocrdma_create_qp_ureq req;
	int err;

	if (qp->type == IB_QPT_UC || ocrdma_is_dpp_cq(qp->send_cq) || ocrdma_is_dpp_cq(qp->recv_cq))
		return -EINVAL;
	/* The provider ignores IBV_SEND_INLINE on a datagram. */
	if (qp->type == IB_QPT_UD)
		qp->cap.max_inline_data = 0;

	err = softhca_udata_read(udata, &req, sizeof(req), 0) ?:
	      ocrdma_dpp_create(qp, &req, &resp) ?:
	      ocrdma_offer_queue(&qp->object, &oqp->sq, &qp->cap.max_send_wr,
				 OCRDMA_SEND_STRIDE, &resp.sq_page_addr[0]);
	if (!err && softhca_qp_has_rq(qp))
		err = ocrdma_offer_queue(&qp->object, &oqp->rq, &qp->cap.max_recv_wr,
					 OCRDMA_RECV_STRIDE, &resp.rq_page_addr[0]);
	if (err)
		return err;
	resp.sq_page_size = oqp->sq.ring.length;
	resp.rq_page_size = oqp->rq.ring.length;
	resp.num_wqe_allocated = oqp->sq.slots;
	resp.num_rqe_allocated = oqp->rq.slots;

	return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

/*
 * The provider names a free word of the AH table in the DLID, and reads the handle's id from
 * that word. uverbs drops the DLID on Ethernet, so the driver always fills the first word.
 */
static int ocrdma_create_ah(struct softhca_context *ctx, struct softhca_ah *ah,
			    struct ib_udata *udata)
{
	struct ocrdma_context *octx = ctx->object.priv;
	int err = softhca_ah_publish(ah, 0, OCRDMA_AH_TABLE_WORDS - 1);

	if (!err)
		softhca_mem_write(&octx->ah_table, 0, &ah->id, sizeof(ah->id));
	return err;
}

const struct softhca_abi ocrdma_abi = {
	.format = &ocrdma_format,
	.doorbells = &ocrdma_doorbells,
	.open = ocrdma_open,
	.alloc_pd = ocrdma_alloc_pd,
	.create_cq = ocrdma_create_cq,
	.resize_cq = ocrdma_resize_cq,
	.create_srq = ocrdma_create_srq,
	.create_qp = ocrdma_create_qp,
	.create_ah = ocrdma_create_ah,
};
