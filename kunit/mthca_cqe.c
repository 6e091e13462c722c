// SPDX-License-Identifier: GPL-2.0
/* Tavor's and Arbel's CQs: entries, room, arming and resizing. */
#include "mthca_fixture.h"

static void expect_cqe(struct fixture *f, const struct softhca_wc *wc, const u32 words[8])
{
	struct mthca_cq *mcq = f->cq.object.priv;
	size_t at = 32 * mcq->producer;

	softhca_mem_fill(&f->cq.ring, at, 0x80, 32);
	KUNIT_ASSERT_TRUE(f->test, mthca_write_cqe(&f->cq, wc));
	for (int i = 0; i < 8; i++)
		KUNIT_EXPECT_EQ_MSG(f->test, softhca_mem_load_be32(&f->cq.ring, at + 4 * i),
				    words[i], "word %d", i);
}

static void entries_have_every_field(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct softhca_wc wc = fixture_wc(f, true, 0x243);

	mthca_fixture_cq(f, 7);
	wc.send_opcode = IB_WR_RDMA_READ;
	wc.ib.byte_len = 99;
	expect_cqe(f, &wc, (u32[]) { 0x33, 0, 0, 0, 0, 99, 0x243, 0x10800000 });
	wc.ib.status = IB_WC_REM_ACCESS_ERR;
	expect_cqe(f, &wc, (u32[]) { 0x33, 0, 0, 0, 0x13000000, 0, 0x243, 0xff000000 });

	wc = fixture_wc(f, false, 0x80);
	wc.ib = (struct ib_wc) {
		.wr_id = 0x80, .byte_len = 50, .src_qp = 0x456, .slid = 0x1234, .sl = 6,
		.dlid_path_bits = 3, .pkey_index = 2, .wc_flags = IB_WC_GRH,
	};
	wc.wire_opcode = 0x64;
	expect_cqe(f, &wc, (u32[]) { 0x33, 0, 0x456, 0x60831234, 0x20000, 50, 0x80, 0x64000000 });
	wc.ib.wc_flags = IB_WC_WITH_IMM;
	wc.ib.ex.imm_data = cpu_to_be32(0xcafe);
	wc.wire_opcode = 0x0b;
	expect_cqe(f, &wc, (u32[]) { 0x33, 0, 0x456, 0x60031234, 0xcafe, 50, 0x80, 0x0b000000 });
	wc.ib.status = IB_WC_WR_FLUSH_ERR;
	expect_cqe(f, &wc, (u32[]) { 0x33, 0, 0, 0, 0x05000000, 0, 0x80, 0xfe000000 });
}

static bool produce(struct fixture *f, u64 cookie)
{
	struct softhca_wc wc = fixture_wc(f, true, cookie);

	return mthca_write_cqe(&f->cq, &wc);
}

/* Tells the CQ that one more has been polled, @total in all. */
static void consume(struct fixture *f, u32 total)
{
	struct mthca_cq *mcq = f->cq.object.priv;

	if (mthca_is_arbel(&f->cq.object))
		PUT(&mcq->consumer_record, 0, total);
	else
		ring_words(f, SOFTHCA_QUEUE_CQ, 0x01000011, 0);
}

static u32 cookie_in(const struct softhca_mem *ring, u32 slot)
{
	return softhca_mem_load_be32(ring, 32 * slot + 24);
}

static void one_slot_stays_free(struct kunit *test)
{
	for (enum dialect dialect = TAVOR; dialect <= ARBEL; dialect++) {
		struct fixture *f = mthca_fixture(test, dialect);

		mthca_fixture_cq(f, 2);
		KUNIT_EXPECT_EQ(test, f->cq.entries, 3);
		KUNIT_EXPECT_TRUE(test, mthca_cq_empty(&f->cq));
		KUNIT_ASSERT_TRUE(test, produce(f, 0) && produce(f, 1));
		for (u32 i = 2; i < 10; i++) {
			KUNIT_ASSERT_TRUE(test, produce(f, i));
			KUNIT_EXPECT_EQ(test, cookie_in(&f->cq.ring, i % 4), i);
			KUNIT_EXPECT_FALSE(test, produce(f, 99));
			consume(f, i - 1);
		}
		KUNIT_EXPECT_FALSE(test, mthca_cq_empty(&f->cq));
	}
}

static void tavor_arms_once(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);

	mthca_fixture_cq(f, 3);
	KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_NONE);
	ring_words(f, SOFTHCA_QUEUE_CQ, 0x03000011, ~0);
	KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_SOLICITED);
	ring_words(f, SOFTHCA_QUEUE_CQ, 0x02000011, ~0);
	ring_words(f, SOFTHCA_QUEUE_CQ, 0x03000011, ~0);
	KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_ANY);
	fixture_disarm(f);
	KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_NONE);
}

static void arbel_arms_by_sequence(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, ARBEL);
	struct mthca_cq *mcq = mthca_fixture_cq(f, 3);

	for (u32 event = 1; event < 10; event++) {
		u32 sequence = event % 4;

		KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_NONE);
		PUT(&mcq->arm_record, 0, 0, 0x1140 | sequence << 3 | 1);
		KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_SOLICITED);
		ring_words(f, SOFTHCA_QUEUE_CQ, sequence << 28 | 0x02000011, 0);
		KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_ANY);
		fixture_disarm(f);
		/* A doorbell that the event overtook. */
		ring_words(f, SOFTHCA_QUEUE_CQ, sequence << 28 | 0x02000011, 0);
	}
}

/* Return: a CQ of 4 slots that has had CQEs 0 to 4, of which the last two are pending. */
static struct fixture *wrapped_cq(struct kunit *test, enum dialect dialect, u32 next_entries)
{
	struct fixture *f = mthca_fixture(test, dialect);

	mthca_fixture_cq(f, 3);
	for (u32 i = 0; i < 5; i++) {
		KUNIT_ASSERT_TRUE(test, produce(f, i));
		if (i < 3)
			consume(f, i + 1);
	}
	f->cq.next_entries = next_entries;
	fixture_ring(f, &f->cq.object, &f->cq.next_ring, mthca_lay_out_cq(&f->cq.next_entries));
	return f;
}

static void resize_continues_where_the_provider_will(struct kunit *test)
{
	static const u32 producers[] = { [TAVOR] = 1, [ARBEL] = 5 };

	for (enum dialect dialect = TAVOR; dialect <= ARBEL; dialect++) {
		struct fixture *f = wrapped_cq(test, dialect, 7);
		struct mthca_cq *mcq = f->cq.object.priv;

		KUNIT_ASSERT_EQ(test, mthca_switch_ring(&f->cq), 0);
		KUNIT_EXPECT_EQ(test, mcq->producer, producers[dialect]);
		/* The two that are yet to be copied still take room. */
		KUNIT_EXPECT_TRUE(test, produce(f, 5));
		KUNIT_EXPECT_FALSE(test, produce(f, 6));

		f = wrapped_cq(test, dialect, 1);
		KUNIT_EXPECT_EQ(test, mthca_switch_ring(&f->cq), -EINVAL);
	}
}

static void umap_resize_starts_again_at_zero(struct kunit *test)
{
	for (enum dialect dialect = TAVOR; dialect <= ARBEL; dialect++) {
		struct fixture *f = wrapped_cq(test, dialect, 7);
		struct mthca_cq *mcq = f->cq.object.priv;

		mcq->compacts = true;
		KUNIT_ASSERT_EQ(test, mthca_switch_ring(&f->cq), 0);
		KUNIT_EXPECT_EQ(test, cookie_in(&f->cq.next_ring, 0), 3);
		KUNIT_EXPECT_EQ(test, cookie_in(&f->cq.next_ring, 1), 4);
		consume(f, 1);
		KUNIT_EXPECT_FALSE(test, mthca_cq_empty(&f->cq));
		consume(f, 2);
		KUNIT_EXPECT_TRUE(test, mthca_cq_empty(&f->cq));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(entries_have_every_field),
	KUNIT_CASE(one_slot_stays_free),
	KUNIT_CASE(tavor_arms_once),
	KUNIT_CASE(arbel_arms_by_sequence),
	KUNIT_CASE(resize_continues_where_the_provider_will),
	KUNIT_CASE(umap_resize_starts_again_at_zero),
	{}
};

static struct kunit_suite mthca_cqe_suite = { .name = "mthca_cqe", .test_cases = cases };
kunit_test_suite(mthca_cqe_suite);
