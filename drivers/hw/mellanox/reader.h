/* SPDX-License-Identifier: GPL-2.0 */
/* Walking a send WQE of any family. Each function returns false if it is malformed. */
#ifndef MLNX_READER_H
#define MLNX_READER_H

#include "segments.h"

/**
 * struct mlnx_reader - the unread part of a WQE, from @at to @end; both start on a unit
 * @lap: if not 0, the WQE runs past the end of @ring, and goes on so many bytes earlier
 * @takes_header: pointers may follow inline data
 */
struct mlnx_reader {
	const struct softhca_mem *ring;
	size_t at;
	size_t end;
	u32 lap;
	bool takes_header;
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

bool mlnx_take_wrapped(struct mlnx_reader *reader, void *to, size_t length);

static inline bool mlnx_take(struct mlnx_reader *reader, void *to, size_t length)
{
	if (unlikely(reader->lap))
		return mlnx_take_wrapped(reader, to, length);
	return mlnx_skip(reader, length) &&
	       softhca_mem_read(reader->ring, reader->at - length, to, length);
}

bool mlnx_take_bind(struct mlnx_reader *reader, struct softhca_send *wr, struct mlnx_bind_seg *seg);
bool mlnx_take_transfer(struct mlnx_reader *reader, struct softhca_send *wr);

#endif
