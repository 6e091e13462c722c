/* SPDX-License-Identifier: GPL-2.0 */
/* Emulex OneConnect: the layouts of its rings and doorbells. */
#ifndef SOFTHCA_OCRDMA_LAYOUT_H
#define SOFTHCA_OCRDMA_LAYOUT_H

#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/sizes.h>
#include <linux/types.h>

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

/* DPP: a page of slots to which inline WQEs are copied, and a CQ of one word for credits. */
#define OCRDMA_DPP_SLOTS	(SZ_4K / OCRDMA_SEND_STRIDE)
#define OCRDMA_DPP_CREDITS	1
#define OCRDMA_DPP_CQE_SIZE	sizeof(__le32)
#define OCRDMA_DPP_CQE_INDEX	GENMASK(15, 0)
#define OCRDMA_DPP_CQE_VALID	BIT(31)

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

#endif
