// SPDX-License-Identifier: GPL-2.0
/* ocrdma's rings and doorbells. Entries are spelt as the words that the provider uses. */
#include "../drivers/hw/ocrdma/cqe.c"
#include "../drivers/hw/ocrdma/doorbell.c"
#include "../drivers/hw/ocrdma/dpp.c"
#include "../drivers/hw/ocrdma/format.c"
#include "../drivers/hw/ocrdma/wqe.c"
#include "format_fixture.h"

#define DEPTH		7
#define SIZE(bytes)	((bytes) / 8 << 18)
#define SGES		0x10000

#define put_wqe(queue, slot, ...) \
	put_words(queue, slot, (u32[]){ __VA_ARGS__ }, sizeof((u32[]){ __VA_ARGS__ }))

static void put_words(struct ocrdma_queue *queue, u32 slot, u32 *words, size_t size)
{
	cpu_to_le32_array(words, size / sizeof(*words));
	softhca_mem_write(&queue->ring, slot * queue->stride, words, size);
}

static struct ocrdma_qp *rings(struct fixture *f)
{
	return f->qp.object.priv;
}

static int ocrdma_test_init(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &ocrdma_format, NULL);
	u32 depth = DEPTH - 2;

	test->priv = f;
	fixture_ring(f, &f->cq.object, &f->cq.ring, OCRDMA_CQ_SLOTS * sizeof(struct ocrdma_cqe));
	return ocrdma_queue_alloc(&f->qp.object, &rings(f)->sq, &depth, OCRDMA_SEND_STRIDE) ?:
	       ocrdma_queue_alloc(&f->qp.object, &rings(f)->rq, &depth, OCRDMA_RECV_STRIDE) ?:
	       ocrdma_queue_alloc(&f->srq.object, f->srq.object.priv, &depth, OCRDMA_RECV_STRIDE);
}

static enum ib_wc_status ring_and_fetch(struct fixture *f)
{
	KUNIT_ASSERT_TRUE(f->test, ocrdma_ring_send(&f->qp, 1));
	KUNIT_ASSERT_TRUE(f->test, fixture_fetch_send(f));
	return f->wr.wqe.status;
}

static void expect_cqe(struct fixture *f, u32 slot, u32 word0, u32 word1, u32 word2, u32 word3)
{
	const u32 words[] = { word0, word1, word2, word3 };

	for (int i = 0; i < ARRAY_SIZE(words); i++)
		KUNIT_EXPECT_EQ_MSG(f->test, softhca_mem_load_le32(&f->cq.ring, 16 * slot + 4 * i),
				    words[i], "word %d of entry %u", i, slot);
}

static void send_waits_for_its_doorbell(struct kunit *test)
{
	struct fixture *f = test->priv;

	put_wqe(&rings(f)->sq, 0, SIZE(48) | SGES | 0x6a0, 0, 0x01020304, 12,
		0x7f, 0x1000, 0x205, 5, 0, 0x2000, 0x306, 7);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));

	KUNIT_EXPECT_EQ(test, ring_and_fetch(f), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_SEND_WITH_IMM);
	KUNIT_EXPECT_EQ(test, f->wr.flags, IB_SEND_SIGNALED | IB_SEND_FENCE | IB_SEND_SOLICITED);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(f->wr.imm_data), 0x01020304);
	fixture_expect_sge(f, 0, 0x7f00001000, 5, 0x205);
	fixture_expect_sge(f, 1, 0x2000, 7, 0x306);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
}

static void write_and_read_have_a_target(struct kunit *test)
{
	struct fixture *f = test->priv;

	put_wqe(&rings(f)->sq, 0, SIZE(48) | 0x06, 0, 0, 5, 1, 0x80, 0x407, 5, 0x64636261, 0x65);
	KUNIT_EXPECT_EQ(test, ring_and_fetch(f), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_RDMA_WRITE);
	KUNIT_EXPECT_EQ(test, f->wr.remote.address, 0x100000080);
	KUNIT_EXPECT_EQ(test, f->wr.remote.rkey, 0x407);
	fixture_expect_inline(f, "abcde", 5);

	put_wqe(&rings(f)->sq, 1, SIZE(32) | SGES | 0x0c, 0, 0, 0, 0, 0x90, 0x508, 0);
	KUNIT_EXPECT_EQ(test, ring_and_fetch(f), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_RDMA_READ);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 0);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, 1);
}

static void empty_list_needs_no_sge(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->qp.cap.max_send_sge = 0;
	put_wqe(&rings(f)->sq, 0, SIZE(32) | SGES);
	KUNIT_EXPECT_EQ(test, ring_and_fetch(f), IB_WC_SUCCESS);
}

static void malformed_sends_fail(struct kunit *test)
{
	static const u32 controls[] = {
		SGES,				/* no size */
		SIZE(24) | SGES,		/* half a segment */
		SIZE(272) | SGES,		/* past the slot */
		SIZE(16) | SGES | 0x06,		/* a WRITE without a target */
		SIZE(32) | SGES | 0x08,		/* BIND_MW */
		SIZE(32) | SGES | 0x40,		/* invalidate */
		SIZE(48) | SGES | 0x40c,	/* a READ with an immediate */
		SIZE(32) | 0x20000,		/* an unknown payload */
		SIZE(32),			/* 17 inline bytes in 16 */
	};
	struct fixture *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(controls); i++) {
		put_wqe(&rings(f)->sq, i % (DEPTH + 1), controls[i], 0, 0, 17);
		KUNIT_EXPECT_EQ_MSG(test, ring_and_fetch(f), IB_WC_LOC_QP_OP_ERR, "case %d", i);
	}

	f->qp.type = IB_QPT_UD;
	put_wqe(&rings(f)->sq, 1, SIZE(48) | SGES, 0, 0, 0, 2, 0x11111111, 9);
	KUNIT_EXPECT_EQ_MSG(test, ring_and_fetch(f), IB_WC_LOC_QP_OP_ERR, "an unknown AH");
}

static void doorbells_cannot_overfill_a_ring(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_TRUE(test, ocrdma_ring_send(&f->qp, DEPTH));
	KUNIT_EXPECT_FALSE(test, ocrdma_ring_send(&f->qp, 1));
	KUNIT_EXPECT_FALSE(test, ocrdma_ring_recv(&f->qp, DEPTH + 1));
	ocrdma_ring_srq(&f->srq, DEPTH);
	ocrdma_ring_srq(&f->srq, 1);
	KUNIT_EXPECT_EQ(test, ocrdma_srq_posted(&f->srq), DEPTH);
}

static void reset_goes_back_to_the_first_slot(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int slot = 0; slot <= DEPTH; slot++)
		put_wqe(&rings(f)->sq, slot, SIZE(32) | SGES);
	ocrdma_ring_send(&f->qp, 3);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));

	ocrdma_reset(&f->qp);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(test, ring_and_fetch(f), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, 0);
}

static void srq_tag_returns_in_the_cqe(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct softhca_wc wc;

	f->qp.srq = &f->srq;
	put_wqe(f->srq.object.priv, 0, SIZE(32) | SGES | 0x20, 6, 0, 64, 0, 0x3000, 0x205, 64);
	ocrdma_ring_srq(&f->srq, 1);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_srq(f));
	fixture_expect_sge(f, 0, 0x3000, 64, 0x205);

	wc = fixture_wc(f, false, f->wr.wqe.cookie);
	wc.ib.byte_len = 40;
	ocrdma_write_cqe(&f->cq, &wc);
	expect_cqe(f, 0, 0, 40, 0x00060033, 0xa0000000);

	wc.ib.status = IB_WC_LOC_LEN_ERR;
	KUNIT_EXPECT_TRUE(test, ocrdma_write_cqe(&f->cq, &wc));
	expect_cqe(f, 1, 0, 40, 0x00060033, 0xa0010000);
}

static void cqes_are_encoded(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct softhca_wc wc = fixture_wc(f, true, 5);

	wc.ib.status = IB_WC_RETRY_EXC_ERR;
	ocrdma_write_cqe(&f->cq, &wc);
	expect_cqe(f, 0, 5, 0, 0x33, 0x800c0000);

	wc = fixture_wc(f, false, 0);
	wc.ib.byte_len = 296;
	wc.ib.wc_flags = IB_WC_WITH_IMM;
	wc.ib.ex.imm_data = cpu_to_be32(0x01020304);
	wc.ib.opcode = IB_WC_RECV_RDMA_WITH_IMM;
	ocrdma_write_cqe(&f->cq, &wc);
	expect_cqe(f, 1, 0x01020304, 296, 0x33, 0xa8000000);

	f->qp.type = IB_QPT_UD;
	wc.ib.opcode = IB_WC_RECV;
	wc.ib.src_qp = 0xabcdef;
	ocrdma_write_cqe(&f->cq, &wc);
	expect_cqe(f, 2, 0x01020304, 296 << 16, 0x33, 0xb0abcdef);

	/* Cut to three bits, this status would read as success. */
	wc = fixture_wc(f, false, 0);
	wc.ib.status = IB_WC_LOC_ACCESS_ERR;
	ocrdma_write_cqe(&f->cq, &wc);
	expect_cqe(f, 3, 0, 0, 0x33, 0xa2000000);

	/* That has failed the QP, so no send may succeed. */
	wc = fixture_wc(f, true, 6);
	ocrdma_write_cqe(&f->cq, &wc);
	expect_cqe(f, 4, 6, 0, 0x33, 0x80050000);
}

static void cq_fills_until_an_entry_is_zeroed(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct softhca_wc wc = fixture_wc(f, true, 0);

	KUNIT_EXPECT_TRUE(test, ocrdma_cq_empty(&f->cq));
	for (int i = 0; i < OCRDMA_CQ_SLOTS; i++)
		KUNIT_ASSERT_TRUE(test, ocrdma_write_cqe(&f->cq, &wc));
	KUNIT_EXPECT_FALSE(test, ocrdma_write_cqe(&f->cq, &wc));

	softhca_mem_store_le32(&f->cq.ring, 12, 0);
	KUNIT_EXPECT_FALSE(test, ocrdma_cq_empty(&f->cq));
	KUNIT_EXPECT_TRUE(test, ocrdma_write_cqe(&f->cq, &wc));
	KUNIT_EXPECT_FALSE(test, ocrdma_write_cqe(&f->cq, &wc));
}

static void doorbells_are_decoded(struct kunit *test)
{
	static const struct {
		struct softhca_store store;
		struct softhca_doorbell means;
	} cases[] = {
		{ { 0x1c0, 4, 0x000107ff }, { SOFTHCA_QUEUE_SEND, 0x7ff, 1 } },
		{ { 0x100, 4, 0x01000002 }, { SOFTHCA_QUEUE_RECV, 2, 1 } },
		{ { 0x000, 4, 0x01000009 }, { SOFTHCA_QUEUE_SRQ, 9, 1 } },
		{ { 0x120, 4, 0x20030805 }, { SOFTHCA_QUEUE_CQ, 0x405, SOFTHCA_ARM_ANY } },
		{ { 0x120, 4, 0xa00003ff }, { SOFTHCA_QUEUE_CQ, 0x3ff, SOFTHCA_ARM_SOLICITED } },
	};
	const struct softhca_store only_polled = { 0x120, 4, 0x00030005 };
	struct softhca_doorbell doorbell;

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		KUNIT_ASSERT_TRUE(test, ocrdma_decode_doorbell(NULL, &cases[i].store, &doorbell));
		KUNIT_EXPECT_EQ(test, doorbell.queue, cases[i].means.queue);
		KUNIT_EXPECT_EQ(test, doorbell.id, cases[i].means.id);
		KUNIT_EXPECT_EQ(test, doorbell.value, cases[i].means.value);
	}
	KUNIT_EXPECT_FALSE(test, ocrdma_decode_doorbell(NULL, &only_polled, &doorbell));
}

static void random_rings(struct kunit *test)
{
	struct fixture *f = test->priv;

	fixture_random_rings(f, &ocrdma_doorbells);
	f->qp.type = IB_QPT_UD;
	f->qp.srq = &f->srq;
	fixture_random_rings(f, &ocrdma_doorbells);
}

static void random_doorbells(struct kunit *test)
{
	fixture_random_doorbells(test->priv, &ocrdma_doorbells);
}

static struct kunit_case ocrdma_cases[] = {
	KUNIT_CASE(send_waits_for_its_doorbell),
	KUNIT_CASE(write_and_read_have_a_target),
	KUNIT_CASE(empty_list_needs_no_sge),
	KUNIT_CASE(malformed_sends_fail),
	KUNIT_CASE(doorbells_cannot_overfill_a_ring),
	KUNIT_CASE(reset_goes_back_to_the_first_slot),
	KUNIT_CASE(srq_tag_returns_in_the_cqe),
	KUNIT_CASE(cqes_are_encoded),
	KUNIT_CASE(cq_fills_until_an_entry_is_zeroed),
	KUNIT_CASE(doorbells_are_decoded),
	KUNIT_CASE(random_rings),
	KUNIT_CASE(random_doorbells),
	{}
};

static struct kunit_suite ocrdma_suite = {
	.name = "softhca_ocrdma",
	.init = ocrdma_test_init,
	.test_cases = ocrdma_cases,
};

kunit_test_suite(ocrdma_suite);
