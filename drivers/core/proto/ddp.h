/* SPDX-License-Identifier: GPL-2.0 */
/* The headers of DDP and RDMAP, of RFC 5041, RFC 5040 and RFC 7306. */
#ifndef SOFTHCA_PROTO_DDP_H
#define SOFTHCA_PROTO_DDP_H

#include <linux/types.h>

#define SOFTHCA_DDP_TAGGED_HEADER	14
#define SOFTHCA_DDP_UNTAGGED_HEADER	18
/* That of a READ request, with the part that belongs to RDMAP. */
#define SOFTHCA_DDP_MAX_HEADER		46
#define SOFTHCA_RDMAP_IMMEDIATE_BYTES	8

enum softhca_rdmap_opcode {
	SOFTHCA_RDMAP_WRITE,
	SOFTHCA_RDMAP_READ_REQUEST,
	SOFTHCA_RDMAP_READ_RESPONSE,
	SOFTHCA_RDMAP_SEND,
	SOFTHCA_RDMAP_SEND_INVALIDATE,
	SOFTHCA_RDMAP_SEND_SE,
	SOFTHCA_RDMAP_SEND_SE_INVALIDATE,
	SOFTHCA_RDMAP_TERMINATE,
	SOFTHCA_RDMAP_IMMEDIATE,
	SOFTHCA_RDMAP_IMMEDIATE_SE,
	SOFTHCA_RDMAP_OPCODES
};

/* Why a connection is terminated: the layer in four bits, the error's type in four, its code. */
enum softhca_cause {
	SOFTHCA_CAUSE_LOCAL_CATASTROPHE		= 0x0000,
	SOFTHCA_CAUSE_INVALID_STAG		= 0x0100,
	SOFTHCA_CAUSE_BOUNDS			= 0x0101,
	SOFTHCA_CAUSE_ACCESS_RIGHTS		= 0x0102,
	SOFTHCA_CAUSE_FOREIGN_STAG		= 0x0103,
	SOFTHCA_CAUSE_CANNOT_INVALIDATE		= 0x0109,
	SOFTHCA_CAUSE_RDMAP_VERSION		= 0x0205,
	SOFTHCA_CAUSE_UNEXPECTED_OPCODE		= 0x0206,
	SOFTHCA_CAUSE_STREAM_CATASTROPHE	= 0x0207,
	SOFTHCA_CAUSE_DDP_CATASTROPHE		= 0x1000,
	SOFTHCA_CAUSE_TAGGED_INVALID_STAG	= 0x1100,
	SOFTHCA_CAUSE_TAGGED_BOUNDS		= 0x1101,
	SOFTHCA_CAUSE_TAGGED_FOREIGN_STAG	= 0x1102,
	SOFTHCA_CAUSE_TAGGED_VERSION		= 0x1104,
	SOFTHCA_CAUSE_INVALID_QUEUE		= 0x1201,
	SOFTHCA_CAUSE_NO_BUFFER			= 0x1202,
	SOFTHCA_CAUSE_INVALID_MSN		= 0x1203,
	SOFTHCA_CAUSE_INVALID_MO		= 0x1204,
	SOFTHCA_CAUSE_TOO_LONG			= 0x1205,
	SOFTHCA_CAUSE_UNTAGGED_VERSION		= 0x1206,
	SOFTHCA_CAUSE_CRC			= 0x2002,
	SOFTHCA_CAUSE_INSUFFICIENT_IRD		= 0x2006,
	SOFTHCA_CAUSE_NO_MATCHING_RTR		= 0x2007,
};

/* A place in a region of one of the two ends. */
struct softhca_tagged {
	u64 offset;
	u32 stag;
};

/**
 * struct softhca_ddp_segment - a piece of an RDMAP message
 * @length: of the payload
 * @written_early: on the direct path, how many of a WRITE's last bytes are in place already
 * @sink: where a tagged segment goes, or where the answer to a READ request does
 * @mo: for an untagged segment, its offset in the message that @msn numbers
 * @source: of a READ request, which asks for @read_size bytes
 */
struct softhca_ddp_segment {
	enum softhca_rdmap_opcode opcode;
	bool last;
	u8 written_early;
	u32 length;
	struct softhca_tagged sink;
	u32 invalidate_stag;
	u32 msn;
	u32 mo;
	struct softhca_tagged source;
	u32 read_size;
};

/* The payload of a Terminate message, if @length is not 0. */
struct softhca_terminate {
	u8 length;
	u8 bytes[sizeof(__be32) + sizeof(__be16) + SOFTHCA_DDP_MAX_HEADER];
};

static inline bool softhca_rdmap_is_tagged(enum softhca_rdmap_opcode opcode)
{
	return opcode == SOFTHCA_RDMAP_WRITE || opcode == SOFTHCA_RDMAP_READ_RESPONSE;
}

static inline bool softhca_rdmap_is_immediate(enum softhca_rdmap_opcode opcode)
{
	return opcode == SOFTHCA_RDMAP_IMMEDIATE || opcode == SOFTHCA_RDMAP_IMMEDIATE_SE;
}

static inline u32 softhca_ddp_header_size(enum softhca_rdmap_opcode opcode)
{
	if (softhca_rdmap_is_tagged(opcode))
		return SOFTHCA_DDP_TAGGED_HEADER;
	return opcode == SOFTHCA_RDMAP_READ_REQUEST ? SOFTHCA_DDP_MAX_HEADER :
						      SOFTHCA_DDP_UNTAGGED_HEADER;
}

bool softhca_ddp_parse(const u8 *ulpdu, u32 length, struct softhca_ddp_segment *seg,
		       enum softhca_cause *cause);
void softhca_ddp_build(const struct softhca_ddp_segment *seg, u8 *ulpdu);
void softhca_terminate_build(struct softhca_terminate *terminate, enum softhca_cause cause,
			     const u8 *ulpdu, u32 length);
bool softhca_terminate_denies_read(const u8 *payload, u32 length);
const char *softhca_cause_name(u16 cause);

#endif
