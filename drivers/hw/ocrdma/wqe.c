// SPDX-License-Identifier: GPL-2.0
/* ocrdma's send, receive and shared receive rings. */
#include <linux/log2.h>

#include "ocrdma.h"

/* Raises *@depth to what the ring holds. */
int ocrdma_queue_alloc(struct softhca_object *owner, struct ocrdma_queue *queue, u32 *depth,
		       u32 stride)
{
	queue->stride = stride;
	queue->slots = roundup_pow_of_two(*depth + 1);
	*depth = queue->slots - 1;
	return softhca_mem_alloc(owner, &queue->ring, PAGE_ALIGN(queue->slots * stride));
}

static void ocrdma_queue_reset(struct ocrdma_queue *queue)
{
	queue->next = 0;
	queue->pending = 0;
}

static bool ocrdma_queue_announce(struct ocrdma_queue *queue, u64 count)
{
	if (queue->pending + count >= queue->slots)
		return false;
	queue->pending += count;
	return true;
}

/*
 * Copy the next WQE into @wqe, which has room for a slot, and consume it.
 * Return: how many segments it has, the header included, or 0 if its size is impossible.
 */
static unsigned int ocrdma_queue_take(struct ocrdma_queue *queue, union ocrdma_segment *wqe)
{
	size_t offset = queue->next * queue->stride;
	size_t size;

	queue->next = (queue->next + 1) & (queue->slots - 1);
	queue->pending--;
	softhca_mem_read(&queue->ring, offset, wqe, sizeof(*wqe));
	size = le32_get_bits(wqe->header.control, OCRDMA_WQE_SIZE) * OCRDMA_WQE_SIZE_UNIT;
	if (!size || size > queue->stride || size % sizeof(*wqe))
		return 0;
	softhca_mem_read(&queue->ring, offset + sizeof(*wqe), wqe + 1, size - sizeof(*wqe));
	return size / sizeof(*wqe);
}

static u64 ocrdma_sge_address(const struct ocrdma_sge *sge)
{
	return (u64)le32_to_cpu(sge->address_high) << 32 | le32_to_cpu(sge->address_low);
}

static void ocrdma_decode_sges(struct softhca_wqe *wqe, const union ocrdma_segment *segment,
			       unsigned int count)
{
	/* An empty list is written as one empty SGE, even on a queue that allows none. */
	if (count == 1 && !segment->sge.length)
		return;

	for (; count; count--, segment++)
		softhca_wqe_add_sge(wqe, ocrdma_sge_address(&segment->sge),
				    le32_to_cpu(segment->sge.length),
				    le32_to_cpu(segment->sge.key));
}

static bool ocrdma_decode_payload(struct softhca_wqe *wqe, const struct ocrdma_wqe_header *header,
				  const union ocrdma_segment *payload, unsigned int count)
{
	u32 length = le32_to_cpu(header->length);
	void *bytes;

	switch (le32_get_bits(header->control, OCRDMA_WQE_PAYLOAD)) {
	case OCRDMA_PAYLOAD_SGES:
		ocrdma_decode_sges(wqe, payload, count);
		return true;
	case OCRDMA_PAYLOAD_INLINE:
		if (length > count * sizeof(*payload))
			return false;
		bytes = softhca_wqe_add_inline(wqe, length);
		if (bytes)
			memcpy(bytes, payload, length);
		return true;
	default:
		return false;
	}
}

static bool ocrdma_decode_header(struct softhca_send *wr, const struct ocrdma_wqe_header *header)
{
	u32 control = le32_to_cpu(header->control);
	bool immediate = control & OCRDMA_WQE_IMMEDIATE;

	if (control & OCRDMA_WQE_SIGNALED)
		wr->flags |= IB_SEND_SIGNALED;
	if (control & OCRDMA_WQE_FENCE)
		wr->flags |= IB_SEND_FENCE;
	if (control & OCRDMA_WQE_SOLICITED)
		wr->flags |= IB_SEND_SOLICITED;
	if (control & OCRDMA_WQE_INVALIDATE)
		return false;
	if (immediate)
		wr->imm_data = cpu_to_be32(le32_to_cpu(header->immediate));

	switch (FIELD_GET(OCRDMA_WQE_OPCODE, control)) {
	case OCRDMA_OP_SEND:
		wr->opcode = immediate ? IB_WR_SEND_WITH_IMM : IB_WR_SEND;
		return true;
	case OCRDMA_OP_WRITE:
		wr->opcode = immediate ? IB_WR_RDMA_WRITE_WITH_IMM : IB_WR_RDMA_WRITE;
		return true;
	case OCRDMA_OP_READ:
		wr->opcode = IB_WR_RDMA_READ;
		return !immediate;
	default:
		return false;
	}
}

static bool ocrdma_decode_target(const struct softhca_qp *qp, struct softhca_send *wr,
				 const union ocrdma_segment *target)
{
	if (qp->type == IB_QPT_UD) {
		wr->ud.qpn = le32_get_bits(target->ud.qpn, OCRDMA_UD_QPN);
		wr->ud.qkey = le32_to_cpu(target->ud.qkey);
		return softhca_ah_find(qp, le32_to_cpu(target->ud.ah_id), wr);
	}
	wr->remote.address = ocrdma_sge_address(&target->sge);
	wr->remote.rkey = le32_to_cpu(target->sge.key);
	return true;
}

static bool ocrdma_decode_send(const struct softhca_qp *qp, struct softhca_send *wr,
			       const union ocrdma_segment *wqe, unsigned int count)
{
	unsigned int used = 1;

	if (!count || !ocrdma_decode_header(wr, &wqe->header))
		return false;

	if (qp->type == IB_QPT_UD ||
	    le32_get_bits(wqe->header.control, OCRDMA_WQE_OPCODE) != OCRDMA_OP_SEND) {
		if (count == used || !ocrdma_decode_target(qp, wr, &wqe[used]))
			return false;
		used++;
	}
	return ocrdma_decode_payload(&wr->wqe, &wqe->header, &wqe[used], count - used);
}

bool ocrdma_ring_send(struct softhca_qp *qp, u64 count)
{
	struct ocrdma_qp *oqp = qp->object.priv;

	return ocrdma_queue_announce(&oqp->sq, count);
}

/* A send's cookie is its slot. */
bool ocrdma_fetch_send(struct softhca_qp *qp, struct softhca_send *wr)
{
	union ocrdma_segment wqe[OCRDMA_SEND_SEGMENTS];
	struct ocrdma_qp *oqp = qp->object.priv;

	if (!oqp->sq.pending)
		return false;

	wr->wqe.cookie = oqp->sq.next;
	if (!ocrdma_decode_send(qp, wr, wqe, ocrdma_queue_take(&oqp->sq, wqe)))
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
	if (le32_get_bits(wqe->header.control, OCRDMA_WQE_PAYLOAD) == OCRDMA_PAYLOAD_INLINE)
		wr->pushed = ocrdma_dpp_take(&oqp->dpp);
	return true;
}

/* A receive's cookie is its tag, which only an SRQ uses. */
static bool ocrdma_queue_fetch_recv(struct ocrdma_queue *queue, struct softhca_wqe *wqe)
{
	union ocrdma_segment segments[OCRDMA_RECV_SEGMENTS];
	unsigned int count;

	if (!queue->pending)
		return false;

	count = ocrdma_queue_take(queue, segments);
	wqe->cookie = le32_to_cpu(segments->header.srq_tag);
	if (count &&
	    le32_get_bits(segments->header.control, OCRDMA_WQE_PAYLOAD) == OCRDMA_PAYLOAD_SGES)
		ocrdma_decode_sges(wqe, segments + 1, count - 1);
	else
		wqe->status = IB_WC_LOC_QP_OP_ERR;
	return true;
}

bool ocrdma_ring_recv(struct softhca_qp *qp, u64 count)
{
	struct ocrdma_qp *oqp = qp->object.priv;

	return ocrdma_queue_announce(&oqp->rq, count);
}

bool ocrdma_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe)
{
	struct ocrdma_qp *oqp = qp->object.priv;

	return ocrdma_queue_fetch_recv(&oqp->rq, wqe);
}

void ocrdma_reset(struct softhca_qp *qp)
{
	struct ocrdma_qp *oqp = qp->object.priv;

	ocrdma_queue_reset(&oqp->sq);
	ocrdma_queue_reset(&oqp->rq);
	oqp->dpp.taken = 0;
	WRITE_ONCE(oqp->receive_failed, false);
}

/* A doorbell for more than the ring holds is dropped: it names no QP to fail. */
void ocrdma_ring_srq(struct softhca_srq *srq, u64 count)
{
	ocrdma_queue_announce(srq->object.priv, count);
}

bool ocrdma_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe)
{
	return ocrdma_queue_fetch_recv(srq->object.priv, wqe);
}

u32 ocrdma_srq_posted(struct softhca_srq *srq)
{
	const struct ocrdma_queue *queue = srq->object.priv;

	return queue->pending;
}
