/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_PROTO_ICRC_H
#define SOFTHCA_PROTO_ICRC_H

#include <linux/types.h>

/* The headers between the link header and the BTH. Each value is their length. */
enum softhca_network {
	SOFTHCA_NETWORK_IPV4_UDP = 28,
	SOFTHCA_NETWORK_GRH = 40,
	SOFTHCA_NETWORK_IPV6_UDP = 48,
};

u32 softhca_icrc_apart(enum softhca_network network, const u8 *headers, const u8 *packet,
		       size_t length);
u32 softhca_icrc(enum softhca_network network, const u8 *packet, size_t length);
u32 softhca_local_icrc(const u8 *packet, size_t length);

#endif
