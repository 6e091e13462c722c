/* SPDX-License-Identifier: GPL-2.0 */
/* Emulex OneConnect: the layouts of its rings and doorbells, and our state for them. */
#ifndef SOFTHCA_OCRDMA_H
#define SOFTHCA_OCRDMA_H

#include <linux/bitfield.h>
#include <linux/sizes.h>
#include <softhca/softhca.h>

#define OCRDMA_FW_VERSION	"11.0.0.0"
#define OCRDMA_SEND_STRIDE	256
#define OCRDMA_RECV_STRIDE	128
#define OCRDMA_MAX_RING_BYTES	SZ_4M
/* Every CQ has the largest ring, since the provider cannot map another to resize it. */
#define OCRDMA_CQ_SLOTS		8192

/* Doorbells: 32-bit registers in one page. */
#define OCRDMA_DB_SRQ		0x000	/* the provider can unmap no other offset */
#define OCRDMA_DB_RQ		0x100
#define OCRDMA_DB_CQ		0x120
#define OCRDMA_DB_SQ		0x1c0

#define OCRDMA_DB_QUEUE_ID	GENMASK(15, 0)
#define OCRDMA_DB_SEND_COUNT	GENMASK(31, 16)
#define OCRDMA_DB_RECV_COUNT	GENMASK(31, 24)
#define OCRDMA_DB_CQ_ID_LOW	GENMASK(9, 0)
#define OCRDMA_DB_CQ_ID_HIGH	GENMASK(12, 11)
#define OCRDMA_DB_CQ_ARM	BIT(29)
#define OCRDMA_DB_CQ_SOLICITED	BIT(31)

/* A WQE: a header, a target unless it is a connected SEND, then SGEs or inline bytes. */
struct ocrdma_wqe_header {
	__le32 control;
	__le32 srq_tag;
	__le32 immediate;
	__le32 length;
};

#define OCRDMA_WQE_OPCODE	GENMASK(4, 0)
#define OCRDMA_WQE_SIGNALED	BIT(5)
#define OCRDMA_WQE_INVALIDATE	BIT(6)
#define OCRDMA_WQE_FENCE	GENMASK(8, 7)
#define OCRDMA_WQE_SOLICITED	BIT(9)
#define OCRDMA_WQE_IMMEDIATE	BIT(10)
#define OCRDMA_WQE_PAYLOAD	GENMASK(17, 16)
#define OCRDMA_WQE_SIZE		GENMASK(25, 18)
#define OCRDMA_WQE_SIZE_UNIT	8

enum ocrdma_opcode {
	OCRDMA_OP_SEND = 0x00,
	OCRDMA_OP_WRITE = 0x06,
	OCRDMA_OP_READ = 0x0c,
};

enum ocrdma_payload {
	OCRDMA_PAYLOAD_INLINE,
	OCRDMA_PAYLOAD_SGES,
};

/* Also the target of a WRITE or a READ. */
struct ocrdma_sge {
	__le32 address_high;
	__le32 address_low;
	__le32 key;
	__le32 length;
};

struct ocrdma_ud_target {
	__le32 qpn;
	__le32 qkey;
	__le32 ah_id;
	__le32 header_type;
};

#define OCRDMA_UD_QPN		GENMASK(23, 0)

union ocrdma_segment {
	struct ocrdma_wqe_header header;
	struct ocrdma_sge sge;
	struct ocrdma_ud_target ud;
};

#define OCRDMA_SEND_SEGMENTS	(OCRDMA_SEND_STRIDE / sizeof(union ocrdma_segment))
#define OCRDMA_RECV_SEGMENTS	(OCRDMA_RECV_STRIDE / sizeof(union ocrdma_segment))
#define OCRDMA_MAX_SEND_SGE	(OCRDMA_SEND_SEGMENTS - 2)
#define OCRDMA_MAX_RECV_SGE	(OCRDMA_RECV_SEGMENTS - 1)
#define OCRDMA_MAX_INLINE	(OCRDMA_MAX_SEND_SGE * sizeof(union ocrdma_segment))

struct ocrdma_cqe {
	__le32 index_or_immediate;
	__le32 length;
	__le32 owner;
	__le32 flags;
};

#define OCRDMA_CQE_UD_PKEY	GENMASK(15, 0)	/* in length */
#define OCRDMA_CQE_UD_LENGTH	GENMASK(28, 16)
#define OCRDMA_CQE_QPN		GENMASK(15, 0)	/* in owner; 0 makes the provider skip it */
#define OCRDMA_CQE_SRQ_TAG	GENMASK(31, 16)
#define OCRDMA_CQE_UD_SOURCE	GENMASK(23, 0)	/* in flags */
#define OCRDMA_CQE_STATUS	GENMASK(23, 16)
#define OCRDMA_CQE_UD_STATUS	GENMASK(26, 24)
#define OCRDMA_CQE_WRITE_IMM	BIT(27)
#define OCRDMA_CQE_SEND_IMM	BIT(28)
#define OCRDMA_CQE_RECEIVE	BIT(29)
#define OCRDMA_CQE_VALID	BIT(31)

/**
 * struct ocrdma_context - what a context maps beside its queues
 * @ah_table: a word for each address handle, through which the provider learns its id
 * @idle_page: stands in for the doorbell page of a CQ that raises no events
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

struct ocrdma_qp {
	struct ocrdma_queue sq;
	struct ocrdma_queue rq;
	bool receive_failed;
};

struct ocrdma_cq {
	u32 produced;
	enum softhca_arm arm;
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

void ocrdma_ring_cq(struct softhca_cq *cq, u64 arm);
bool ocrdma_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc);
enum softhca_arm ocrdma_armed(struct softhca_cq *cq);
void ocrdma_disarm(struct softhca_cq *cq);
bool ocrdma_cq_exceeds(const struct softhca_cq *cq, u32 count);
bool ocrdma_cq_empty(struct softhca_cq *cq);

#endif
