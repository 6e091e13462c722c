// SPDX-License-Identifier: GPL-2.0
/*
 * Stores to a region with IB_ACCESS_RELAXED_ORDERING may pass each other. So under strict=on
 * the last word of a run of WRITEs, which is what programs poll, lands a hold before the rest.
 */
#include "queue/relaxed.h"
#include "queue/rq.h"

/* No bus cuts so short a WRITE into pieces. */
#define WHOLE_BYTES	64

static bool is_plain_write(const struct softhca_send_wqe *wqe)
{
	return !wqe->started && wqe->wr.wqe.status == IB_WC_SUCCESS && wqe->wr.wqe.length &&
	       wqe->wr.opcode == IB_WR_RDMA_WRITE && !(wqe->wr.flags & IB_SEND_FENCE);
}

bool softhca_write_last_word_early(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	u32 first = sqp->sq.completed, end = first;
	struct softhca_send_wqe *last;
	const struct softhca_send *wr;
	struct softhca_sgl data;
	struct ib_sge word;

	if (sqp->qp.type != IB_QPT_RC || sqp->qp.state != IB_QPS_RTS)
		return false;
	for (; end != sqp->sq.fetched && is_plain_write(softhca_sq_wqe(sqp, end)); end++)
		if (softhca_sq_wqe(sqp, end)->written_early)
			return false;
	if (end == first)
		return false;
	last = softhca_sq_wqe(sqp, end - 1);
	wr = &last->wr;
	if (end - first == 1 && wr->wqe.length <= WHOLE_BYTES)
		return false;

	word.length = min_t(u32, wr->wqe.length, sizeof(u64));
	word.addr = wr->remote.address + wr->wqe.length - word.length;
	word.lkey = wr->remote.rkey;
	/* Stores to one address keep their order. */
	for (; first != end - 1; first++) {
		const struct softhca_send *earlier = &softhca_sq_wqe(sqp, first)->wr;

		if (softhca_ranges_overlap(word.addr, word.length, earlier->remote.address,
					   earlier->wqe.length))
			return false;
	}
	data = softhca_wr_sgl(sqp, wr, wr->wqe.length - word.length);
	if (sqp->transport->store_early(sqp, pass, &word, &data))
		last->written_early = word.length;
	return last->written_early;
}

/* Store @data at @range of @target, outside any request, if its region has relaxed ordering. */
bool softhca_store_relaxed(struct softhca_qp_priv *target, const struct ib_sge *range,
			   const struct softhca_sgl *data)
{
	struct softhca_rx_target rx = { target, target->qp.pd };
	struct softhca_sgl sink = softhca_remote_sgl(&rx, range, 0, IB_ACCESS_REMOTE_WRITE |
								    IB_ACCESS_RELAXED_ORDERING);

	lockdep_assert_held(&target->rq.lock);

	return softhca_copy(&sink, data, range->length) == SOFTHCA_COPIED;
}
