/* SPDX-License-Identifier: GPL-2.0 */
/* Walking a send WQE of Tavor, Arbel or Hermon. Each function returns false if it is malformed. */
#ifndef MLNX_READER_H
#define MLNX_READER_H

#include "segments.h"

/* The unread part of a WQE, from @at to @end. Both start on a unit. */
struct mlnx_reader {
	const struct softhca_mem *ring;
	size_t at;
	size_t end;
};

/* A WQE that claims to be longer than its slot has no bytes at all. */
static inline struct mlnx_reader mlnx_open_wqe(const struct softhca_mem *ring, size_t slot,
					       u32 stride, u32 units)
{
	u32 size = units * MLNX_WQE_UNIT;

	return (struct mlnx_reader) { ring, slot, slot + (size <= stride ? size : 0) };
}

static inline bool mlnx_skip(struct mlnx_reader *reader, size_t length)
{
	if (length > reader->end - reader->at)
		return false;
	reader->at += length;
	return true;
}

static inline bool mlnx_take(struct mlnx_reader *reader, void *to, size_t length)
{
	return mlnx_skip(reader, length) &&
	       softhca_mem_read(reader->ring, reader->at - length, to, length);
}

static inline bool mlnx_take_remote(struct mlnx_reader *reader, struct softhca_send *wr)
{
	struct mlnx_remote_seg seg;

	if (!mlnx_take(reader, &seg, sizeof(seg)))
		return false;
	wr->remote.address = be64_to_cpu(seg.address);
	wr->remote.rkey = be32_to_cpu(seg.rkey);
	return true;
}

static inline bool mlnx_take_atomic(struct mlnx_reader *reader, struct softhca_send *wr)
{
	struct mlnx_atomic_seg seg;

	if (!mlnx_take(reader, &seg, sizeof(seg)))
		return false;
	if (wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP) {
		wr->remote.compare_add = be64_to_cpu(seg.compare);
		wr->remote.swap = be64_to_cpu(seg.swap_add);
	} else {
		wr->remote.compare_add = be64_to_cpu(seg.swap_add);
	}
	return true;
}

/* Takes a bind as one of type 1. Hermon adds what it finds in @seg->kind. */
static inline bool mlnx_take_bind(struct mlnx_reader *reader, struct softhca_send *wr,
				  struct mlnx_bind_seg *seg)
{
	u32 rights;

	if (!mlnx_take(reader, seg, sizeof(*seg)))
		return false;
	rights = be32_to_cpu(seg->rights);
	wr->bind.type = IB_MW_TYPE_1;
	wr->bind.address = be64_to_cpu(seg->address);
	wr->bind.length = be64_to_cpu(seg->length);
	wr->bind.rkey = be32_to_cpu(seg->new_rkey);
	wr->bind.mr_key = be32_to_cpu(seg->lkey);
	wr->bind.access = (rights & MLNX_BIND_READ ? IB_ACCESS_REMOTE_READ : 0) |
			  (rights & MLNX_BIND_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
			  (rights & MLNX_BIND_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0);
	return true;
}

/* @reader has just passed the unit that starts with the count, and goes on with the bytes. */
static inline bool mlnx_take_inline(struct mlnx_reader *reader, struct softhca_wqe *wqe, u32 length)
{
	void *bytes;

	/* An empty SGE is written as an empty run, also between SGEs that are not inline. */
	if (!length)
		return true;
	reader->at -= MLNX_WQE_UNIT - sizeof(__be32);
	bytes = softhca_wqe_add_inline(wqe, length);
	if (!bytes || !mlnx_take(reader, bytes, length))
		return false;
	reader->at = ALIGN(reader->at, MLNX_WQE_UNIT);
	return true;
}

/* The rest of the WQE is pointers, or runs of inline data. */
static inline bool mlnx_take_gather(struct mlnx_reader *reader, struct softhca_wqe *wqe)
{
	struct mlnx_data_seg seg;

	while (mlnx_take(reader, &seg, sizeof(seg))) {
		u32 count = be32_to_cpu(seg.byte_count);

		if (!(count & MLNX_DATA_INLINE))
			mlnx_decode_data(wqe, &seg);
		else if (!mlnx_take_inline(reader, wqe, FIELD_GET(MLNX_DATA_LENGTH, count)))
			return false;
	}
	return true;
}

/* All that follows the first segment, and a datagram's address, in a request that moves data. */
static inline bool mlnx_take_transfer(struct mlnx_reader *reader, struct softhca_send *wr)
{
	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		if (!mlnx_take_remote(reader, wr))
			return false;
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		if (!mlnx_take_remote(reader, wr) || !mlnx_take_atomic(reader, wr))
			return false;
		break;
	default:
		break;
	}
	return mlnx_take_gather(reader, &wr->wqe);
}

#endif
