// SPDX-License-Identifier: GPL-2.0
/* The LRH, the GRH and the two CRCs. */
#include <kunit/test.h>
#include <linux/unaligned.h>

#include "proto/lrh.h"

#define TRANSPORT_BYTES	24

struct framed {
	struct softhca_lrh lrh;
	u8 rest[sizeof(struct ib_grh) + TRANSPORT_BYTES + SOFTHCA_IB_CRC_BYTES];
};

/* Return: the packet's length. */
static size_t build(struct framed *packet, bool global, bool management, u32 dest_qpn)
{
	struct softhca_av av = { .dlid = 0x1234, .sl = 5, .global = global };
	size_t headers = softhca_ib_headers_size(global);
	size_t length = headers + TRANSPORT_BYTES + SOFTHCA_IB_CRC_BYTES;
	union ib_gid sgid = {};

	memset(packet, 0x5a, sizeof(*packet));
	softhca_ib_put_headers(&packet->lrh, &av, 0x5678, &sgid, management, TRANSPORT_BYTES);
	put_unaligned_be32(dest_qpn, (u8 *)packet + headers + 4);
	softhca_ib_put_crcs(&packet->lrh, length);
	return length;
}

static void the_lrh_has_the_standard_layout(struct kunit *test)
{
	static const u8 local[] = { 0xf0, 0x52, 0x12, 0x34, 0, 9, 0x56, 0x78 };
	static const u8 global[] = { 0x00, 0x53, 0x12, 0x34, 0, 19, 0x56, 0x78 };
	struct framed packet;

	build(&packet, false, true, 0);
	KUNIT_EXPECT_MEMEQ(test, &packet, local, sizeof(local));
	build(&packet, true, false, 2);
	KUNIT_EXPECT_MEMEQ(test, &packet, global, sizeof(global));
}

static void only_the_stated_length_is_well_formed(struct kunit *test)
{
	struct framed packet;

	for (int global = 0; global < 2; global++) {
		size_t length = build(&packet, global, false, 2);

		for (size_t other = 0; other <= sizeof(packet); other++)
			KUNIT_EXPECT_EQ(test, softhca_ib_is_well_formed(&packet.lrh, other),
					other == length);
	}
}

static void the_management_lane_is_for_qp0_alone(struct kunit *test)
{
	struct framed packet;

	for (int management = 0; management < 2; management++) {
		for (u32 qpn = 0; qpn < 2; qpn++) {
			size_t length = build(&packet, false, management, qpn);

			KUNIT_EXPECT_EQ(test, softhca_ib_is_well_formed(&packet.lrh, length),
					management == !qpn);
		}
	}
}

static void any_flipped_bit_is_noticed(struct kunit *test)
{
	struct framed packet;
	u8 *bytes = (u8 *)&packet;

	for (int global = 0; global < 2; global++) {
		size_t length = build(&packet, global, false, 2);

		KUNIT_EXPECT_TRUE(test, softhca_ib_crcs_match(&packet.lrh, length));
		for (int bit = 0; bit < 8 * length; bit++) {
			bytes[bit / 8] ^= BIT(bit % 8);
			KUNIT_EXPECT_FALSE_MSG(test,
					       softhca_ib_is_well_formed(&packet.lrh, length) &&
					       softhca_ib_crcs_match(&packet.lrh, length),
					       "bit %d", bit);
			bytes[bit / 8] ^= BIT(bit % 8);
		}
	}
}

static int frame_suite_init(struct kunit_suite *suite)
{
	softhca_ib_vcrc_init();
	return 0;
}

static struct kunit_case frame_cases[] = {
	KUNIT_CASE(the_lrh_has_the_standard_layout),
	KUNIT_CASE(only_the_stated_length_is_well_formed),
	KUNIT_CASE(the_management_lane_is_for_qp0_alone),
	KUNIT_CASE(any_flipped_bit_is_noticed),
	{}
};

static struct kunit_suite frame_suite = {
	.name = "softhca_ib_frame",
	.suite_init = frame_suite_init,
	.test_cases = frame_cases,
};

kunit_test_suite(frame_suite);
