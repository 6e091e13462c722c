/* SPDX-License-Identifier: GPL-2.0 */
/* Intel E810 and X722: their limits, and our state for each of their queues. */
#ifndef SOFTHCA_IRDMA_H
#define SOFTHCA_IRDMA_H

#include <softhca/softhca.h>
#include <softhca/irdma-abi.h>

#include "layout.h"

#define IRDMA_MAX_SGE		13
#define IRDMA_MAX_INLINE	101
#define IRDMA_MAX_QUANTA	SZ_32K
#define X722_MAX_SGE		3
#define X722_MAX_INLINE		48
#define X722_MAX_SQ_QUANTA	SZ_2K
#define X722_MAX_RQ_QUANTA	SZ_16K
#define IRDMA_MAX_CQ_SIZE	(SZ_1M - 1)
#define IRDMA_MAX_AH		IRDMA_WQE_AH	/* the highest id that a WQE can name */

/* The provider leaves room for an immediate in each completion, and for one spare. */
#define IRDMA_CQ_SLOTS(completions)	(2 * ((completions) + 1))

/* A request's cookie: its queue's position when it was fetched, and a send's opcode. */
#define IRDMA_COOKIE_POSITION	GENMASK_ULL(31, 0)
#define IRDMA_COOKIE_OPCODE	GENMASK_ULL(37, 32)

/**
 * struct irdma_context - one open of the device
 * @raw_depths: create_qp is told what the program asked for, not the rings' sizes
 * @push: the page for WQEs and the one for their doorbell, with their keys for mmap()
 * @abi_version: the provider's
 */
struct irdma_context {
	bool raw_depths;
	struct {
		struct softhca_mem page;
		u64 key;
	} push[2];
	u8 abi_version;
};

/**
 * struct irdma_queue - a send or receive queue
 * @quanta: its size, a power of two
 * @stride: the quanta of a receive WQE, or the most that a send is expected to take
 * @next: the position to fetch from: a count of quanta that runs on across laps
 */
struct irdma_queue {
	struct softhca_mem ring;
	u32 quanta;
	u32 stride;
	u32 next;
};

/**
 * struct irdma_qp - a queue pair
 * @region: the registration that holds both rings and the shadow area
 * @context: the provider's pointer to its own QP, which each CQE gives back
 * @published_tail: the position last written to the shadow area
 * @is_x722: its WQEs have the first generation's format
 * @is_iwarp: its CQEs name no packet's opcode
 */
struct irdma_qp {
	struct softhca_mem region;
	struct softhca_mem shadow;
	struct irdma_queue sq;
	struct irdma_queue rq;
	u64 context;
	u32 published_tail;
	bool is_x722;
	bool is_iwarp;
};

/**
 * struct irdma_cq - a completion queue, of cq->entries slots
 * @tail: the slot to write next
 * @odd_lap: whether that slot's valid bit is to be cleared
 * @resizes: how many rings have been replaced
 */
struct irdma_cq {
	struct softhca_mem shadow;
	u32 tail;
	bool odd_lap;
	u32 resizes;
};

extern const struct softhca_abi irdma_abi;
extern const struct softhca_abi irdma_iw_abi;
extern const struct softhca_abi x722_abi;
extern const struct softhca_format irdma_format;
extern const struct softhca_doorbell_layout irdma_doorbells;

bool irdma_fetch_send(struct softhca_qp *qp, struct softhca_send *wr);
bool irdma_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe);

int irdma_open_push(struct softhca_context *ctx);
void irdma_describe_push(const struct softhca_context *ctx, struct irdma_modify_qp_resp *resp);

bool irdma_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc);
enum softhca_arm irdma_armed(struct softhca_cq *cq);
void irdma_disarm(struct softhca_cq *cq);
int irdma_switch_ring(struct softhca_cq *cq);

#endif
