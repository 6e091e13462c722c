// SPDX-License-Identifier: GPL-2.0
/* The work requests of the E810 and of the X722. */
#include "irdma_fixture.h"
#include "../drivers/hw/irdma/wqe.c"

#define EXTRA(count)		((u64)(count) << 38)
#define IMMEDIATE		BIT_ULL(47)
#define INLINE(length)		(BIT_ULL(57) | (u64)(length) << 48)
#define FRAGMENT(length, key)	(VALID | (u64)(length) << 32 | (key))

/* Fetches a well-formed send that starts at @position. */
static void take_send(struct fixture *f, u32 position, enum ib_wr_opcode opcode)
{
	KUNIT_ASSERT_TRUE(f->test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(f->test, (u32)f->wr.wqe.cookie, position);
	KUNIT_EXPECT_EQ(f->test, f->wr.opcode, opcode);
}

static void take_bad_send(struct fixture *f)
{
	KUNIT_ASSERT_TRUE(f->test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
}

static void opcodes_and_flags(struct kunit *test)
{
	static const struct {
		u64 header;
		enum ib_wr_opcode opcode;
		unsigned int flags;
	} kinds[] = {
		{ OPCODE(0x00), IB_WR_RDMA_WRITE },
		{ OPCODE(0x01) | BIT_ULL(60), IB_WR_RDMA_READ, IB_SEND_FENCE },
		{ OPCODE(0x03) | SIGNALED, IB_WR_SEND, IB_SEND_SIGNALED },
		{ OPCODE(0x04), IB_WR_SEND_WITH_INV },
		{ OPCODE(0x05), IB_WR_SEND, IB_SEND_SOLICITED },
		{ OPCODE(0x05) | IMMEDIATE, IB_WR_SEND_WITH_IMM, IB_SEND_SOLICITED },
		{ OPCODE(0x06), IB_WR_SEND_WITH_INV, IB_SEND_SOLICITED },
		{ OPCODE(0x0c) | SIGNALED, SOFTHCA_WR_NOP, IB_SEND_SIGNALED },
		{ OPCODE(0x0d) | IMMEDIATE, IB_WR_RDMA_WRITE_WITH_IMM, IB_SEND_SOLICITED },
	};
	struct fixture *f = irdma_fixture(test);

	for (u32 i = 0; i < ARRAY_SIZE(kinds); i++) {
		KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
		PUT_SEND(f, i, 0, VALID, 0, VALID | kinds[i].header);
		take_send(f, i, kinds[i].opcode);
		KUNIT_EXPECT_EQ(test, f->wr.flags, kinds[i].flags);
		KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 0);
	}
}

static void write_with_padded_fragments(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	PUT_SEND(f, 0, 0x1000, FRAGMENT(0x7fffffff, 0x201), 0xfedcba9876543210,
		 VALID | OPCODE(0) | EXTRA(2) | 0x80000305,
		 0x2000, FRAGMENT(7, 0x402), 0, VALID);
	take_send(f, 0, IB_WR_RDMA_WRITE);
	KUNIT_EXPECT_EQ(test, f->wr.remote.address, 0xfedcba9876543210);
	KUNIT_EXPECT_EQ(test, f->wr.remote.rkey, 0x80000305);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 2);
	fixture_expect_sge(f, 0, 0x1000, 0x7fffffff, 0x201);
	fixture_expect_sge(f, 1, 0x2000, 7, 0x402);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
}

static void immediate_replaces_first_fragment(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	PUT_SEND(f, 0, 0x11223344, FRAGMENT(99, 0xdead), 0,
		 VALID | OPCODE(3) | IMMEDIATE | EXTRA(14));
	for (u32 i = 0; i < 13; i++) {
		softhca_mem_store_le64(&irdma_qp_of(f)->sq.ring, 32 + 16 * i, 0x1000 * i);
		softhca_mem_store_le64(&irdma_qp_of(f)->sq.ring, 40 + 16 * i, FRAGMENT(i + 1, i));
	}
	take_send(f, 0, IB_WR_SEND_WITH_IMM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(f->wr.imm_data), 0x11223344);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 13);
	for (u32 i = 0; i < 13; i++)
		fixture_expect_sge(f, i, 0x1000 * i, i + 1, i);
	KUNIT_EXPECT_EQ(test, irdma_qp_of(f)->sq.next, 8);
}

static void inline_of_every_length(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);
	struct irdma_queue *sq = &irdma_qp_of(f)->sq;
	u8 bytes[225];

	for (u32 i = 0; i < sizeof(bytes); i++) {
		bytes[i] = i + 1;
		softhca_mem_store_u8(&sq->ring, i < 8 ? 8 + i : 24 + i + (i - 8) / 31, bytes[i]);
	}
	for (u32 length = 1; length <= sizeof(bytes); length++) {
		sq->next = 0;
		softhca_mem_store_le64(&sq->ring, 24, VALID | OPCODE(3) | INLINE(length));
		take_send(f, 0, IB_WR_SEND);
		fixture_expect_inline(f, bytes, length);
		KUNIT_EXPECT_EQ(test, sq->next, 1 + (length + 22) / 31);
	}
}

static void windows_and_invalidation(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	PUT_SEND(f, 0, 0x5000, 0x0000020100000902, 0x100000000,
		 VALID | OPCODE(8) | BIT_ULL(50) | BIT_ULL(53) | BIT_ULL(54));
	take_send(f, 0, IB_WR_BIND_MW);
	KUNIT_EXPECT_EQ(test, f->wr.bind.address, 0x5000);
	KUNIT_EXPECT_EQ(test, f->wr.bind.length, 0x100000000);
	KUNIT_EXPECT_EQ(test, f->wr.bind.mr_key, 0x201);
	KUNIT_EXPECT_EQ(test, f->wr.bind.rkey, 0x902);
	KUNIT_EXPECT_EQ(test, f->wr.bind.type, IB_MW_TYPE_1);
	KUNIT_EXPECT_EQ(test, f->wr.bind.access, IB_ACCESS_REMOTE_READ);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 0);

	PUT_SEND(f, 1, 0, 0, 1, VALID | OPCODE(8) | BIT_ULL(51));
	take_send(f, 1, IB_WR_BIND_MW);
	KUNIT_EXPECT_EQ(test, f->wr.bind.type, IB_MW_TYPE_2);
	KUNIT_EXPECT_EQ(test, f->wr.bind.access, IB_ACCESS_REMOTE_WRITE | IB_ZERO_BASED);

	PUT_SEND(f, 2, 0, 0x903, 0, VALID | OPCODE(0x0a));
	take_send(f, 2, IB_WR_LOCAL_INV);
	KUNIT_EXPECT_EQ(test, f->wr.invalidate_rkey, 0x903);

	PUT_SEND(f, 3, 0, 0, 0, VALID | OPCODE(4) | 0x904);
	take_send(f, 3, IB_WR_SEND_WITH_INV);
	KUNIT_EXPECT_EQ(test, f->wr.invalidate_rkey, 0x904);
}

static void datagram_needs_an_address_handle(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	f->qp.type = IB_QPT_UD;
	PUT_SEND(f, 0, 0, 0, 0x00abcdef81234567, VALID | OPCODE(3) | 0x1ffff);
	take_bad_send(f);
	KUNIT_EXPECT_EQ(test, f->wr.ud.qpn, 0xabcdef);
	KUNIT_EXPECT_EQ(test, f->wr.ud.qkey, 0x81234567);
}

static void malformed_sends_fail_in_turn(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	PUT_SEND(f, 0, 0, 0, 0, VALID | OPCODE(0x09));	/* fast registration */
	PUT_SEND(f, 1, 0, 0, 0, VALID | OPCODE(0x0f));	/* fetch and add */
	PUT_SEND(f, 2, 0, 0, 0, VALID | OPCODE(0x01) | IMMEDIATE);
	PUT_SEND(f, 3, 0, 0, 0, VALID | OPCODE(0x03) | EXTRA(10));	/* leaves its chunk */
	PUT_SEND(f, 8, 0, 0, 0, VALID | OPCODE(0x03) | EXTRA(15));
	PUT_SEND(f, 16, 0, 0, 0, VALID | OPCODE(0x03) | INLINE(226));
	PUT_SEND(f, 24, 0, 0, 0, VALID | OPCODE(0x03));
	for (int i = 0; i < 6; i++)
		take_bad_send(f);
	take_send(f, 24, IB_WR_SEND);
}

static void padding_is_passed_over(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	PUT_SEND(f, 0, 0, 0, 0, VALID | OPCODE(3));
	take_send(f, 0, IB_WR_SEND);
	for (u32 i = 1; i < 8; i++)
		PUT_SEND(f, i, 0, 0, 0, VALID | OPCODE(0x0c));
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(test, irdma_word(&irdma_qp_of(f)->shadow, 0, 0), 8);
	PUT_SEND(f, 8, 0, 0, 0, VALID | OPCODE(1));
	take_send(f, 8, IB_WR_RDMA_READ);
}

static void valid_bit_flips_each_lap(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	for (u32 i = 0; i < 3 * SQ_QUANTA; i++) {
		PUT_SEND(f, i % SQ_QUANTA, 0, 0, 0, (i / SQ_QUANTA == 1 ? 0 : VALID) | OPCODE(3));
		take_send(f, i, IB_WR_SEND);
		KUNIT_ASSERT_FALSE(test, fixture_fetch_send(f));
		KUNIT_ASSERT_EQ(test, irdma_word(&irdma_qp_of(f)->shadow, 0, 0),
				(i + 1) % SQ_QUANTA);
	}
}

/* Posts the receive that is number @n since the QP was made; its address is @n. */
static void post_receive(struct fixture *f, u32 n)
{
	u32 position = n * RQ_STRIDE;

	PUT_RECV(f, position % RQ_QUANTA, n, FRAGMENT(1, 2), 0, position & RQ_QUANTA ? 0 : VALID);
}

static void receives(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));
	PUT_RECV(f, 0, 0x1000, FRAGMENT(1, 2), 0, VALID | EXTRA(2), 0x3000, FRAGMENT(4, 5), 0,
		 VALID);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_recv(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 2);
	fixture_expect_sge(f, 0, 0x1000, 1, 2);
	fixture_expect_sge(f, 1, 0x3000, 4, 5);

	PUT_RECV(f, RQ_STRIDE, 0, 0, 0, VALID | EXTRA(8));
	KUNIT_ASSERT_TRUE(test, fixture_fetch_recv(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);

	for (u32 n = 2; n < 30; n++) {
		KUNIT_ASSERT_FALSE(test, fixture_fetch_recv(f));
		post_receive(f, n);
		KUNIT_ASSERT_TRUE(test, fixture_fetch_recv(f));
		KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, n * RQ_STRIDE);
		fixture_expect_sge(f, 0, n, 1, 2);
	}
}

/* However many receives the provider has flushed by itself, the newest is found. */
static void receive_queue_lapped_by_a_flush(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);
	u32 n = 0;

	for (u32 unseen = 1; unseen < 2 * RQ_QUANTA / RQ_STRIDE; unseen++) {
		u64 newest = U64_MAX;

		for (u32 i = 0; i < unseen; i++)
			post_receive(f, n++);
		while (fixture_fetch_recv(f))
			newest = f->wr.wqe.sge[0].addr;
		KUNIT_EXPECT_EQ(test, newest, n - 1);
	}
}

static void first_generation(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);
	u8 expected[48];

	irdma_qp_of(f)->is_x722 = true;
	PUT_SEND(f, 0, 0x1000, 0x8000020180000000, 0, VALID | OPCODE(3) | EXTRA(1),
		 0x2000, 0x0000040200000007);
	take_send(f, 0, IB_WR_SEND);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 2);
	fixture_expect_sge(f, 0, 0x1000, 0x80000000, 0x80000201);
	fixture_expect_sge(f, 1, 0x2000, 7, 0x402);

	for (u32 i = 0; i < sizeof(expected); i++)
		expected[i] = i + 1;
	softhca_mem_write(&irdma_qp_of(f)->sq.ring, 2 * 32, expected, 16);
	softhca_mem_write(&irdma_qp_of(f)->sq.ring, 3 * 32, expected + 16, 32);
	softhca_mem_store_le64(&irdma_qp_of(f)->sq.ring, 2 * 32 + 24, VALID | OPCODE(3) | INLINE(48));
	take_send(f, 2, IB_WR_SEND);
	KUNIT_ASSERT_EQ(test, f->wr.wqe.length, 48);
	KUNIT_EXPECT_MEMEQ(test, f->wr.wqe.bytes, expected, 48);

	PUT_SEND(f, 4, 0, 0x0000030100000502, 0, VALID | OPCODE(8));
	take_send(f, 4, IB_WR_BIND_MW);
	KUNIT_EXPECT_EQ(test, f->wr.bind.rkey, 0x301);
	KUNIT_EXPECT_EQ(test, f->wr.bind.mr_key, 0x502);
	/* Two quanta would cross the end of a chunk here. */
	PUT_SEND(f, 5, 0, 0, 0, VALID | OPCODE(3) | INLINE(17));
	take_bad_send(f);
	PUT_SEND(f, 6, 0, 0x0000030100000000, 0, VALID | OPCODE(0x0a));
	take_send(f, 6, IB_WR_LOCAL_INV);
	KUNIT_EXPECT_EQ(test, f->wr.invalidate_rkey, 0x301);
}

static void random_rings(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	f->qp.cap =
		(struct ib_qp_cap){ .max_send_sge = 5, .max_recv_sge = 5, .max_inline_data = 70 };
	fixture_random_rings(f, irdma_abi.doorbells);
	f->qp.type = IB_QPT_UD;
	fixture_random_rings(f, irdma_abi.doorbells);
	irdma_qp_of(f)->is_x722 = true;
	fixture_random_rings(f, irdma_abi.doorbells);
}

static struct kunit_case irdma_wqe_cases[] = {
	KUNIT_CASE(opcodes_and_flags),
	KUNIT_CASE(write_with_padded_fragments),
	KUNIT_CASE(immediate_replaces_first_fragment),
	KUNIT_CASE(inline_of_every_length),
	KUNIT_CASE(windows_and_invalidation),
	KUNIT_CASE(datagram_needs_an_address_handle),
	KUNIT_CASE(malformed_sends_fail_in_turn),
	KUNIT_CASE(padding_is_passed_over),
	KUNIT_CASE(valid_bit_flips_each_lap),
	KUNIT_CASE(receives),
	KUNIT_CASE(receive_queue_lapped_by_a_flush),
	KUNIT_CASE(first_generation),
	KUNIT_CASE(random_rings),
	{}
};

static struct kunit_suite irdma_wqe_suite = {
	.name = "irdma_wqe",
	.test_cases = irdma_wqe_cases,
};

kunit_test_suite(irdma_wqe_suite);
