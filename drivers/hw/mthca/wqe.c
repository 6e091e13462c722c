// SPDX-License-Identifier: GPL-2.0
/* What is in a WQE. Its cookie is the word by which its CQE will name it. */
#include "mthca.h"
#include "../mellanox/reader.h"

static void note_event(struct softhca_wqe *wqe, const struct softhca_mem *ring, u32 address)
{
	if (softhca_mem_load_be32(ring, address + offsetof(struct mthca_next_seg, flags)) &
	    MTHCA_NEXT_EVENT)
		wqe->cookie |= MTHCA_COOKIE_EVENT;
}

static struct mlnx_reader open_wqe(const struct softhca_qp *qp, const struct mthca_wq *wq, u64 link,
				   struct softhca_wqe *wqe)
{
	const struct mthca_qp *mqp = qp->object.priv;
	u32 units = FIELD_GET(MTHCA_LINK_SIZE, link);
	u32 address = mthca_link_address(link);

	wqe->cookie = address | (mthca_is_arbel(&qp->object) ? 0 : units);
	note_event(wqe, &mqp->ring, address);
	return mlnx_open_wqe(&mqp->ring, address, wq->stride, units);
}

/* Arbel's WQE holds the address vector, and Tavor's says where it is registered. */
static bool take_destination(struct mlnx_reader *reader, const struct softhca_qp *qp,
			     struct softhca_send *wr)
{
	struct mthca_ud_seg seg;
	struct mlnx_av av;

	if (!mlnx_take(reader, &seg, sizeof(seg)))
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

/* The segments that follow the first. */
static bool take_operation(struct mlnx_reader *reader, const struct softhca_qp *qp,
			   struct softhca_send *wr)
{
	struct mlnx_bind_seg bind;

	switch (wr->opcode) {
	case SOFTHCA_WR_NOP:
		return true;
	case IB_WR_BIND_MW:
		return mlnx_take_bind(reader, wr, &bind);
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return false;
	default:
		return (qp->type != IB_QPT_UD || take_destination(reader, qp, wr)) &&
		       mlnx_take_transfer(reader, wr);
	}
}

void mthca_decode_send(const struct softhca_qp *qp, u64 link, struct softhca_send *wr)
{
	const struct mthca_qp *mqp = qp->object.priv;
	struct mlnx_reader reader = open_wqe(qp, &mqp->sq, link, &wr->wqe);
	struct mthca_next_seg next;

	if (!mlnx_take(&reader, &next, sizeof(next)) ||
	    !mlnx_decode_opcode(wr, FIELD_GET(MTHCA_LINK_OPCODE, link)) ||
	    !take_operation(&reader, qp, wr)) {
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
	struct mlnx_reader reader = open_wqe(qp, &mqp->rq, link, wqe);

	if (mlnx_skip(&reader, sizeof(struct mthca_next_seg)))
		mlnx_decode_scatter(wqe, reader.ring, reader.at,
				    (reader.end - reader.at) / sizeof(struct mlnx_data_seg));
	else
		wqe->status = IB_WC_LOC_QP_OP_ERR;
}

/* Everywhere else the list fills the WQE or has an end mark. */
void mthca_decode_marked_recv(const struct softhca_mem *ring, u32 address, u32 max_sge,
			      struct softhca_wqe *wqe)
{
	wqe->cookie = address;
	note_event(wqe, ring, address);
	mlnx_decode_scatter(wqe, ring, address + sizeof(struct mthca_next_seg), max_sge);
}
