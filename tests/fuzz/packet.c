// SPDX-License-Identifier: GPL-2.0
/* The transport headers and the ICRC. The input is a packet, from its BTH on. */
#include "fuzz.h"
#include "proto/icrc.h"
#include "proto/ib_hdr.h"

/* Whatever is accepted can be built again, and then says the same. */
static void check_headers(const u8 *data, size_t size)
{
	struct softhca_packet packet, again;
	const u8 *payload = softhca_packet_parse(&packet, data, size);
	u8 *built, *rebuilt;

	if (!payload)
		return;
	REQUIRE(payload >= data + SOFTHCA_BTH_BYTES && packet.length <= data + size - payload);
	REQUIRE(softhca_packet_size(&packet) == size);

	built = calloc(1, size);
	rebuilt = calloc(1, size);
	REQUIRE(softhca_packet_build(&packet, built) - built == payload - data);
	REQUIRE(softhca_packet_parse(&again, built, size));
	softhca_packet_build(&again, rebuilt);
	REQUIRE(again.length == packet.length && !memcmp(built, rebuilt, size));
	/* The transport tells a DC packet by this flag, and only then reads its connection. */
	REQUIRE(!(packet.flags & SOFTHCA_HAS_DCETH) ==
		((packet.opcode & SOFTHCA_SERVICE_MASK) != SOFTHCA_SERVICE_DC));
	free(rebuilt);
	free(built);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const enum softhca_network networks[] = {
		SOFTHCA_NETWORK_IPV4_UDP, SOFTHCA_NETWORK_GRH, SOFTHCA_NETWORK_IPV6_UDP,
	};

	check_headers(data, size);
	for (int i = 0; i < ARRAY_SIZE(networks); i++)
		if (size >= networks[i] + SOFTHCA_BTH_BYTES)
			softhca_icrc(networks[i], data, size);
	return 0;
}
