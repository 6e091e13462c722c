// SPDX-License-Identifier: GPL-2.0
/* How Tavor and Arbel find the next WQE: doorbells, links and records. */
#include "mthca_fixture.h"

#define SQ(slot)	(512 + 128 * (slot))
#define RQ(slot)	(128 * (slot))

static void expect_send(struct fixture *f, u64 cookie, enum ib_wr_opcode opcode, u32 flags)
{
	KUNIT_ASSERT_TRUE(f->test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.cookie, cookie);
	KUNIT_EXPECT_EQ(f->test, f->wr.opcode, opcode);
	KUNIT_EXPECT_EQ(f->test, f->wr.flags, flags);
}

static void expect_recv(struct fixture *f, u64 cookie, u32 length)
{
	KUNIT_ASSERT_TRUE(f->test, f->qp.srq ? fixture_fetch_srq(f) : fixture_fetch_recv(f));
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.cookie, cookie);
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.length, length);
}

static void stores_name_their_queue(struct kunit *test)
{
	static const struct {
		const struct softhca_doorbell_layout *layout;
		struct softhca_store store;
		int queue;
	} rows[] = {
		{ &tavor_doorbells, { 0x10, 8, 0x025604000a020000 }, SOFTHCA_QUEUE_SEND },
		{ &tavor_doorbells, { 0x18, 8, 0x0156040042000000 }, SOFTHCA_QUEUE_RECV },
		{ &tavor_doorbells, { 0x18, 8, 0x0156040040000000 }, SOFTHCA_QUEUE_SRQ },
		{ &tavor_doorbells, { 0x20, 8, 0xffffffff56040002 }, SOFTHCA_QUEUE_CQ },
		{ &tavor_doorbells, { 0x14, 4, 0x02560400 }, -1 },
		{ &tavor_doorbells, { 0x28, 8, 0x025604000a020000 }, -1 },
		{ &arbel_doorbells, { 0x10, 8, 0x025604000a000001 }, SOFTHCA_QUEUE_SEND },
		{ &arbel_doorbells, { 0x14, 4, 0x02560400 }, SOFTHCA_QUEUE_SEND },
		{ &arbel_doorbells, { 0x18, 8, 0x0156040042000000 }, -1 },
		{ &arbel_doorbells, { 0x20, 8, 0x0000000056040012 }, SOFTHCA_QUEUE_CQ },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct softhca_doorbell doorbell;
		bool decoded = rows[i].layout->decode(NULL, &rows[i].store, &doorbell);

		KUNIT_EXPECT_EQ_MSG(test, decoded ? (int)doorbell.queue : -1, rows[i].queue,
				    "row %zu", i);
		if (decoded)
			KUNIT_EXPECT_EQ_MSG(test, doorbell.id, 0x456, "row %zu", i);
	}
}

static void tavor_batches_outlive_their_links(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	PUT(&mqp->ring, SQ(3), SQ(0) | 0x08, 0x40 | 2);
	PUT(&mqp->ring, SQ(0), SQ(1) | 0x10, 0x80 | 3);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
	KUNIT_ASSERT_TRUE(test, ring_words(f, SOFTHCA_QUEUE_SEND, SQ(3) | 0x0a, 1));
	KUNIT_ASSERT_TRUE(test, ring_words(f, SOFTHCA_QUEUE_SEND, SQ(1) | 0x10, 3));
	softhca_mem_fill(&mqp->ring, 0, 0, mqp->ring.length);

	expect_send(f, SQ(3) | 1, IB_WR_SEND, 0);
	expect_send(f, SQ(0) | 2, IB_WR_RDMA_WRITE, IB_SEND_FENCE);
	KUNIT_EXPECT_TRUE(test, f->wr.continues_batch);
	expect_send(f, SQ(1) | 3, IB_WR_RDMA_READ, 0);
	KUNIT_EXPECT_FALSE(test, f->wr.continues_batch);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
}

static void tavor_refuses_wild_links(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	KUNIT_EXPECT_FALSE(test, ring_words(f, SOFTHCA_QUEUE_SEND, RQ(3) | 0x0a, 1));
	KUNIT_EXPECT_FALSE(test, ring_words(f, SOFTHCA_QUEUE_SEND, SQ(4) | 0x0a, 1));
	KUNIT_EXPECT_FALSE(test, ring_words(f, SOFTHCA_QUEUE_SEND, (SQ(0) + 64) | 0x0a, 1));
	KUNIT_EXPECT_FALSE(test, ring_words(f, SOFTHCA_QUEUE_RECV, SQ(0) | 1, 1));
	KUNIT_EXPECT_FALSE(test, ring_words(f, SOFTHCA_QUEUE_RECV, RQ(0) | 1, 5));

	PUT(&mqp->ring, SQ(0), SQ(0) | 0x0a, 1);
	KUNIT_EXPECT_FALSE(test, ring_words(f, SOFTHCA_QUEUE_SEND, SQ(0) | 0x0a, 1));
	f->format->reset(&f->qp);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));
}

static void tavor_receives_go_by_size(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, TAVOR);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 300);

	for (u32 slot = 0; slot < 300; slot++)
		PUT(&mqp->ring, RQ(slot), RQ((slot + 1) % 300) | 1, 0x80 | 2, 8, 0,
		    slot, 0x205, 0, 0x1000, 1000, 0x205, 0, 0x2000);
	KUNIT_ASSERT_TRUE(test, ring_words(f, SOFTHCA_QUEUE_RECV, RQ(299) | 3, 0));
	expect_recv(f, RQ(299) | 3, 1299);
	for (u32 slot = 0; slot < 255; slot++)
		expect_recv(f, RQ(slot) | 2, slot);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));
}

static void arbel_believes_the_doorbell(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, ARBEL);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	/* The link before slot 0 is stale, as it is after a refused post. */
	PUT(&mqp->ring, SQ(3), SQ(0) | 0x10, 0x80 | 3);
	PUT(&mqp->ring, SQ(0), SQ(1) | 0x08, 0xc0 | 2);
	PUT(&mqp->sq.record, 0, 2);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
	KUNIT_ASSERT_TRUE(test, ring_words(f, SOFTHCA_QUEUE_SEND, 0x0200000a, 1));
	expect_send(f, SQ(0), IB_WR_SEND, 0);
	expect_send(f, SQ(1), IB_WR_RDMA_WRITE, IB_SEND_FENCE);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));

	PUT(&mqp->sq.record, 0, 7);
	KUNIT_EXPECT_FALSE(test, ring_words(f, SOFTHCA_QUEUE_SEND, 0x0500020a, 1));
}

static void arbel_can_be_polled(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, ARBEL);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	f->ctx.traps_doorbells = false;
	for (u32 i = 0; i < 0x10004; i++) {
		PUT(&mqp->ring, SQ((i - 1) % 4), SQ(i % 4) | (i % 3 ? 0x0a : 0x08), 0x80 | 2);
		PUT(&mqp->sq.record, 0, (i + 1) & 0xffff);
		expect_send(f, SQ(i % 4), i % 3 ? IB_WR_SEND : IB_WR_RDMA_WRITE, 0);
	}
	/* A link that a refused post has displaced. */
	PUT(&mqp->ring, SQ(0), SQ(0) | 0x10, 0x80 | 2);
	PUT(&mqp->sq.record, 0, 5);
	expect_send(f, SQ(0), IB_WR_RDMA_READ, 0);

	PUT(&mqp->sq.record, 0, 1000);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
}

static void arbel_receives_stop_at_the_mark(struct kunit *test)
{
	struct fixture *f = mthca_fixture(test, ARBEL);
	struct mthca_qp *mqp = mthca_fixture_qp(f, IB_QPT_RC, 4);

	for (u32 i = 0; i < 7; i++) {
		PUT(&mqp->ring, RQ(0) + 16 + 16 * i, 10, i == 2 ? 0x100 : 0x205);
		PUT(&mqp->ring, RQ(1) + 16 + 16 * i, 10, 0x205);
	}
	PUT(&mqp->rq.record, 0, 2);
	expect_recv(f, RQ(0), 20);
	expect_recv(f, RQ(1), 70);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));

	PUT(&mqp->rq.record, 0, 7);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_recv(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));
}

static void srq_follows_the_free_list(struct kunit *test)
{
	for (enum dialect dialect = TAVOR; dialect <= ARBEL; dialect++) {
		struct fixture *f = mthca_fixture(test, dialect);
		struct mthca_srq *msrq = mthca_fixture_srq(f);

		f->qp.srq = &f->srq;
		PUT(&msrq->ring, 0, 192 | 1, 0, 0, 0, 5, 0x205, 0, 0, 0, 0x100);
		PUT(&msrq->ring, 192, 64 | 1, 0, 0, 0, 6, 0x205, 0, 0, 7, 0x205);
		PUT(&msrq->ring, 64, 128 | 1, 0, 0, 0, 0, 0x100);
		PUT(&msrq->wq.record, 0, 3);
		ring_words(f, SOFTHCA_QUEUE_SRQ, 0, 3);
		KUNIT_EXPECT_EQ(test, f->format->srq_posted(&f->srq), 3);

		expect_recv(f, 0, 5);
		PUT(&msrq->ring, 0, 0);
		expect_recv(f, 192, 13);
		expect_recv(f, 64, 0);
		KUNIT_EXPECT_EQ(test, f->format->srq_posted(&f->srq), 0);
		KUNIT_EXPECT_FALSE(test, fixture_fetch_srq(f));
	}
}

static void fuzz(struct kunit *test, enum dialect dialect, enum ib_qp_type type, bool shared)
{
	const struct softhca_doorbell_layout *layout = dialect == ARBEL ? &arbel_doorbells :
									  &tavor_doorbells;
	struct fixture *f = mthca_fixture(test, dialect);
	struct mthca_qp *mqp;

	f->ctx.traps_doorbells = !shared;
	f->qp.srq = shared ? &f->srq : NULL;
	mqp = mthca_fixture_qp(f, type, 16);
	mthca_fixture_srq(f);
	mthca_fixture_cq(f, 15);
	fixture_random_rings(f, layout);
	fixture_random_doorbells(f, layout);

	/* Few random links name a slot, so the decoder also gets ones that do. */
	for (int round = 0; round < FIXTURE_ROUNDS; round++) {
		fixture_scramble(f, &f->qp.object);
		for (u32 slot = 0; slot < mqp->sq.slots; slot++) {
			u64 link = (u64)mthca_slot_address(&mqp->sq, slot) << 32 |
				   (u64)seeded_below(&f->random, 32) << 32 |
				   seeded_below(&f->random, 10);

			fixture_blank(f, f->qp.cap.max_send_sge, f->qp.cap.max_inline_data);
			mthca_decode_send(&f->qp, link, &f->wr);
			fixture_check_bounds(f, true);
		}
	}
}

/* Tavor's datagrams need a device's regions, so they are left to the conformance program. */
static void random_bytes_are_harmless(struct kunit *test)
{
	fuzz(test, TAVOR, IB_QPT_RC, false);
	fuzz(test, TAVOR, IB_QPT_UC, true);
	fuzz(test, ARBEL, IB_QPT_RC, true);
	fuzz(test, ARBEL, IB_QPT_UD, false);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(stores_name_their_queue),
	KUNIT_CASE(tavor_batches_outlive_their_links),
	KUNIT_CASE(tavor_refuses_wild_links),
	KUNIT_CASE(tavor_receives_go_by_size),
	KUNIT_CASE(arbel_believes_the_doorbell),
	KUNIT_CASE(arbel_can_be_polled),
	KUNIT_CASE(arbel_receives_stop_at_the_mark),
	KUNIT_CASE(srq_follows_the_free_list),
	KUNIT_CASE(random_bytes_are_harmless),
	{}
};

static struct kunit_suite mthca_queue_suite = { .name = "mthca_queue", .test_cases = cases };
kunit_test_suite(mthca_queue_suite);
