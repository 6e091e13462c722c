// SPDX-License-Identifier: GPL-2.0
/* Work requests, which announce themselves by a valid bit that flips each lap. */
#include "irdma.h"

static size_t irdma_offset(const struct irdma_queue *queue, u32 position)
{
	return (position & (queue->quanta - 1)) * IRDMA_QUANTUM;
}

static size_t irdma_header_offset(const struct irdma_queue *queue, u32 position)
{
	return irdma_offset(queue, position) + offsetof(struct irdma_wqe, header);
}

static u64 irdma_lap_mark(const struct irdma_queue *queue, u32 position)
{
	return position & queue->quanta ? 0 : IRDMA_VALID;
}

/* Callers go by *@header alone: the one in a copy of the WQE may have changed since. */
static bool irdma_posted(const struct irdma_queue *queue, u32 position, u64 *header)
{
	*header = softhca_mem_load_le64(&queue->ring, irdma_header_offset(queue, position));
	return (*header & IRDMA_VALID) == irdma_lap_mark(queue, position);
}

static u32 irdma_fragment_quanta(u64 header)
{
	return 1 + DIV_ROUND_UP(FIELD_GET(IRDMA_WQE_MORE_FRAGS, header), 2);
}

static u32 irdma_send_quanta(const struct irdma_qp *iqp, u64 header)
{
	u32 length = FIELD_GET(IRDMA_WQE_INLINE_LENGTH, header);

	if (!(header & IRDMA_WQE_INLINE))
		return irdma_fragment_quanta(header);
	if (iqp->is_x722)
		return DIV_ROUND_UP(length + IRDMA_QUANTUM - X722_INLINE_FIRST, IRDMA_QUANTUM);
	return irdma_inline_quanta(length);
}

static u32 irdma_fragment_key(const struct irdma_qp *iqp, const struct irdma_fragment *fragment)
{
	return iqp->is_x722 ? le64_get_bits(fragment->key_and_length, X722_FRAGMENT_KEY) :
			      le64_get_bits(fragment->key_and_length, IRDMA_FRAGMENT_KEY);
}

/* An empty fragment pads an even number of others, or stands for none at all. */
static void irdma_add_fragment(const struct irdma_qp *iqp, struct softhca_wqe *wqe,
			       const struct irdma_fragment *fragment)
{
	u32 length = iqp->is_x722 ? le64_get_bits(fragment->key_and_length, X722_FRAGMENT_LENGTH) :
				    le64_get_bits(fragment->key_and_length, IRDMA_FRAGMENT_LENGTH);

	if (length)
		softhca_wqe_add_sge(wqe, le64_to_cpu(fragment->address), length,
				    irdma_fragment_key(iqp, fragment));
}

static void irdma_add_fragments(const struct irdma_qp *iqp, struct softhca_wqe *wqe,
				const struct irdma_wqe *copy, u64 header)
{
	u32 i;

	if (!(header & IRDMA_WQE_IMMEDIATE))
		irdma_add_fragment(iqp, wqe, &copy->first);
	for (i = 0; i < FIELD_GET(IRDMA_WQE_MORE_FRAGS, header); i++)
		irdma_add_fragment(iqp, wqe, &copy->more[i]);
}

static void irdma_add_inline(const struct irdma_qp *iqp, struct softhca_wqe *wqe,
			     const struct irdma_wqe *copy, u32 length)
{
	u32 done = min_t(u32, length, iqp->is_x722 ? X722_INLINE_FIRST : IRDMA_INLINE_FIRST);
	u32 step = iqp->is_x722 ? IRDMA_QUANTUM : IRDMA_INLINE_MORE;
	u8 *to = softhca_wqe_add_inline(wqe, length);
	u32 i;

	if (!to)
		return;
	memcpy(to, iqp->is_x722 ? copy->x722_first_bytes : copy->first_bytes, done);
	for (i = 0; done < length; i++, done += step)
		memcpy(to + done, copy->more_bytes[i], min(length - done, step));
}

static void irdma_decode_payload(const struct irdma_qp *iqp, struct softhca_send *wr,
				 const struct irdma_wqe *copy, u64 header)
{
	if (header & IRDMA_WQE_IMMEDIATE) {
		wr->imm_data = cpu_to_be32(le64_to_cpu(copy->immediate));
		if (wr->opcode == IB_WR_SEND)
			wr->opcode = IB_WR_SEND_WITH_IMM;
		else if (wr->opcode == IB_WR_RDMA_WRITE)
			wr->opcode = IB_WR_RDMA_WRITE_WITH_IMM;
		else
			wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
	}
	if (header & IRDMA_WQE_INLINE)
		irdma_add_inline(iqp, &wr->wqe, copy, FIELD_GET(IRDMA_WQE_INLINE_LENGTH, header));
	else
		irdma_add_fragments(iqp, &wr->wqe, copy, header);
}

static void irdma_decode_destination(const struct softhca_qp *qp, struct softhca_send *wr,
				     const struct irdma_wqe *copy, u64 header)
{
	wr->ud.qpn = le64_get_bits(copy->destination, IRDMA_UD_QPN);
	wr->ud.qkey = le64_get_bits(copy->destination, IRDMA_UD_QKEY);
	if (!softhca_ah_find(qp, FIELD_GET(IRDMA_WQE_AH, header), wr))
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
}

static void irdma_decode_remote(struct softhca_send *wr, const struct irdma_wqe *copy, u64 header)
{
	wr->remote.address = le64_to_cpu(copy->remote_address);
	wr->remote.rkey = FIELD_GET(IRDMA_WQE_RKEY, header);
}

static void irdma_decode_bind(struct softhca_send *wr, const struct irdma_wqe *copy, u64 header)
{
	wr->bind.address = le64_to_cpu(copy->window_address);
	wr->bind.length = le64_to_cpu(copy->window_length);
	wr->bind.rkey = le64_get_bits(copy->window_keys, IRDMA_BIND_WINDOW_KEY);
	wr->bind.mr_key = le64_get_bits(copy->window_keys, IRDMA_BIND_REGION_KEY);
	wr->bind.type = header & IRDMA_BIND_TYPE_1 ? IB_MW_TYPE_1 : IB_MW_TYPE_2;
	wr->bind.access = (header & IRDMA_BIND_READ ? IB_ACCESS_REMOTE_READ : 0) |
			  (header & IRDMA_BIND_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
			  (header & IRDMA_BIND_VA_BASED ? 0 : IB_ZERO_BASED);
}

static void irdma_decode_send(const struct softhca_qp *qp, struct softhca_send *wr,
			      const struct irdma_wqe *copy, u64 header)
{
	const struct irdma_qp *iqp = qp->object.priv;

	switch (FIELD_GET(IRDMA_WQE_OPCODE, header)) {
	case IRDMA_OP_SEND_SOLICITED:
		wr->flags |= IB_SEND_SOLICITED;
		fallthrough;
	case IRDMA_OP_SEND:
		wr->opcode = IB_WR_SEND;
		if (qp->type == IB_QPT_UD)
			irdma_decode_destination(qp, wr, copy, header);
		break;
	case IRDMA_OP_SEND_INV_SOLICITED:
		wr->flags |= IB_SEND_SOLICITED;
		fallthrough;
	case IRDMA_OP_SEND_INV:
		wr->opcode = IB_WR_SEND_WITH_INV;
		wr->invalidate_rkey = FIELD_GET(IRDMA_WQE_RKEY, header);
		break;
	case IRDMA_OP_WRITE_SOLICITED:
		wr->flags |= IB_SEND_SOLICITED;
		fallthrough;
	case IRDMA_OP_WRITE:
		wr->opcode = IB_WR_RDMA_WRITE;
		irdma_decode_remote(wr, copy, header);
		break;
	case IRDMA_OP_READ:
		wr->opcode = IB_WR_RDMA_READ;
		irdma_decode_remote(wr, copy, header);
		break;
	case IRDMA_OP_BIND:
		wr->opcode = IB_WR_BIND_MW;
		irdma_decode_bind(wr, copy, header);
		if (iqp->is_x722)
			swap(wr->bind.rkey, wr->bind.mr_key);
		return;
	case IRDMA_OP_LOCAL_INV:
		wr->opcode = IB_WR_LOCAL_INV;
		wr->invalidate_rkey = irdma_fragment_key(iqp, &copy->first);
		return;
	case IRDMA_OP_NOP:
		wr->opcode = SOFTHCA_WR_NOP;
		return;
	default:
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
		return;
	}
	irdma_decode_payload(iqp, wr, copy, header);
}

static u32 irdma_left_in_chunk(const struct irdma_qp *iqp)
{
	u32 chunk = iqp->is_x722 ? X722_CHUNK_QUANTA : IRDMA_CHUNK_QUANTA;

	return chunk - (iqp->sq.next & (chunk - 1));
}

/* Padding fills the end of a chunk that has no room for the next WQE. */
static bool irdma_is_padding(u32 position, u64 header)
{
	return FIELD_GET(IRDMA_WQE_OPCODE, header) == IRDMA_OP_NOP &&
	       !(header & IRDMA_WQE_SIGNALED) && position % IRDMA_CHUNK_QUANTA;
}

static bool irdma_find_send(struct irdma_queue *sq, u64 *header)
{
	for (; irdma_posted(sq, sq->next, header); sq->next++)
		if (!irdma_is_padding(sq->next, *header))
			return true;
	return false;
}

/* The ABI lets a provider skip the doorbell unless the device is seen to wait at its WQE. */
static bool irdma_await_send(struct irdma_qp *iqp, u64 *header)
{
	struct irdma_queue *sq = &iqp->sq;

	/* A second round follows padding only, and ends at the start of a chunk. */
	while (!irdma_find_send(sq, header)) {
		if (iqp->published_tail == sq->next)
			return false;
		iqp->published_tail = sq->next;
		softhca_mem_store_le64(&iqp->shadow, IRDMA_SHADOW_SQ_TAIL,
				       sq->next & (sq->quanta - 1));
		/* Pairs with the provider's, between setting a valid bit and reading the tail. */
		smp_mb();
	}
	return true;
}

bool irdma_fetch_send(struct softhca_qp *qp, struct softhca_send *wr)
{
	struct irdma_qp *iqp = qp->object.priv;
	struct irdma_queue *sq = &iqp->sq;
	struct irdma_wqe copy;
	u32 quanta;
	u64 header;

	if (!irdma_await_send(iqp, &header))
		return false;

	wr->wqe.cookie = FIELD_PREP(IRDMA_COOKIE_POSITION, sq->next) |
			 FIELD_PREP(IRDMA_COOKIE_OPCODE, FIELD_GET(IRDMA_WQE_OPCODE, header));
	wr->flags = (header & IRDMA_WQE_SIGNALED ? IB_SEND_SIGNALED : 0) |
		    (header & IRDMA_WQE_FENCE ? IB_SEND_FENCE : 0);
	wr->pushed = header & IRDMA_WQE_PUSHED;

	quanta = irdma_send_quanta(iqp, header);
	if (quanta <= irdma_left_in_chunk(iqp)) {
		softhca_mem_read(&sq->ring, irdma_offset(sq, sq->next), &copy,
				 quanta * IRDMA_QUANTUM);
		irdma_decode_send(qp, wr, &copy, header);
	} else {
		quanta = irdma_left_in_chunk(iqp);
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
	}
	sq->next += quanta;
	return true;
}

static bool irdma_find_recv(struct irdma_queue *rq, u64 *header)
{
	if (irdma_posted(rq, rq->next, header))
		return true;
	if (irdma_posted(rq, rq->next - rq->stride, header))
		return false;

	/*
	 * The WQE that we took last has been replaced. The provider can get a lap
	 * ahead while it flushes, since it then completes receives without us.
	 */
	rq->next += rq->quanta;
	return irdma_posted(rq, rq->next, header);
}

bool irdma_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe)
{
	struct irdma_qp *iqp = qp->object.priv;
	struct irdma_queue *rq = &iqp->rq;
	struct irdma_wqe copy;
	u32 quanta;
	u64 header;

	if (!irdma_find_recv(rq, &header))
		return false;

	wqe->cookie = FIELD_PREP(IRDMA_COOKIE_POSITION, rq->next);
	quanta = irdma_fragment_quanta(header);
	if (quanta <= rq->stride) {
		softhca_mem_read(&rq->ring, irdma_offset(rq, rq->next), &copy,
				 quanta * IRDMA_QUANTUM);
		irdma_add_fragments(iqp, wqe, &copy, header & IRDMA_WQE_MORE_FRAGS);
	} else {
		wqe->status = IB_WC_LOC_QP_OP_ERR;
	}
	rq->next += rq->stride;
	return true;
}
