// SPDX-License-Identifier: GPL-2.0
/* The transport headers, the ICRC and batches. The input is a packet, from its BTH on. */
#include "fuzz.h"
#include "proto/batch.h"
#include "proto/crc32.h"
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

/* Whatever stride is accepted cuts the input into packets that can be read. */
static void check_batch(enum softhca_network network, const u8 *data, size_t length, u32 stride)
{
	u32 count = softhca_batch_count(length, stride), done = 0;
	u8 *headers = calloc(1, network);

	REQUIRE(count <= SOFTHCA_BATCH_MAX_PACKETS);
	for (u32 i = 0; i < count; i++) {
		u32 size = min_t(u32, stride, length - done);
		u8 *packet = memcpy(calloc(1, size), data + done, size);

		REQUIRE(size >= SOFTHCA_BTH_BYTES + SOFTHCA_ICRC_BYTES);
		softhca_batch_set_headers(network, headers, softhca_bth_psn(packet), size);
		softhca_icrc_apart(network, headers, packet, size - SOFTHCA_ICRC_BYTES);
		check_headers(packet, size - SOFTHCA_ICRC_BYTES);
		free(packet);
		done += size;
	}
	REQUIRE(!count || done == length);
	free(headers);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const enum softhca_network networks[] = {
		SOFTHCA_NETWORK_IPV4_UDP, SOFTHCA_NETWORK_GRH, SOFTHCA_NETWORK_IPV6_UDP,
	};

	softhca_crc32_long = softhca_crc32_folded;
	check_headers(data, size);
	/* The last bytes double as the stride, and as the choice of IP version. */
	if (size >= 3)
		check_batch(data[size - 3] & 1 ? SOFTHCA_NETWORK_IPV4_UDP : SOFTHCA_NETWORK_IPV6_UDP,
			    data, size, data[size - 2] << 8 | data[size - 1]);
	for (int i = 0; i < ARRAY_SIZE(networks); i++)
		if (size >= networks[i] + SOFTHCA_BTH_BYTES)
			softhca_icrc(networks[i], data, size);
	return 0;
}
