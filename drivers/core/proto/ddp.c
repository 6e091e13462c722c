// SPDX-License-Identifier: GPL-2.0
/* Reading and writing the headers of DDP and RDMAP. */
#include <linux/bitfield.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "proto/ddp.h"

struct ddp_tagged {
	__be32 stag;
	__be64 offset;
} __packed;

struct ddp_header {
	__be16 control;
	union {
		struct ddp_tagged tagged;
		struct {
			__be32 invalidate_stag;
			__be32 queue;
			__be32 msn;
			__be32 mo;
			/* Only a READ request goes on. */
			struct ddp_tagged sink;
			__be32 read_size;
			struct ddp_tagged source;
		} __packed;
	};
} __packed;

static_assert(offsetofend(struct ddp_header, tagged) == SOFTHCA_DDP_TAGGED_HEADER);
static_assert(offsetofend(struct ddp_header, mo) == SOFTHCA_DDP_UNTAGGED_HEADER);
static_assert(sizeof(struct ddp_header) == SOFTHCA_DDP_MAX_HEADER);

/* control */
#define DDP_TAGGED		BIT(15)
#define DDP_LAST		BIT(14)
#define DDP_VERSION		GENMASK(9, 8)
#define RDMAP_VERSION		GENMASK(7, 6)
#define RDMAP_OPCODE		GENMASK(3, 0)

/* What follows the first word of a Terminate message, of the segment at fault. */
#define TERMINATE_HAS_LENGTH	BIT(15)
#define TERMINATE_HAS_DDP	BIT(14)
#define TERMINATE_HAS_RDMAP	BIT(13)

static u32 queue_of(enum softhca_rdmap_opcode opcode)
{
	if (opcode == SOFTHCA_RDMAP_TERMINATE)
		return 2;
	return opcode == SOFTHCA_RDMAP_READ_REQUEST;
}

static struct softhca_tagged read_tagged(const struct ddp_tagged *from)
{
	return (struct softhca_tagged) { be64_to_cpu(from->offset), be32_to_cpu(from->stag) };
}

static void write_tagged(struct ddp_tagged *to, const struct softhca_tagged *from)
{
	to->stag = cpu_to_be32(from->stag);
	to->offset = cpu_to_be64(from->offset);
}

static bool refuse(enum softhca_cause *cause, enum softhca_cause value)
{
	*cause = value;
	return false;
}

static bool parse_untagged(const struct ddp_header *header, struct softhca_ddp_segment *seg,
			   enum softhca_cause *cause)
{
	seg->invalidate_stag = be32_to_cpu(header->invalidate_stag);
	seg->msn = be32_to_cpu(header->msn);
	seg->mo = be32_to_cpu(header->mo);
	if (be32_to_cpu(header->queue) != queue_of(seg->opcode))
		return refuse(cause, SOFTHCA_CAUSE_INVALID_QUEUE);

	if (seg->opcode == SOFTHCA_RDMAP_READ_REQUEST) {
		seg->sink = read_tagged(&header->sink);
		seg->read_size = be32_to_cpu(header->read_size);
		seg->source = read_tagged(&header->source);
		if (seg->length)
			return refuse(cause, SOFTHCA_CAUSE_TOO_LONG);
	} else if (!softhca_rdmap_is_immediate(seg->opcode)) {
		return true;
	} else if (seg->length != SOFTHCA_RDMAP_IMMEDIATE_BYTES) {
		return refuse(cause, SOFTHCA_CAUSE_STREAM_CATASTROPHE);
	}
	/* These two messages are so short that they are never cut. */
	return (seg->last && !seg->mo) || refuse(cause, SOFTHCA_CAUSE_INVALID_MO);
}

/* The payload is the last seg->length bytes of @ulpdu. Return: false, and why, if it is wrong. */
bool softhca_ddp_parse(const u8 *ulpdu, u32 length, struct softhca_ddp_segment *seg,
		       enum softhca_cause *cause)
{
	const struct ddp_header *header = (const void *)ulpdu;
	bool tagged;
	u16 control;

	if (length < SOFTHCA_DDP_TAGGED_HEADER)
		return refuse(cause, SOFTHCA_CAUSE_DDP_CATASTROPHE);
	control = be16_to_cpu(header->control);
	tagged = control & DDP_TAGGED;
	*seg = (struct softhca_ddp_segment) {
		.opcode = FIELD_GET(RDMAP_OPCODE, control),
		.last = control & DDP_LAST,
	};
	if (FIELD_GET(DDP_VERSION, control) != 1)
		return refuse(cause, tagged ? SOFTHCA_CAUSE_TAGGED_VERSION :
					      SOFTHCA_CAUSE_UNTAGGED_VERSION);
	if (FIELD_GET(RDMAP_VERSION, control) != 1)
		return refuse(cause, SOFTHCA_CAUSE_RDMAP_VERSION);
	if (seg->opcode >= SOFTHCA_RDMAP_OPCODES || tagged != softhca_rdmap_is_tagged(seg->opcode))
		return refuse(cause, SOFTHCA_CAUSE_UNEXPECTED_OPCODE);
	if (length < softhca_ddp_header_size(seg->opcode))
		return refuse(cause, SOFTHCA_CAUSE_DDP_CATASTROPHE);

	seg->length = length - softhca_ddp_header_size(seg->opcode);
	if (!tagged)
		return parse_untagged(header, seg, cause);
	seg->sink = read_tagged(&header->tagged);
	return true;
}

/* Write softhca_ddp_header_size() bytes. */
void softhca_ddp_build(const struct softhca_ddp_segment *seg, u8 *ulpdu)
{
	struct ddp_header *header = (void *)ulpdu;
	bool tagged = softhca_rdmap_is_tagged(seg->opcode);

	header->control = cpu_to_be16((tagged ? DDP_TAGGED : 0) | (seg->last ? DDP_LAST : 0) |
				      FIELD_PREP(DDP_VERSION, 1) | FIELD_PREP(RDMAP_VERSION, 1) |
				      seg->opcode);
	if (tagged) {
		write_tagged(&header->tagged, &seg->sink);
		return;
	}
	header->invalidate_stag = cpu_to_be32(seg->invalidate_stag);
	header->queue = cpu_to_be32(queue_of(seg->opcode));
	header->msn = cpu_to_be32(seg->msn);
	header->mo = cpu_to_be32(seg->mo);
	if (seg->opcode != SOFTHCA_RDMAP_READ_REQUEST)
		return;
	write_tagged(&header->sink, &seg->sink);
	header->read_size = cpu_to_be32(seg->read_size);
	write_tagged(&header->source, &seg->source);
}

/* Return: how much of a segment of @length bytes is whole headers, whatever else is wrong. */
static u32 quotable_bytes(const u8 *ulpdu, u32 length)
{
	u16 control;

	if (length < SOFTHCA_DDP_TAGGED_HEADER)
		return 0;
	control = get_unaligned_be16(ulpdu);
	if (control & DDP_TAGGED)
		return SOFTHCA_DDP_TAGGED_HEADER;
	if (FIELD_GET(RDMAP_OPCODE, control) == SOFTHCA_RDMAP_READ_REQUEST &&
	    length >= SOFTHCA_DDP_MAX_HEADER)
		return SOFTHCA_DDP_MAX_HEADER;
	return length >= SOFTHCA_DDP_UNTAGGED_HEADER ? SOFTHCA_DDP_UNTAGGED_HEADER : 0;
}

/* The message quotes the headers of @ulpdu, which is at fault. With none, @length is 0. */
void softhca_terminate_build(struct softhca_terminate *terminate, enum softhca_cause cause,
			     const u8 *ulpdu, u32 length)
{
	u32 quoted = quotable_bytes(ulpdu, length), control = cause << 16;

	terminate->length = sizeof(__be32);
	if (quoted) {
		control |= TERMINATE_HAS_LENGTH | TERMINATE_HAS_DDP |
			   (quoted == SOFTHCA_DDP_MAX_HEADER ? TERMINATE_HAS_RDMAP : 0);
		put_unaligned_be16(min_t(u32, length, U16_MAX), terminate->bytes + sizeof(__be32));
		memcpy(terminate->bytes + sizeof(__be32) + sizeof(__be16), ulpdu, quoted);
		terminate->length += sizeof(__be16) + quoted;
	}
	put_unaligned_be32(control, terminate->bytes);
}

/* Return: whether a Terminate message with this payload is about the key of a READ request. */
bool softhca_terminate_denies_read(const u8 *payload, u32 length)
{
	u32 control = length >= sizeof(__be32) ? get_unaligned_be32(payload) : 0;
	u8 kind = control >> 24;

	/* On a little-endian host, siw swaps the layer and the type, and misplaces the flags. */
	if (kind == SOFTHCA_CAUSE_DDP_CATASTROPHE >> 8)
		return length >= sizeof(__be32) + SOFTHCA_DDP_MAX_HEADER;
	return kind == SOFTHCA_CAUSE_INVALID_STAG >> 8 && control & TERMINATE_HAS_RDMAP;
}

const char *softhca_cause_name(u16 cause)
{
	switch (cause) {
	case SOFTHCA_CAUSE_LOCAL_CATASTROPHE:
		return "an error of its own";
	case SOFTHCA_CAUSE_INVALID_STAG:
	case SOFTHCA_CAUSE_TAGGED_INVALID_STAG:
		return "an rkey that is not valid";
	case SOFTHCA_CAUSE_BOUNDS:
	case SOFTHCA_CAUSE_TAGGED_BOUNDS:
		return "a range outside its rkey's region";
	case SOFTHCA_CAUSE_ACCESS_RIGHTS:
		return "an rkey that lacks the right";
	case SOFTHCA_CAUSE_FOREIGN_STAG:
	case SOFTHCA_CAUSE_TAGGED_FOREIGN_STAG:
		return "an rkey of another PD or QP";
	case SOFTHCA_CAUSE_CANNOT_INVALIDATE:
		return "an rkey that cannot be invalidated";
	case SOFTHCA_CAUSE_RDMAP_VERSION:
	case SOFTHCA_CAUSE_TAGGED_VERSION:
	case SOFTHCA_CAUSE_UNTAGGED_VERSION:
		return "a wrong version of DDP or RDMAP";
	case SOFTHCA_CAUSE_UNEXPECTED_OPCODE:
		return "an opcode that was not expected";
	case SOFTHCA_CAUSE_STREAM_CATASTROPHE:
	case SOFTHCA_CAUSE_DDP_CATASTROPHE:
		return "a segment that cannot be used";
	case SOFTHCA_CAUSE_INVALID_QUEUE:
	case SOFTHCA_CAUSE_INVALID_MSN:
	case SOFTHCA_CAUSE_INVALID_MO:
		return "a segment out of its queue or its order";
	case SOFTHCA_CAUSE_NO_BUFFER:
		return "a message with no receive posted, or more READs than responder_resources";
	case SOFTHCA_CAUSE_TOO_LONG:
		return "a message that is longer than its receive";
	case SOFTHCA_CAUSE_CRC:
		return "a wrong CRC";
	case SOFTHCA_CAUSE_INSUFFICIENT_IRD:
		return "an initiator_depth above its responder_resources";
	case SOFTHCA_CAUSE_NO_MATCHING_RTR:
		return "no kind of ready-to-receive message that both ends have";
	default:
		return "another error";
	}
}
