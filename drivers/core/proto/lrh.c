// SPDX-License-Identifier: GPL-2.0
/* Writing and checking the link headers and the CRCs. Each length is the whole packet's. */
#include <linux/unaligned.h>
#include <rdma/ib_hdrs.h>

#include "proto/icrc.h"
#include "proto/lrh.h"

/* x^16 + x^12 + x^3 + x + 1, least significant bit first. The kernel's library lacks it. */
#define VCRC_POLYNOMIAL	0xd008
#define VCRC_STRIDE	8

/* The remainder of each byte, when so many zero bytes follow it. */
static u16 remainders[VCRC_STRIDE][256] __read_mostly;

void softhca_ib_vcrc_init(void)
{
	unsigned int byte, zeroes, bit;
	u16 crc;

	for (byte = 0; byte < 256; byte++) {
		crc = byte;
		for (zeroes = 0; zeroes < VCRC_STRIDE; zeroes++) {
			for (bit = 0; bit < BITS_PER_BYTE; bit++)
				crc = crc >> 1 ^ (crc & 1 ? VCRC_POLYNOMIAL : 0);
			remainders[zeroes][byte] = crc;
		}
	}
}

static u16 vcrc(const u8 *at, size_t length)
{
	u16 crc = U16_MAX;

	for (; length >= VCRC_STRIDE; length -= VCRC_STRIDE, at += VCRC_STRIDE)
		crc = remainders[7][at[0] ^ (crc & 0xff)] ^ remainders[6][at[1] ^ crc >> 8] ^
		      remainders[5][at[2]] ^ remainders[4][at[3]] ^ remainders[3][at[4]] ^
		      remainders[2][at[5]] ^ remainders[1][at[6]] ^ remainders[0][at[7]];
	while (length--)
		crc = crc >> 8 ^ remainders[0][*at++ ^ (crc & 0xff)];
	return ~crc;
}

static u32 icrc(const struct softhca_lrh *lrh, size_t length)
{
	length -= SOFTHCA_IB_CRC_BYTES;
	if (!softhca_lrh_grh(lrh))
		return softhca_local_icrc((const u8 *)lrh, length);
	return softhca_icrc(SOFTHCA_NETWORK_GRH, (const u8 *)(lrh + 1), length - sizeof(*lrh));
}

/* @size runs from the BTH to the end of the padding. */
void softhca_ib_put_headers(struct softhca_lrh *lrh, const struct softhca_av *av, u16 slid,
			    const union ib_gid *sgid, bool management, size_t size)
{
	size += SOFTHCA_ICRC_BYTES;
	*lrh = (struct softhca_lrh) {
		.lane_version = management ? SOFTHCA_LRH_LANE : 0,
		.sl_next = FIELD_PREP(SOFTHCA_LRH_SL, av->sl) |
			   (av->global ? IB_LNH_IBA_GLOBAL : IB_LNH_IBA_LOCAL),
		.dlid = cpu_to_be16(av->dlid),
		.words = cpu_to_be16((softhca_ib_headers_size(av->global) + size) / 4),
		.slid = cpu_to_be16(slid),
	};
	if (!av->global)
		return;
	*(struct ib_grh *)(lrh + 1) = (struct ib_grh) {
		.version_tclass_flow = cpu_to_be32(IB_GRH_VERSION << IB_GRH_VERSION_SHIFT |
						   av->traffic_class << IB_GRH_TCLASS_SHIFT |
						   (av->flow_label & IB_GRH_FLOW_MASK)),
		.paylen = cpu_to_be16(size),
		.next_hdr = IB_GRH_NEXT_HDR,
		.hop_limit = av->hop_limit,
		.sgid = *sgid,
		.dgid = av->dgid,
	};
}

void softhca_ib_put_crcs(struct softhca_lrh *lrh, size_t length)
{
	u8 *end = (u8 *)lrh + length;

	put_unaligned_le32(icrc(lrh, length), end - SOFTHCA_IB_CRC_BYTES);
	put_unaligned_le16(vcrc((u8 *)lrh, length - SOFTHCA_VCRC_BYTES), end - SOFTHCA_VCRC_BYTES);
}

/* If so, it has a BTH, and only then may the other functions see it. */
bool softhca_ib_is_well_formed(const struct softhca_lrh *lrh, size_t length)
{
	const struct ib_grh *grh;
	size_t headers;

	if (length < sizeof(*lrh) || length > SOFTHCA_IB_MAX_PACKET)
		return false;
	grh = softhca_lrh_grh(lrh);
	headers = softhca_ib_headers_size(grh);
	if (length < headers + SOFTHCA_BTH_BYTES + SOFTHCA_IB_CRC_BYTES ||
	    length != be16_get_bits(lrh->words, SOFTHCA_LRH_WORDS) * 4 + SOFTHCA_VCRC_BYTES ||
	    (lrh->lane_version && lrh->lane_version != SOFTHCA_LRH_LANE))
		return false;
	/* The management lane is QP0's alone, which keeps processes from sending SMPs. */
	if (softhca_lrh_is_management(lrh) != !softhca_bth_qpn((const u8 *)lrh + headers))
		return false;
	if (!grh)
		return FIELD_GET(SOFTHCA_LRH_NEXT, lrh->sl_next) == IB_LNH_IBA_LOCAL;
	return be32_to_cpu(grh->version_tclass_flow) >> IB_GRH_VERSION_SHIFT == IB_GRH_VERSION &&
	       grh->next_hdr == IB_GRH_NEXT_HDR &&
	       be16_to_cpu(grh->paylen) == length - headers - SOFTHCA_VCRC_BYTES;
}

bool softhca_ib_crcs_match(const struct softhca_lrh *lrh, size_t length)
{
	const u8 *end = (const u8 *)lrh + length;

	return get_unaligned_le32(end - SOFTHCA_IB_CRC_BYTES) == icrc(lrh, length) &&
	       get_unaligned_le16(end - SOFTHCA_VCRC_BYTES) ==
	       vcrc((const u8 *)lrh, length - SOFTHCA_VCRC_BYTES);
}
