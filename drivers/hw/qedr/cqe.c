// SPDX-License-Identifier: GPL-2.0
/* qedr's completion ring. The provider only reads it, and publishes how far it has got. */
#include "qedr.h"

/* What each of the adapter's status numbers means. Both lists have a LOC_QP_OP_ERR at 3. */
#define QEDR_STATUS_OTHER	3

static const enum ib_wc_status qedr_send_statuses[] = {
	IB_WC_SUCCESS, IB_WC_BAD_RESP_ERR, IB_WC_LOC_LEN_ERR, IB_WC_LOC_QP_OP_ERR,
	IB_WC_LOC_PROT_ERR, IB_WC_MW_BIND_ERR, IB_WC_REM_INV_REQ_ERR, IB_WC_REM_ACCESS_ERR,
	IB_WC_REM_OP_ERR, IB_WC_RNR_RETRY_EXC_ERR, IB_WC_RETRY_EXC_ERR, IB_WC_WR_FLUSH_ERR,
};

static const enum ib_wc_status qedr_recv_statuses[] = {
	IB_WC_SUCCESS, IB_WC_LOC_ACCESS_ERR, IB_WC_LOC_LEN_ERR, IB_WC_LOC_QP_OP_ERR,
	IB_WC_LOC_PROT_ERR, IB_WC_MW_BIND_ERR, IB_WC_REM_INV_REQ_ERR, IB_WC_WR_FLUSH_ERR,
};

/* Never a number outside the list: on a receive, the provider would report success. */
static u32 qedr_encode_status(const struct softhca_wc *wc)
{
	const enum ib_wc_status *statuses = wc->is_send ? qedr_send_statuses : qedr_recv_statuses;
	u32 count = wc->is_send ? ARRAY_SIZE(qedr_send_statuses) : ARRAY_SIZE(qedr_recv_statuses);
	u32 number;

	for (number = 0; number < count; number++)
		if (statuses[number] == wc->ib.status)
			return FIELD_PREP(QEDR_CQE_STATUS, number);
	return FIELD_PREP(QEDR_CQE_STATUS, QEDR_STATUS_OTHER);
}

/* These fill all of @cqe but its control word, and return their part of that. */
static u32 qedr_encode_send(struct qedr_cqe *cqe, const struct softhca_wc *wc)
{
	const struct qedr_qp *qqp = wc->qp->object.priv;

	cqe->sq_count_or_wr_id = cpu_to_le64(wc->ib.wr_id);
	cqe->qp_handle = cpu_to_le64(qqp->handle);
	return FIELD_PREP(QEDR_CQE_TYPE, QEDR_CQE_SEND);
}

static u32 qedr_encode_receiver(struct qedr_cqe *cqe, const struct softhca_wc *wc)
{
	const struct qedr_qp *qqp = wc->qp->object.priv;

	if (wc->srq)
		cqe->sq_count_or_wr_id = cpu_to_le64(wc->ib.wr_id);

	/* The target may belong to another process, so it goes by number. */
	if (wc->qp->type == IB_QPT_XRC_TGT) {
		cqe->qp_handle = cpu_to_le64(wc->qp->object.id);
		return FIELD_PREP(QEDR_CQE_TYPE, QEDR_CQE_XRC_SRQ) |
		       FIELD_PREP(QEDR_CQE_RQ_COUNT_OR_SRQ, wc->srq->object.id);
	}

	cqe->qp_handle = cpu_to_le64(qqp->handle);
	if (wc->srq)
		return FIELD_PREP(QEDR_CQE_TYPE, QEDR_CQE_SRQ);
	return FIELD_PREP(QEDR_CQE_TYPE, QEDR_CQE_RECV) |
	       FIELD_PREP(QEDR_CQE_RQ_COUNT_OR_SRQ, wc->ib.wr_id);
}

static u32 qedr_encode_recv(struct qedr_cqe *cqe, const struct softhca_wc *wc)
{
	u32 control = qedr_encode_receiver(cqe, wc);

	cqe->length = cpu_to_le32(wc->ib.byte_len);
	if (wc->ib.wc_flags & IB_WC_WITH_IMM) {
		cqe->immediate_or_key = cpu_to_le32(be32_to_cpu(wc->ib.ex.imm_data));
		control |= QEDR_CQE_IMMEDIATE;
	} else if (wc->ib.wc_flags & IB_WC_WITH_INVALIDATE) {
		cqe->immediate_or_key = cpu_to_le32(wc->ib.ex.invalidate_rkey);
		control |= QEDR_CQE_INVALIDATED;
	}
	if (wc->ib.opcode == IB_WC_RECV_RDMA_WITH_IMM)
		control |= QEDR_CQE_WRITE;
	return control;
}

void qedr_cq_start(struct softhca_cq *cq)
{
	struct qedr_cq *qcq = cq->object.priv;

	qcq->slots = cq->ring.length / sizeof(struct qedr_cqe);
	qcq->toggle = QEDR_CQE_TOGGLE;
}

/* A doorbell that has never been rung is 0. */
static void qedr_cq_read_count(struct qedr_cq *qcq, const struct softhca_mem *from)
{
	u64 doorbell = softhca_mem_load_le64(from, 0);
	u32 consumed = FIELD_GET(QEDR_DB_CQ_CONSUMED, doorbell);

	if (doorbell)
		qcq->consumed = softhca_checked_consumer_index(qcq->produced, qcq->consumed,
							       consumed, U32_MAX);
}

static u32 qedr_cq_unconsumed(struct qedr_cq *qcq)
{
	qedr_cq_read_count(qcq, &qcq->doorbell.slot);
	qedr_cq_read_count(qcq, &qcq->doorbell.record);
	return qcq->produced - qcq->consumed;
}

static bool qedr_cq_append(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	struct qedr_cq *qcq = cq->object.priv;
	size_t offset = qcq->next * sizeof(struct qedr_cqe);
	u32 room = qcq->slots - 1;
	struct qedr_cqe cqe = {};
	u32 control;

	if (qcq->produced - qcq->consumed == room && qedr_cq_unconsumed(qcq) == room)
		return false;

	control = wc->is_send ? qedr_encode_send(&cqe, wc) : qedr_encode_recv(&cqe, wc);
	cqe.control = cpu_to_le32(control | qedr_encode_status(wc) | qcq->toggle);
	softhca_publish_cqe(&cq->ring, offset, &cqe, control);

	qcq->produced++;
	if (++qcq->next == qcq->slots) {
		qcq->next = 0;
		qcq->toggle ^= QEDR_CQE_TOGGLE;
	}
	return true;
}

/*
 * An error on a QP's own queue stands for all that has been fetched from it. The request at
 * fault gets an entry, and one more flushes the rest.
 */
bool qedr_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	const struct qedr_qp *qqp = wc->qp->object.priv;
	struct softhca_wc flush;

	if (wc->ib.status == IB_WC_SUCCESS || wc->srq)
		return qedr_cq_append(cq, wc);

	flush = *wc;
	flush.ib.status = IB_WC_WR_FLUSH_ERR;
	flush.ib.wr_id = (u16)(wc->is_send ? qqp->sq.ring.fetched : qqp->rq.ring.fetched);
	if (wc->ib.status != IB_WC_WR_FLUSH_ERR) {
		if (!qedr_cq_append(cq, wc))
			return false;
		if (wc->ib.wr_id == flush.ib.wr_id)
			return true;
	}
	return qedr_cq_append(cq, &flush);
}

bool qedr_cq_empty(struct softhca_cq *cq)
{
	return !qedr_cq_unconsumed(cq->object.priv);
}

/* Two requests can be the same word, so each is taken out of the slot when it is seen. */
enum softhca_arm qedr_armed(struct softhca_cq *cq)
{
	struct qedr_cq *qcq = cq->object.priv;
	u64 doorbell = softhca_mem_load_le64(&qcq->doorbell.slot, 0);

	if (doorbell & QEDR_DB_CQ_ARM)
		doorbell = softhca_mem_clear_le64(&qcq->doorbell.slot, 0, QEDR_DB_CQ_ARM);

	if (doorbell & QEDR_DB_CQ_ARM_ANY)
		return SOFTHCA_ARM_ANY;
	return doorbell & QEDR_DB_CQ_ARM_SOLICITED ? SOFTHCA_ARM_SOLICITED : SOFTHCA_ARM_NONE;
}
