// SPDX-License-Identifier: GPL-2.0
/* The parsers of MPA, DDP and RDMAP. The input is tried as a frame, as an FPDU and as a ULPDU. */
#include "fuzz.h"
#include "proto/ddp.h"
#include "proto/mpa.h"

/* A copy of exactly so many bytes, so that the sanitizer sees any access beyond them. */
static u8 *exact_copy(const u8 *data, size_t size)
{
	return memcpy(calloc(1, size), data, size);
}

/* Whatever is accepted can be built again, and then says the same. */
static void check_frame(const u8 *data, size_t size, bool is_reply)
{
	int length = size < SOFTHCA_MPA_HEADER ? -1 : softhca_mpa_frame_length(data, is_reply);
	struct softhca_mpa_frame frame, again;
	u8 *bytes, *built, *rebuilt;

	REQUIRE(length <= SOFTHCA_MPA_MAX_FRAME);
	if (length < 0 || length > size)
		return;
	bytes = exact_copy(data, length);
	built = calloc(1, length);
	rebuilt = calloc(1, length);
	if (!softhca_mpa_parse(bytes, &frame)) {
		REQUIRE(frame.is_reply == is_reply);
		REQUIRE(frame.private_data + frame.private_length == bytes + length);
		REQUIRE(softhca_mpa_build(&frame, built) == length);
		REQUIRE(!softhca_mpa_parse(built, &again));
		REQUIRE(again.ird == frame.ird && again.ord == frame.ord && again.rtr == frame.rtr);
		REQUIRE(softhca_mpa_build(&again, rebuilt) == length && !memcmp(built, rebuilt, length));
	}
	free(rebuilt);
	free(built);
	free(bytes);
}

static void check_ulpdu(const u8 *data, u32 length)
{
	u8 *ulpdu = exact_copy(data, length), *built = exact_copy(data, length);
	struct softhca_ddp_segment seg, again;
	struct softhca_terminate terminate;
	enum softhca_cause cause = 0;

	if (softhca_ddp_parse(ulpdu, length, &seg, &cause)) {
		REQUIRE(seg.opcode < SOFTHCA_RDMAP_OPCODES);
		REQUIRE(softhca_ddp_header_size(seg.opcode) + seg.length == length);
		softhca_ddp_build(&seg, built);
		/* Only reserved bits of the control word may be lost. */
		REQUIRE(!memcmp(built + 2, ulpdu + 2, length - 2));
		REQUIRE(softhca_ddp_parse(built, length, &again, &cause));
		REQUIRE(again.opcode == seg.opcode && again.last == seg.last);
	}
	softhca_terminate_build(&terminate, cause, ulpdu, length);
	REQUIRE(terminate.length >= 4 && terminate.length <= sizeof(terminate.bytes));
	free(built);
	free(ulpdu);
}

static void check_fpdu(const u8 *data, size_t size)
{
	u32 length = size < SOFTHCA_FPDU_HEADER ? U16_MAX : softhca_fpdu_ulpdu_length(data);
	u8 *fpdu;

	if (softhca_fpdu_size(length) > size)
		return;
	fpdu = exact_copy(data, softhca_fpdu_size(length));
	softhca_fpdu_crc_ok(fpdu);
	softhca_fpdu_seal(fpdu, length);
	REQUIRE(softhca_fpdu_crc_ok(fpdu) && !memcmp(fpdu, data, SOFTHCA_FPDU_HEADER + length));
	free(fpdu);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	check_frame(data, size, false);
	check_frame(data, size, true);
	check_fpdu(data, size);
	check_ulpdu(data, size);
	return 0;
}
