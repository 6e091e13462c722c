// SPDX-License-Identifier: GPL-2.0
/* Which WQE comes next. There is no ownership bit: doorbells, links and records say. */
#include "mthca.h"
#include "../mellanox/umap.h"

static u64 make_link(u32 address, u64 rest)
{
	return FIELD_PREP(MTHCA_LINK_ADDRESS, address / MTHCA_WQE_ALIGN) |
	       (rest & ~MTHCA_LINK_ADDRESS);
}

static u32 doorbell_address(u64 value)
{
	return FIELD_GET(MTHCA_DB_ADDRESS, value) * MTHCA_WQE_ALIGN;
}

/* Return: the link, less its address, that a send doorbell repeats. */
static u64 send_doorbell_link(u64 value)
{
	return FIELD_PREP(MTHCA_LINK_OPCODE, FIELD_GET(MTHCA_SEND_DB_OPCODE, value)) |
	       FIELD_PREP(MTHCA_LINK_SIZE, FIELD_GET(MTHCA_SEND_DB_SIZE, value)) |
	       (value & MTHCA_SEND_DB_FENCE ? MTHCA_LINK_FENCE : 0) | MTHCA_LINK_DOORBELL;
}

static u64 follow(const struct softhca_mem *ring, u64 link)
{
	return softhca_mem_load_be64(ring, mthca_link_address(link));
}

static size_t note_offset(const struct mthca_wq *wq, u32 count)
{
	return count * sizeof(u64) & (wq->notes.length - 1);
}

/* Return: false if @link names no slot of @wq, or every slot is posted already. */
static bool note(struct mthca_wq *wq, u64 link)
{
	u32 offset = mthca_link_address(link) - wq->offset;

	if (offset >= wq->slots * wq->stride || !IS_ALIGNED(offset, wq->stride))
		return false;
	if (wq->noted - wq->fetched == wq->slots)
		return false;
	softhca_mem_store_le64(&wq->notes, note_offset(wq, wq->noted++), link);
	return true;
}

static bool take_note(struct mthca_wq *wq, u64 *link)
{
	if (wq->fetched == wq->noted)
		return false;
	*link = softhca_mem_load_le64(&wq->notes, note_offset(wq, wq->fetched++));
	return true;
}

static bool fetch_noted_send(struct softhca_qp *qp, struct softhca_send *wr)
{
	struct mthca_qp *mqp = qp->object.priv;
	u64 link;

	if (!take_note(&mqp->sq, &link))
		return false;
	mthca_decode_send(qp, link, wr);
	wr->continues_batch = !(link & MTHCA_LINK_DOORBELL);
	return true;
}

static void reset_wq(struct mthca_wq *wq)
{
	wq->counter = 0;
	wq->noted = 0;
	wq->fetched = 0;
}

static void mthca_reset(struct softhca_qp *qp)
{
	struct mthca_qp *mqp = qp->object.priv;

	reset_wq(&mqp->sq);
	reset_wq(&mqp->rq);
}

/* The doorbell has no count: a batch ends at an empty link, or at the next batch's. */
static bool tavor_ring_send(struct softhca_qp *qp, u64 value)
{
	u64 link = make_link(doorbell_address(value), send_doorbell_link(value));
	struct mthca_qp *mqp = qp->object.priv;

	do {
		if (!note(&mqp->sq, link))
			return false;
		link = follow(&mqp->ring, link);
	} while (link & MTHCA_LINK_SIZE && !(link & MTHCA_LINK_DOORBELL));
	return true;
}

static bool tavor_note_recvs(struct mthca_wq *wq, const struct softhca_mem *ring, u64 value)
{
	u64 link = make_link(doorbell_address(value), FIELD_GET(MTHCA_RECV_DB_SIZE, value));
	u32 count = FIELD_GET(MTHCA_RECV_DB_COUNT, value) ?: FIELD_MAX(MTHCA_RECV_DB_COUNT) + 1;

	for (; count; count--, link = follow(ring, link))
		if (!note(wq, link))
			return false;
	return true;
}

static bool tavor_ring_recv(struct softhca_qp *qp, u64 value)
{
	struct mthca_qp *mqp = qp->object.priv;

	return tavor_note_recvs(&mqp->rq, &mqp->ring, value);
}

static bool tavor_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe)
{
	struct mthca_qp *mqp = qp->object.priv;
	u64 link;

	if (!take_note(&mqp->rq, &link))
		return false;
	mthca_decode_tavor_recv(qp, link, wqe);
	return true;
}

/* No one QP is to blame for a broken list, so it merely ends at the break. */
static void tavor_ring_srq(struct softhca_srq *srq, u64 value)
{
	struct mthca_srq *msrq = srq->object.priv;

	tavor_note_recvs(&msrq->wq, &msrq->ring, value);
}

static bool tavor_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe)
{
	struct mthca_srq *msrq = srq->object.priv;
	u64 link;

	if (!take_note(&msrq->wq, &link))
		return false;
	mthca_decode_marked_recv(&msrq->ring, mthca_link_address(link), srq->max_sge, wqe);
	return true;
}

static u32 tavor_srq_posted(struct softhca_srq *srq)
{
	struct mthca_srq *msrq = srq->object.priv;

	return msrq->wq.noted - msrq->wq.fetched;
}

/* Return: how many WQEs the record counts that have not been noticed. */
static u16 arbel_unnoticed(const struct mthca_wq *wq)
{
	return softhca_record_pending(&wq->record, wq->counter);
}

static u32 arbel_address(const struct mthca_wq *wq, u32 counter)
{
	return mthca_slot_address(wq, counter & (wq->slots - 1));
}

/* A record that counts more than the ring holds makes one failed request, not thousands. */
static void arbel_fail_record(struct mthca_wq *wq, u16 unnoticed, struct softhca_wqe *wqe)
{
	wqe->cookie = arbel_address(wq, wq->counter);
	wqe->status = IB_WC_LOC_QP_OP_ERR;
	wq->counter += unnoticed;
}

/* Arbel's slots go round in order. */
static bool arbel_note_send(struct mthca_wq *sq, u64 link)
{
	return note(sq, make_link(arbel_address(sq, sq->counter++), link));
}

static u64 arbel_previous_link(const struct mthca_qp *mqp)
{
	return softhca_mem_load_be64(&mqp->ring, arbel_address(&mqp->sq, mqp->sq.counter - 1));
}

/*
 * After the provider has refused a request, it puts the next WQE's link in that WQE's own
 * slot, and leaves a stale one where it belongs. The doorbell is right even then.
 */
static bool arbel_ring_send(struct softhca_qp *qp, u64 value)
{
	struct mthca_qp *mqp = qp->object.priv;
	struct mthca_wq *sq = &mqp->sq;
	u16 count = arbel_unnoticed(sq);
	u64 link = arbel_previous_link(mqp);

	if (count > sq->slots)
		return false;
	if (value & MTHCA_SEND_DB_COUNT && FIELD_GET(MTHCA_SEND_DB_COUNTER, value) == sq->counter) {
		link = send_doorbell_link(value);
		/* The record may by now count requests that have doorbells of their own. */
		count = min_t(u16, count, FIELD_GET(MTHCA_SEND_DB_COUNT, value));
	}
	for (; count; count--, link = arbel_previous_link(mqp))
		if (!arbel_note_send(sq, link))
			return false;
	return true;
}

/* With no doorbell to go by, a misplaced link can be used until the next post overwrites it. */
static u64 arbel_polled_link(const struct mthca_qp *mqp)
{
	u32 address = arbel_address(&mqp->sq, mqp->sq.counter);
	u64 own = softhca_mem_load_be64(&mqp->ring, address);

	if (own & MTHCA_LINK_SIZE && mthca_link_address(own) == address)
		return own;
	return arbel_previous_link(mqp);
}

static bool arbel_fetch_send(struct softhca_qp *qp, struct softhca_send *wr)
{
	struct mthca_qp *mqp = qp->object.priv;
	struct mthca_wq *sq = &mqp->sq;
	u16 count;

	if (fetch_noted_send(qp, wr))
		return true;
	/* The record runs ahead of a doorbell that is on its way. */
	if (READ_ONCE(qp->object.ctx->traps_doorbells))
		return false;

	count = arbel_unnoticed(sq);
	if (!count || !sq->slots)
		return false;
	if (count > sq->slots) {
		arbel_fail_record(sq, count, &wr->wqe);
		return true;
	}
	return arbel_note_send(sq, arbel_polled_link(mqp)) && fetch_noted_send(qp, wr);
}

static bool arbel_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe)
{
	struct mthca_qp *mqp = qp->object.priv;
	struct mthca_wq *rq = &mqp->rq;
	u16 count = arbel_unnoticed(rq);

	if (!count || !rq->slots)
		return false;
	if (count > rq->slots)
		arbel_fail_record(rq, count, wqe);
	else
		mthca_decode_marked_recv(&mqp->ring, arbel_address(rq, rq->counter++),
					 qp->cap.max_recv_sge, wqe);
	return true;
}

/* A record that counts more than the SRQ holds leaves it empty. */
static u32 arbel_srq_posted(struct softhca_srq *srq)
{
	struct mthca_srq *msrq = srq->object.priv;
	u16 count = arbel_unnoticed(&msrq->wq);

	return count < msrq->wq.slots ? count : 0;
}

/* Polling a WQE's completion relinks its slot, so the link is read now. */
static bool arbel_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe)
{
	struct mthca_srq *msrq = srq->object.priv;
	struct mthca_wq *wq = &msrq->wq;
	u32 address = arbel_address(wq, wq->next_slot);

	if (!arbel_srq_posted(srq))
		return false;
	wq->counter++;
	wq->next_slot =
		mthca_link_address(softhca_mem_load_be64(&msrq->ring, address)) / wq->stride;
	mthca_decode_marked_recv(&msrq->ring, address, srq->max_sge, wqe);
	return true;
}

#define MTHCA_COMMON_FORMAT					\
	.context_size = sizeof(struct mlnx_umap_context),	\
	.cq_size = sizeof(struct mthca_cq),			\
	.qp_size = sizeof(struct mthca_qp),			\
	.srq_size = sizeof(struct mthca_srq),			\
	.reset = mthca_reset,					\
	.write_cqe = mthca_write_cqe,				\
	.cq_empty = mthca_cq_empty,				\
	.switch_ring = mthca_switch_ring

const struct softhca_format tavor_format = {
	MTHCA_COMMON_FORMAT,
	.flush = SOFTHCA_FLUSH_BATCH,
	.sq_doorbell = tavor_ring_send,
	.fetch_send = fetch_noted_send,
	.rq_doorbell = tavor_ring_recv,
	.fetch_recv = tavor_fetch_recv,
	.srq_doorbell = tavor_ring_srq,
	.fetch_srq = tavor_fetch_srq,
	.srq_posted = tavor_srq_posted,
	.cq_doorbell = tavor_ring_cq,
};

const struct softhca_format arbel_format = {
	MTHCA_COMMON_FORMAT,
	.sq_doorbell = arbel_ring_send,
	.fetch_send = arbel_fetch_send,
	.fetch_recv = arbel_fetch_recv,
	.fetch_srq = arbel_fetch_srq,
	.srq_posted = arbel_srq_posted,
	.cq_doorbell = arbel_ring_cq,
	.armed = arbel_armed,
	.disarm = arbel_disarm,
};
