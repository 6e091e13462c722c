// SPDX-License-Identifier: GPL-2.0
/*
 * Completion queues. Room is judged by the consumer's count and not by the ownership
 * bytes, which are wrong while the provider copies CQEs after a resize.
 */
#include "mthca.h"

static u32 pending_cqes(const struct softhca_cq *cq)
{
	const struct mthca_cq *mcq = cq->object.priv;

	if (mthca_is_arbel(&cq->object))
		return mcq->producer - softhca_mem_load_be32(&mcq->consumer_record, 0);
	return mcq->producer - mcq->consumer;
}

bool mthca_cq_empty(struct softhca_cq *cq)
{
	return !pending_cqes(cq);
}

static size_t cqe_offset(const struct softhca_mem *ring, u32 index)
{
	return (size_t)index * MLNX_CQE_SIZE & (ring->length - 1);
}

static void encode_receive(struct mthca_cqe *cqe, const struct softhca_wc *wc)
{
	const struct ib_wc *ib = &wc->ib;

	cqe->opcode = wc->wire_opcode;
	cqe->source_qpn = cpu_to_be32(ib->src_qp);
	cqe->source_lid = cpu_to_be16(ib->slid);
	cqe->sl_grh_path = cpu_to_be16(FIELD_PREP(MTHCA_CQE_SL, ib->sl) |
				       FIELD_PREP(MTHCA_CQE_PATH_BITS, ib->dlid_path_bits) |
				       (ib->wc_flags & IB_WC_GRH ? MTHCA_CQE_GRH : 0));
	if (ib->wc_flags & IB_WC_WITH_IMM)
		cqe->immediate = ib->ex.imm_data;
	else
		cqe->pkey_index = cpu_to_be32(FIELD_PREP(MTHCA_CQE_PKEY_INDEX, ib->pkey_index));
}

/* An error counts no later doorbells, so on Tavor it stands for the rest of one batch. */
static void encode_cqe(struct mthca_cqe *cqe, const struct softhca_wc *wc)
{
	cqe->qpn = cpu_to_be32(wc->qp->object.id);
	cqe->wqe = cpu_to_be32(wc->ib.wr_id);
	if (wc->ib.status != IB_WC_SUCCESS) {
		cqe->opcode = wc->is_send ? MTHCA_CQE_SEND_ERROR : MTHCA_CQE_RECV_ERROR;
		cqe->error.syndrome = mlnx_encode_syndrome(wc->ib.status);
		return;
	}

	cqe->byte_count = cpu_to_be32(wc->ib.byte_len);
	if (wc->is_send) {
		cqe->opcode = mlnx_encode_opcode(wc->send_opcode);
		cqe->is_send = MTHCA_CQE_IS_SEND;
	} else {
		encode_receive(cqe, wc);
	}
}

/* One slot stays free: the provider never finishes resizing a ring that has none. */
bool mthca_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	struct mthca_cq *mcq = cq->object.priv;
	struct mthca_cqe cqe = { .owner = MTHCA_CQE_FILLED };

	if (pending_cqes(cq) >= cq->entries)
		return false;
	encode_cqe(&cqe, wc);
	softhca_publish_cqe(&cq->ring, cqe_offset(&cq->ring, mcq->producer), &cqe, owner);
	mcq->producer++;
	if (wc->ib.wr_id & MTHCA_COOKIE_EVENT)
		softhca_cq_arm(cq, SOFTHCA_ARM_ANY);
	return true;
}

void tavor_ring_cq(struct softhca_cq *cq, u64 value)
{
	u64 consumed = FIELD_GET(MTHCA_CQ_DB_PARAMETER, value) + 1;
	struct mthca_cq *mcq = cq->object.priv;

	switch (FIELD_GET(MTHCA_CQ_DB_COMMAND, value)) {
	case TAVOR_CQ_CONSUMED:
		mcq->consumer += min_t(u64, consumed, pending_cqes(cq));
		break;
	case TAVOR_CQ_ARM_ANY:
		softhca_cq_arm(cq, SOFTHCA_ARM_ANY);
		break;
	case TAVOR_CQ_ARM_SOLICITED:
		softhca_cq_arm(cq, SOFTHCA_ARM_SOLICITED);
		break;
	}
}

void arbel_ring_cq(struct softhca_cq *cq, u64 value)
{
	struct mthca_cq *mcq = cq->object.priv;

	softhca_cq_arm(cq, mlnx_decode_arm(FIELD_GET(MTHCA_CQ_DB_COMMAND, value),
					   FIELD_GET(MTHCA_CQ_DB_SEQUENCE, value), mcq->events));
}

enum softhca_arm arbel_armed(struct softhca_cq *cq)
{
	const struct mthca_cq *mcq = cq->object.priv;
	u64 record = softhca_mem_load_be64(&mcq->arm_record, 0);

	return mlnx_decode_arm(FIELD_GET(MTHCA_ARM_COMMAND, record),
			       FIELD_GET(MTHCA_ARM_SEQUENCE, record), mcq->events);
}

void arbel_disarm(struct softhca_cq *cq)
{
	struct mthca_cq *mcq = cq->object.priv;

	mcq->events++;
}

/* Moves the @pending CQEs to the start of the next ring, where both counts begin again. */
static void compact(struct softhca_cq *cq, u32 pending)
{
	struct mthca_cq *mcq = cq->object.priv;
	u32 first = mcq->producer - pending;
	struct mthca_cqe cqe;

	for (u32 i = 0; i < pending; i++) {
		softhca_mem_read(&cq->ring, cqe_offset(&cq->ring, first + i), &cqe, sizeof(cqe));
		softhca_mem_write(&cq->next_ring, i * sizeof(cqe), &cqe, sizeof(cqe));
	}
	mcq->producer = pending;
	if (mthca_is_arbel(&cq->object))
		softhca_mem_store_be32(&mcq->consumer_record, 0, 0);
}

/* The provider then copies the pending CQEs to the slots before the producer's. */
int mthca_switch_ring(struct softhca_cq *cq)
{
	struct mthca_cq *mcq = cq->object.priv;
	u32 pending = pending_cqes(cq);

	if (pending > min(cq->entries, cq->next_entries))
		return -EINVAL;
	if (mcq->compacts)
		compact(cq, pending);
	else if (!mthca_is_arbel(&cq->object))
		mcq->producer &= cq->entries;	/* Tavor counts modulo the ring's size. */
	mcq->consumer = mcq->producer - pending;
	return 0;
}
