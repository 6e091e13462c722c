/* SPDX-License-Identifier: GPL-2.0 */
/* MPA, of RFC 5044 and RFC 6581: the frames that start a connection, and the FPDUs after them. */
#ifndef SOFTHCA_PROTO_MPA_H
#define SOFTHCA_PROTO_MPA_H

#include <linux/align.h>
#include <linux/bits.h>
#include <linux/types.h>

#define SOFTHCA_MPA_HEADER		20
#define SOFTHCA_MPA_MAX_FRAME		(SOFTHCA_MPA_HEADER + 512)
/* An IRD or an ORD of this value is left to the programs to agree on. */
#define SOFTHCA_MPA_ANY_DEPTH		0x3fff

/* The empty messages by which an initiator can say that it is ready to receive. */
#define SOFTHCA_RTR_SEND		BIT(0)
#define SOFTHCA_RTR_WRITE		BIT(1)
#define SOFTHCA_RTR_READ		BIT(2)

/**
 * struct softhca_mpa_frame - a request or a reply
 * @enhanced: the frame has the members from @peer_to_peer to @ord, as only revision 2 can
 * @rtr: the SOFTHCA_RTR_* that its sender can use
 * @private_length: of the program's own data
 */
struct softhca_mpa_frame {
	bool is_reply;
	bool markers;
	bool crc;
	bool rejected;
	u8 revision;
	bool enhanced;
	bool peer_to_peer;
	u8 rtr;
	u16 ird;
	u16 ord;
	u16 private_length;
	const void *private_data;
};

int softhca_mpa_frame_length(const u8 *header, bool is_reply);
int softhca_mpa_parse(const u8 *bytes, struct softhca_mpa_frame *frame);
u32 softhca_mpa_build(const struct softhca_mpa_frame *frame, u8 *bytes);

/* An FPDU has a length, a ULPDU of that length, padding, and a CRC. */
#define SOFTHCA_FPDU_HEADER		2
#define SOFTHCA_FPDU_OVERHEAD		(SOFTHCA_FPDU_HEADER + 4)

static inline u32 softhca_fpdu_size(u32 ulpdu_length)
{
	return ALIGN(ulpdu_length + SOFTHCA_FPDU_OVERHEAD, 4);
}

u32 softhca_fpdu_ulpdu_length(const u8 *fpdu);
void softhca_fpdu_seal(u8 *fpdu, u32 ulpdu_length);
bool softhca_fpdu_crc_ok(const u8 *fpdu);

#endif
