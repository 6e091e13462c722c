// SPDX-License-Identifier: GPL-2.0
/* The shape of Tavor's and Arbel's rings, and each segment of their WQEs. */
#include "mthca_fixture.h"

#define SQ	512

static void expect_layout(struct kunit *test, enum dialect dialect, enum ib_qp_type type,
			  struct ib_qp_cap asked, struct ib_qp_cap given, u32 sq_offset, u32 length)
{
	struct fixture *f = mthca_fixture(test, dialect);
	struct mthca_qp *mqp = f->qp.object.priv;

	f->qp.type = type;
	f->qp.cap = asked;
	KUNIT_ASSERT_EQ(test, mthca_lay_out_qp(&f->qp, dialect == ARBEL), 0);
	KUNIT_EXPECT_MEMEQ(test, &f->qp.cap, &given, sizeof(given));
	KUNIT_EXPECT_EQ(test, mqp->sq.offset, sq_offset);
	KUNIT_EXPECT_EQ(test, mthca_wq_end(&mqp->sq), length);
}

/* Send depth, receive depth, send SGEs, receive SGEs, inline bytes. */
#define CAP(...) ((struct ib_qp_cap) { __VA_ARGS__ })

static void layout_follows_the_provider(struct kunit *test)
{
	expect_layout(test, TAVOR, IB_QPT_RC, CAP(5, 3, 1, 1, 0), CAP(5, 3, 2, 3, 28), 192, 512);
	expect_layout(test, ARBEL, IB_QPT_RC, CAP(5, 3, 1, 1, 0), CAP(8, 4, 2, 3, 28), 256, 768);
	expect_layout(test, TAVOR, IB_QPT_UC, CAP(1, 3, 1, 0, 29), CAP(1, 3, 6, 3, 92), 256, 384);
	expect_layout(test, ARBEL, IB_QPT_UD, CAP(1, 0, 0, 4, 0), CAP(1, 0, 4, 7, 60), 0, 128);
	expect_layout(test, TAVOR, IB_QPT_RC, CAP(0, 1, 59, 59, 972), CAP(0, 1, 59, 59, 972),
		      1024, 1024);
	expect_layout(test, ARBEL, IB_QPT_UD, CAP(1, 1, 27, 27, 428), CAP(1, 1, 27, 27, 428),
		      512, 1024);
}

static void layout_refuses_an_oversized_wqe(struct kunit *test)
{
	static const u32 ud_inline[] = { [TAVOR] = 940, [ARBEL] = 428 };

	for (enum dialect dialect = TAVOR; dialect <= ARBEL; dialect++) {
		struct fixture *f = mthca_fixture(test, dialect);

		f->qp.type = IB_QPT_UD;
		f->qp.cap = CAP(1, 0, 1, 1, ud_inline[dialect] + 1);
		KUNIT_EXPECT_EQ(test, mthca_lay_out_qp(&f->qp, false), -EINVAL);
		f->qp.cap = CAP(1, 0, 1, 1, ud_inline[dialect]);
		KUNIT_EXPECT_EQ(test, mthca_lay_out_qp(&f->qp, false), 0);
	}
}

static void layout_keeps_the_unused_receive_queue(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);

	f->qp.srq = &f->srq;
	KUNIT_EXPECT_EQ(test, mthca_fixture_qp(f, IB_QPT_RC, 4)->sq.offset, SQ);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_recv_wr, 0);
}

/* Return: the status of the WQE in Tavor's first send slot. */
static enum ib_wc_status fetch_first(struct fixture *f, u32 opcode, u32 units)
{
	KUNIT_ASSERT_TRUE(f->test, ring_words(f, SOFTHCA_QUEUE_SEND, SQ | opcode, units));
	KUNIT_ASSERT_TRUE(f->test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.cookie, SQ | units);
	return f->wr.wqe.status;
}

static void event_flag_needs_no_arming(struct kunit *test)
{
	for (u32 event = 0; event <= 4; event += 4) {
		struct fixture *f = mthca_fixture(test, TAVOR);
		struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);
		struct softhca_wc wc;

		mthca_fixture_cq(f, 3);
		PUT(&mqp->ring, SQ, 0, 0, 8 | event, 0);
		KUNIT_ASSERT_TRUE(test, ring_words(f, SOFTHCA_QUEUE_SEND, SQ | 0x0a, 1));
		KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
		wc = fixture_wc(f, true, f->wr.wqe.cookie);
		KUNIT_ASSERT_TRUE(test, mthca_write_cqe(&f->cq, &wc));
		KUNIT_EXPECT_EQ(test, f->cq.arm, event ? SOFTHCA_ARM_ANY : SOFTHCA_ARM_NONE);
		KUNIT_EXPECT_EQ(test, softhca_mem_load_be32(&f->cq.ring, 24), SQ | 1);
	}
}

static void send_gathers(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	PUT(&mqp->ring, SQ, 0, 0, 0x0b, 0xcafef00d, 10, 0x205, 1, 0x1000, 0, 0x306, 0, 0x2000);
	KUNIT_ASSERT_EQ(test, fetch_first(f, 0x20 | 0x0b, 3), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_SEND_WITH_IMM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(f->wr.imm_data), 0xcafef00d);
	KUNIT_EXPECT_EQ(test, f->wr.flags, IB_SEND_SIGNALED | IB_SEND_SOLICITED | IB_SEND_FENCE);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.length, 10);
	fixture_expect_sge(f, 0, 0x100001000, 10, 0x205);

	PUT(&mqp->ring, SQ + 8, 0x01);
	KUNIT_ASSERT_EQ(test, fetch_first(f, 0x0a, 1), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_SEND);
	KUNIT_EXPECT_EQ(test, f->wr.flags, 0);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 0);
}

static void write_is_inline(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_UC, 4);
	u8 bytes[92];

	seeded_fill(&f->random, bytes, sizeof(bytes));
	for (u32 length = 1; length <= sizeof(bytes); length++) {
		PUT(&mqp->ring, SQ, 0, 0, 1, 0, 2, 0x3000, 0x407, 0, 0x80000000 | length);
		softhca_mem_write(&mqp->ring, SQ + 36, bytes, length);
		KUNIT_ASSERT_EQ(test, fetch_first(f, 0x08, 2 + DIV_ROUND_UP(4 + length, 16)), 0);
		fixture_expect_inline(f, bytes, length);
	}
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_RDMA_WRITE);
	KUNIT_EXPECT_EQ(test, f->wr.remote.address, 0x200003000);
	KUNIT_EXPECT_EQ(test, f->wr.remote.rkey, 0x407);
}

static void atomics_have_their_operands(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	PUT(&mqp->ring, SQ + 16, 0, 0x3008, 0x407, 0, 1, 2, 3, 4, 8, 0x205, 0, 0x1000);
	KUNIT_ASSERT_EQ(test, fetch_first(f, 0x11, 4), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_ATOMIC_CMP_AND_SWP);
	KUNIT_EXPECT_EQ(test, f->wr.remote.swap, 0x100000002);
	KUNIT_EXPECT_EQ(test, f->wr.remote.compare_add, 0x300000004);
	fixture_expect_sge(f, 0, 0x1000, 8, 0x205);

	KUNIT_ASSERT_EQ(test, fetch_first(f, 0x12, 4), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_ATOMIC_FETCH_AND_ADD);
	KUNIT_EXPECT_EQ(test, f->wr.remote.compare_add, 0x100000002);
}

static void bind_names_a_window(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	PUT(&mqp->ring, SQ + 16, 0xa0000000, 0, 0x501, 0x205, 1, 0x1000, 0, 300);
	KUNIT_ASSERT_EQ(test, fetch_first(f, 0x18, 3), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_BIND_MW);
	KUNIT_EXPECT_EQ(test, f->wr.bind.access, IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_REMOTE_READ);
	KUNIT_EXPECT_EQ(test, f->wr.bind.rkey, 0x501);
	KUNIT_EXPECT_EQ(test, f->wr.bind.mr_key, 0x205);
	KUNIT_EXPECT_EQ(test, f->wr.bind.address, 0x100001000);
	KUNIT_EXPECT_EQ(test, f->wr.bind.length, 300);
}

static void arbel_datagram_holds_its_address(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, ARBEL);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_UD, 4);
	const struct softhca_av *av = &f->wr.ud.av;

	PUT(&mqp->ring, SQ + 16, 0x01000009, 0x00831234, 0x00053040, 0x6ab12345, 0, 0, 0, 0x77,
	    0x456, 0x11223344);
	PUT(&mqp->ring, SQ + 64, 10, 0x205, 0, 0x1000);
	PUT(&mqp->sq.record, 0, 1);
	KUNIT_ASSERT_TRUE(test, ring_words(f, SOFTHCA_QUEUE_SEND, 0x0100000a, 5));
	KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
	KUNIT_ASSERT_EQ(test, f->wr.wqe.status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.ud.qpn, 0x456);
	KUNIT_EXPECT_EQ(test, f->wr.ud.qkey, 0x11223344);
	KUNIT_EXPECT_TRUE(test, av->global && av->path_bits == 3 && av->dlid == 0x1234);
	KUNIT_EXPECT_TRUE(test, av->sgid_index == 5 && av->hop_limit == 0x40 && av->sl == 6);
	KUNIT_EXPECT_TRUE(test, av->traffic_class == 0xab && av->flow_label == 0x12345);
	KUNIT_EXPECT_EQ(test, av->dgid.raw[15], 0x77);
	fixture_expect_sge(f, 0, 0x1000, 10, 0x205);

	/* Another PD's address. */
	PUT(&mqp->ring, SQ + 128 + 16, 0x01000008);
	PUT(&mqp->sq.record, 0, 2);
	KUNIT_ASSERT_TRUE(test, ring_words(f, SOFTHCA_QUEUE_SEND, 0x0100010a, 4));
	KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
}

static void malformed_sends_fail(struct kunit *test)
{
	static const struct { u32 opcode, units, count; } sends[] = {
		{ 0x0a, 0 },			/* no first segment */
		{ 0x0a, 9 },			/* longer than its slot */
		{ 0x08, 1 },			/* no remote address */
		{ 0x11, 2 },			/* no operands */
		{ 0x18, 2 },			/* half a bind */
		{ 0x1f, 2 },			/* no such opcode */
		{ 0x01, 2 },			/* a later family's opcode */
		{ 0x0a, 2, 0x8000000d },	/* inline bytes past the WQE's end */
		{ 0x0a, 2, 0xffffffff },
	};
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	for (size_t i = 0; i < ARRAY_SIZE(sends); i++) {
		PUT(&mqp->ring, SQ + 16, sends[i].count);
		KUNIT_EXPECT_EQ_MSG(test, fetch_first(f, sends[i].opcode, sends[i].units),
				    IB_WC_LOC_QP_OP_ERR, "row %zu", i);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(layout_follows_the_provider),
	KUNIT_CASE(layout_refuses_an_oversized_wqe),
	KUNIT_CASE(layout_keeps_the_unused_receive_queue),
	KUNIT_CASE(event_flag_needs_no_arming),
	KUNIT_CASE(send_gathers),
	KUNIT_CASE(write_is_inline),
	KUNIT_CASE(atomics_have_their_operands),
	KUNIT_CASE(bind_names_a_window),
	KUNIT_CASE(arbel_datagram_holds_its_address),
	KUNIT_CASE(malformed_sends_fail),
	{}
};

static struct kunit_suite mthca_wqe_suite = { .name = "mthca_wqe", .test_cases = cases };
kunit_test_suite(mthca_wqe_suite);
