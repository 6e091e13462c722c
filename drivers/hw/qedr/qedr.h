/* SPDX-License-Identifier: GPL-2.0 */
/* QLogic FastLinQ: our state for each of its queues. */
#ifndef SOFTHCA_QEDR_H
#define SOFTHCA_QEDR_H

#include <softhca/qedr-abi.h>
#include <softhca/softhca.h>

#include "layout.h"

struct qedr_context {
	bool has_records;
};

/**
 * struct qedr_doorbell - where the provider publishes a queue's count
 * @slot: in the doorbell area
 * @record: its recovery record, written just after @slot; empty for an older provider
 */
struct qedr_doorbell {
	struct softhca_mem slot;
	struct softhca_mem record;
};

/**
 * struct qedr_ring - WQEs of varying size, which may straddle the end
 * @mem: a whole number of elements, not a power of two
 * @next: the offset of the next WQE
 * @fetched: how many WQEs have been taken
 */
struct qedr_ring {
	struct softhca_mem mem;
	u32 next;
	u32 fetched;
};

struct qedr_wq {
	struct qedr_ring ring;
	struct qedr_doorbell doorbell;
};

/**
 * struct qedr_qp - a queue pair
 * @sq: its send queue
 * @rq: its receive queue, if it has one
 * @handle: what its CQEs must carry
 * @previous_elements: the size of the last send, which the next one repeats
 */
struct qedr_qp {
	struct qedr_wq sq;
	struct qedr_wq rq;
	u64 handle;
	u8 previous_elements;
};

/* @elements: how many have been taken */
struct qedr_srq {
	struct qedr_ring ring;
	struct softhca_mem producers;
	u32 elements;
};

/**
 * struct qedr_cq - a completion queue
 * @doorbell: the consumer's count, and its requests for events
 * @slots: in the ring; one always stays empty
 * @next: the slot to write
 * @toggle: marks the entries of this lap
 * @produced: how many entries have been written
 * @consumed: the consumer's count, as last read
 */
struct qedr_cq {
	struct qedr_doorbell doorbell;
	u32 slots;
	u32 next;
	u32 toggle;
	u32 produced;
	u32 consumed;
};

/* A QP's receive queue has an even id, and its send queue the next. */
static inline u32 qedr_wq_id(const struct softhca_qp *qp, bool is_send)
{
	return 2 * (qp->object.id - QEDR_FIRST_QPN) + is_send;
}

static inline void qedr_doorbell_clear(const struct qedr_doorbell *doorbell)
{
	softhca_mem_fill(&doorbell->slot, 0, 0, doorbell->slot.length);
	softhca_mem_store_le64(&doorbell->record, 0, 0);
}

extern const struct softhca_abi qedr_abi;
extern const struct softhca_abi qedr_iw_abi;
extern const struct softhca_format qedr_format;
extern const struct softhca_doorbell_layout qedr_doorbells;

bool qedr_fetch_send(struct softhca_qp *qp, struct softhca_send *wr);
bool qedr_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe);
void qedr_reset(struct softhca_qp *qp);
bool qedr_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe);
u32 qedr_srq_posted(struct softhca_srq *srq);

#define QEDR_DPM_ROCE \
	(QEDR_DPM_TYPE_ROCE_ENHANCED | QEDR_DPM_TYPE_ROCE_LEGACY | QEDR_DPM_TYPE_ROCE_EDPM_MODE)

void qedr_describe_push(const struct softhca_context *ctx, u8 modes,
			const struct qedr_alloc_ucontext_req *req,
			struct qedr_alloc_ucontext_resp *resp);
void qedr_take_push(struct softhca_qp *qp, u64 word);

void qedr_cq_start(struct softhca_cq *cq);
bool qedr_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc);
enum softhca_arm qedr_armed(struct softhca_cq *cq);
bool qedr_cq_empty(struct softhca_cq *cq);

#endif
