/* SPDX-License-Identifier: GPL-2.0 */
/* Emulex OneConnect: our state for each of its queues. */
#ifndef SOFTHCA_OCRDMA_H
#define SOFTHCA_OCRDMA_H

#include <softhca/ocrdma-abi.h>
#include <softhca/softhca.h>

#include "layout.h"

/**
 * struct ocrdma_context - what a context maps beside its queues
 * @ah_table: a word for each address handle, through which the provider learns its id
 * @idle_page: stands in for the doorbell page of a CQ that raises no events, and is
 *	the DPP page of every PD
 * @idle_page_offset: where it is mapped from
 */
struct ocrdma_context {
	struct softhca_mem ah_table;
	struct softhca_mem idle_page;
	u64 idle_page_offset;
};

/**
 * struct ocrdma_queue - a send, receive or shared receive ring
 * @ring: its memory
 * @stride: the bytes in a slot
 * @slots: a power of two; one always stays empty
 * @next: the slot to fetch from
 * @pending: the slots from there on that a doorbell has announced
 */
struct ocrdma_queue {
	struct softhca_mem ring;
	u32 stride;
	u32 slots;
	u32 next;
	u32 pending;
};

/**
 * struct ocrdma_dpp - a QP's push mode
 * @slot: where the provider copies its inline WQEs; empty if it has none
 * @cq: the word of its DPP CQ, if it has one
 * @taken: how many of those WQEs have been fetched
 */
struct ocrdma_dpp {
	struct softhca_mem slot;
	struct softhca_mem cq;
	u16 taken;
};

struct ocrdma_qp {
	struct ocrdma_dpp dpp;
	struct ocrdma_queue sq;
	struct ocrdma_queue rq;
	bool receive_failed;
};

struct ocrdma_cq {
	u32 produced;
};

extern const struct softhca_abi ocrdma_abi;
extern const struct softhca_format ocrdma_format;
extern const struct softhca_doorbell_layout ocrdma_doorbells;

int ocrdma_queue_alloc(struct softhca_object *owner, struct ocrdma_queue *queue, u32 *depth,
		       u32 stride);
bool ocrdma_ring_send(struct softhca_qp *qp, u64 count);
bool ocrdma_fetch_send(struct softhca_qp *qp, struct softhca_send *wr);
bool ocrdma_ring_recv(struct softhca_qp *qp, u64 count);
bool ocrdma_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe);
void ocrdma_reset(struct softhca_qp *qp);
void ocrdma_ring_srq(struct softhca_srq *srq, u64 count);
bool ocrdma_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe);
u32 ocrdma_srq_posted(struct softhca_srq *srq);

int ocrdma_dpp_create(struct softhca_qp *qp, const struct ocrdma_create_qp_ureq *req,
		      struct ocrdma_create_qp_uresp *resp);
bool ocrdma_dpp_take(struct ocrdma_dpp *dpp);

void ocrdma_ring_cq(struct softhca_cq *cq, u64 arm);
bool ocrdma_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc);
bool ocrdma_cq_exceeds(const struct softhca_cq *cq, u32 count);
bool ocrdma_cq_empty(struct softhca_cq *cq);

#endif
