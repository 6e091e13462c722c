/* SPDX-License-Identifier: GPL-2.0 */
/* What the adapters and their provider keep in shared memory. All of it is little-endian. */
#ifndef SOFTHCA_IRDMA_LAYOUT_H
#define SOFTHCA_IRDMA_LAYOUT_H

#include <linux/bitfield.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/types.h>

#define IRDMA_PAGE_SIZE		SZ_4K
#define IRDMA_SHADOW_SIZE	64

/* The doorbell page. The send register takes a 32-bit QP number. */
#define IRDMA_DB_SEND		0x00

/* Work queues are made of quanta. A WQE lies within one aligned chunk of them. */
#define IRDMA_QUANTUM		32
#define IRDMA_CHUNK_QUANTA	8
#define X722_CHUNK_QUANTA	2
#define X722_RQ_STRIDE		4
/* On iWARP the provider leaves a send queue's first quanta to the driver, for the handshake. */
#define IRDMA_HANDSHAKE_QUANTA	3
#define X722_HANDSHAKE_QUANTA	1
/* The quanta that the provider keeps free. */
#define IRDMA_SQ_RESERVED	258
#define IRDMA_RQ_RESERVED	1

/* In the last word of a WQE's first quantum or of a CQE: set on even laps of the ring. */
#define IRDMA_VALID		BIT_ULL(63)

struct irdma_fragment {
	__le64 address;
	__le64 key_and_length;
};

#define IRDMA_FRAGMENT_KEY	GENMASK_ULL(31, 0)
#define IRDMA_FRAGMENT_LENGTH	GENMASK_ULL(62, 32)
#define X722_FRAGMENT_LENGTH	GENMASK_ULL(31, 0)
#define X722_FRAGMENT_KEY	GENMASK_ULL(63, 32)

/* The X722's inline data: the first half of the first quantum, then all of the second. */
#define X722_INLINE_FIRST	16

/* Inline data: eight bytes in the first quantum, then all but the last byte of each. */
#define IRDMA_INLINE_FIRST	8
#define IRDMA_INLINE_MORE	(IRDMA_QUANTUM - 1U)

static inline u32 irdma_inline_quanta(u32 length)
{
	return 1 + DIV_ROUND_UP(length - min_t(u32, length, IRDMA_INLINE_FIRST), IRDMA_INLINE_MORE);
}

struct irdma_wqe {
	union {
		struct irdma_fragment first;
		struct {
			__le64 immediate;
			u8 first_bytes[IRDMA_INLINE_FIRST];
		};
		u8 x722_first_bytes[X722_INLINE_FIRST];
		struct {
			__le64 window_address;
			__le64 window_keys;
		};
	};
	union {
		__le64 remote_address;
		__le64 destination;
		__le64 window_length;
	};
	__le64 header;
	union {
		struct irdma_fragment more[2 * (IRDMA_CHUNK_QUANTA - 1)];
		u8 more_bytes[IRDMA_CHUNK_QUANTA - 1][IRDMA_QUANTUM];
	};
};

static_assert(offsetof(struct irdma_wqe, header) == 24);
static_assert(sizeof(struct irdma_wqe) == IRDMA_CHUNK_QUANTA * IRDMA_QUANTUM);

/* header */
#define IRDMA_WQE_AH		GENMASK_ULL(16, 0)
#define IRDMA_WQE_RKEY		GENMASK_ULL(31, 0)
#define IRDMA_WQE_OPCODE	GENMASK_ULL(37, 32)
#define IRDMA_WQE_MORE_FRAGS	GENMASK_ULL(41, 38)
#define IRDMA_WQE_IMMEDIATE	BIT_ULL(47)
#define IRDMA_WQE_INLINE_LENGTH	GENMASK_ULL(55, 48)
#define IRDMA_WQE_PUSHED	BIT_ULL(56)
#define IRDMA_WQE_INLINE	BIT_ULL(57)
#define IRDMA_WQE_FENCE		BIT_ULL(60)
#define IRDMA_WQE_SIGNALED	BIT_ULL(62)
/* header, of a bind */
#define IRDMA_BIND_READ		BIT_ULL(50)
#define IRDMA_BIND_WRITE	BIT_ULL(51)
#define IRDMA_BIND_VA_BASED	BIT_ULL(53)
#define IRDMA_BIND_TYPE_1	BIT_ULL(54)
/* window_keys; the X722 has them the other way round */
#define IRDMA_BIND_WINDOW_KEY	GENMASK_ULL(31, 0)
#define IRDMA_BIND_REGION_KEY	GENMASK_ULL(63, 32)
/* destination */
#define IRDMA_UD_QKEY		GENMASK_ULL(31, 0)
#define IRDMA_UD_QPN		GENMASK_ULL(55, 32)

enum irdma_opcode {
	IRDMA_OP_WRITE			= 0x00,
	IRDMA_OP_READ			= 0x01,
	IRDMA_OP_SEND			= 0x03,
	IRDMA_OP_SEND_INV		= 0x04,
	IRDMA_OP_SEND_SOLICITED		= 0x05,
	IRDMA_OP_SEND_INV_SOLICITED	= 0x06,
	IRDMA_OP_BIND			= 0x08,
	IRDMA_OP_LOCAL_INV		= 0x0a,
	IRDMA_OP_NOP			= 0x0c,
	IRDMA_OP_WRITE_SOLICITED	= 0x0d,
	IRDMA_OP_RECEIVE		= 0x3e,
};

/* A QP's shadow area: the quantum at which the device will next look for a send. */
#define IRDMA_SHADOW_SQ_TAIL	0

/* One slot of a CQ. Immediate data goes into the payload of a second one. */
struct irdma_cqe {
	__le64 payload;
	__le64 context;
	__le64 source;
	__le64 header;
};

/* source */
#define IRDMA_CQE_KEY_OR_SENDER	GENMASK_ULL(31, 0)
#define IRDMA_CQE_QPN		GENMASK_ULL(55, 32)
/* header */
#define IRDMA_CQE_MINOR		GENMASK_ULL(15, 0)
#define IRDMA_CQE_MAJOR		GENMASK_ULL(31, 16)
#define IRDMA_CQE_QUANTUM	GENMASK_ULL(46, 32)
#define IRDMA_CQE_EXTENDED	BIT_ULL(50)
#define IRDMA_CQE_INVALIDATED	BIT_ULL(53)
#define IRDMA_CQE_IPV4		BIT_ULL(53)	/* on UD */
#define IRDMA_CQE_SOLICITED	BIT_ULL(54)
#define IRDMA_CQE_ERROR		BIT_ULL(55)
#define IRDMA_CQE_OPCODE	GENMASK_ULL(61, 56)
#define IRDMA_CQE_SEND		BIT_ULL(62)
/* header, of the second slot */
#define IRDMA_CQE_IMMEDIATE	BIT_ULL(62)

#define IRDMA_MAJOR_FLUSH	1

enum irdma_minor {
	IRDMA_MINOR_FLUSHED = 1,
	IRDMA_MINOR_LOCAL_PROTECTION,
	IRDMA_MINOR_REMOTE_ACCESS,
	IRDMA_MINOR_LOCAL_QP_OPERATION,
	IRDMA_MINOR_REMOTE_OPERATION,
	IRDMA_MINOR_LOCAL_LENGTH,
	IRDMA_MINOR_FATAL,
	IRDMA_MINOR_RETRIES,
	IRDMA_MINOR_BIND,
	IRDMA_MINOR_REMOTE_INVALID,
	IRDMA_MINOR_RNR_RETRIES,
};

/* A CQ's shadow area: the next slot that the provider will poll, and a control word. */
#define IRDMA_SHADOW_CQ_HEAD	0
#define IRDMA_SHADOW_CQ_CONTROL	32

#define IRDMA_CQ_RETIRED_RINGS	GENMASK_ULL(13, 0)
#define IRDMA_CQ_ARM_ANY	BIT_ULL(14)
#define IRDMA_CQ_ARM_SOLICITED	BIT_ULL(15)

#endif
