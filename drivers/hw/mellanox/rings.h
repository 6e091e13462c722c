/* SPDX-License-Identifier: GPL-2.0 */
/* The receive queues and SRQs that Hermon and its successors have in common. */
#ifndef MLNX_RINGS_H
#define MLNX_RINGS_H

#include "segments.h"

/**
 * struct mlnx_ring - a work queue's place in its buffer
 * @slots: a power of two, or 0 if the QP lacks this queue
 * @shift: log2 of a slot's size
 * @fetched: how many slots have been consumed; it runs freely
 */
struct mlnx_ring {
	u32 offset;
	u32 slots;
	u32 shift;
	u32 fetched;
};

/* The slots form a linked list, which starts at @head. An SRQ's priv starts with this. */
struct mlnx_srq {
	struct softhca_mem buffer;
	struct softhca_mem record;
	struct mlnx_ring ring;
	u16 head;
};

struct mlnx_cq_record {
	__be32 consumed;
	__be32 arm;
};

static inline size_t mlnx_ring_size(const struct mlnx_ring *ring)
{
	return (size_t)ring->slots << ring->shift;
}

static inline size_t mlnx_slot_offset(const struct mlnx_ring *ring, u32 index)
{
	return ring->offset + ((size_t)(index & (ring->slots - 1)) << ring->shift);
}

int mlnx_pin_ring(struct softhca_object *queue, struct softhca_mem *ring, u64 address,
		  size_t length, bool writable);
int mlnx_pin_record(struct softhca_object *queue, struct softhca_mem *record, u64 address,
		    size_t length, bool writable);

bool mlnx_fetch_recv(struct mlnx_ring *rq, const struct softhca_mem *buffer,
		     const struct softhca_mem *record, struct softhca_wqe *wqe);

size_t mlnx_lay_out_srq(struct softhca_srq *srq);
int mlnx_pin_srq(struct softhca_srq *srq, u64 buffer_address, u64 record_address);
bool mlnx_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe);
u32 mlnx_srq_posted(struct softhca_srq *srq);

#endif
