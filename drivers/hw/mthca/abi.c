// SPDX-License-Identifier: GPL-2.0
/* The commands of rdma-core's provider, which allocates and registers every ring itself. */
#include <linux/sizes.h>
#include <softhca/mthca-abi.h>

#include "mthca.h"
#include "../mellanox/umap.h"

static_assert(sizeof(struct mthca_alloc_ucontext_resp) == 8);
static_assert(sizeof(struct mthca_alloc_pd_resp) == 8);
static_assert(sizeof(struct mthca_reg_mr) == 8);
static_assert(sizeof(struct mthca_create_cq) == 32);
static_assert(offsetof(struct mthca_create_cq, arm_db_page) == 8);
static_assert(offsetof(struct mthca_create_cq, arm_db_index) == 24);
static_assert(sizeof(struct mthca_create_cq_resp) == 8);
static_assert(sizeof(struct mthca_resize_cq) == 8);
static_assert(sizeof(struct mthca_create_srq) == 16);
static_assert(offsetof(struct mthca_create_srq, db_page) == 8);
static_assert(sizeof(struct mthca_create_srq_resp) == 8);
static_assert(sizeof(struct mthca_create_qp) == 32);
static_assert(offsetof(struct mthca_create_qp, sq_db_page) == 8);
static_assert(offsetof(struct mthca_create_qp, sq_db_index) == 24);

#define RECORD_TABLE_SIZE	SZ_256K
#define RECORD_PAGE_SIZE	SZ_4K

static int pin_record(struct softhca_object *owner, struct softhca_mem *record, u64 page,
		      u32 index)
{
	if (!mthca_is_arbel(owner))
		return 0;
	if (!IS_ALIGNED(page, RECORD_PAGE_SIZE) || index >= RECORD_TABLE_SIZE / MTHCA_RECORD_SIZE)
		return -EINVAL;
	return softhca_mem_pin(owner, record, page + index * MTHCA_RECORD_SIZE % RECORD_PAGE_SIZE,
			       MTHCA_RECORD_SIZE, false);
}

static int mthca_open(struct softhca_context *ctx, struct ib_udata *udata)
{
	struct mthca_alloc_ucontext_resp resp = {
		.qp_tab_size = MTHCA_QP_NUMBERS,
		.uarc_size = mthca_is_arbel(&ctx->object) ? RECORD_TABLE_SIZE : 0,
	};

	if (mlnx_umap_requested(udata))
		return mthca_umap_open(ctx, udata);
	return softhca_doorbells_create(ctx, 0) ?:
	       softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp));
}

static int mthca_alloc_pd(struct softhca_context *ctx, struct softhca_pd *pd,
			  struct ib_udata *udata)
{
	struct mthca_alloc_pd_resp resp = { .pdn = pd->id };

	return softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp.pdn));
}

/* A CQ belongs to no PD, so any writable region of its own context will do. */
static int borrow_cq_ring(struct softhca_cq *cq, struct softhca_mem *ring, u32 *entries, u32 lkey)
{
	return softhca_mem_from_mr(&cq->object, ring, lkey, NULL, mthca_lay_out_cq(entries), true);
}

static int mthca_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			   struct ib_udata *udata)
{
	struct mthca_create_cq_resp resp = { .cqn = cq->object.id };
	struct mthca_cq *mcq = cq->object.priv;
	struct mthca_create_cq req;

	return softhca_udata_read(udata, &req, sizeof(req), sizeof(req)) ?:
	       borrow_cq_ring(cq, &cq->ring, &cq->entries, req.lkey) ?:
	       pin_record(&cq->object, &mcq->consumer_record, req.set_db_page, req.set_db_index) ?:
	       pin_record(&cq->object, &mcq->arm_record, req.arm_db_page, req.arm_db_index) ?:
	       softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp.cqn));
}

static int mthca_resize_cq(struct softhca_cq *cq, struct ib_udata *udata)
{
	struct mthca_resize_cq req;

	return softhca_udata_read(udata, &req, sizeof(req), sizeof(req)) ?:
	       borrow_cq_ring(cq, &cq->next_ring, &cq->next_entries, req.lkey);
}

static int mthca_create_srq(struct softhca_srq *srq, struct ib_udata *udata)
{
	struct mthca_create_srq_resp resp = { .srqn = srq->object.id };
	struct softhca_object *object = &srq->object;
	struct mthca_srq *msrq = object->priv;
	struct mthca_create_srq req;

	return softhca_udata_read(udata, &req, sizeof(req), sizeof(req)) ?:
	       mthca_lay_out_srq(srq, mthca_is_arbel(object)) ?:
	       softhca_mem_from_mr(object, &msrq->ring, req.lkey, srq->pd, mthca_wq_end(&msrq->wq),
				   false) ?:
	       pin_record(object, &msrq->wq.record, req.db_page, req.db_index) ?:
	       softhca_udata_write(udata, &resp, sizeof(resp), sizeof(resp.srqn));
}

static int mthca_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	struct softhca_object *object = &qp->object;
	struct mthca_qp *mqp = object->priv;
	struct mthca_create_qp req;

	return softhca_udata_read(udata, &req, sizeof(req), sizeof(req)) ?:
	       mthca_lay_out_qp(qp, mthca_is_arbel(object)) ?:
	       softhca_mem_from_mr(object, &mqp->ring, req.lkey, qp->pd, mthca_wq_end(&mqp->sq),
				   false) ?:
	       pin_record(object, &mqp->sq.record, req.sq_db_page, req.sq_db_index) ?:
	       pin_record(object, &mqp->rq.record, req.rq_db_page, req.rq_db_index);
}

#define MTHCA_COMMANDS				\
	.open = mthca_open,			\
	.alloc_pd = mthca_alloc_pd,		\
	.create_cq = mthca_create_cq,		\
	.resize_cq = mthca_resize_cq,		\
	.create_srq = mthca_create_srq,		\
	.create_qp = mthca_create_qp

const struct softhca_abi tavor_abi = {
	.format = &tavor_format,
	.doorbells = &tavor_doorbells,
	MTHCA_COMMANDS,
};

const struct softhca_abi arbel_abi = {
	.format = &arbel_format,
	.doorbells = &arbel_doorbells,
	MTHCA_COMMANDS,
};
