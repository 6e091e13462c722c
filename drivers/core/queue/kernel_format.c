// SPDX-License-Identifier: GPL-2.0
/* Kernel consumers' queues, as one more format: the device's side of them. */
#include "queue/kernel_format.h"

static int create_ring(struct softhca_object *owner, struct softhca_kernel_ring *ring, u32 depth,
		       size_t header, u32 max_sge, u32 max_inline)
{
	u32 slots = roundup_pow_of_two(depth ?: 1);

	ring->depth = depth;
	ring->max_sge = max_sge;
	ring->stride = header + max_t(u32, max_sge * sizeof(struct ib_sge), ALIGN(max_inline, 8));
	ring->slot_mask = slots - 1;
	spin_lock_init(&ring->post_lock);
	return softhca_mem_alloc(owner, &ring->mem, (size_t)slots * ring->stride);
}

/* @wqe starts a structure of @size bytes, and keeps its own storage. */
static bool fetch_wqe(struct softhca_kernel_ring *ring, struct softhca_wqe *wqe, size_t size)
{
	size_t slot = softhca_kernel_slot(ring, ring->fetched);
	void *storage = wqe->bytes;

	/* Pairs with the release in a post. */
	if (smp_load_acquire(&ring->posted) == ring->fetched)
		return false;
	softhca_mem_read(&ring->mem, slot, wqe, size);
	wqe->bytes = storage;
	softhca_mem_read(&ring->mem, slot + size, storage,
			 wqe->is_inline ? wqe->length : wqe->num_sge * sizeof(struct ib_sge));
	ring->fetched++;
	return true;
}

static void free_slots(struct softhca_kernel_ring *ring, u32 end)
{
	/* Pairs with the acquire in a post, which may then reuse them. */
	smp_store_release(&ring->freed, end);
}

/* The cookie of a QP's request is its position, and its wr_id stays in the slot. */
static bool fetch_and_keep(struct softhca_kernel_ring *ring, struct softhca_wqe *wqe, size_t size)
{
	if (!fetch_wqe(ring, wqe, size))
		return false;
	wqe->cookie = ring->fetched - 1;
	return true;
}

/* Each adapter's own driver rounds a depth up, and consumers have come to need that room. */
static u32 round_depth(const struct softhca_qp *qp, u32 depth)
{
	return depth ? min_t(u32, roundup_pow_of_two(depth), qp->object.model->attrs.max_qp_wr) : 0;
}

static int softhca_kernel_create_qp(struct softhca_qp *qp, struct ib_udata *udata)
{
	struct softhca_kernel_qp *rings = qp->object.priv;
	struct ib_qp_cap *cap = &qp->cap;

	if (!softhca_qp_has_rq(qp)) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	}
	cap->max_send_wr = round_depth(qp, cap->max_send_wr);
	cap->max_recv_wr = round_depth(qp, cap->max_recv_wr);
	return create_ring(&qp->object, &rings->sq, cap->max_send_wr, sizeof(struct softhca_send),
			   cap->max_send_sge, cap->max_inline_data) ?:
	       create_ring(&qp->object, &rings->rq, cap->max_recv_wr, sizeof(struct softhca_wqe),
			   cap->max_recv_sge, 0);
}

static bool softhca_kernel_fetch_send(struct softhca_qp *qp, struct softhca_send *wr)
{
	struct softhca_kernel_qp *rings = qp->object.priv;

	return fetch_and_keep(&rings->sq, (void *)wr, sizeof(*wr));
}

static bool softhca_kernel_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe)
{
	struct softhca_kernel_qp *rings = qp->object.priv;

	return fetch_and_keep(&rings->rq, wqe, sizeof(*wqe));
}

static void softhca_kernel_reset(struct softhca_qp *qp)
{
	struct softhca_kernel_qp *rings = qp->object.priv;

	rings->sq.fetched = READ_ONCE(rings->sq.posted);
	rings->rq.fetched = READ_ONCE(rings->rq.posted);
	free_slots(&rings->sq, rings->sq.fetched);
	free_slots(&rings->rq, rings->rq.fetched);
}

static int softhca_kernel_create_srq(struct softhca_srq *srq, struct ib_udata *udata)
{
	return create_ring(&srq->object, srq->object.priv, srq->max_wr, sizeof(struct softhca_wqe),
			   srq->max_sge, 0);
}

static bool softhca_kernel_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe)
{
	struct softhca_kernel_ring *ring = srq->object.priv;

	if (!fetch_wqe(ring, wqe, sizeof(*wqe)))
		return false;
	free_slots(ring, ring->fetched);
	return true;
}

static u32 softhca_kernel_srq_posted(struct softhca_srq *srq)
{
	const struct softhca_kernel_ring *ring = srq->object.priv;

	return READ_ONCE(ring->posted) - ring->fetched;
}

static int softhca_kernel_create_cq(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
				    struct ib_udata *udata)
{
	return softhca_mem_alloc(&cq->object, &cq->ring,
				 cq->entries * sizeof(struct softhca_kernel_cqe));
}

static int softhca_kernel_resize_cq(struct softhca_cq *cq, struct ib_udata *udata)
{
	return softhca_mem_alloc(&cq->object, &cq->next_ring,
				 cq->next_entries * sizeof(struct softhca_kernel_cqe));
}

static bool append_cqe(struct softhca_cq *cq, const struct softhca_kernel_cqe *cqe)
{
	struct softhca_kernel_cq *state = cq->object.priv;

	if (state->count == cq->entries)
		return false;
	return softhca_mem_write(&cq->ring,
				 (state->first + state->count++) % cq->entries * sizeof(*cqe),
				 cqe, sizeof(*cqe));
}

static bool take_cqe(struct softhca_cq *cq, struct softhca_kernel_cqe *cqe)
{
	struct softhca_kernel_cq *state = cq->object.priv;

	if (!state->count)
		return false;
	softhca_mem_read(&cq->ring, state->first * sizeof(*cqe), cqe, sizeof(*cqe));
	state->first = (state->first + 1) % cq->entries;
	state->count--;
	return true;
}

bool softhca_kernel_cq_poll(struct softhca_cq *cq, struct ib_wc *wc)
{
	struct softhca_kernel_cqe cqe;

	if (!take_cqe(cq, &cqe))
		return false;
	*wc = cqe.wc;
	if (cqe.ring)
		free_slots(cqe.ring, cqe.end);
	return true;
}

static bool softhca_kernel_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	struct softhca_kernel_qp *rings = wc->qp->object.priv;
	struct softhca_kernel_cqe cqe = { .wc = wc->ib };
	u32 position = wc->ib.wr_id;

	if (!wc->srq) {
		cqe.ring = wc->is_send ? &rings->sq : &rings->rq;
		cqe.end = position + 1;
		softhca_mem_read(&cqe.ring->mem, softhca_kernel_slot(cqe.ring, position) +
				 offsetof(struct softhca_wqe, cookie),
				 &cqe.wc.wr_id, sizeof(cqe.wc.wr_id));
	}
	return append_cqe(cq, &cqe);
}

static int softhca_kernel_switch_ring(struct softhca_cq *cq)
{
	struct softhca_kernel_cq *state = cq->object.priv;
	struct softhca_kernel_cqe cqe;
	u32 moved = 0;

	if (state->count > cq->next_entries)
		return -EINVAL;
	while (take_cqe(cq, &cqe))
		softhca_mem_write(&cq->next_ring, moved++ * sizeof(cqe), &cqe, sizeof(cqe));
	state->first = 0;
	state->count = moved;
	return 0;
}

/* A completion points to its QP, so it must not outlive it. */
static void softhca_kernel_purge_cq(struct softhca_cq *cq, const struct softhca_qp *qp)
{
	const struct softhca_kernel_cq *state = cq->object.priv;
	struct softhca_kernel_cqe cqe;

	for (u32 left = state->count; left && take_cqe(cq, &cqe); left--)
		if (cqe.wc.qp != container_of(qp, struct softhca_qp_priv, qp)->ibqp)
			append_cqe(cq, &cqe);
}

static const struct softhca_format kernel_format = {
	.cq_size = sizeof(struct softhca_kernel_cq),
	.qp_size = sizeof(struct softhca_kernel_qp),
	.srq_size = sizeof(struct softhca_kernel_ring),
	.fetch_send = softhca_kernel_fetch_send,
	.fetch_recv = softhca_kernel_fetch_recv,
	.reset = softhca_kernel_reset,
	.fetch_srq = softhca_kernel_fetch_srq,
	.srq_posted = softhca_kernel_srq_posted,
	.write_cqe = softhca_kernel_write_cqe,
	.switch_ring = softhca_kernel_switch_ring,
	.purge_cq = softhca_kernel_purge_cq,
};

const struct softhca_abi softhca_kernel_abi = {
	.format = &kernel_format,
	.create_cq = softhca_kernel_create_cq,
	.resize_cq = softhca_kernel_resize_cq,
	.create_srq = softhca_kernel_create_srq,
	.create_qp = softhca_kernel_create_qp,
};
SOFTHCA_EXPORT_FOR_TESTS(softhca_kernel_abi);
