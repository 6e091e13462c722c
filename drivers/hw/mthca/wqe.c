// SPDX-License-Identifier: GPL-2.0
/* What is in a WQE. Its cookie is the word by which its CQE will name it. */
#include "mthca.h"

/* The part of a WQE that has not been read. */
struct cursor {
	const struct softhca_mem *ring;
	u32 at;
	u32 left;
};

static void advance(struct cursor *cursor, u32 length)
{
	cursor->at += length;
	cursor->left -= length;
}

static bool take(struct cursor *cursor, void *segment, u32 length)
{
	if (length > cursor->left || !softhca_mem_read(cursor->ring, cursor->at, segment, length))
		return false;
	advance(cursor, length);
	return true;
}

/* A WQE that claims to be longer than its slot has no bytes at all. */
static struct cursor open_wqe(const struct softhca_qp *qp, const struct mthca_wq *wq, u64 link,
			      struct softhca_wqe *wqe)
{
	const struct mthca_qp *mqp = qp->object.priv;
	u32 units = FIELD_GET(MTHCA_LINK_SIZE, link);
	u32 address = mthca_link_address(link);

	wqe->cookie = address | (mthca_is_arbel(&qp->object) ? 0 : units);
	return (struct cursor) {
		.ring = &mqp->ring,
		.at = address,
		.left = units * MLNX_WQE_UNIT <= wq->stride ? units * MLNX_WQE_UNIT : 0,
	};
}

/* @cursor has just passed the unit that holds the segment's count. */
static bool decode_inline(struct cursor *cursor, u32 length, struct softhca_wqe *wqe)
{
	u32 rest = ALIGN(sizeof(__be32) + length, MLNX_WQE_UNIT) - MLNX_WQE_UNIT;
	void *bytes;

	if (rest > cursor->left)
		return false;
	bytes = softhca_wqe_add_inline(wqe, length);
	if (!bytes)
		return false;
	softhca_mem_read(cursor->ring, cursor->at - MLNX_WQE_UNIT + sizeof(__be32), bytes, length);
	advance(cursor, rest);
	return true;
}

static bool decode_gather(struct cursor *cursor, struct softhca_wqe *wqe)
{
	struct mlnx_data_seg seg;

	while (take(cursor, &seg, sizeof(seg))) {
		u32 count = be32_to_cpu(seg.byte_count);

		if (!(count & MLNX_DATA_INLINE))
			mlnx_decode_data(wqe, &seg);
		else if (!decode_inline(cursor, FIELD_GET(MLNX_DATA_LENGTH, count), wqe))
			return false;
	}
	return true;
}

/* Arbel's WQE holds the address vector, and Tavor's says where it is registered. */
static bool decode_destination(const struct softhca_qp *qp, struct cursor *cursor,
			       struct softhca_send *wr)
{
	struct mthca_ud_seg seg;
	struct mlnx_av av;

	if (!take(cursor, &seg, sizeof(seg)))
		return false;
	wr->ud.qpn = be32_to_cpu(seg.qpn) & IB_QPN_MASK;
	wr->ud.qkey = be32_to_cpu(seg.qkey);

	if (mthca_is_arbel(&qp->object))
		mlnx_decode_av(wr, qp, &seg.arbel);
	else if (softhca_read_registered(qp, be32_to_cpu(seg.tavor.lkey),
					 be64_to_cpu(seg.tavor.av_address), &av, sizeof(av)))
		mlnx_decode_av(wr, qp, &av);
	else
		wr->wqe.status = IB_WC_LOC_PROT_ERR;
	return true;
}

static bool decode_remote(struct cursor *cursor, struct softhca_send *wr)
{
	struct mlnx_remote_seg seg;

	if (!take(cursor, &seg, sizeof(seg)))
		return false;
	mlnx_decode_remote(wr, &seg);
	return true;
}

static bool decode_atomic(struct cursor *cursor, struct softhca_send *wr)
{
	struct mlnx_atomic_seg seg;

	if (!take(cursor, &seg, sizeof(seg)))
		return false;
	mlnx_decode_atomic(wr, &seg);
	return true;
}

static bool decode_bind(struct cursor *cursor, struct softhca_send *wr)
{
	struct mlnx_bind_seg seg;

	if (!take(cursor, &seg, sizeof(seg)))
		return false;
	mlnx_decode_bind(wr, &seg);
	return true;
}

/* The segments that follow the first. */
static bool decode_operation(const struct softhca_qp *qp, struct cursor *cursor,
			     struct softhca_send *wr)
{
	switch (wr->opcode) {
	case SOFTHCA_WR_NOP:
		return true;
	case IB_WR_BIND_MW:
		return decode_bind(cursor, wr);
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		if (qp->type == IB_QPT_UD && !decode_destination(qp, cursor, wr))
			return false;
		return decode_gather(cursor, &wr->wqe);
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		return decode_remote(cursor, wr) && decode_gather(cursor, &wr->wqe);
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return decode_remote(cursor, wr) && decode_atomic(cursor, wr) &&
		       decode_gather(cursor, &wr->wqe);
	default:
		return false;
	}
}

void mthca_decode_send(const struct softhca_qp *qp, u64 link, struct softhca_send *wr)
{
	const struct mthca_qp *mqp = qp->object.priv;
	struct cursor cursor = open_wqe(qp, &mqp->sq, link, &wr->wqe);
	struct mthca_next_seg next;

	if (!take(&cursor, &next, sizeof(next)) ||
	    !mlnx_decode_opcode(wr, FIELD_GET(MTHCA_LINK_OPCODE, link)) ||
	    !decode_operation(qp, &cursor, wr)) {
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
		return;
	}
	wr->flags = mlnx_decode_flags(be32_to_cpu(next.flags), link & MTHCA_LINK_FENCE);
	/* Other requests leave an earlier one's value here. */
	if (wr->opcode == IB_WR_SEND_WITH_IMM || wr->opcode == IB_WR_RDMA_WRITE_WITH_IMM)
		wr->imm_data = next.immediate;
}

/* On Tavor's receive queue the size says how long the scatter list is. */
void mthca_decode_tavor_recv(const struct softhca_qp *qp, u64 link, struct softhca_wqe *wqe)
{
	const struct mthca_qp *mqp = qp->object.priv;
	struct cursor cursor = open_wqe(qp, &mqp->rq, link, wqe);

	if (!cursor.left) {
		wqe->status = IB_WC_LOC_QP_OP_ERR;
		return;
	}
	advance(&cursor, sizeof(struct mthca_next_seg));
	mlnx_decode_scatter(wqe, cursor.ring, cursor.at, cursor.left / sizeof(struct mlnx_data_seg));
}

/* Everywhere else the list fills the WQE or has an end mark. */
void mthca_decode_marked_recv(const struct softhca_mem *ring, u32 address, u32 max_sge,
			      struct softhca_wqe *wqe)
{
	wqe->cookie = address;
	mlnx_decode_scatter(wqe, ring, address + sizeof(struct mthca_next_seg), max_sge);
}
