/* SPDX-License-Identifier: GPL-2.0 */
/* QLogic FastLinQ: its limits, and the layouts of its rings and doorbells. */
#ifndef SOFTHCA_QEDR_LAYOUT_H
#define SOFTHCA_QEDR_LAYOUT_H

#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/types.h>
#include <asm/page.h>

/* The firmware's limits, from its rdma_common.h and roce_common.h. */
#define QEDR_RESERVED_LKEY	0
#define QEDR_MAX_SEND_SGE	4
#define QEDR_MAX_RECV_SGE	4
#define QEDR_MAX_MESSAGE	SZ_2G
#define QEDR_MAX_CQS		SZ_64K
#define QEDR_MAX_PDS		SZ_64K
#define QEDR_MAX_KEYS		(SZ_128K - 1)
#define QEDR_MAX_SRQS		SZ_32K
#define QEDR_MAX_XRC_SRQS	SZ_1K
#define QEDR_MAX_QPS		SZ_32K
#define QEDR_MAX_INLINE		256
#define QEDR_RING_PAGE_SIZE	SZ_4K
#define QEDR_READ_OUT_SIZE	80
#define QEDR_READ_IN_SIZE	32

/* A QP keeps its READs of each direction in one page. The driver reports a power of two. */
#define QEDR_MAX_READS \
	(1 << const_ilog2(QEDR_RING_PAGE_SIZE / QEDR_READ_OUT_SIZE))
static_assert(2 * QEDR_READ_IN_SIZE * QEDR_MAX_READS <= QEDR_RING_PAGE_SIZE);

#define QEDR_MAX_WR		S16_MAX		/* counters have 16 bits */
#define QEDR_MAX_CQE		8388480
#define QEDR_FIRST_QPN		0xff0000

/*
 * A doorbell is an absolute count, at an offset that we choose. Every queue has a slot of its
 * own, so that none is lost while the area is plain memory. The slots are in four ranges.
 * Before them is the page to which every QP pushes, and after them one that nothing reads.
 */
#define QEDR_DB_WQ_SLOT		sizeof(__le32)
#define QEDR_DB_CQ_SLOT		sizeof(__le64)
#define QEDR_DB_PUSH		0
#define QEDR_DB_WQS		(QEDR_DB_PUSH + PAGE_SIZE)
#define QEDR_DB_NOTIFYING_CQS	(QEDR_DB_WQS + 2 * QEDR_MAX_QPS * QEDR_DB_WQ_SLOT)
#define QEDR_DB_SILENT_CQS	(QEDR_DB_NOTIFYING_CQS + QEDR_MAX_CQS * QEDR_DB_CQ_SLOT)
#define QEDR_DB_SILENT_WQS	(QEDR_DB_SILENT_CQS + QEDR_MAX_CQS * QEDR_DB_CQ_SLOT)
#define QEDR_DB_IGNORED		(QEDR_DB_SILENT_WQS + 2 * QEDR_MAX_QPS * QEDR_DB_WQ_SLOT)
#define QEDR_DB_SIZE		(QEDR_DB_IGNORED + PAGE_SIZE)

#define QEDR_DB_WQ_ID		GENMASK_ULL(15, 0)
#define QEDR_DB_WQ_POSTED	GENMASK_ULL(31, 16)
#define QEDR_DB_CQ_ARM_SOLICITED BIT_ULL(19)
#define QEDR_DB_CQ_ARM_ANY	BIT_ULL(20)
#define QEDR_DB_CQ_ARM		(QEDR_DB_CQ_ARM_SOLICITED | QEDR_DB_CQ_ARM_ANY)
#define QEDR_DB_CQ_CONSUMED	GENMASK_ULL(63, 32)

/* A send WQE: a header, a target, operands if it is atomic, then SGEs or inline bytes. */
struct qedr_send_header {
	__le32 immediate_or_key;
	__le32 length;
	__le32 xrc_srq;
	u8 opcode;
	u8 flags;
	u8 elements;
	u8 previous_elements;
};

#define QEDR_WQE_SIGNALED	BIT(0)
#define QEDR_WQE_FENCE		GENMASK(2, 1)
#define QEDR_WQE_SOLICITED	BIT(3)
#define QEDR_WQE_INLINE		BIT(4)
#define QEDR_WQE_XRC_SRQ	GENMASK(23, 0)

enum qedr_opcode {
	QEDR_OP_SEND,
	QEDR_OP_SEND_WITH_IMM,
	QEDR_OP_SEND_WITH_INV,
	QEDR_OP_WRITE,
	QEDR_OP_WRITE_WITH_IMM,
	QEDR_OP_READ,
	QEDR_OP_COMPARE_SWAP,
	QEDR_OP_FETCH_ADD,
};

struct qedr_target {
	__le64 address;
	__le32 rkey;
	__le32 reserved;
};

struct qedr_operands {
	__le64 compare;
	__le64 swap_or_add;
};

struct qedr_send_sge {
	__le32 length;
	__le64 address;
	__le32 lkey;
} __packed;

/* A receive WQE is only SGEs, and the first one's key carries their number. */
struct qedr_recv_sge {
	__le64 address;
	__le32 length;
	__le32 key;
};

#define QEDR_RECV_LKEY		GENMASK(25, 0)
#define QEDR_RECV_SGE_COUNT	GENMASK(28, 26)

/* On an SRQ they follow a header, and their keys are whole. */
struct qedr_srq_header {
	__le64 wr_id;
	u8 sge_count;
	u8 reserved[7];
};

union qedr_element {
	struct qedr_send_header header;
	struct qedr_target target;
	struct qedr_operands operands;
	struct qedr_send_sge send_sge;
	struct qedr_recv_sge recv_sge;
	struct qedr_srq_header srq_header;
};

static_assert(sizeof(union qedr_element) == 16);

/* The most elements in a WQE of each kind, by which the provider sizes its rings. */
#define QEDR_SEND_ELEMENTS	(2 + QEDR_MAX_INLINE / sizeof(union qedr_element))
#define QEDR_RECV_ELEMENTS	QEDR_MAX_RECV_SGE
#define QEDR_SRQ_ELEMENTS	(1 + QEDR_MAX_RECV_SGE)

struct qedr_cqe {
	__le64 sq_count_or_wr_id;
	__le64 qp_handle;
	__le32 immediate_or_key;
	__le32 length;
	__le32 reserved;
	__le32 control;
};

#define QEDR_CQE_RQ_COUNT_OR_SRQ GENMASK(15, 0)
#define QEDR_CQE_TOGGLE		BIT(16)		/* set on the first lap */
#define QEDR_CQE_TYPE		GENMASK(18, 17)
#define QEDR_CQE_INVALIDATED	BIT(19)
#define QEDR_CQE_IMMEDIATE	BIT(20)
#define QEDR_CQE_WRITE		BIT(21)
#define QEDR_CQE_STATUS		GENMASK(31, 24)

enum qedr_cqe_type {
	QEDR_CQE_SEND,
	QEDR_CQE_RECV,
	QEDR_CQE_SRQ,
	QEDR_CQE_XRC_SRQ,
};

#endif
