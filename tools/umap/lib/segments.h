/* SPDX-License-Identifier: GPL-2.0 */
/* What the three families' WQEs, CQEs and doorbells have in common. All is big-endian. */
#ifndef UMAP_SEGMENTS_H
#define UMAP_SEGMENTS_H

#include "library.h"

/* A WQE's size counts these. The first is the family's own header. */
#define WQE_UNIT		16
#define WQE_FENCE		0x40	/* beside the size */

#define SEND_DOORBELL		0x10
#define CQ_DOORBELL		0x20
#define QUEUE_NUMBER_SHIFT	8
#define CQ_COMMAND_SHIFT	24
#define CQ_SEQUENCE_SHIFT	28

/* Counts of WQEs in records and doorbells have 16 bits. */
#define WQE_COUNTER_MASK	0xffff

uint8_t wqe_opcode(const struct umap_send *send);
uint32_t wqe_flags(const struct umap_send *send);
uint32_t write_send_segments(void *wqe, const struct umap_send *send, size_t inline_block);
uint32_t write_scatter_list(void *list, uint32_t room, const struct umap_sge *sges, uint32_t count);
void post_by_record(struct work_queue *queue, void *list, const struct umap_sge *sges,
		    uint32_t count);
void post_srq_by_record(struct umap_srq *srq, uint32_t slot, const struct umap_sge *sges,
			uint32_t count);
enum umap_status decode_syndrome(uint8_t syndrome);

/* Arbel and Hermon number their arm requests, from 1, so that each raises one event. */
static inline uint32_t arm_sequence(const struct umap_cq *cq)
{
	return (cq->events + 1) % 4;
}

static inline uint32_t arm_command(enum umap_arm when)
{
	return when == UMAP_ARM_SOLICITED ? 1 : 2;
}

#endif
