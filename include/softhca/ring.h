/* SPDX-License-Identifier: GPL-2.0 */
/* What the formats of most adapters do in the same way. */
#ifndef SOFTHCA_RING_H
#define SOFTHCA_RING_H

#include <linux/unaligned.h>
#include <softhca/objects.h>

static __always_inline void __softhca_publish_cqe(const struct softhca_mem *ring, size_t offset,
						  const u8 *cqe, size_t body, size_t owner_size)
{
	softhca_mem_write(ring, offset, cqe, body);
	if (owner_size == sizeof(u8))
		softhca_mem_store_u8(ring, offset + body, cqe[body]);
	else if (owner_size == sizeof(u32))
		softhca_mem_store_le32(ring, offset + body, get_unaligned_le32(cqe + body));
	else
		softhca_mem_store_le64(ring, offset + body, get_unaligned_le64(cqe + body));
}

/**
 * softhca_publish_cqe() - write a CQE so that the consumer never sees part of one
 * @ring: the CQ's
 * @offset: of the slot
 * @cqe: points to the structure, in the ring's byte order
 * @owner: its last member, of 1, 4 or 8 bytes, which hands the slot to the consumer
 */
#define softhca_publish_cqe(ring, offset, cqe, owner) do {				\
	BUILD_BUG_ON(offsetofend(typeof(*(cqe)), owner) != sizeof(*(cqe)));		\
	__softhca_publish_cqe(ring, offset, (const u8 *)(cqe),				\
			      offsetof(typeof(*(cqe)), owner), sizeof((cqe)->owner));	\
} while (0)

/**
 * softhca_checked_consumer_index() - take up the count of polled CQEs that a consumer reports
 * @produced: the CQEs written so far
 * @consumed: the last count that was believed; both run freely
 * @reported: the consumer's count
 * @mask: the bits of it that the format carries
 *
 * Return: the new count. A report that goes back, or past @produced, changes nothing.
 */
static inline u32 softhca_checked_consumer_index(u32 produced, u32 consumed, u32 reported, u32 mask)
{
	return produced - min((produced - reported) & mask, produced - consumed);
}

/*
 * A doorbell record holds the low 16 bits of a running count of posts, in a big-endian word.
 * Return: how far it is ahead of @fetched. The caller compares that with the queue's size.
 */
static inline u16 softhca_record_pending(const struct softhca_mem *record, u32 fetched)
{
	return softhca_mem_load_be32(record, 0) - fetched;
}

/* For a CQ's hooks. A request for solicited completions does not weaken one for any. */
static inline void softhca_cq_arm(struct softhca_cq *cq, enum softhca_arm arm)
{
	cq->arm = max(cq->arm, arm);
}

#endif
