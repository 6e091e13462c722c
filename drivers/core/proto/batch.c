// SPDX-License-Identifier: GPL-2.0
/* The shape of a batch, and the headers that each of its packets has on a wire. Pure functions. */
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>
#include <linux/unaligned.h>

#include "proto/batch.h"
#include "proto/ib_hdr.h"

#define MIN_SIZE	(SOFTHCA_BTH_BYTES + SOFTHCA_ICRC_BYTES)
#define MAX_SIZE	(SOFTHCA_MAX_PACKET_BYTES - SOFTHCA_NETWORK_IPV6_UDP)

/* Any sender can choose both. Return: how many packets @length bytes hold, or 0 if malformed. */
u32 softhca_batch_count(u32 length, u32 stride)
{
	if (stride < MIN_SIZE || stride > MAX_SIZE || length > SOFTHCA_BATCH_MAX_PACKETS * stride ||
	    (length % stride ?: stride) < MIN_SIZE)
		return 0;
	return DIV_ROUND_UP(length, stride);
}

/* Make the IP and UDP @headers those of @size bytes. This leaves both checksums as they are. */
void softhca_batch_set_headers(enum softhca_network network, u8 *headers, u16 id, u32 size)
{
	u8 *udp = headers + network - sizeof(struct udphdr);
	u16 udp_length = sizeof(struct udphdr) + size;

	put_unaligned_be16(udp_length, udp + offsetof(struct udphdr, len));
	if (network == SOFTHCA_NETWORK_IPV4_UDP) {
		put_unaligned_be16(network + size, headers + offsetof(struct iphdr, tot_len));
		put_unaligned_be16(id, headers + offsetof(struct iphdr, id));
	} else {
		put_unaligned_be16(udp_length, headers + offsetof(struct ipv6hdr, payload_len));
	}
}
