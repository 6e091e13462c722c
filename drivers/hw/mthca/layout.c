// SPDX-License-Identifier: GPL-2.0
/*
 * The shape of each ring. The provider does not send it, so it is worked out from the
 * requested capacities by the provider's own rules.
 */
#include <linux/log2.h>

#include "mthca.h"

static u32 max_wqe_size(const struct softhca_object *object)
{
	return mthca_is_arbel(object) ? ARBEL_MAX_WQE : TAVOR_MAX_WQE;
}

static u32 stride_for(u32 size)
{
	return max_t(u32, MTHCA_WQE_ALIGN, roundup_pow_of_two(size));
}

static u32 slots_for(u32 count, bool power_of_two)
{
	return count && power_of_two ? roundup_pow_of_two(count) : count;
}

static u32 recv_size(u32 sges)
{
	return sizeof(struct mthca_next_seg) + sges * sizeof(struct mlnx_data_seg);
}

/* Return: the bytes that a slot has for data, after @header bytes of other segments. */
static u32 data_room(const struct softhca_qp *qp, const struct mthca_wq *wq, u32 header)
{
	return min(wq->stride, max_wqe_size(&qp->object)) - header;
}

static u32 sges_in(const struct softhca_qp *qp, u32 room)
{
	return min(room / sizeof(struct mlnx_data_seg), MTHCA_MAX_SGE(max_wqe_size(&qp->object)));
}

static int alloc_notes(struct softhca_object *owner, struct mthca_wq *wq)
{
	if (!wq->slots)
		return 0;
	return softhca_mem_alloc(owner, &wq->notes, roundup_pow_of_two(wq->slots) * sizeof(u64));
}

/* The provider leaves room for receives even on a QP that has an SRQ. */
static int lay_out_rq(struct softhca_qp *qp, struct mthca_wq *rq, bool power_of_two)
{
	struct ib_qp_cap *cap = &qp->cap;

	if (cap->max_recv_wr > U16_MAX + 1 || cap->max_recv_sge > SOFTHCA_MAX_SGE)
		return -EINVAL;
	rq->slots = slots_for(cap->max_recv_wr, power_of_two);
	rq->stride = stride_for(recv_size(cap->max_recv_sge));

	cap->max_recv_wr = qp->srq ? 0 : rq->slots;
	cap->max_recv_sge = qp->srq ? 0 : sges_in(qp, data_room(qp, rq, recv_size(0)));
	return qp->srq || mthca_is_arbel(&qp->object) ? 0 : alloc_notes(&qp->object, rq);
}

/* The least stride has room for an atomic or a bind, so only data can make it grow. */
static int lay_out_sq(struct softhca_qp *qp, struct mthca_wq *sq, size_t start, bool power_of_two)
{
	struct ib_qp_cap *cap = &qp->cap;
	u32 header = sizeof(struct mthca_next_seg), size, room;

	header += qp->type == IB_QPT_UD ? sizeof(struct mthca_ud_seg) :
					  sizeof(struct mlnx_remote_seg);
	size = header + max(cap->max_send_sge * sizeof(struct mlnx_data_seg),
			    ALIGN(sizeof(__be32) + cap->max_inline_data, MLNX_WQE_UNIT));
	if (size > max_wqe_size(&qp->object))
		return -EINVAL;
	sq->slots = slots_for(cap->max_send_wr, power_of_two);
	sq->stride = stride_for(size);
	sq->offset = ALIGN(start, sq->stride);

	room = data_room(qp, sq, header);
	cap->max_send_wr = sq->slots;
	cap->max_send_sge = sges_in(qp, room);
	cap->max_inline_data = room - sizeof(__be32);
	return alloc_notes(&qp->object, sq);
}

/*
 * Places the receive queue and then the send queue in one ring, and raises qp->cap to
 * what they hold. The provider takes the depths that it is told as its moduli.
 */
int mthca_lay_out_qp(struct softhca_qp *qp, bool power_of_two)
{
	struct mthca_qp *mqp = qp->object.priv;

	return lay_out_rq(qp, &mqp->rq, power_of_two) ?:
	       lay_out_sq(qp, &mqp->sq, mthca_wq_end(&mqp->rq), power_of_two);
}

/* One slot always stays on the free list, for the last WQE to link to. */
int mthca_lay_out_srq(struct softhca_srq *srq, bool power_of_two)
{
	struct mthca_srq *msrq = srq->object.priv;
	struct mthca_wq *wq = &msrq->wq;

	wq->slots = slots_for(srq->max_wr + 1, power_of_two);
	wq->stride = stride_for(recv_size(srq->max_sge));
	srq->max_wr = wq->slots - 1;
	return mthca_is_arbel(&srq->object) ? 0 : alloc_notes(&srq->object, wq);
}

/* Raises *@entries to a power of two, less the slot that stays free. Return: the length. */
size_t mthca_lay_out_cq(u32 *entries)
{
	size_t slots = roundup_pow_of_two(*entries + 1);

	*entries = slots - 1;
	return slots * MLNX_CQE_SIZE;
}
