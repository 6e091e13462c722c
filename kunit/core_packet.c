// SPDX-License-Identifier: GPL-2.0
/* Transport headers and the ICRC. */
#include <linux/hex.h>

#include "seeded.h"
#include "proto/crc32.c"
#include "proto/icrc.c"
#include "proto/ib_hdr.c"

#define MAX_BYTES	128

struct frame {
	const char *name;
	enum softhca_network network;
	const char *hex;
};

#define ADDRESSES	"20010db8000000000000000000000001 20010db8000000000000000000000002"
#define MESSAGE		"0440ffff 40123456 80abcdef 736f667468636121"

/* Each ends with its ICRC, as worked out with zlib's CRC-32. */
static const struct frame frames[] = {
	{ "IPv4", SOFTHCA_NETWORK_IPV4_UDP,
	  "45680034 12344000 1111d319 c0000201 c0000202 c12312b7 00200000" MESSAGE "9cc4076e" },
	{ "IPv6", SOFTHCA_NETWORK_IPV6_UDP,
	  "66812345 00201111" ADDRESSES "c12312b7 00200000" MESSAGE "d90d1ad4" },
	{ "GRH", SOFTHCA_NETWORK_GRH, "66812345 00181b11" ADDRESSES MESSAGE "879fb07f" },
};

KUNIT_ARRAY_PARAM_DESC(frame, frames, name);

static size_t from_hex(struct kunit *test, u8 *bytes, const char *hex)
{
	size_t size = 0;

	for (; *hex; hex = skip_spaces(hex + 2)) {
		KUNIT_ASSERT_LT(test, size, MAX_BYTES);
		KUNIT_ASSERT_EQ(test, hex2bin(&bytes[size++], hex, 1), 0);
	}
	return size;
}

static void icrc_of_known_frames(struct kunit *test)
{
	const struct frame *frame = test->param_value;
	u8 bytes[MAX_BYTES];
	size_t end = from_hex(test, bytes, frame->hex) - SOFTHCA_ICRC_BYTES;

	KUNIT_EXPECT_EQ(test, softhca_icrc(frame->network, bytes, end),
			get_unaligned_le32(bytes + end));
}

/* @variant has the bits that a router or a switch may change, up to the BTH's. */
static void expect_coverage(struct kunit *test, enum softhca_network network, const char *variant)
{
	u8 bytes[MAX_BYTES] = {}, mask[MAX_BYTES] = {};
	u32 icrc = softhca_icrc(network, bytes, sizeof(bytes));

	KUNIT_ASSERT_EQ(test, from_hex(test, mask, variant), network);
	mask[network + 4] = 0xff;
	for (int bit = 0; bit < 8 * MAX_BYTES; bit++) {
		bytes[bit / 8] = BIT(bit % 8);
		KUNIT_EXPECT_EQ_MSG(test, softhca_icrc(network, bytes, sizeof(bytes)) == icrc,
				    !!(mask[bit / 8] & BIT(bit % 8)), "bit %d", bit);
		bytes[bit / 8] = 0;
	}
}

#define VARIANT_IPV4	"00ff000000000000ff00ffff0000000000000000"
#define IPV6_ADDRESS	"00000000000000000000000000000000"
#define VARIANT_IPV6	"0fffffff000000ff" IPV6_ADDRESS IPV6_ADDRESS
#define VARIANT_UDP	"000000000000ffff"

static void icrc_covers_all_that_is_invariant(struct kunit *test)
{
	expect_coverage(test, SOFTHCA_NETWORK_IPV4_UDP, VARIANT_IPV4 VARIANT_UDP);
	expect_coverage(test, SOFTHCA_NETWORK_IPV6_UDP, VARIANT_IPV6 VARIANT_UDP);
	expect_coverage(test, SOFTHCA_NETWORK_GRH, VARIANT_IPV6);
}

/* What follows the first two bytes of each example's BTH. */
#define BTH		"8001 00123456 80abcdef"
#define COMMON		.pkey = 0x8001, .dest_qpn = 0x123456, .ack_request = true, .psn = 0xabcdef
#define REMOTE		"0102030405060708 0a0b0c0d"
#define REMOTE_FIELDS	.address = 0x0102030405060708, .rkey = 0x0a0b0c0d
#define DCETH		"00000042 f1f2f3f4 81828384"
#define DCETH_FIELDS	.src_qpn = 0x42, .dc_tag = { 0xf1f2f3f4, 0x81828384 }

struct example {
	const char *name;
	const char *hex;
	size_t payload;
	struct softhca_packet packet;
};

static const struct example examples[] = {
	{ "solicited SEND with padding", "04f0" BTH "55000000", 12,
	  { COMMON, .solicited = true, .length = 1 } },
	{ "SEND with invalidate", "1740" BTH "00000205", 16, { COMMON, .invalidate_rkey = 0x205 } },
	{ "UC WRITE with immediate", "2b40" BTH REMOTE "00000004 11223344 55555555", 32,
	  { COMMON, REMOTE_FIELDS, .dma_length = 4, .imm_data = cpu_to_be32(0x11223344),
	    .length = 4 } },
	{ "XRC READ", "ac40" BTH "00000777" REMOTE "80000000", 32,
	  { COMMON, REMOTE_FIELDS, .srqn = 0x777, .dma_length = 0x80000000 } },
	{ "middle READ response", "0e40" BTH "55555555", 12, { COMMON, .length = 4 } },
	{ "last READ response", "0f60" BTH "1f000009 55550000", 16,
	  { COMMON, .syndrome = 0x1f, .msn = 9, .length = 2 } },
	{ "XRC NAK", "b140" BTH "62fffffe", 16, { COMMON, .syndrome = 0x62, .msn = 0xfffffe } },
	{ "compare and swap", "1340" BTH REMOTE "0000000000000002 0000000000000001", 40,
	  { COMMON, REMOTE_FIELDS, .swap_add = 2, .compare = 1 } },
	{ "atomic ACK", "1240" BTH "1f000001 8000000000000003", 24,
	  { COMMON, .syndrome = 0x1f, .msn = 1, .orig_data = 0x8000000000000003 } },
	{ "UD SEND with immediate", "6540" BTH "80010000 00000042 11223344", 24,
	  { COMMON, .qkey = 0x80010000, .src_qpn = 0x42, .imm_data = cpu_to_be32(0x11223344) } },
	{ "DC WRITE with immediate", "cb40" BTH DCETH REMOTE "00000004 11223344 55555555", 44,
	  { COMMON, DCETH_FIELDS, REMOTE_FIELDS, .dma_length = 4,
	    .imm_data = cpu_to_be32(0x11223344), .length = 4 } },
	{ "DC middle READ response", "ce40" BTH DCETH "55555555", 24,
	  { COMMON, DCETH_FIELDS, .length = 4 } },
	{ "DC CONNECT", "d840" BTH DCETH "8877665544332211", 32,
	  { COMMON, DCETH_FIELDS, .dc_key = 0x8877665544332211 } },
	{ "DC ANSWER", "d940" BTH DCETH "62000000", 28, { COMMON, DCETH_FIELDS, .syndrome = 0x62 } },
	{ "DC RECALL", "da40" BTH DCETH "1f000007", 28,
	  { COMMON, DCETH_FIELDS, .syndrome = 0x1f, .msn = 7 } },
	{ "DC DISCONNECT", "db40" BTH DCETH, 24, { COMMON, DCETH_FIELDS } },
	{ "DC CONNECT with half a key", "d840" BTH DCETH "88776655" },
	{ "DC DISCONNECT with payload", "db40" BTH DCETH "55555555" },
	{ "DC SEND without its header", "c440" BTH "00000042 f1f2f3f4" },
	{ "another manufacturer's opcode", "e440" BTH DCETH },
	{ "shorter than a BTH", "0440 8001 00123456" },
	{ "not whole words", "0440" BTH "55" },
	{ "unknown version", "0441" BTH },
	{ "more padding than payload", "0450" BTH },
	{ "truncated RETH", "0a40" BTH REMOTE },
	{ "ACK with payload", "1140" BTH "1f000001 55555555" },
	{ "READ on UC", "2c40" BTH REMOTE "00000004" },
	{ "WRITE on UD", "6a40" BTH "80010000 00000042" REMOTE "00000000" },
	{ "reliable datagram", "4440" BTH "00000000 00000000 00000000" },
	{ "reserved operation", "1540" BTH "55555555", 12, { COMMON, .length = 4 } },
	{ "reserved operation on UC", "3540" BTH },
};

KUNIT_ARRAY_PARAM_DESC(example, examples, name);

#define SAME(field)	(a->field == b->field)

static void expect_same(struct kunit *test, const struct softhca_packet *a,
			const struct softhca_packet *b)
{
	KUNIT_ASSERT_TRUE(test, SAME(opcode) && SAME(solicited) && SAME(ack_request) &&
			  SAME(pkey) && SAME(dest_qpn) && SAME(psn) && SAME(length));
	KUNIT_ASSERT_TRUE(test, SAME(qkey) && SAME(src_qpn) && SAME(srqn) &&
			  SAME(dc_tag.ticket));
	KUNIT_ASSERT_TRUE(test, SAME(address) && SAME(rkey) && SAME(dma_length));
	KUNIT_ASSERT_TRUE(test, SAME(swap_add) && SAME(compare) && SAME(orig_data));
	KUNIT_ASSERT_TRUE(test, SAME(syndrome) && SAME(msn) && SAME(invalidate_rkey));
}

static void known_packets(struct kunit *test)
{
	const struct example *example = test->param_value;
	struct softhca_packet parsed, expected = example->packet;
	u8 bytes[MAX_BYTES], built[MAX_BYTES];
	size_t size = from_hex(test, bytes, example->hex);
	const u8 *payload = softhca_packet_parse(&parsed, bytes, size);

	if (!example->payload) {
		KUNIT_EXPECT_NULL(test, payload);
		return;
	}
	KUNIT_ASSERT_PTR_EQ(test, payload, bytes + example->payload);
	softhca_packet_set_opcode(&expected, bytes[0]);
	expect_same(test, &parsed, &expected);

	memset(built, 0x55, sizeof(built));
	KUNIT_EXPECT_PTR_EQ(test, softhca_packet_build(&expected, built), built + example->payload);
	KUNIT_EXPECT_EQ(test, softhca_packet_size(&expected), size);
	KUNIT_EXPECT_MEMEQ(test, built, bytes, size);
}

static void random_packets(struct kunit *test)
{
	u8 *buffer = kunit_kmalloc(test, MAX_BYTES, GFP_KERNEL);
	struct softhca_packet parsed, again;
	struct rnd_state random;
	u8 built[MAX_BYTES];
	u32 accepted = 0;

	KUNIT_ASSERT_NOT_NULL(test, buffer);
	seeded_init(test, &random);
	for (int i = 0; i < 200000; i++) {
		/* It ends where its allocation does, so that KASAN sees a read beyond it. */
		size_t size = seeded_below(&random, MAX_BYTES / 2);
		u8 *bytes = buffer + MAX_BYTES - size;
		const u8 *payload;

		seeded_fill(&random, bytes, size);
		payload = softhca_packet_parse(&parsed, bytes, size);
		if (!payload)
			continue;
		accepted++;
		KUNIT_ASSERT_TRUE(test, payload >= bytes + SOFTHCA_BTH_BYTES);
		KUNIT_ASSERT_TRUE(test, payload + parsed.length <= bytes + size);
		KUNIT_ASSERT_EQ(test, softhca_packet_size(&parsed), size);
		softhca_packet_build(&parsed, built);
		KUNIT_ASSERT_NOT_NULL(test, softhca_packet_parse(&again, built, size));
		expect_same(test, &parsed, &again);
	}
	KUNIT_EXPECT_GT(test, accepted, 1000);
}

/* A link's MTU is chosen to leave room for an XRCETH and an AtomicETH beside a full payload. */
static void headers_fit_the_link(struct kunit *test)
{
	for (int opcode = 0; opcode <= U8_MAX; opcode++) {
		struct softhca_packet packet = {};

		softhca_packet_set_opcode(&packet, opcode);
		if (packet.flags & SOFTHCA_HAS_PAYLOAD)
			KUNIT_EXPECT_LE_MSG(test, softhca_packet_size(&packet), 12 + 4 + 28,
					    "opcode %#x", opcode);
	}
}

static void sequence_numbers_wrap(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, softhca_psn_distance(1, 0xffffff), 2);
	KUNIT_EXPECT_EQ(test, softhca_psn_distance(0xffffff, 1), -2);
	KUNIT_EXPECT_EQ(test, softhca_psn_distance(0x7fffff, 0), 0x7fffff);
	KUNIT_EXPECT_EQ(test, softhca_psn_distance(0x800000, 0), -0x800000);
}

static struct kunit_case packet_cases[] = {
	KUNIT_CASE_PARAM(icrc_of_known_frames, frame_gen_params),
	KUNIT_CASE(icrc_covers_all_that_is_invariant),
	KUNIT_CASE_PARAM(known_packets, example_gen_params),
	KUNIT_CASE(random_packets),
	KUNIT_CASE(headers_fit_the_link),
	KUNIT_CASE(sequence_numbers_wrap),
	{}
};

static struct kunit_suite packet_suite = {
	.name = "softhca_packet",
	.test_cases = packet_cases,
};

kunit_test_suite(packet_suite);
