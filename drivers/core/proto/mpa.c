// SPDX-License-Identifier: GPL-2.0
/* Reading and writing MPA's frames and FPDUs. We always ask for CRCs, and never for markers. */
#include <linux/build_bug.h>
#include <linux/errno.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "proto/crc32.h"
#include "proto/mpa.h"

struct mpa_header {
	u8 key[16];
	u8 flags;
	u8 revision;
	__be16 length;
	/* These count as private data, and only an enhanced frame has them. */
	__be16 ird;
	__be16 ord;
} __packed;

static_assert(offsetof(struct mpa_header, ird) == SOFTHCA_MPA_HEADER);

#define MPA_ENHANCED_BYTES	(sizeof(struct mpa_header) - SOFTHCA_MPA_HEADER)

/* flags */
#define MPA_MARKERS		BIT(7)
#define MPA_CRC			BIT(6)
#define MPA_REJECTED		BIT(5)
#define MPA_ENHANCED		BIT(4)
/* ird */
#define MPA_PEER_TO_PEER	BIT(15)
#define MPA_RTR_SEND		BIT(14)
/* ord */
#define MPA_RTR_WRITE		BIT(15)
#define MPA_RTR_READ		BIT(14)

static const char *mpa_key(bool is_reply)
{
	return is_reply ? "MPA ID Rep Frame" : "MPA ID Req Frame";
}

/*
 * @header has SOFTHCA_MPA_HEADER bytes. Return: the length of its frame; -EPROTO if it is no
 * such frame; or -EMSGSIZE if it is longer than any may be.
 */
int softhca_mpa_frame_length(const u8 *header, bool is_reply)
{
	const struct mpa_header *mpa = (const void *)header;
	u32 length = SOFTHCA_MPA_HEADER + be16_to_cpu(mpa->length);

	if (memcmp(mpa->key, mpa_key(is_reply), sizeof(mpa->key)))
		return -EPROTO;
	return length <= SOFTHCA_MPA_MAX_FRAME ? length : -EMSGSIZE;
}

/* @bytes is a whole frame, whose length has been checked. Return: 0 or -EPROTO. */
int softhca_mpa_parse(const u8 *bytes, struct softhca_mpa_frame *frame)
{
	const struct mpa_header *mpa = (const void *)bytes;
	bool is_reply = !memcmp(mpa->key, mpa_key(true), sizeof(mpa->key));
	u16 ird, ord;

	*frame = (struct softhca_mpa_frame) {
		.is_reply = is_reply,
		.markers = mpa->flags & MPA_MARKERS,
		.crc = mpa->flags & MPA_CRC,
		.rejected = is_reply && mpa->flags & MPA_REJECTED,
		.revision = mpa->revision,
		.enhanced = mpa->revision == 2 && mpa->flags & MPA_ENHANCED,
		.ird = SOFTHCA_MPA_ANY_DEPTH,
		.ord = SOFTHCA_MPA_ANY_DEPTH,
		.private_length = be16_to_cpu(mpa->length),
		.private_data = bytes + SOFTHCA_MPA_HEADER,
	};
	if (frame->revision != 1 && frame->revision != 2)
		return -EPROTO;
	/* siw leaves the flag set in a rejection that has no data at all. */
	if (frame->rejected && !frame->private_length)
		frame->enhanced = false;
	if (!frame->enhanced)
		return 0;
	if (frame->private_length < MPA_ENHANCED_BYTES)
		return -EPROTO;

	frame->private_length -= MPA_ENHANCED_BYTES;
	frame->private_data += MPA_ENHANCED_BYTES;
	ird = be16_to_cpu(mpa->ird);
	ord = be16_to_cpu(mpa->ord);
	frame->ird = ird & SOFTHCA_MPA_ANY_DEPTH;
	frame->ord = ord & SOFTHCA_MPA_ANY_DEPTH;
	frame->peer_to_peer = ird & MPA_PEER_TO_PEER;
	if (frame->peer_to_peer)
		frame->rtr = (ird & MPA_RTR_SEND ? SOFTHCA_RTR_SEND : 0) |
			     (ord & MPA_RTR_WRITE ? SOFTHCA_RTR_WRITE : 0) |
			     (ord & MPA_RTR_READ ? SOFTHCA_RTR_READ : 0);
	return 0;
}

/* Return: how many of the SOFTHCA_MPA_MAX_FRAME @bytes it has written. */
u32 softhca_mpa_build(const struct softhca_mpa_frame *frame, u8 *bytes)
{
	u32 length = SOFTHCA_MPA_HEADER + (frame->enhanced ? MPA_ENHANCED_BYTES : 0);
	struct mpa_header *mpa = (void *)bytes;

	memcpy(mpa->key, mpa_key(frame->is_reply), sizeof(mpa->key));
	mpa->flags = (frame->markers ? MPA_MARKERS : 0) | (frame->crc ? MPA_CRC : 0) |
		     (frame->rejected ? MPA_REJECTED : 0) | (frame->enhanced ? MPA_ENHANCED : 0);
	mpa->revision = frame->revision;
	mpa->length = cpu_to_be16(length - SOFTHCA_MPA_HEADER + frame->private_length);
	if (frame->enhanced) {
		mpa->ird = cpu_to_be16(frame->ird | (frame->peer_to_peer ? MPA_PEER_TO_PEER : 0) |
				       (frame->rtr & SOFTHCA_RTR_SEND ? MPA_RTR_SEND : 0));
		mpa->ord = cpu_to_be16(frame->ord |
				       (frame->rtr & SOFTHCA_RTR_WRITE ? MPA_RTR_WRITE : 0) |
				       (frame->rtr & SOFTHCA_RTR_READ ? MPA_RTR_READ : 0));
	}
	if (frame->private_length)
		memcpy(bytes + length, frame->private_data, frame->private_length);
	return length + frame->private_length;
}

u32 softhca_fpdu_ulpdu_length(const u8 *fpdu)
{
	return get_unaligned_be16(fpdu);
}

/* Put the length before a ULPDU, and the padding and the CRC after it. */
void softhca_fpdu_seal(u8 *fpdu, u32 ulpdu_length)
{
	u32 covered = softhca_fpdu_size(ulpdu_length) - sizeof(__le32);

	put_unaligned_be16(ulpdu_length, fpdu);
	put_unaligned_le32(0, fpdu + SOFTHCA_FPDU_HEADER + ulpdu_length);
	put_unaligned_le32(~softhca_crc32c(~0, fpdu, covered), fpdu + covered);
}

bool softhca_fpdu_crc_ok(const u8 *fpdu)
{
	u32 covered = softhca_fpdu_size(softhca_fpdu_ulpdu_length(fpdu)) - sizeof(__le32);

	return get_unaligned_le32(fpdu + covered) == ~softhca_crc32c(~0, fpdu, covered);
}
