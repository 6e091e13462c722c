// SPDX-License-Identifier: GPL-2.0
/* The parts of a WQE that follow its header. */
#include "segments.h"

#define WQE_SOLICITED	(1 << 1)
#define WQE_SIGNALED	(1 << 3)
#define WITH_IMMEDIATE	1		/* added to an opcode */
#define END_LKEY	0x100		/* ends a scatter list that does not fill its WQE */
#define INLINE_DATA	0x80000000	/* in a length: the bytes follow at once */

struct data_segment {
	__be32 length;
	__be32 lkey;
	__be64 address;
};

struct remote_segment {
	__be64 address;
	__be32 rkey;
	__be32 reserved;
};

struct atomic_segment {
	__be64 operand;
	__be64 compare;
};

uint8_t wqe_opcode(const struct umap_send *send)
{
	static const uint8_t opcodes[] = {
		[UMAP_WRITE] = 0x08,
		[UMAP_SEND] = 0x0a,
		[UMAP_READ] = 0x10,
		[UMAP_COMPARE_SWAP] = 0x11,
		[UMAP_FETCH_ADD] = 0x12,
	};

	return opcodes[send->opcode] + (send->flags & UMAP_IMMEDIATE ? WITH_IMMEDIATE : 0);
}

uint32_t wqe_flags(const struct umap_send *send)
{
	return (send->flags & UMAP_SIGNALED ? WQE_SIGNALED : 0) |
	       (send->flags & UMAP_SOLICITED ? WQE_SOLICITED : 0);
}

/* Empty buffers are left out: the cards read a length of 0 as 2 GiB. Return: how many are left. */
static uint32_t write_list(struct data_segment *list, const struct umap_sge *sges, uint32_t count)
{
	uint32_t written = 0;

	for (uint32_t i = 0; i < count; i++)
		if (sges[i].length)
			list[written++] = (struct data_segment) {
				.length = htobe32(sges[i].length),
				.lkey = htobe32(sges[i].lkey),
				.address = htobe64((uintptr_t)sges[i].address),
			};
	return written;
}

/* A run of data has its length before it, and ends where a @block does. Return: the end. */
static size_t write_inline(uint8_t *wqe, size_t at, const struct umap_send *send, size_t block)
{
	__be32 *header = NULL;
	uint32_t run = 0;

	for (uint32_t i = 0; i < send->num_sges; i++) {
		const uint8_t *from = send->sges[i].address;
		size_t left = send->sges[i].length, part;

		for (; left; left -= part, from += part, at += part) {
			if (!header || at % block == 0) {
				header = (__be32 *)(wqe + at);
				at += sizeof(*header);
				run = 0;
			}
			part = MIN(left, block - at % block);
			memcpy(wqe + at, from, part);
			run += part;
			*header = htobe32(INLINE_DATA | run);
		}
	}
	return at;
}

/* Return: the size of the whole WQE, in units. */
uint32_t write_send_segments(void *wqe, const struct umap_send *send, size_t inline_block)
{
	size_t at = WQE_UNIT;

	if (send->opcode != UMAP_SEND) {
		*(struct remote_segment *)(wqe + at) = (struct remote_segment) {
			.address = htobe64(send->remote_address),
			.rkey = htobe32(send->rkey),
		};
		at += sizeof(struct remote_segment);
	}
	if (is_atomic(send)) {
		*(struct atomic_segment *)(wqe + at) = (struct atomic_segment) {
			.operand = htobe64(send->operand),
			.compare = htobe64(send->compare),
		};
		at += sizeof(struct atomic_segment);
	}
	if (send->flags & UMAP_INLINE)
		return howmany(write_inline(wqe, at, send, inline_block), WQE_UNIT);
	return at / WQE_UNIT + write_list(wqe + at, send->sges, send->num_sges);
}

/* @room is how many entries @list holds. Return: how many are in use. */
uint32_t write_scatter_list(void *list, uint32_t room, const struct umap_sge *sges, uint32_t count)
{
	struct data_segment *segments = list;
	uint32_t written = write_list(segments, sges, count);

	if (written < room)
		segments[written] = (struct data_segment) { .lkey = htobe32(END_LKEY) };
	return written;
}

/* On Arbel and Hermon a receive needs no doorbell: the record counts it. */
void post_by_record(struct work_queue *queue, void *list, const struct umap_sge *sges,
		    uint32_t count)
{
	write_scatter_list(list, queue->max_sges, sges, count);
	publish(queue->record.words, (queue->posted + 1) & WQE_COUNTER_MASK);
}

void post_srq_by_record(struct umap_srq *srq, uint32_t slot, const struct umap_sge *sges,
			uint32_t count)
{
	post_by_record(&srq->queue, wqe_at(&srq->queue, slot) + WQE_UNIT, sges, count);
}

enum umap_status decode_syndrome(uint8_t syndrome)
{
	static const enum umap_status statuses[] = {
		[0x01] = UMAP_LOCAL_LENGTH_ERROR,
		[0x02] = UMAP_LOCAL_OPERATION_ERROR,
		[0x04] = UMAP_LOCAL_PROTECTION_ERROR,
		[0x05] = UMAP_FLUSHED,
		[0x10] = UMAP_BAD_RESPONSE,
		[0x11] = UMAP_LOCAL_ACCESS_ERROR,
		[0x12] = UMAP_REMOTE_INVALID_REQUEST,
		[0x13] = UMAP_REMOTE_ACCESS_ERROR,
		[0x14] = UMAP_REMOTE_OPERATION_ERROR,
		[0x15] = UMAP_RETRIES_EXCEEDED,
		[0x16] = UMAP_RNR_RETRIES_EXCEEDED,
	};

	if (syndrome >= ARRAY_SIZE(statuses) || !statuses[syndrome])
		return UMAP_GENERAL_ERROR;
	return statuses[syndrome];
}
