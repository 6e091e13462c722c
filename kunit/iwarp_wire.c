// SPDX-License-Identifier: GPL-2.0
/* MPA, DDP and RDMAP. The expected bytes are spelt out from the RFCs. */
#include "proto/ddp.c"
#include "proto/mpa.c"
#include "seeded.h"

#define REQUEST		"MPA ID Req Frame"
#define REPLY		"MPA ID Rep Frame"
#define BYTES(text)	((const u8 *)(text))

static void frames_have_the_standard_layout(struct kunit *test)
{
	static const char enhanced[] = REQUEST "\x50\x02\x00\x06\x80\x07\xc0\x09hi";
	static const char rejection[] = REPLY "\xa0\x01\x00\x02no";
	struct softhca_mpa_frame frame = {
		.crc = true, .revision = 2, .enhanced = true, .peer_to_peer = true,
		.rtr = SOFTHCA_RTR_WRITE | SOFTHCA_RTR_READ, .ird = 7, .ord = 9,
		.private_data = "hi", .private_length = 2,
	};
	u8 built[32];

	KUNIT_ASSERT_EQ(test, softhca_mpa_build(&frame, built), 26);
	KUNIT_EXPECT_MEMEQ(test, built, enhanced, 26);

	KUNIT_ASSERT_EQ(test, softhca_mpa_frame_length(BYTES(rejection), true), 22);
	KUNIT_ASSERT_EQ(test, softhca_mpa_parse(BYTES(rejection), &frame), 0);
	KUNIT_EXPECT_TRUE(test, frame.markers && frame.rejected && !frame.crc && !frame.enhanced);
	KUNIT_EXPECT_EQ(test, frame.ird, 0x3fff);
	KUNIT_ASSERT_EQ(test, frame.private_length, 2);
	KUNIT_EXPECT_MEMEQ(test, frame.private_data, "no", 2);

	KUNIT_ASSERT_EQ(test, softhca_mpa_parse(BYTES(REQUEST "\x10\x02\0\4\xc0\1\0\2"), &frame), 0);
	KUNIT_EXPECT_EQ(test, frame.rtr, SOFTHCA_RTR_SEND);
	KUNIT_EXPECT_EQ(test, frame.ird, 1);
	KUNIT_EXPECT_EQ(test, frame.ord, 2);
}

static void bad_frames_are_refused(struct kunit *test)
{
	struct softhca_mpa_frame frame;

	KUNIT_EXPECT_EQ(test, softhca_mpa_frame_length(BYTES(REQUEST "\0\1\2\0"), false), 532);
	KUNIT_EXPECT_EQ(test, softhca_mpa_frame_length(BYTES(REQUEST "\0\1\2\1"), false), -EMSGSIZE);
	KUNIT_EXPECT_EQ(test, softhca_mpa_frame_length(BYTES(REQUEST "\0\1\0\0"), true), -EPROTO);
	KUNIT_EXPECT_EQ(test, softhca_mpa_parse(BYTES(REQUEST "\0\0\0\0"), &frame), -EPROTO);
	KUNIT_EXPECT_EQ(test, softhca_mpa_parse(BYTES(REQUEST "\0\3\0\0"), &frame), -EPROTO);
	KUNIT_EXPECT_EQ(test, softhca_mpa_parse(BYTES(REQUEST "\x10\2\0\3abc"), &frame), -EPROTO);
	/* In revision 1 the flag is a reserved bit. */
	KUNIT_ASSERT_EQ(test, softhca_mpa_parse(BYTES(REQUEST "\x10\1\0\3xyz"), &frame), 0);
	KUNIT_EXPECT_EQ(test, frame.private_length, 3);
}

/* These are the examples of RFC 3720, whose CRC and byte order MPA takes over. */
static void the_crc_is_that_of_iscsi(struct kunit *test)
{
	u8 fpdu[36] = { 0x00, 0x1e };

	KUNIT_EXPECT_EQ(test, ~crc32c(~0, (u8[32]) {}, 32), 0x8a9136aa);
	softhca_fpdu_seal(fpdu, 30);
	KUNIT_EXPECT_EQ(test, get_unaligned_le32(fpdu + 32), ~crc32c(~0, fpdu, 32));
	for (u32 bit = 16; bit < BITS_PER_TYPE(fpdu); bit++) {
		KUNIT_ASSERT_TRUE(test, softhca_fpdu_crc_ok(fpdu));
		fpdu[bit / 8] ^= BIT(bit % 8);
		KUNIT_ASSERT_FALSE(test, softhca_fpdu_crc_ok(fpdu));
		fpdu[bit / 8] ^= BIT(bit % 8);
	}
}

static void fpdus_are_padded_with_zeroes(struct kunit *test)
{
	static const struct {
		u8 length, size;
		const char *covered;
	} fpdus[] = { { 2, 8, "\0\2UU" }, { 3, 12, "\0\3UUU\0\0\0" }, { 6, 12, "\0\6UUUUUU" } };

	for (int i = 0; i < ARRAY_SIZE(fpdus); i++) {
		u8 fpdu[16];

		memset(fpdu, 'U', sizeof(fpdu));
		softhca_fpdu_seal(fpdu, fpdus[i].length);
		KUNIT_ASSERT_EQ(test, softhca_fpdu_size(fpdus[i].length), fpdus[i].size);
		KUNIT_EXPECT_MEMEQ(test, fpdu, fpdus[i].covered, fpdus[i].size - 4);
		KUNIT_EXPECT_EQ(test, fpdu[fpdus[i].size], 'U');
	}
}

/* The control word; then the STag and the offset, or the STag, the queue, the MSN and the MO. */
#define WRITE_HEADER	"\xc1\x40\1\2\3\4\x11\x12\x13\x14\x15\x16\x17\x18"
#define SEND_HEADER	"\x01\x46\1\2\3\4\0\0\0\0\0\0\0\5\0\0\1\0"
#define READ_DDP	"\x41\x41\0\0\0\0\0\0\0\1\0\0\0\7\0\0\0\0"
#define READ_SINK	"\0\0\0\x21\0\0\0\0\0\0\0\x22"
#define READ_SOURCE	"\0\0\0\x24\0\0\0\0\0\0\0\x25"
#define READ_HEADER	READ_DDP READ_SINK "\0\0\0\x23" READ_SOURCE

static void expect_segment(struct kunit *test, const char *bytes, u32 length,
			   const struct softhca_ddp_segment *expected)
{
	u8 built[SOFTHCA_DDP_MAX_HEADER];
	struct softhca_ddp_segment seg;
	enum softhca_cause cause;

	softhca_ddp_build(expected, built);
	KUNIT_EXPECT_MEMEQ(test, built, bytes, length - expected->length);
	KUNIT_ASSERT_TRUE(test, softhca_ddp_parse(BYTES(bytes), length, &seg, &cause));
	KUNIT_EXPECT_EQ(test, seg.length, expected->length);
	softhca_ddp_build(&seg, built);
	KUNIT_EXPECT_MEMEQ(test, built, bytes, length - expected->length);
}

static void segments_have_the_standard_layout(struct kunit *test)
{
	expect_segment(test, WRITE_HEADER "abc", 17, &(struct softhca_ddp_segment) {
		SOFTHCA_RDMAP_WRITE, .last = true, .length = 3,
		.sink = { 0x1112131415161718, 0x01020304 } });
	expect_segment(test, SEND_HEADER "z", 19, &(struct softhca_ddp_segment) {
		SOFTHCA_RDMAP_SEND_SE_INVALIDATE, .length = 1, .invalidate_stag = 0x01020304,
		.msn = 5, .mo = 256 });
	expect_segment(test, READ_HEADER, 46, &(struct softhca_ddp_segment) {
		SOFTHCA_RDMAP_READ_REQUEST, .last = true, .sink = { 0x22, 0x21 }, .msn = 7,
		.source = { 0x25, 0x24 }, .read_size = 0x23 });
}

static void bad_segments_name_their_cause(struct kunit *test)
{
	static const struct {
		const char *header;
		u8 length, at, value;
		u16 cause;
	} faults[] = {
		{ WRITE_HEADER, 13, 0, 0xc1, 0x1000 },
		{ WRITE_HEADER, 14, 0, 0xc2, 0x1104 },
		{ WRITE_HEADER, 14, 1, 0x80, 0x0205 },
		{ WRITE_HEADER, 14, 1, 0x43, 0x0206 },
		{ SEND_HEADER, 17, 0, 0x01, 0x1000 },
		{ SEND_HEADER, 18, 0, 0x00, 0x1206 },
		{ SEND_HEADER, 18, 1, 0x40, 0x0206 },
		{ SEND_HEADER, 18, 1, 0x4a, 0x0206 },
		{ SEND_HEADER, 18, 1, 0x48, 0x0207 },
		{ SEND_HEADER, 18, 9, 1, 0x1201 },
		{ READ_HEADER, 45, 0, 0x41, 0x1000 },
		{ READ_HEADER, 47, 0, 0x41, 0x1205 },
		{ READ_HEADER, 46, 0, 0x01, 0x1204 },
		{ READ_HEADER, 46, 17, 4, 0x1204 },
	};

	for (int i = 0; i < ARRAY_SIZE(faults); i++) {
		struct softhca_ddp_segment seg;
		enum softhca_cause cause;
		u8 ulpdu[47];

		memcpy(ulpdu, faults[i].header, faults[i].length);
		ulpdu[faults[i].at] = faults[i].value;
		KUNIT_ASSERT_FALSE_MSG(test, softhca_ddp_parse(ulpdu, faults[i].length, &seg, &cause),
				       "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, cause, faults[i].cause, "row %d", i);
	}
}

static void terminates_quote_whole_headers(struct kunit *test)
{
	struct softhca_terminate terminate;

	softhca_terminate_build(&terminate, SOFTHCA_CAUSE_TAGGED_BOUNDS, BYTES(WRITE_HEADER), 0x123);
	KUNIT_ASSERT_EQ(test, terminate.length, 20);
	KUNIT_EXPECT_MEMEQ(test, terminate.bytes, "\x11\x01\xc0\0\x01\x23" WRITE_HEADER, 20);
	softhca_terminate_build(&terminate, SOFTHCA_CAUSE_ACCESS_RIGHTS, BYTES(READ_HEADER), 46);
	KUNIT_ASSERT_EQ(test, terminate.length, 52);
	KUNIT_EXPECT_MEMEQ(test, terminate.bytes, "\x01\x02\xe0\0\0\x2e" READ_HEADER, 52);
	softhca_terminate_build(&terminate, SOFTHCA_CAUSE_CRC, BYTES(SEND_HEADER), 17);
	KUNIT_ASSERT_EQ(test, terminate.length, 4);
	KUNIT_EXPECT_MEMEQ(test, terminate.bytes, "\x20\x02\0\0", 4);
}

static void random_segments_are_rebuilt_alike(struct kunit *test)
{
	struct rnd_state random;
	u32 accepted = 0;

	seeded_init(test, &random);
	for (int round = 0; round < 20000; round++) {
		u32 length = seeded_below(&random, 49);
		struct softhca_ddp_segment seg;
		enum softhca_cause cause;
		u8 ulpdu[48], built[48];

		seeded_fill(&random, ulpdu, sizeof(ulpdu));
		ulpdu[0] = seeded_below(&random, 4) << 6 | 1;
		ulpdu[1] = 0x40 | seeded_below(&random, 16);
		if (!softhca_ddp_parse(ulpdu, length, &seg, &cause))
			continue;
		accepted++;
		softhca_ddp_build(&seg, built);
		KUNIT_ASSERT_LE(test, seg.length, length - SOFTHCA_DDP_TAGGED_HEADER);
		KUNIT_ASSERT_EQ(test, memcmp(built, ulpdu, length - seg.length), 0);
	}
	KUNIT_EXPECT_GT(test, accepted, 500);
}

static struct kunit_case iwarp_wire_cases[] = {
	KUNIT_CASE(frames_have_the_standard_layout),
	KUNIT_CASE(bad_frames_are_refused),
	KUNIT_CASE(the_crc_is_that_of_iscsi),
	KUNIT_CASE(fpdus_are_padded_with_zeroes),
	KUNIT_CASE(segments_have_the_standard_layout),
	KUNIT_CASE(bad_segments_name_their_cause),
	KUNIT_CASE(terminates_quote_whole_headers),
	KUNIT_CASE(random_segments_are_rebuilt_alike),
	{}
};

static struct kunit_suite iwarp_wire_suite = {
	.name = "iwarp_wire",
	.test_cases = iwarp_wire_cases,
};

kunit_test_suite(iwarp_wire_suite);
