// SPDX-License-Identifier: GPL-2.0
/* qedr's send, receive and shared receive rings. */
#include "qedr.h"

static const enum ib_wr_opcode qedr_opcodes[] = {
	[QEDR_OP_SEND] = IB_WR_SEND,
	[QEDR_OP_SEND_WITH_IMM] = IB_WR_SEND_WITH_IMM,
	[QEDR_OP_SEND_WITH_INV] = IB_WR_SEND_WITH_INV,
	[QEDR_OP_WRITE] = IB_WR_RDMA_WRITE,
	[QEDR_OP_WRITE_WITH_IMM] = IB_WR_RDMA_WRITE_WITH_IMM,
	[QEDR_OP_READ] = IB_WR_RDMA_READ,
	[QEDR_OP_COMPARE_SWAP] = IB_WR_ATOMIC_CMP_AND_SWP,
	[QEDR_OP_FETCH_ADD] = IB_WR_ATOMIC_FETCH_AND_ADD,
};

/* Copy and consume @count elements. A ring is at least a page, so it wraps at most once. */
static void qedr_ring_take(struct qedr_ring *ring, union qedr_element *to, unsigned int count)
{
	size_t length = count * sizeof(*to);
	size_t before_end = min(length, ring->mem.length - ring->next);

	softhca_mem_read(&ring->mem, ring->next, to, before_end);
	ring->next += length;
	if (ring->next < ring->mem.length)
		return;
	ring->next -= ring->mem.length;
	softhca_mem_read(&ring->mem, 0, (u8 *)to + before_end, ring->next);
}

/* Return: how many WQEs wait. A doorbell that never arrived is recovered from its record. */
static u16 qedr_wq_pending(const struct qedr_wq *wq)
{
	u64 doorbell = softhca_mem_load_le32(&wq->doorbell.slot, 0);
	u64 record = softhca_mem_load_le64(&wq->doorbell.record, 0);
	s16 rung = FIELD_GET(QEDR_DB_WQ_POSTED, doorbell) - wq->ring.fetched;
	s16 recorded = FIELD_GET(QEDR_DB_WQ_POSTED, record) - wq->ring.fetched;

	/* Either may lag behind what we have learnt from the other. */
	return max3((int)rung, record ? recorded : 0, 0);
}

/* Return: the WQE's cookie, which is the count that a CQE gives to retire it. */
static u16 qedr_wq_advance(struct qedr_wq *wq)
{
	return ++wq->ring.fetched;
}

/* Each group of eight bytes is reversed, the padded last one too. */
static bool qedr_decode_inline(struct softhca_wqe *wqe, union qedr_element *payload,
			       unsigned int count, u32 length)
{
	u64 *groups = (u64 *)payload;
	unsigned int i;
	void *bytes;

	if (DIV_ROUND_UP_ULL(length, sizeof(*payload)) != count)
		return false;
	for (i = 0; i < DIV_ROUND_UP(length, sizeof(*groups)); i++)
		be64_to_cpus(&groups[i]);
	bytes = softhca_wqe_add_inline(wqe, length);
	if (bytes)
		memcpy(bytes, payload, length);
	return true;
}

/* Return: how many elements come before the payload. */
static unsigned int qedr_decode_operation(struct softhca_send *wr, const union qedr_element *wqe)
{
	u32 immediate_or_key = le32_to_cpu(wqe[0].header.immediate_or_key);

	wr->remote.address = le64_to_cpu(wqe[1].target.address);
	wr->remote.rkey = le32_to_cpu(wqe[1].target.rkey);

	switch (wr->opcode) {
	case IB_WR_SEND_WITH_IMM:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		wr->imm_data = cpu_to_be32(immediate_or_key);
		return 2;
	case IB_WR_SEND_WITH_INV:
		wr->invalidate_rkey = immediate_or_key;
		return 2;
	case IB_WR_ATOMIC_CMP_AND_SWP:
		wr->remote.compare_add = le64_to_cpu(wqe[2].operands.compare);
		wr->remote.swap = le64_to_cpu(wqe[2].operands.swap_or_add);
		return 3;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wr->remote.compare_add = le64_to_cpu(wqe[2].operands.swap_or_add);
		return 3;
	default:
		return 2;
	}
}

static bool qedr_decode_send(const struct softhca_qp *qp, struct softhca_send *wr,
			     union qedr_element *wqe)
{
	const struct qedr_send_header *header = &wqe->header;
	unsigned int i;

	if (header->opcode >= ARRAY_SIZE(qedr_opcodes) ||
	    header->elements < (header->opcode >= QEDR_OP_COMPARE_SWAP ? 3 : 2))
		return false;
	wr->opcode = qedr_opcodes[header->opcode];
	wr->flags = (header->flags & QEDR_WQE_SIGNALED ? IB_SEND_SIGNALED : 0) |
		    (header->flags & QEDR_WQE_FENCE ? IB_SEND_FENCE : 0) |
		    (header->flags & QEDR_WQE_SOLICITED ? IB_SEND_SOLICITED : 0);
	if (qp->type == IB_QPT_XRC_INI)
		wr->srqn = le32_get_bits(header->xrc_srq, QEDR_WQE_XRC_SRQ);

	i = qedr_decode_operation(wr, wqe);
	if (header->flags & QEDR_WQE_INLINE)
		return qedr_decode_inline(&wr->wqe, &wqe[i], header->elements - i,
					  le32_to_cpu(header->length));

	for (; i < header->elements; i++)
		softhca_wqe_add_sge(&wr->wqe, le64_to_cpu(wqe[i].send_sge.address),
				    le32_to_cpu(wqe[i].send_sge.length),
				    le32_to_cpu(wqe[i].send_sge.lkey));
	return true;
}

/* Return: false if the WQE's size is impossible, or shows that we have lost our place. */
static bool qedr_take_send(struct qedr_qp *qqp, union qedr_element *wqe)
{
	const struct qedr_send_header *header = &wqe->header;

	qedr_ring_take(&qqp->sq.ring, wqe, 1);
	if (!header->elements || header->elements > QEDR_SEND_ELEMENTS ||
	    header->previous_elements != qqp->previous_elements)
		return false;
	qedr_ring_take(&qqp->sq.ring, wqe + 1, header->elements - 1);
	qqp->previous_elements = header->elements;
	return true;
}

bool qedr_fetch_send(struct softhca_qp *qp, struct softhca_send *wr)
{
	union qedr_element wqe[QEDR_SEND_ELEMENTS];
	struct qedr_qp *qqp = qp->object.priv;
	u16 pending = qedr_wq_pending(&qqp->sq);

	if (!pending)
		return false;

	wr->wqe.cookie = qedr_wq_advance(&qqp->sq);
	if (pending > qp->cap.max_send_wr || !qedr_take_send(qqp, wqe) ||
	    !qedr_decode_send(qp, wr, wqe))
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
	return true;
}

static void qedr_decode_recv_sges(struct softhca_wqe *wqe, const union qedr_element *element,
				  unsigned int count, u32 lkey_mask)
{
	for (; count; count--, element++)
		softhca_wqe_add_sge(wqe, le64_to_cpu(element->recv_sge.address),
				    le32_to_cpu(element->recv_sge.length),
				    le32_to_cpu(element->recv_sge.key) & lkey_mask);
}

/* The provider lets more than max_recv_wr be posted, so that is not checked. */
bool qedr_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe)
{
	union qedr_element sges[QEDR_RECV_ELEMENTS];
	struct qedr_qp *qqp = qp->object.priv;
	unsigned int count;

	if (!qedr_wq_pending(&qqp->rq))
		return false;

	wqe->cookie = qedr_wq_advance(&qqp->rq);
	qedr_ring_take(&qqp->rq.ring, sges, 1);
	count = le32_get_bits(sges->recv_sge.key, QEDR_RECV_SGE_COUNT);
	if (!count || count > QEDR_MAX_RECV_SGE) {
		wqe->status = IB_WC_LOC_QP_OP_ERR;
		return true;
	}
	qedr_ring_take(&qqp->rq.ring, sges + 1, count - 1);
	qedr_decode_recv_sges(wqe, sges, count, QEDR_RECV_LKEY);
	return true;
}

/* The provider starts again from nothing, without ringing to say so. */
static void qedr_wq_reset(struct qedr_wq *wq)
{
	wq->ring.next = 0;
	wq->ring.fetched = 0;
	qedr_doorbell_clear(&wq->doorbell);
}

void qedr_reset(struct softhca_qp *qp)
{
	struct qedr_qp *qqp = qp->object.priv;

	qedr_wq_reset(&qqp->sq);
	qedr_wq_reset(&qqp->rq);
	qqp->previous_elements = 0;
}

/* An SRQ has no doorbell. While its count is impossible, it counts as empty. */
u32 qedr_srq_posted(struct softhca_srq *srq)
{
	const struct qedr_srq *qsrq = srq->object.priv;
	u32 posted = softhca_mem_load_le32(&qsrq->producers,
					   offsetof(struct qedr_srq_producers, wqe_prod));
	u32 pending = posted - qsrq->ring.fetched;

	return pending <= srq->max_wr ? pending : 0;
}

bool qedr_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe)
{
	union qedr_element header, sges[QEDR_MAX_RECV_SGE];
	struct qedr_srq *qsrq = srq->object.priv;
	u32 produced;

	if (!qedr_srq_posted(srq))
		return false;

	qsrq->ring.fetched++;
	qsrq->elements++;
	qedr_ring_take(&qsrq->ring, &header, 1);
	wqe->cookie = le64_to_cpu(header.srq_header.wr_id);
	if (header.srq_header.sge_count > QEDR_MAX_RECV_SGE) {
		wqe->status = IB_WC_LOC_QP_OP_ERR;
		return true;
	}
	qedr_ring_take(&qsrq->ring, sges, header.srq_header.sge_count);
	qsrq->elements += header.srq_header.sge_count;
	produced = softhca_mem_load_le32(&qsrq->producers,
					 offsetof(struct qedr_srq_producers, sge_prod));
	if ((s32)(produced - qsrq->elements) < 0)
		wqe->status = IB_WC_LOC_QP_OP_ERR;
	qedr_decode_recv_sges(wqe, sges, header.srq_header.sge_count, U32_MAX);
	return true;
}
