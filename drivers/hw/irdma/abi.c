// SPDX-License-Identifier: GPL-2.0
/*
 * The private halves of the uverbs commands.
 *
 * The provider registers each ring as a region of a special type. The command
 * that creates the queue then names that region by its address.
 */
#include <linux/log2.h>

#include "irdma.h"

/* A ring's registration request, kept as its region's tag. */
#define IRDMA_TAG_TYPE		GENMASK_ULL(15, 0)
#define IRDMA_TAG_CQ_PAGES	GENMASK_ULL(31, 16)
#define IRDMA_TAG_RQ_PAGES	GENMASK_ULL(47, 32)
#define IRDMA_TAG_SQ_PAGES	GENMASK_ULL(63, 48)

/* The figures of a generation that its model has no place for. */
struct irdma_generation {
	u8 hw_rev;
	u8 features;
	u8 min_wqes;
	u8 chunk_quanta;
	u8 handshake_quanta;
	u32 max_sq_quanta;
	u32 max_rq_quanta;
};

static const struct irdma_generation x722_generation = {
	.hw_rev = 1,
	.min_wqes = 4,
	.chunk_quanta = X722_CHUNK_QUANTA,
	.handshake_quanta = X722_HANDSHAKE_QUANTA,
	.max_sq_quanta = X722_MAX_SQ_QUANTA,
	.max_rq_quanta = X722_MAX_RQ_QUANTA,
};

static const struct irdma_generation e810_generation = {
	.hw_rev = 2,
	.features = IRDMA_FEATURE_RTS_AE | IRDMA_FEATURE_CQ_RESIZE,
	.min_wqes = 8,
	.chunk_quanta = IRDMA_CHUNK_QUANTA,
	.handshake_quanta = IRDMA_HANDSHAKE_QUANTA,
	.max_sq_quanta = IRDMA_MAX_QUANTA,
	.max_rq_quanta = IRDMA_MAX_QUANTA,
};

static bool irdma_is_x722(const struct softhca_object *object)
{
	return object->model->abi == &x722_abi;
}

static const struct irdma_generation *irdma_generation(bool is_x722)
{
	return is_x722 ? &x722_generation : &e810_generation;
}

/* libi40iw leaves room for only these four fields, and knows the X722's other limits itself. */
static int i40iw_reply(const struct softhca_context *ctx, u8 version, struct ib_udata *udata)
{
	const struct softhca_model *model = ctx->object.model;
	struct irdma_alloc_ucontext_resp resp = {
		.max_pds = model->limits.first_pdn + model->attrs.max_pd,
		.max_qps = model->limits.last_qpn + 1,
		.wq_size = 2 * model->attrs.max_qp_wr,
		.kernel_ver = version,
	};

	if (!irdma_is_x722(&ctx->object))
		return softhca_refuse(ctx->object.dev, "open_device", -EOPNOTSUPP,
				      "libi40iw can drive only an X722");
	return softhca_udata_write(udata, &resp, sizeof(resp), 0);
}

static int irdma_open(struct softhca_context *ctx, struct ib_udata *udata)
{
	const struct irdma_generation *generation = irdma_generation(irdma_is_x722(&ctx->object));
	const struct softhca_model *model = ctx->object.model;
	struct irdma_context *ictx = ctx->object.priv;
	struct irdma_alloc_ucontext_resp resp = {
		.kernel_ver = IRDMA_ABI_VER,
		.feature_flags = generation->features,
		.max_hw_wq_frags = model->attrs.max_send_sge,
		.max_hw_read_sges = model->attrs.max_sge_rd,
		.max_hw_inline = model->limits.max_inline,
		.max_hw_rq_quanta = generation->max_rq_quanta,
		.max_hw_wq_quanta = generation->max_sq_quanta,
		.min_hw_cq_size = 1,
		.max_hw_cq_size = IRDMA_MAX_CQ_SIZE,
		.max_hw_sq_chunk = generation->chunk_quanta,
		.hw_rev = generation->hw_rev,
		.comp_mask = IRDMA_ALLOC_UCTX_USE_RAW_ATTR | IRDMA_ALLOC_UCTX_MIN_HW_WQ_SIZE,
		.min_hw_wq_size = generation->min_wqes,
	};
	struct irdma_alloc_ucontext_req req;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), offsetof(typeof(req), comp_mask));
	if (err)
		return err;
	if (req.userspace_ver < IRDMA_OLDEST_ABI_VER || req.userspace_ver > IRDMA_ABI_VER)
		return -EINVAL;

	ictx->abi_version = req.userspace_ver;
	ictx->raw_depths = req.comp_mask & IRDMA_ALLOC_UCTX_USE_RAW_ATTR;
	err = softhca_doorbells_create(ctx, resp.db_mmap_key) ?: irdma_open_push(ctx);
	if (err)
		return err;
	if (udata->outlen == offsetof(typeof(resp), feature_flags))
		return i40iw_reply(ctx, req.userspace_ver, udata);
	return softhca_udata_write(udata, &resp, sizeof(resp), offsetof(typeof(resp), comp_mask));
}

static int irdma_alloc_pd(struct softhca_context *ctx, struct softhca_pd *pd,
			  struct ib_udata *udata)
{
	struct irdma_alloc_pd_resp resp = { .pd_id = pd->id };

	return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

static int irdma_reg_mr(struct softhca_context *ctx, struct ib_udata *udata, u64 *tag)
{
	struct irdma_mem_reg_req req;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;

	switch (req.reg_type) {
	case IRDMA_MEMREG_TYPE_MEM:
		*tag = 0;
		return 0;
	case IRDMA_MEMREG_TYPE_QP:
	case IRDMA_MEMREG_TYPE_CQ:
		*tag = FIELD_PREP(IRDMA_TAG_TYPE, req.reg_type) |
		       FIELD_PREP(IRDMA_TAG_CQ_PAGES, req.cq_pages) |
		       FIELD_PREP(IRDMA_TAG_RQ_PAGES, req.rq_pages) |
		       FIELD_PREP(IRDMA_TAG_SQ_PAGES, req.sq_pages);
		return 0;
	case IRDMA_MEMREG_TYPE_SRQ:
		return -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
}

static int irdma_borrow(struct softhca_object *owner, struct softhca_mem *mem, u64 address,
			enum irdma_memreg_type type, u64 *tag)
{
	int err;

	if (!IS_ALIGNED(address, IRDMA_PAGE_SIZE))
		return -EINVAL;
	err = softhca_mem_from_tagged_mr(owner, mem, address, tag);
	if (err)
		return err;
	return FIELD_GET(IRDMA_TAG_TYPE, *tag) == type ? 0 : -EINVAL;
}

static int irdma_borrow_for_cq(struct softhca_cq *cq, struct softhca_mem *mem, u64 address,
			       size_t length)
{
	u64 tag;
	int err;

	err = irdma_borrow(&cq->object, mem, address, IRDMA_MEMREG_TYPE_CQ, &tag);
	if (err)
		return err;
	if (length > mem->length || length > FIELD_GET(IRDMA_TAG_CQ_PAGES, tag) * IRDMA_PAGE_SIZE)
		return -EINVAL;
	return 0;
}

/* The size that a CQ is asked for is already that of its ring, in slots. */
static int irdma_borrow_cq_ring(struct softhca_cq *cq, struct softhca_mem *ring, u64 address,
				u32 slots)
{
	if (slots < IRDMA_CQ_SLOTS(1))
		return -EINVAL;
	return irdma_borrow_for_cq(cq, ring, address, slots * sizeof(struct irdma_cqe));
}

/* Without resizing, the shadow area needs no region of its own, and follows the ring's pages. */
static int x722_borrow_cq(struct softhca_cq *cq, u64 address)
{
	size_t ring_size = ALIGN(cq->entries * sizeof(struct irdma_cqe), IRDMA_PAGE_SIZE);
	struct irdma_cq *icq = cq->object.priv;

	return irdma_borrow_for_cq(cq, &cq->ring, address, ring_size) ?:
	       softhca_mem_slice(&cq->object, &icq->shadow, &cq->ring, ring_size,
				 IRDMA_SHADOW_SIZE);
}

static int irdma_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			   struct ib_udata *udata)
{
	struct irdma_create_cq_resp resp = { .cq_id = cq->object.id, .cq_size = cq->entries };
	struct irdma_cq *icq = cq->object.priv;
	struct irdma_create_cq_req req;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	if (irdma_is_x722(&cq->object))
		err = x722_borrow_cq(cq, req.user_cq_buf);
	else
		err = irdma_borrow_cq_ring(cq, &cq->ring, req.user_cq_buf, cq->entries) ?:
		      irdma_borrow_for_cq(cq, &icq->shadow, req.user_shadow_area, IRDMA_SHADOW_SIZE);
	if (err)
		return err;
	return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

static int irdma_resize_cq(struct softhca_cq *cq, struct ib_udata *udata)
{
	struct irdma_resize_cq_req req;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	return irdma_borrow_cq_ring(cq, &cq->next_ring, req.user_cq_buffer, cq->next_entries);
}

/* The provider sends neither queue's stride, so we must arrive at the same ones. */
static u32 irdma_stride(u32 fragments, u32 inline_bytes)
{
	u32 quanta = max(1 + fragments / 2, irdma_inline_quanta(inline_bytes));

	return roundup_pow_of_two(quanta);
}

/* Turns *@depth into the number of requests that the ring is sure to hold. */
static int irdma_size_queue(struct irdma_queue *queue, u32 *depth, u32 reserved, u32 min_wqes,
			    u32 max_quanta, bool raw_depth)
{
	u32 least = min_wqes * queue->stride;
	u32 quanta = *depth * queue->stride;

	if (raw_depth)
		quanta = max_t(u32, roundup_pow_of_two(quanta + reserved), least);
	if (!is_power_of_2(quanta) || quanta < least || quanta <= reserved || quanta > max_quanta)
		return -EINVAL;

	queue->quanta = quanta;
	*depth = (quanta - reserved) / queue->stride;
	return 0;
}

static int irdma_size_queues(struct irdma_qp *iqp, struct ib_qp_cap *cap,
			     const struct irdma_context *ictx)
{
	const struct irdma_generation *generation = irdma_generation(iqp->is_x722);

	iqp->rq.stride = irdma_stride(cap->max_recv_sge, 0);
	if (iqp->is_x722) {
		iqp->sq.stride = 1 + (cap->max_send_sge > 1 || cap->max_inline_data > X722_INLINE_FIRST);
		if (ictx->abi_version > IRDMA_OLDEST_ABI_VER)
			iqp->rq.stride = X722_RQ_STRIDE;
	} else {
		/* Immediate data takes the place of one fragment. */
		iqp->sq.stride = irdma_stride(cap->max_send_sge + 1, cap->max_inline_data);
	}
	return irdma_size_queue(&iqp->sq, &cap->max_send_wr, IRDMA_SQ_RESERVED, generation->min_wqes,
				generation->max_sq_quanta, ictx->raw_depths) ?:
	       irdma_size_queue(&iqp->rq, &cap->max_recv_wr, IRDMA_RQ_RESERVED, generation->min_wqes,
				generation->max_rq_quanta, ictx->raw_depths);
}

/* A QP's region holds the send queue, the receive queue and the shadow area, in whole pages. */
static int irdma_divide_region(struct softhca_qp *qp, u64 tag)
{
	struct irdma_qp *iqp = qp->object.priv;
	size_t sq_size = ALIGN(iqp->sq.quanta * IRDMA_QUANTUM, IRDMA_PAGE_SIZE);
	size_t rq_size = ALIGN(iqp->rq.quanta * IRDMA_QUANTUM, IRDMA_PAGE_SIZE);
	int err;

	if (FIELD_GET(IRDMA_TAG_SQ_PAGES, tag) != sq_size / IRDMA_PAGE_SIZE ||
	    FIELD_GET(IRDMA_TAG_RQ_PAGES, tag) != rq_size / IRDMA_PAGE_SIZE)
		return -EINVAL;

	err = softhca_mem_slice(&qp->object, &iqp->sq.ring, &iqp->region, 0, sq_size);
	if (err)
		return err;
	err = softhca_mem_slice(&qp->object, &iqp->rq.ring, &iqp->region, sq_size, rq_size);
	if (err)
		return err;
	return softhca_mem_slice(&qp->object, &iqp->shadow, &iqp->region, sq_size + rq_size,
				 IRDMA_SHADOW_SIZE);
}

static int irdma_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	const struct irdma_context *ictx = qp->object.ctx->object.priv;
	struct irdma_create_qp_resp resp = {
		.qp_id = qp->object.id,
		.qp_caps = IRDMA_ROCE | IRDMA_SEND_WITH_IMM | IRDMA_PUSH_MODE |
			   (qp->type == IB_QPT_RC ? IRDMA_WRITE_WITH_IMM : 0),
	};
	struct irdma_qp *iqp = qp->object.priv;
	struct irdma_create_qp_req req;
	u64 tag;
	int err;

	err = softhca_udata_read(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	iqp->is_x722 = irdma_is_x722(&qp->object);
	iqp->is_iwarp = qp->object.model->abi != &irdma_abi;
	err = irdma_size_queues(iqp, &qp->cap, ictx);
	if (err)
		return err;
	err = irdma_borrow(&qp->object, &iqp->region, req.user_wqe_bufs, IRDMA_MEMREG_TYPE_QP,
			   &tag);
	if (err)
		return err;
	err = irdma_divide_region(qp, tag);
	if (err)
		return err;

	iqp->context = req.user_compl_ctx;
	resp.actual_sq_size = iqp->sq.quanta / iqp->sq.stride;
	resp.actual_rq_size = iqp->rq.quanta / iqp->rq.stride;
	if (!iqp->is_iwarp)
		return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));

	iqp->sq.next = irdma_generation(iqp->is_x722)->handshake_quanta;
	resp.lsmm = 1;
	/* The driver says this of an X722 too, which has no immediates. */
	resp.qp_caps = IRDMA_WRITE_WITH_IMM | (iqp->is_x722 ? 0 : IRDMA_PUSH_MODE);
	if (udata->outlen < sizeof(resp))
		resp.push_idx = IRDMA_NO_PUSH_PAGE;
	return softhca_udata_write(udata, &resp, sizeof(resp), offsetof(typeof(resp), qp_caps));
}

/*
 * The request can only ask for one queue of a QP in ERR to be flushed again,
 * and the core flushes both on any move to ERR.
 */
static int irdma_modify_qp(struct softhca_qp *qp, const struct ib_qp_attr *attr, int mask,
			   struct ib_udata *udata)
{
	const struct irdma_qp *iqp = qp->object.priv;
	struct irdma_modify_qp_resp resp = {};

	/* On iWARP no program moves its QP to RTS, so the driver offers the pages earlier. */
	if (mask & IB_QP_STATE && (attr->qp_state == IB_QPS_RTS || iqp->is_iwarp))
		irdma_describe_push(qp->object.ctx, &resp);
	return softhca_udata_write(udata, &resp, sizeof(resp), 0);
}

static int irdma_create_ah(struct softhca_context *ctx, struct softhca_ah *ah,
			   struct ib_udata *udata)
{
	struct irdma_create_ah_resp resp = {};
	int err;

	err = softhca_ah_publish(ah, 1, IRDMA_MAX_AH);
	if (err)
		return err;
	resp.ah_id = ah->id;
	return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

#define IRDMA_HOOKS \
	.format = &irdma_format, \
	.doorbells = &irdma_doorbells, \
	.open = irdma_open, \
	.alloc_pd = irdma_alloc_pd, \
	.reg_mr = irdma_reg_mr, \
	.create_cq = irdma_create_cq, \
	.create_qp = irdma_create_qp

const struct softhca_abi irdma_abi = {
	IRDMA_HOOKS,
	.resize_cq = irdma_resize_cq,
	.modify_qp = irdma_modify_qp,
	.create_ah = irdma_create_ah,
};

const struct softhca_abi irdma_iw_abi = {
	IRDMA_HOOKS,
	.resize_cq = irdma_resize_cq,
	.modify_qp = irdma_modify_qp,
};

const struct softhca_abi x722_abi = { IRDMA_HOOKS };
