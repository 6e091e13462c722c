// SPDX-License-Identifier: GPL-2.0
/* The invariant CRC: a CRC-32 in which whatever a router may change reads as ones. */
#include <linux/string.h>

#include "proto/crc32.h"
#include "proto/ib_hdr.h"
#include "proto/icrc.h"

#define LRH_BYTES		8
#define UDP_CHECKSUM_BYTES	2
#define BTH_CONGESTION_BYTE	4

/*
 * @packet runs from the BTH to the end of the padding, and @headers are those before it. The
 * result is sent with its least significant byte first.
 */
u32 softhca_icrc_apart(enum softhca_network network, const u8 *headers, const u8 *packet,
		       size_t length)
{
	u8 masked[LRH_BYTES + SOFTHCA_NETWORK_IPV6_UDP + SOFTHCA_BTH_BYTES];
	u8 *ip = masked + LRH_BYTES, *bth = ip + network;

	memset(masked, 0xff, LRH_BYTES);
	memcpy(ip, headers, network);
	memcpy(bth, packet, SOFTHCA_BTH_BYTES);
	if (network == SOFTHCA_NETWORK_IPV4_UDP) {
		ip[1] = 0xff;			/* type of service */
		ip[8] = 0xff;			/* time to live */
		memset(&ip[10], 0xff, 2);	/* checksum */
	} else {
		ip[0] |= 0x0f;			/* traffic class and flow label */
		memset(&ip[1], 0xff, 3);
		ip[7] = 0xff;			/* hop limit */
	}
	if (network != SOFTHCA_NETWORK_GRH)
		memset(bth - UDP_CHECKSUM_BYTES, 0xff, UDP_CHECKSUM_BYTES);
	bth[BTH_CONGESTION_BYTE] = 0xff;

	return ~softhca_crc32(crc32_le(~0, masked, LRH_BYTES + network + SOFTHCA_BTH_BYTES),
			      packet + SOFTHCA_BTH_BYTES, length - SOFTHCA_BTH_BYTES);
}

/* Here @packet starts at the network header. */
u32 softhca_icrc(enum softhca_network network, const u8 *packet, size_t length)
{
	return softhca_icrc_apart(network, packet, packet + network, length - network);
}

/* A packet without a GRH meets no router, so its LRH is covered too, but for the lane. */
u32 softhca_local_icrc(const u8 *packet, size_t length)
{
	u8 masked[LRH_BYTES + SOFTHCA_BTH_BYTES];

	memcpy(masked, packet, sizeof(masked));
	masked[0] |= 0xf0;
	masked[LRH_BYTES + BTH_CONGESTION_BYTE] = 0xff;

	return ~softhca_crc32(crc32_le(~0, masked, sizeof(masked)), packet + sizeof(masked),
			      length - sizeof(masked));
}
