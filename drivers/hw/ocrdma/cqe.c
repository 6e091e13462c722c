// SPDX-License-Identifier: GPL-2.0
/* ocrdma's completion ring. The provider zeroes the flags of each entry that it consumes. */
#include "ocrdma.h"

/* The adapter numbers its statuses as the verbs do. */
static_assert(IB_WC_WR_FLUSH_ERR == 0x05 && IB_WC_GENERAL_ERR == 0x15);

static size_t ocrdma_cqe_offset(u32 position)
{
	return position % OCRDMA_CQ_SLOTS * sizeof(struct ocrdma_cqe);
}

static u32 ocrdma_cqe_flags(const struct softhca_cq *cq, u32 position)
{
	return softhca_mem_load_le32(&cq->ring, ocrdma_cqe_offset(position) +
				     offsetof(struct ocrdma_cqe, flags));
}

/* These two fill all of @cqe but its flags, which they return. */
static u32 ocrdma_encode_send(struct ocrdma_cqe *cqe, const struct softhca_wc *wc)
{
	const struct ocrdma_qp *oqp = wc->qp->object.priv;
	enum ib_wc_status status = wc->ib.status;

	/* A QP in ERR flushes its sends, even one whose ACK raced with the receive's failure. */
	if (status == IB_WC_SUCCESS && READ_ONCE(oqp->receive_failed))
		status = IB_WC_WR_FLUSH_ERR;

	cqe->index_or_immediate = cpu_to_le32(wc->ib.wr_id);
	cqe->length = cpu_to_le32(wc->ib.byte_len);
	cqe->owner = le32_encode_bits(wc->qp->object.id, OCRDMA_CQE_QPN);
	return FIELD_PREP(OCRDMA_CQE_STATUS, status);
}

static u32 ocrdma_encode_recv(struct ocrdma_cqe *cqe, const struct softhca_wc *wc)
{
	struct ocrdma_qp *oqp = wc->qp->object.priv;
	enum ib_wc_status status = wc->ib.status;
	u32 flags = OCRDMA_CQE_RECEIVE;

	if (status != IB_WC_SUCCESS)
		WRITE_ONCE(oqp->receive_failed, true);

	cqe->owner = le32_encode_bits(wc->qp->object.id, OCRDMA_CQE_QPN);
	if (wc->srq)
		cqe->owner |= le32_encode_bits((u16)wc->ib.wr_id, OCRDMA_CQE_SRQ_TAG);

	if (wc->ib.wc_flags & IB_WC_WITH_IMM) {
		cqe->index_or_immediate = cpu_to_le32(be32_to_cpu(wc->ib.ex.imm_data));
		flags |= wc->ib.opcode == IB_WC_RECV_RDMA_WITH_IMM ? OCRDMA_CQE_WRITE_IMM :
								     OCRDMA_CQE_SEND_IMM;
	}

	if (wc->qp->type != IB_QPT_UD) {
		cqe->length = cpu_to_le32(wc->ib.byte_len);
		return flags | FIELD_PREP(OCRDMA_CQE_STATUS, status);
	}

	if (status > FIELD_MAX(OCRDMA_CQE_UD_STATUS))
		status = IB_WC_LOC_QP_OP_ERR;
	cqe->length = cpu_to_le32(FIELD_PREP(OCRDMA_CQE_UD_LENGTH, wc->ib.byte_len) |
				  FIELD_PREP(OCRDMA_CQE_UD_PKEY, wc->ib.pkey_index));
	return flags | FIELD_PREP(OCRDMA_CQE_UD_STATUS, status) |
	       FIELD_PREP(OCRDMA_CQE_UD_SOURCE, wc->ib.src_qp);
}

bool ocrdma_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	struct ocrdma_cq *ocq = cq->object.priv;
	size_t offset = ocrdma_cqe_offset(ocq->produced);
	struct ocrdma_cqe cqe = {};
	u32 flags;

	if (ocrdma_cqe_flags(cq, ocq->produced))
		return false;

	flags = wc->is_send ? ocrdma_encode_send(&cqe, wc) : ocrdma_encode_recv(&cqe, wc);
	cqe.flags = cpu_to_le32(flags | OCRDMA_CQE_VALID);
	softhca_publish_cqe(&cq->ring, offset, &cqe, flags);
	WRITE_ONCE(ocq->produced, ocq->produced + 1);
	return true;
}

/* Whether more than @count entries await the consumer. */
bool ocrdma_cq_exceeds(const struct softhca_cq *cq, u32 count)
{
	const struct ocrdma_cq *ocq = cq->object.priv;

	return ocrdma_cqe_flags(cq, READ_ONCE(ocq->produced) - count - 1);
}

bool ocrdma_cq_empty(struct softhca_cq *cq)
{
	return !ocrdma_cq_exceeds(cq, 0);
}

void ocrdma_ring_cq(struct softhca_cq *cq, u64 arm)
{
	softhca_cq_arm(cq, arm);
}
