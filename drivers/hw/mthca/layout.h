/* SPDX-License-Identifier: GPL-2.0 */
/* The layouts that are particular to Tavor and Arbel. Every field is big-endian. */
#ifndef MTHCA_LAYOUT_H
#define MTHCA_LAYOUT_H

#include "../mellanox/completions.h"

/*
 * A WQE does not hold its own opcode, size or fence. They are in its link: the first
 * eight bytes of the WQE before it, read here as one word. The doorbell repeats the link
 * of the first WQE that it announces.
 */
#define MTHCA_LINK_ADDRESS	GENMASK_ULL(63, 38)
#define MTHCA_LINK_OPCODE	GENMASK_ULL(36, 32)
#define MTHCA_LINK_DOORBELL	BIT_ULL(7)	/* that WQE has a doorbell of its own */
#define MTHCA_LINK_FENCE	MLNX_WQE_FENCE
#define MTHCA_LINK_SIZE		MLNX_WQE_SIZE

/* Addresses count these, which is also the least stride. */
#define MTHCA_WQE_ALIGN		64

struct mthca_next_seg {
	__be64 link;
	__be32 flags;
	__be32 immediate;
};

/* In flags: the WQE's completion raises an event, whether or not its CQ is armed. */
#define MTHCA_NEXT_EVENT	BIT(2)

struct mthca_ud_seg {
	union {
		struct {
			__be32 reserved;
			__be32 lkey;
			__be64 av_address;
		} tavor;
		struct mlnx_av arbel;
	};
	__be32 qpn;
	__be32 qkey;
	__be32 reserved[2];
};

static_assert(sizeof(struct mthca_next_seg) == 16);
static_assert(sizeof(struct mthca_ud_seg) == 48);

/* The registers of the doorbell page, each of eight bytes. */
#define MTHCA_SEND_DOORBELL	0x10
#define MTHCA_RECV_DOORBELL	0x18		/* Tavor only */
#define MTHCA_CQ_DOORBELL	0x20

#define MTHCA_DB_ADDRESS	GENMASK_ULL(63, 38)	/* Tavor only */
#define MTHCA_DB_QUEUE		GENMASK_ULL(31, 8)

#define MTHCA_SEND_DB_COUNT	GENMASK_ULL(63, 56)	/* Arbel only */
#define MTHCA_SEND_DB_COUNTER	GENMASK_ULL(55, 40)	/* Arbel only */
#define MTHCA_SEND_DB_FENCE	BIT_ULL(37)
#define MTHCA_SEND_DB_OPCODE	GENMASK_ULL(36, 32)
#define MTHCA_SEND_DB_SIZE	GENMASK_ULL(5, 0)

#define MTHCA_RECV_DB_SIZE	GENMASK_ULL(37, 32)	/* 0 for an SRQ */
#define MTHCA_RECV_DB_COUNT	GENMASK_ULL(7, 0)	/* 0 stands for 256 */

#define MTHCA_CQ_DB_SEQUENCE	GENMASK_ULL(61, 60)	/* Arbel only */
#define MTHCA_CQ_DB_COMMAND	GENMASK_ULL(59, 56)
#define MTHCA_CQ_DB_CQN		GENMASK_ULL(55, 32)
#define MTHCA_CQ_DB_PARAMETER	GENMASK_ULL(31, 0)

enum tavor_cq_command {
	TAVOR_CQ_CONSUMED = 1,		/* one more CQE than the parameter says */
	TAVOR_CQ_ARM_ANY = 2,
	TAVOR_CQ_ARM_SOLICITED = 3,
};

/* Arbel's doorbell records. The first word is a counter; only the arm record needs more. */
#define MTHCA_RECORD_SIZE	8
#define MTHCA_ARM_SEQUENCE	GENMASK_ULL(4, 3)
#define MTHCA_ARM_COMMAND	GENMASK_ULL(2, 0)

#define MTHCA_CQE_SL		GENMASK(15, 12)
#define MTHCA_CQE_GRH		BIT(7)
#define MTHCA_CQE_PATH_BITS	GENMASK(6, 0)
#define MTHCA_CQE_PKEY_INDEX	GENMASK(31, 16)
#define MTHCA_CQE_RECV_ERROR	0xfe
#define MTHCA_CQE_SEND_ERROR	0xff
#define MTHCA_CQE_IS_SEND	0x80
#define MTHCA_CQE_FILLED	0x00
#define MTHCA_CQE_FREE		0x80

struct mthca_cqe {
	__be32 qpn;
	__be32 reserved1;
	__be32 source_qpn;
	__be16 sl_grh_path;
	__be16 source_lid;
	union {
		__be32 immediate;
		__be32 pkey_index;
		struct {
			u8 syndrome;
			u8 vendor_error;
			__be16 later_doorbells;
		} error;
	};
	__be32 byte_count;
	__be32 wqe;
	u8 opcode;
	u8 is_send;
	u8 reserved2;
	u8 owner;
};

static_assert(sizeof(struct mthca_cqe) == MLNX_CQE_SIZE);

#endif
