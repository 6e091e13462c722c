// SPDX-License-Identifier: GPL-2.0
/* qedr's rings and doorbells. Entries are spelt as the words that the provider uses. */
#include "../drivers/hw/qedr/cqe.c"
#include "../drivers/hw/qedr/doorbell.c"
#include "../drivers/hw/qedr/format.c"
#include "../drivers/hw/qedr/push.c"
#include "../drivers/hw/qedr/wqe.c"
#include "format_fixture.h"

#define DEPTH		8
#define RING_BYTES	(3 * SZ_4K)
#define CQ_SLOTS	6
#define HANDLE		0x00005555deadbee0

/* The last word of a send's header. */
#define CONTROL(opcode, flags, size, previous) \
	((opcode) | (flags) << 8 | (size) << 16 | (previous) << 24)

#define append(ring, ...) \
	append_words(ring, (const u32[]){ __VA_ARGS__ }, sizeof((u32[]){ __VA_ARGS__ }) / 4)

static void append_words(struct qedr_ring *ring, const u32 *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		softhca_mem_store_le32(&ring->mem, (ring->next + 4 * i) % RING_BYTES, words[i]);
}

static struct qedr_qp *pair(struct fixture *f)
{
	return f->qp.object.priv;
}

static void add_doorbell(struct fixture *f, struct softhca_object *owner,
			 struct qedr_doorbell *doorbell, size_t size)
{
	fixture_ring(f, owner, &doorbell->slot, size);
	fixture_ring(f, owner, &doorbell->record, sizeof(struct qedr_user_db_rec));
}

static int qedr_test_init(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &qedr_format, NULL);
	struct qedr_srq *srq = f->srq.object.priv;
	struct qedr_cq *cq = f->cq.object.priv;

	test->priv = f;
	f->qp.object.id = QEDR_FIRST_QPN + 3;
	f->qp.cap = (struct ib_qp_cap) {
		.max_send_wr = DEPTH,
		.max_send_sge = QEDR_MAX_SEND_SGE,
		.max_recv_sge = QEDR_MAX_RECV_SGE,
		.max_inline_data = QEDR_MAX_INLINE,
	};
	pair(f)->handle = HANDLE;
	fixture_ring(f, &f->qp.object, &pair(f)->sq.ring.mem, RING_BYTES);
	fixture_ring(f, &f->qp.object, &pair(f)->rq.ring.mem, RING_BYTES);
	add_doorbell(f, &f->qp.object, &pair(f)->sq.doorbell, QEDR_DB_WQ_SLOT);
	add_doorbell(f, &f->qp.object, &pair(f)->rq.doorbell, QEDR_DB_WQ_SLOT);

	f->srq.max_wr = DEPTH;
	fixture_ring(f, &f->srq.object, &srq->ring.mem, RING_BYTES);
	fixture_ring(f, &f->srq.object, &srq->producers, sizeof(struct qedr_srq_producers));

	fixture_ring(f, &f->cq.object, &f->cq.ring, CQ_SLOTS * sizeof(struct qedr_cqe));
	add_doorbell(f, &f->cq.object, &cq->doorbell, QEDR_DB_CQ_SLOT);
	qedr_cq_start(&f->cq);
	return 0;
}

static void ring_for(struct qedr_wq *wq, u16 more)
{
	softhca_mem_store_le32(&wq->doorbell.slot, 0, (wq->ring.fetched + more) << 16 | 7);
}

static enum ib_wc_status send_one(struct fixture *f)
{
	ring_for(&pair(f)->sq, 1);
	KUNIT_ASSERT_TRUE(f->test, fixture_fetch_send(f));
	return f->wr.wqe.status;
}

static void cq_doorbell(struct fixture *f, u64 consumed, u8 flags)
{
	const struct qedr_cq *cq = f->cq.object.priv;

	softhca_mem_store_le64(&cq->doorbell.slot, 0, consumed << 32 | 0x01000011 | flags << 16);
}

static void expect_entry(struct fixture *f, u32 slot, u64 first, u64 handle, u32 control)
{
	KUNIT_EXPECT_EQ(f->test, softhca_mem_load_le64(&f->cq.ring, 32 * slot), first);
	KUNIT_EXPECT_EQ(f->test, softhca_mem_load_le64(&f->cq.ring, 32 * slot + 8), handle);
	KUNIT_EXPECT_EQ(f->test, softhca_mem_load_le32(&f->cq.ring, 32 * slot + 28), control);
}

static void write_straddles_the_end(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct qedr_ring *sq = &pair(f)->sq.ring;

	sq->next = RING_BYTES - 32;
	sq->fetched = U16_MAX;
	append(sq, 0x01020304, 12, 0, CONTROL(4, 0x0b, 4, 0), 0x80, 1, 0x407, 0,
	       5, 0x1000, 0x7f, 0x205, 7, 0x2000, 0, 0x306);
	KUNIT_EXPECT_EQ(test, send_one(f), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_RDMA_WRITE_WITH_IMM);
	KUNIT_EXPECT_EQ(test, f->wr.flags, IB_SEND_SIGNALED | IB_SEND_FENCE | IB_SEND_SOLICITED);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(f->wr.imm_data), 0x01020304);
	KUNIT_EXPECT_EQ(test, f->wr.remote.address, 0x100000080);
	KUNIT_EXPECT_EQ(test, f->wr.remote.rkey, 0x407);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, 0);
	fixture_expect_sge(f, 0, 0x7f00001000, 5, 0x205);
	fixture_expect_sge(f, 1, 0x2000, 7, 0x306);
	KUNIT_EXPECT_EQ(test, sq->next, 32);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
}

static void inline_groups_are_reversed(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->qp.type = IB_QPT_XRC_INI;
	append(&pair(f)->sq.ring, 0x509, 10, 77, CONTROL(2, 0x10, 3, 0), 0, 0, 0, 0,
	       0x65666768, 0x61626364, 0, 0x696a0000);
	KUNIT_EXPECT_EQ(test, send_one(f), IB_WC_SUCCESS);
	fixture_expect_inline(f, "abcdefghij", 10);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_SEND_WITH_INV);
	KUNIT_EXPECT_EQ(test, f->wr.invalidate_rkey, 0x509);
	KUNIT_EXPECT_EQ(test, f->wr.srqn, 77);
}

static void atomics_take_their_operands(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct qedr_ring *sq = &pair(f)->sq.ring;

	append(sq, 0, 0, 0, CONTROL(6, 0, 4, 0), 8, 0, 0x407, 0, 1, 2, 3, 4, 8, 0x100, 0, 0x205);
	KUNIT_EXPECT_EQ(test, send_one(f), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_ATOMIC_CMP_AND_SWP);
	KUNIT_EXPECT_EQ(test, f->wr.remote.compare_add, 0x200000001);
	KUNIT_EXPECT_EQ(test, f->wr.remote.swap, 0x400000003);

	append(sq, 0, 0, 0, CONTROL(7, 0, 4, 4), 8, 0, 0x407, 0, 1, 2, 3, 4, 8, 0x100, 0, 0x205);
	KUNIT_EXPECT_EQ(test, send_one(f), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_ATOMIC_FETCH_AND_ADD);
	KUNIT_EXPECT_EQ(test, f->wr.remote.compare_add, 0x400000003);
	fixture_expect_sge(f, 0, 0x100, 8, 0x205);
}

static void impossible_sends_fail(struct kunit *test)
{
	static const u32 controls[] = {
		CONTROL(0, 0, 0, 0),		/* no size */
		CONTROL(0, 0, 1, 0),		/* half a header */
		CONTROL(0, 0, 19, 0),		/* too long */
		CONTROL(0, 0, 7, 0),		/* five SGEs */
		CONTROL(0, 0, 2, 3),		/* out of step */
		CONTROL(0, 0x10, 3, 0),		/* 17 inline bytes in 16 */
		CONTROL(6, 0, 2, 0),		/* an atomic without operands */
		CONTROL(9, 0, 2, 0),		/* fast registration */
	};
	struct fixture *f = test->priv;
	struct qedr_wq *sq = &pair(f)->sq;

	/* Empty SGEs would not count. */
	softhca_mem_fill(&sq->ring.mem, 0, 1, RING_BYTES);
	for (int i = 0; i < ARRAY_SIZE(controls); i++) {
		append(&sq->ring, 0, 17, 0, controls[i]);
		KUNIT_EXPECT_EQ_MSG(test, send_one(f), IB_WC_LOC_QP_OP_ERR, "case %d", i);
		qedr_reset(&f->qp);
		KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
	}

	append(&sq->ring, 0, 0, 0, CONTROL(0, 0, 2, 0));
	ring_for(sq, DEPTH + 1);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
}

static void receive_counts_its_sges_in_a_key(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct qedr_wq *rq = &pair(f)->rq;

	append(&rq->ring, 0x1000, 0x7f, 5, 2 << 26 | 0x2000005, 0x2000, 0, 7, 0x306,
	       0, 0, 0, 5 << 26);
	ring_for(rq, 2);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_recv(f));
	fixture_expect_sge(f, 0, 0x7f00001000, 5, 0x2000005);
	fixture_expect_sge(f, 1, 0x2000, 7, 0x306);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_recv(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, 2);
}

static void record_recovers_a_lost_doorbell(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct qedr_wq *rq = &pair(f)->rq;

	softhca_mem_store_le64(&rq->doorbell.record, 0, 1 << 16 | 6);
	KUNIT_EXPECT_TRUE(test, fixture_fetch_recv(f));
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));

	/* In a trap the record is still the previous doorbell. */
	ring_for(rq, 1);
	KUNIT_EXPECT_TRUE(test, fixture_fetch_recv(f));
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));

	/* One that was never written must not seem to lead once the count has wrapped. */
	softhca_mem_store_le64(&rq->doorbell.record, 0, 0);
	rq->ring.fetched = 40000;
	ring_for(rq, 0);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));
}

static void srq_follows_its_producer(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct qedr_srq *srq = f->srq.object.priv;

	append(&srq->ring, 1, 2, 0, 0, 3, 4, 1, 0, 0x3000, 0, 64, 0xff000205);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_srq(f));
	softhca_mem_store_le32(&srq->producers, 4, DEPTH + 1);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_srq(f));

	softhca_mem_store_le32(&srq->producers, 0, 3);
	softhca_mem_store_le32(&srq->producers, 4, 2);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_srq(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 0);
	KUNIT_EXPECT_EQ(test, qedr_srq_posted(&f->srq), 1);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_srq(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, 0x400000003);
	fixture_expect_sge(f, 0, 0x3000, 64, 0xff000205);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_SUCCESS);

	/* The count of elements leaves out this one's SGE. */
	append(&srq->ring, 5, 6, 1, 0, 0x3000, 0, 64, 0x205);
	softhca_mem_store_le32(&srq->producers, 0, 4);
	softhca_mem_store_le32(&srq->producers, 4, 3);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_srq(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
}

static void a_push_rings_but_never_backwards(struct kunit *test)
{
	struct softhca_store store = { QEDR_DB_PUSH, 8, 0x1234567800020007 };
	struct fixture *f = test->priv;
	struct qedr_wq *sq = &pair(f)->sq;
	struct softhca_doorbell rung = {};

	KUNIT_ASSERT_TRUE(test, qedr_decode_doorbell(&f->ctx, &store, &rung));
	KUNIT_EXPECT_TRUE(test, rung.pushed && rung.queue == SOFTHCA_QUEUE_SEND);
	KUNIT_EXPECT_EQ(test, rung.id, f->qp.object.id);
	qedr_take_push(&f->qp, rung.value);
	qedr_take_push(&f->qp, 0x00010007);
	KUNIT_EXPECT_EQ(test, qedr_wq_pending(sq), 2);
	store.offset += 8;
	KUNIT_EXPECT_FALSE(test, qedr_decode_doorbell(&f->ctx, &store, &rung));

	for (sq->ring.fetched = 2; sq->ring.fetched < 70000; sq->ring.fetched++) {
		qedr_take_push(&f->qp, (sq->ring.fetched + 1) << 16 | 7);
		KUNIT_ASSERT_EQ(test, qedr_wq_pending(sq), 1);
	}
}

static void each_type_of_cqe_is_encoded(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct softhca_wc wc = fixture_wc(f, true, 9);

	pair(f)->sq.ring.fetched = 9;
	pair(f)->rq.ring.fetched = 4;
	wc.ib.status = IB_WC_REM_ACCESS_ERR;
	qedr_write_cqe(&f->cq, &wc);
	expect_entry(f, 0, 9, HANDLE, 0x07010000);

	/* The adapter has no such status for a receive. */
	wc = fixture_wc(f, false, 4);
	wc.ib.status = IB_WC_GENERAL_ERR;
	qedr_write_cqe(&f->cq, &wc);
	expect_entry(f, 1, 0, HANDLE, 0x03030004);

	f->qp.srq = &f->srq;
	wc = fixture_wc(f, false, 0x400000003);
	wc.ib.opcode = IB_WC_RECV_RDMA_WITH_IMM;
	wc.ib.wc_flags = IB_WC_WITH_IMM;
	wc.ib.ex.imm_data = cpu_to_be32(0x01020304);
	wc.ib.byte_len = 300;
	qedr_write_cqe(&f->cq, &wc);
	expect_entry(f, 2, 0x400000003, HANDLE, 0x00350000);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_le64(&f->cq.ring, 80), 300ULL << 32 | 0x01020304);

	f->qp.type = IB_QPT_XRC_TGT;
	wc = fixture_wc(f, false, 5);
	qedr_write_cqe(&f->cq, &wc);
	expect_entry(f, 3, 5, 0xff0003, 0x00070022);
}

static void one_entry_flushes_the_rest(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct softhca_wc wc = fixture_wc(f, true, U16_MAX);

	pair(f)->sq.ring.fetched = 0x10002;
	wc.ib.status = IB_WC_RETRY_EXC_ERR;
	qedr_write_cqe(&f->cq, &wc);
	expect_entry(f, 0, U16_MAX, HANDLE, 0x0a010000);
	expect_entry(f, 1, 2, HANDLE, 0x0b010000);

	pair(f)->rq.ring.fetched = 300;
	wc = fixture_wc(f, false, 1);
	wc.ib.status = IB_WC_WR_FLUSH_ERR;
	qedr_write_cqe(&f->cq, &wc);
	expect_entry(f, 2, 0, HANDLE, 0x07030000 | 300);
	expect_entry(f, 3, 0, 0, 0);
}

static void cq_keeps_one_slot_spare(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct softhca_wc wc = fixture_wc(f, true, 1);

	for (int i = 1; i < CQ_SLOTS; i++)
		KUNIT_ASSERT_TRUE(test, qedr_write_cqe(&f->cq, &wc));
	KUNIT_EXPECT_FALSE(test, qedr_write_cqe(&f->cq, &wc));
	cq_doorbell(f, CQ_SLOTS, 0);
	KUNIT_EXPECT_FALSE_MSG(test, qedr_write_cqe(&f->cq, &wc), "more than was written");

	cq_doorbell(f, CQ_SLOTS - 1, 0);
	KUNIT_EXPECT_TRUE(test, qedr_cq_empty(&f->cq));
	KUNIT_EXPECT_TRUE(test, qedr_write_cqe(&f->cq, &wc));
	KUNIT_EXPECT_TRUE(test, qedr_write_cqe(&f->cq, &wc));
	expect_entry(f, CQ_SLOTS - 1, 1, HANDLE, 0x00010000);
	expect_entry(f, 0, 1, HANDLE, 0);
}

static void each_arm_counts_once(struct kunit *test)
{
	struct fixture *f = test->priv;

	cq_doorbell(f, 0, 0x08);
	fixture_armed(f);
	cq_doorbell(f, 0, 0);
	KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_SOLICITED);
	for (int i = 0; i < 2; i++) {
		cq_doorbell(f, 0, 0x10);
		KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_ANY);
		cq_doorbell(f, 0, 0x08);
		KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_ANY);
		fixture_disarm(f);
		KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_NONE);
	}
}

static void slots_name_their_queues(struct kunit *test)
{
	struct softhca_store store = { .offset = QEDR_DB_WQS + 7 * 4, .size = 4 };
	struct fixture *f = test->priv;
	struct softhca_doorbell rung;

	KUNIT_EXPECT_EQ(test, qedr_wq_id(&f->qp, true), 7);
	KUNIT_ASSERT_TRUE(test, qedr_decode_doorbell(&f->ctx, &store, &rung));
	KUNIT_EXPECT_EQ(test, rung.queue, SOFTHCA_QUEUE_SEND);
	KUNIT_EXPECT_EQ(test, rung.id, 0xff0003);

	store = (struct softhca_store){ QEDR_DB_SILENT_CQS - 8, 8, 0x0100ffff };
	KUNIT_EXPECT_FALSE(test, qedr_decode_doorbell(&f->ctx, &store, &rung));
	store.value |= 0x10 << 16;
	KUNIT_ASSERT_TRUE(test, qedr_decode_doorbell(&f->ctx, &store, &rung));
	KUNIT_EXPECT_EQ(test, rung.queue, SOFTHCA_QUEUE_CQ);
	KUNIT_EXPECT_EQ(test, rung.id, QEDR_MAX_CQS - 1);
}

static void random_elements(struct kunit *test)
{
	struct fixture *f = test->priv;

	/* At these depths, random counts get past the first check. */
	f->qp.cap.max_send_wr = QEDR_MAX_WR;
	f->srq.max_wr = U32_MAX;
	fixture_random_rings(f, &qedr_doorbells);
	f->qp.srq = &f->srq;
	fixture_random_rings(f, &qedr_doorbells);
	fixture_random_doorbells(f, &qedr_doorbells);
}

static struct kunit_case qedr_cases[] = {
	KUNIT_CASE(write_straddles_the_end),
	KUNIT_CASE(inline_groups_are_reversed),
	KUNIT_CASE(atomics_take_their_operands),
	KUNIT_CASE(impossible_sends_fail),
	KUNIT_CASE(receive_counts_its_sges_in_a_key),
	KUNIT_CASE(record_recovers_a_lost_doorbell),
	KUNIT_CASE(srq_follows_its_producer),
	KUNIT_CASE(a_push_rings_but_never_backwards),
	KUNIT_CASE(each_type_of_cqe_is_encoded),
	KUNIT_CASE(one_entry_flushes_the_rest),
	KUNIT_CASE(cq_keeps_one_slot_spare),
	KUNIT_CASE(each_arm_counts_once),
	KUNIT_CASE(slots_name_their_queues),
	KUNIT_CASE(random_elements),
	{}
};

static struct kunit_suite qedr_suite = {
	.name = "softhca_qedr",
	.init = qedr_test_init,
	.test_cases = qedr_cases,
};

kunit_test_suite(qedr_suite);
