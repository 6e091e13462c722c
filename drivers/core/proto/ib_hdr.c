// SPDX-License-Identifier: GPL-2.0
/* Building and parsing transport headers. Pure functions. */
#include <linux/string.h>
#include <linux/unaligned.h>
#include <rdma/ib_pack.h>

#include "proto/ib_hdr.h"

#define BTH_SOLICITED	0x80
#define BTH_MIGRATED	0x40
#define BTH_PAD_SHIFT	4
#define BTH_VERSION	0x0f
#define BTH_ACK_REQUEST	0x80

#define SEND_(rest)	(SOFTHCA_SEND | (rest))
#define WRITE_(rest)	(SOFTHCA_WRITE | (rest))
#define REPLY_(rest)	(SOFTHCA_READ_RESPONSE | SOFTHCA_HAS_AETH | (rest))
#define ACK_(rest)	(SOFTHCA_ACK | SOFTHCA_ONLY | SOFTHCA_HAS_AETH | (rest))

static const u16 operation_flags[32] = {
	[IB_OPCODE_SEND_FIRST]			= SEND_(SOFTHCA_FIRST),
	[IB_OPCODE_SEND_MIDDLE]			= SEND_(0),
	[IB_OPCODE_SEND_LAST]			= SEND_(SOFTHCA_LAST),
	[IB_OPCODE_SEND_LAST_WITH_IMMEDIATE]	= SEND_(SOFTHCA_LAST | SOFTHCA_HAS_IMM),
	[IB_OPCODE_SEND_LAST_WITH_INVALIDATE]	= SEND_(SOFTHCA_LAST | SOFTHCA_HAS_IETH),
	[IB_OPCODE_SEND_ONLY]			= SEND_(SOFTHCA_ONLY),
	[IB_OPCODE_SEND_ONLY_WITH_IMMEDIATE]	= SEND_(SOFTHCA_ONLY | SOFTHCA_HAS_IMM),
	[IB_OPCODE_SEND_ONLY_WITH_INVALIDATE]	= SEND_(SOFTHCA_ONLY | SOFTHCA_HAS_IETH),
	[IB_OPCODE_RDMA_WRITE_FIRST]		= WRITE_(SOFTHCA_FIRST | SOFTHCA_HAS_RETH),
	[IB_OPCODE_RDMA_WRITE_MIDDLE]		= WRITE_(0),
	[IB_OPCODE_RDMA_WRITE_LAST]		= WRITE_(SOFTHCA_LAST),
	[IB_OPCODE_RDMA_WRITE_LAST_WITH_IMMEDIATE] = WRITE_(SOFTHCA_LAST | SOFTHCA_HAS_IMM),
	[IB_OPCODE_RDMA_WRITE_ONLY]		= WRITE_(SOFTHCA_ONLY | SOFTHCA_HAS_RETH),
	[IB_OPCODE_RDMA_WRITE_ONLY_WITH_IMMEDIATE] =
		WRITE_(SOFTHCA_ONLY | SOFTHCA_HAS_RETH | SOFTHCA_HAS_IMM),
	[IB_OPCODE_RDMA_READ_REQUEST]		= SOFTHCA_READ | SOFTHCA_ONLY | SOFTHCA_HAS_RETH,
	[IB_OPCODE_RDMA_READ_RESPONSE_FIRST]	= REPLY_(SOFTHCA_FIRST),
	[IB_OPCODE_RDMA_READ_RESPONSE_MIDDLE]	= SOFTHCA_READ_RESPONSE,
	[IB_OPCODE_RDMA_READ_RESPONSE_LAST]	= REPLY_(SOFTHCA_LAST),
	[IB_OPCODE_RDMA_READ_RESPONSE_ONLY]	= REPLY_(SOFTHCA_ONLY),
	[IB_OPCODE_ACKNOWLEDGE]			= ACK_(0),
	[IB_OPCODE_ATOMIC_ACKNOWLEDGE]		= ACK_(SOFTHCA_HAS_ORIG_DATA),
	[IB_OPCODE_COMPARE_SWAP]		= SOFTHCA_ATOMIC | SOFTHCA_ONLY,
	[IB_OPCODE_FETCH_ADD]			= SOFTHCA_ATOMIC | SOFTHCA_ONLY,
};

static u32 dc_operation_flags(u8 operation)
{
	switch (operation) {
	case SOFTHCA_DC_CONNECT:
		return SOFTHCA_DC_CONTROL | SOFTHCA_HAS_DC_KEY;
	case SOFTHCA_DC_DISCONNECT:
		return SOFTHCA_DC_CONTROL;
	case SOFTHCA_DC_ANSWER:
	case SOFTHCA_DC_RECALL:
		return ACK_(SOFTHCA_DC_CONTROL);
	default:
		return operation_flags[operation] ?: SOFTHCA_UNSUPPORTED;
	}
}

/* Return: 0 for an opcode that is dropped. A reliable service answers any other with a NAK. */
u32 softhca_opcode_flags(u8 opcode)
{
	u8 operation = opcode & ~SOFTHCA_SERVICE_MASK;
	u32 flags = operation_flags[operation];

	switch (opcode & SOFTHCA_SERVICE_MASK) {
	case IB_OPCODE_RC:
		return flags ?: SOFTHCA_UNSUPPORTED;
	case IB_OPCODE_UC:
		return operation < IB_OPCODE_RDMA_READ_REQUEST ? flags : 0;
	case IB_OPCODE_UD:
		if (operation != IB_OPCODE_SEND_ONLY &&
		    operation != IB_OPCODE_SEND_ONLY_WITH_IMMEDIATE)
			return 0;
		return flags | SOFTHCA_HAS_DETH;
	case SOFTHCA_SERVICE_XRC:
		if (!flags)
			return SOFTHCA_UNSUPPORTED;
		return flags & SOFTHCA_RESPONSE ? flags : flags | SOFTHCA_HAS_XRCETH;
	case SOFTHCA_SERVICE_DC:
		return dc_operation_flags(operation) | SOFTHCA_HAS_DCETH;
	default:
		return 0;
	}
}

static size_t headers_size(u32 flags)
{
	return SOFTHCA_BTH_BYTES +
	       (flags & SOFTHCA_HAS_DETH ? 8 : 0) +
	       (flags & SOFTHCA_HAS_XRCETH ? 4 : 0) +
	       (flags & SOFTHCA_HAS_DCETH ? 12 : 0) +
	       (flags & SOFTHCA_HAS_DC_KEY ? 8 : 0) +
	       (flags & SOFTHCA_HAS_RETH ? 16 : 0) +
	       (flags & SOFTHCA_ATOMIC ? 28 : 0) +
	       (flags & SOFTHCA_HAS_AETH ? 4 : 0) +
	       (flags & SOFTHCA_HAS_ORIG_DATA ? 8 : 0) +
	       (flags & (SOFTHCA_HAS_IMM | SOFTHCA_HAS_IETH) ? 4 : 0);
}

static u32 padding(u32 length)
{
	return -length & 3;
}

size_t softhca_packet_size(const struct softhca_packet *packet)
{
	return headers_size(packet->flags) + packet->length + padding(packet->length);
}

static void put32(u8 **at, u32 value)
{
	put_unaligned_be32(value, *at);
	*at += sizeof(value);
}

static void put64(u8 **at, u64 value)
{
	put_unaligned_be64(value, *at);
	*at += sizeof(value);
}

/* Write the headers and the padding. Return: where the payload goes between them. */
u8 *softhca_packet_build(const struct softhca_packet *packet, u8 *bth)
{
	u8 flags = BTH_MIGRATED | padding(packet->length) << BTH_PAD_SHIFT |
		   (packet->solicited ? BTH_SOLICITED : 0);
	u8 *at = bth;

	put32(&at, (u32)packet->opcode << 24 | flags << 16 | packet->pkey);
	put32(&at, packet->dest_qpn & SOFTHCA_PSN_MASK);
	put32(&at, (packet->ack_request ? (u32)BTH_ACK_REQUEST << 24 : 0) |
		   (packet->psn & SOFTHCA_PSN_MASK));
	if (packet->flags & SOFTHCA_HAS_DETH) {
		put32(&at, packet->qkey);
		put32(&at, packet->src_qpn);
	}
	if (packet->flags & SOFTHCA_HAS_XRCETH)
		put32(&at, packet->srqn & SOFTHCA_PSN_MASK);
	if (packet->flags & SOFTHCA_HAS_DCETH) {
		put32(&at, packet->src_qpn & SOFTHCA_PSN_MASK);
		put32(&at, packet->dc_tag.serial);
		put32(&at, packet->dc_tag.ticket);
		if (packet->flags & SOFTHCA_HAS_DC_KEY)
			put64(&at, packet->dc_key);
	}
	if (packet->flags & (SOFTHCA_HAS_RETH | SOFTHCA_ATOMIC)) {
		put64(&at, packet->address);
		put32(&at, packet->rkey);
	}
	if (packet->flags & SOFTHCA_HAS_RETH)
		put32(&at, packet->dma_length);
	if (packet->flags & SOFTHCA_ATOMIC) {
		put64(&at, packet->swap_add);
		put64(&at, packet->compare);
	}
	if (packet->flags & SOFTHCA_HAS_AETH)
		put32(&at, (u32)packet->syndrome << 24 | (packet->msn & SOFTHCA_PSN_MASK));
	if (packet->flags & SOFTHCA_HAS_ORIG_DATA)
		put64(&at, packet->orig_data);
	if (packet->flags & SOFTHCA_HAS_IMM)
		put32(&at, be32_to_cpu(packet->imm_data));
	if (packet->flags & SOFTHCA_HAS_IETH)
		put32(&at, packet->invalidate_rkey);
	memset(at + packet->length, 0, padding(packet->length));
	return at;
}

static u32 take32(const u8 **at)
{
	*at += sizeof(u32);
	return get_unaligned_be32(*at - sizeof(u32));
}

static u64 take64(const u8 **at)
{
	*at += sizeof(u64);
	return get_unaligned_be64(*at - sizeof(u64));
}

static const u8 *parse_extensions(struct softhca_packet *packet, const u8 *at)
{
	if (packet->flags & SOFTHCA_HAS_DETH) {
		packet->qkey = take32(&at);
		packet->src_qpn = take32(&at) & SOFTHCA_PSN_MASK;
	}
	if (packet->flags & SOFTHCA_HAS_XRCETH)
		packet->srqn = take32(&at) & SOFTHCA_PSN_MASK;
	if (packet->flags & SOFTHCA_HAS_DCETH) {
		packet->src_qpn = take32(&at) & SOFTHCA_PSN_MASK;
		packet->dc_tag.serial = take32(&at);
		packet->dc_tag.ticket = take32(&at);
		if (packet->flags & SOFTHCA_HAS_DC_KEY)
			packet->dc_key = take64(&at);
	}
	if (packet->flags & (SOFTHCA_HAS_RETH | SOFTHCA_ATOMIC)) {
		packet->address = take64(&at);
		packet->rkey = take32(&at);
	}
	if (packet->flags & SOFTHCA_HAS_RETH)
		packet->dma_length = take32(&at);
	if (packet->flags & SOFTHCA_ATOMIC) {
		packet->swap_add = take64(&at);
		packet->compare = take64(&at);
	}
	if (packet->flags & SOFTHCA_HAS_AETH) {
		packet->syndrome = *at;
		packet->msn = take32(&at) & SOFTHCA_PSN_MASK;
	}
	if (packet->flags & SOFTHCA_HAS_ORIG_DATA)
		packet->orig_data = take64(&at);
	if (packet->flags & SOFTHCA_HAS_IMM)
		packet->imm_data = cpu_to_be32(take32(&at));
	if (packet->flags & SOFTHCA_HAS_IETH)
		packet->invalidate_rkey = take32(&at);
	return at;
}

/* @size leaves the ICRC out. Return: the payload, or NULL if the packet is malformed. */
const u8 *softhca_packet_parse(struct softhca_packet *packet, const u8 *bth, size_t size)
{
	size_t overhead;

	if (size < SOFTHCA_BTH_BYTES || size % 4 || bth[1] & BTH_VERSION)
		return NULL;
	*packet = (struct softhca_packet) {
		.solicited = bth[1] & BTH_SOLICITED,
		.pkey = get_unaligned_be16(&bth[2]),
		.dest_qpn = softhca_bth_qpn(bth),
		.ack_request = bth[8] & BTH_ACK_REQUEST,
		.psn = softhca_bth_psn(bth),
	};
	softhca_packet_set_opcode(packet, bth[0]);
	overhead = headers_size(packet->flags) + (bth[1] >> BTH_PAD_SHIFT & 3);
	if (!packet->flags || size < overhead)
		return NULL;
	packet->length = size - overhead;
	if (packet->length && !(packet->flags & SOFTHCA_HAS_PAYLOAD))
		return NULL;
	return parse_extensions(packet, bth + SOFTHCA_BTH_BYTES);
}
