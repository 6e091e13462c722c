/* SPDX-License-Identifier: GPL-2.0 */
/* The rings of kernel consumers. */
#ifndef SOFTHCA_QUEUE_KERNEL_FORMAT_H
#define SOFTHCA_QUEUE_KERNEL_FORMAT_H

#include "queue/qp.h"

/*
 * A slot is a struct softhca_send or softhca_wqe, then its SGEs or inline bytes.
 * The counts run freely; each is released by its writer and acquired by the other side.
 * As on an adapter, a QP's slot is freed only when the consumer polls a completion for it or
 * for a later one. An SRQ's receives complete in any order, so theirs are freed when fetched.
 */
struct softhca_kernel_ring {
	struct softhca_mem mem;
	u32 depth;
	u32 max_sge;
	u32 stride;
	u32 slot_mask;
	spinlock_t post_lock;	/* writes of posted */
	u32 posted;
	u32 fetched;
	u32 freed;
};

struct softhca_kernel_qp {
	struct softhca_kernel_ring sq;
	struct softhca_kernel_ring rq;
};

/* Polling it frees the slots of @ring, if there is one, before the count @end. */
struct softhca_kernel_cqe {
	struct ib_wc wc;
	struct softhca_kernel_ring *ring;
	u32 end;
};

/* Under the CQ's lock. The ring is an array of struct softhca_kernel_cqe. */
struct softhca_kernel_cq {
	u32 first;
	u32 count;
};

static inline size_t softhca_kernel_slot(const struct softhca_kernel_ring *ring, u32 count)
{
	return (size_t)(count & ring->slot_mask) * ring->stride;
}

extern const struct softhca_abi softhca_kernel_abi;

bool softhca_kernel_cq_poll(struct softhca_cq *cq, struct ib_wc *wc);

#endif
