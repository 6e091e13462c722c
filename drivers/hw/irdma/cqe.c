// SPDX-License-Identifier: GPL-2.0
/* Completions, and the shadow area that says how far they have been polled. */
#include "irdma.h"

static u32 irdma_used_slots(const struct softhca_cq *cq)
{
	const struct irdma_cq *icq = cq->object.priv;
	u64 control = softhca_mem_load_le64(&icq->shadow, IRDMA_SHADOW_CQ_CONTROL);
	u64 head;

	/* Until the provider has retired every older ring, the head is one of theirs. */
	if ((control ^ icq->resizes) & IRDMA_CQ_RETIRED_RINGS)
		return icq->tail;

	head = softhca_mem_load_le64(&icq->shadow, IRDMA_SHADOW_CQ_HEAD);
	if (head >= cq->entries)
		return cq->entries;
	return icq->tail >= head ? icq->tail - head : icq->tail + cq->entries - head;
}

static enum irdma_minor irdma_minor(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_WR_FLUSH_ERR:
		return IRDMA_MINOR_FLUSHED;
	case IB_WC_LOC_PROT_ERR:
	case IB_WC_LOC_ACCESS_ERR:
		return IRDMA_MINOR_LOCAL_PROTECTION;
	case IB_WC_REM_ACCESS_ERR:
		return IRDMA_MINOR_REMOTE_ACCESS;
	case IB_WC_LOC_QP_OP_ERR:
		return IRDMA_MINOR_LOCAL_QP_OPERATION;
	case IB_WC_REM_OP_ERR:
		return IRDMA_MINOR_REMOTE_OPERATION;
	case IB_WC_LOC_LEN_ERR:
		return IRDMA_MINOR_LOCAL_LENGTH;
	case IB_WC_RETRY_EXC_ERR:
		return IRDMA_MINOR_RETRIES;
	case IB_WC_MW_BIND_ERR:
		return IRDMA_MINOR_BIND;
	case IB_WC_REM_INV_REQ_ERR:
		return IRDMA_MINOR_REMOTE_INVALID;
	case IB_WC_RNR_RETRY_EXC_ERR:
		return IRDMA_MINOR_RNR_RETRIES;
	default:
		return IRDMA_MINOR_FATAL;
	}
}

/* What every CQE's header says: which request it is for, and how that ended. */
static u64 irdma_outcome(const struct softhca_wc *wc)
{
	const struct irdma_qp *iqp = wc->qp->object.priv;
	const struct irdma_queue *queue = wc->is_send ? &iqp->sq : &iqp->rq;
	u32 position = FIELD_GET(IRDMA_COOKIE_POSITION, wc->ib.wr_id);
	u64 header = FIELD_PREP(IRDMA_CQE_QUANTUM, position & (queue->quanta - 1));
	u32 opcode = IRDMA_OP_RECEIVE;

	if (wc->is_send) {
		header |= IRDMA_CQE_SEND;
		opcode = FIELD_GET(IRDMA_COOKIE_OPCODE, wc->ib.wr_id);
	} else if (wc->ib.status == IB_WC_SUCCESS && !iqp->is_iwarp) {
		/* The card repeats the last packet's opcode, as far as the field holds it. */
		opcode = wc->wire_opcode;
	}
	if (wc->ib.status != IB_WC_SUCCESS)
		header |= IRDMA_CQE_ERROR | FIELD_PREP(IRDMA_CQE_MAJOR, IRDMA_MAJOR_FLUSH) |
			  FIELD_PREP(IRDMA_CQE_MINOR, irdma_minor(wc->ib.status));
	return header | FIELD_PREP(IRDMA_CQE_OPCODE, opcode);
}

/* Return: the message's flags, for the header. */
static u64 irdma_describe_message(struct irdma_cqe *cqe, const struct softhca_wc *wc)
{
	u64 flags = wc->solicited ? IRDMA_CQE_SOLICITED : 0;

	cqe->payload = cpu_to_le64(wc->ib.byte_len);
	if (wc->qp->type == IB_QPT_UD) {
		cqe->source |= le64_encode_bits(wc->ib.src_qp, IRDMA_CQE_KEY_OR_SENDER);
		if (wc->ib.network_hdr_type == RDMA_NETWORK_IPV4)
			flags |= IRDMA_CQE_IPV4;
	} else if (wc->ib.wc_flags & IB_WC_WITH_INVALIDATE) {
		cqe->source |= le64_encode_bits(wc->ib.ex.invalidate_rkey, IRDMA_CQE_KEY_OR_SENDER);
		flags |= IRDMA_CQE_INVALIDATED;
	}
	if (wc->ib.wc_flags & IB_WC_WITH_IMM)
		flags |= IRDMA_CQE_EXTENDED;
	return flags;
}

static void irdma_append_slot(struct softhca_cq *cq, struct irdma_cqe *cqe, u64 header)
{
	struct irdma_cq *icq = cq->object.priv;

	cqe->header = cpu_to_le64(header | (icq->odd_lap ? 0 : IRDMA_VALID));
	softhca_publish_cqe(&cq->ring, icq->tail * sizeof(*cqe), cqe, header);
	if (++icq->tail == cq->entries) {
		icq->tail = 0;
		icq->odd_lap = !icq->odd_lap;
	}
}

bool irdma_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	const struct irdma_qp *iqp = wc->qp->object.priv;
	bool failed = wc->ib.status != IB_WC_SUCCESS;
	struct irdma_cqe cqe = {
		.context = cpu_to_le64(iqp->context),
		.source = le64_encode_bits(wc->qp->object.id, IRDMA_CQE_QPN),
	};
	u64 header = irdma_outcome(wc);

	if (!wc->is_send && !failed)
		header |= irdma_describe_message(&cqe, wc);
	/* One slot stays free, or a full ring would look empty. */
	if (irdma_used_slots(cq) + (header & IRDMA_CQE_EXTENDED ? 2 : 1) >= cq->entries)
		return false;

	irdma_append_slot(cq, &cqe, header);
	if (header & IRDMA_CQE_EXTENDED) {
		/* The provider takes neither slot until both are valid. */
		cqe = (struct irdma_cqe){ .payload = cpu_to_le64(be32_to_cpu(wc->ib.ex.imm_data)) };
		irdma_append_slot(cq, &cqe, IRDMA_CQE_IMMEDIATE);
	}
	return true;
}

enum softhca_arm irdma_armed(struct softhca_cq *cq)
{
	const struct irdma_cq *icq = cq->object.priv;
	u64 control = softhca_mem_load_le64(&icq->shadow, IRDMA_SHADOW_CQ_CONTROL);

	if (control & IRDMA_CQ_ARM_ANY)
		return SOFTHCA_ARM_ANY;
	return control & IRDMA_CQ_ARM_SOLICITED ? SOFTHCA_ARM_SOLICITED : SOFTHCA_ARM_NONE;
}

/* The word's sequence number repeats after four arms, so it cannot say which are new. */
void irdma_disarm(struct softhca_cq *cq)
{
	const struct irdma_cq *icq = cq->object.priv;

	softhca_mem_clear_le64(&icq->shadow, IRDMA_SHADOW_CQ_CONTROL,
			       IRDMA_CQ_ARM_ANY | IRDMA_CQ_ARM_SOLICITED);
}

/* Nothing is copied: the provider keeps the old ring until it has drained it. */
int irdma_switch_ring(struct softhca_cq *cq)
{
	struct irdma_cq *icq = cq->object.priv;

	if (irdma_used_slots(cq) >= cq->next_entries)
		return -EINVAL;

	icq->tail = 0;
	icq->odd_lap = false;
	icq->resizes++;
	return 0;
}
