/* SPDX-License-Identifier: GPL-2.0 */
/* The InfiniBand transport headers, from the BTH to the end of the padding. */
#ifndef SOFTHCA_PROTO_IB_HDR_H
#define SOFTHCA_PROTO_IB_HDR_H

#include <linux/bits.h>
#include <linux/types.h>

#define SOFTHCA_PSN_MASK	0xffffff
#define SOFTHCA_BTH_BYTES	12
#define SOFTHCA_ICRC_BYTES	4

/* An opcode is a service and an operation, the latter one of ib_pack.h's IB_OPCODE_*. */
#define SOFTHCA_SERVICE_MASK	0xe0
#define SOFTHCA_SERVICE_XRC	0xa0
#define SOFTHCA_OPCODE_CNP	0x81

/* DC has opcodes that the specification leaves to manufacturers: RC's operations, and these. */
#define SOFTHCA_SERVICE_DC	0xc0
#define SOFTHCA_DC_CONNECT	0x18
#define SOFTHCA_DC_ANSWER	0x19
#define SOFTHCA_DC_RECALL	0x1a
#define SOFTHCA_DC_DISCONNECT	0x1b

/* An AETH syndrome is a kind and a credit count, an RNR timer or a NAK code. */
#define SOFTHCA_SYNDROME_KIND	0x60
#define SOFTHCA_SYNDROME_VALUE	0x1f
#define SOFTHCA_SYNDROME_ACK	0x1f	/* with the count that says "no flow control" */
/* Those with which a DC ANSWER refuses. */
#define SOFTHCA_DC_BUSY		0x20
#define SOFTHCA_DC_WRONG_KEY	0x62
#define SOFTHCA_DC_UNKNOWN	0x64

/* What an opcode is, and which headers follow its BTH. */
enum softhca_opcode_flag {
	SOFTHCA_SEND		= BIT(0),
	SOFTHCA_WRITE		= BIT(1),
	SOFTHCA_READ		= BIT(2),
	SOFTHCA_ATOMIC		= BIT(3),
	SOFTHCA_READ_RESPONSE	= BIT(4),
	SOFTHCA_ACK		= BIT(5),
	SOFTHCA_FIRST		= BIT(6),
	SOFTHCA_LAST		= BIT(7),
	SOFTHCA_HAS_DETH	= BIT(8),
	SOFTHCA_HAS_XRCETH	= BIT(9),
	SOFTHCA_HAS_RETH	= BIT(10),
	SOFTHCA_HAS_AETH	= BIT(11),
	SOFTHCA_HAS_ORIG_DATA	= BIT(12),
	SOFTHCA_HAS_IMM		= BIT(13),
	SOFTHCA_HAS_IETH	= BIT(14),
	SOFTHCA_UNSUPPORTED	= BIT(15),
	SOFTHCA_HAS_DCETH	= BIT(16),
	SOFTHCA_HAS_DC_KEY	= BIT(17),
	SOFTHCA_DC_CONTROL	= BIT(18),

	SOFTHCA_ONLY		= SOFTHCA_FIRST | SOFTHCA_LAST,
	SOFTHCA_RESPONSE	= SOFTHCA_READ_RESPONSE | SOFTHCA_ACK,
	SOFTHCA_HAS_PAYLOAD	= SOFTHCA_SEND | SOFTHCA_WRITE | SOFTHCA_READ_RESPONSE |
				  SOFTHCA_UNSUPPORTED,
};

/* A DC connection has a number from each end: the DCI's @serial, and the DCT's @ticket. */
struct softhca_dc_tag {
	u32 serial;
	u32 ticket;
};

/*
 * @length is the payload's. Fields of headers that the opcode lacks are unused. Two are in no
 * header, and only for the direct path: @read_left says how much of a READ is left, this part
 * included, and @written_early how many of a WRITE's last bytes are in place already.
 */
struct softhca_packet {
	u8 opcode;
	u8 syndrome;
	bool solicited;
	bool ack_request;
	u32 flags;
	u16 pkey;
	u8 written_early;
	u32 dest_qpn;
	u32 psn;
	u32 length;
	union {
		u32 qkey;
		struct softhca_dc_tag dc_tag;
	};
	u32 src_qpn;
	u32 srqn;
	u32 msn;
	u32 rkey;
	u32 dma_length;
	u32 read_left;
	union {
		__be32 imm_data;
		u32 invalidate_rkey;
	};
	u64 address;
	u64 swap_add;
	union {
		u64 compare;
		u64 dc_key;
	};
	u64 orig_data;
};

u32 softhca_opcode_flags(u8 opcode);
size_t softhca_packet_size(const struct softhca_packet *packet);
u8 *softhca_packet_build(const struct softhca_packet *packet, u8 *bth);
const u8 *softhca_packet_parse(struct softhca_packet *packet, const u8 *bth, size_t size);

static inline void softhca_packet_set_opcode(struct softhca_packet *packet, u8 opcode)
{
	packet->opcode = opcode;
	packet->flags = softhca_opcode_flags(opcode);
}

static inline u8 softhca_packet_operation(const struct softhca_packet *packet)
{
	return packet->opcode & ~SOFTHCA_SERVICE_MASK;
}

static inline u32 softhca_bth_qpn(const u8 *bth)
{
	return bth[5] << 16 | bth[6] << 8 | bth[7];
}

static inline u32 softhca_bth_psn(const u8 *bth)
{
	return bth[9] << 16 | bth[10] << 8 | bth[11];
}

/* Two P_Keys match if they name one partition, and at least one is a full member. */
static inline bool softhca_pkeys_match(u16 a, u16 b)
{
	return a & 0x7fff && !((a ^ b) & 0x7fff) && (a | b) & 0x8000;
}

/* How far @a is ahead of @b, within half the sequence space either way. */
static inline s32 softhca_psn_distance(u32 a, u32 b)
{
	return (s32)((a - b) << 8) >> 8;
}

#endif
