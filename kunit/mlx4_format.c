// SPDX-License-Identifier: GPL-2.0
/* The mlx4 queue formats, against WQEs and CQEs spelt out as the provider has them. */

#include "../drivers/hw/mlx4/cqe.c"
#include "../drivers/hw/mlx4/doorbell.c"
#include "../drivers/hw/mlx4/format.c"
#include "../drivers/hw/mlx4/wqe.c"
#include "format_fixture.h"

#define LOG_SLOTS	6
#define SLOTS		64
#define OWNER		0x80000000
#define INLINE		0x80000000

static void store_words(const struct softhca_mem *mem, size_t offset, const u32 *words,
			size_t count)
{
	for (size_t i = 0; i < count; i++)
		softhca_mem_store_be32(mem, offset + i * sizeof(*words), words[i]);
}

#define STORE(mem, offset, ...) \
	store_words(mem, offset, (const u32[]){ __VA_ARGS__ }, COUNT_ARGS(__VA_ARGS__))

static struct fixture *new_qp(struct kunit *test, enum ib_qp_type type, u32 sq_shift)
{
	struct fixture *f = fixture_new(test, &mlx4_format, NULL);
	struct mlx4_qp *mqp = f->qp.object.priv;
	ssize_t size;

	f->pd.id = 9;
	f->qp.type = type;
	f->qp.cap.max_recv_wr = 3;
	f->qp.cap.max_recv_sge = 3;
	size = mlx4_lay_out_qp(&f->qp, LOG_SLOTS, sq_shift);
	KUNIT_ASSERT_GT(test, size, 0);
	fixture_ring(f, &f->qp.object, &mqp->buffer, size);
	fixture_ring(f, &f->qp.object, &mqp->record, sizeof(__be32));
	for (int slot = 0; slot < SLOTS; slot++)
		STORE(&mqp->buffer, slot << sq_shift, OWNER);
	return f;
}

static struct softhca_mem *qp_buffer(struct fixture *f)
{
	return &((struct mlx4_qp *)f->qp.object.priv)->buffer;
}

static void fetch_send_with(struct fixture *f, enum ib_wc_status status)
{
	KUNIT_ASSERT_TRUE(f->test, fixture_fetch_send(f));
	KUNIT_ASSERT_EQ(f->test, f->wr.wqe.status, status);
}

static void qp_geometry(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &mlx4_format, NULL);
	struct mlx4_qp *mqp = f->qp.object.priv;

	KUNIT_EXPECT_EQ(test, mlx4_lay_out_qp(&f->qp, 6, 5), -EINVAL);
	KUNIT_EXPECT_EQ(test, mlx4_lay_out_qp(&f->qp, 6, 11), -EINVAL);
	KUNIT_EXPECT_EQ(test, mlx4_lay_out_qp(&f->qp, 15, 6), -EINVAL);
	KUNIT_EXPECT_EQ(test, mlx4_lay_out_qp(&f->qp, 5, 6), -EINVAL);

	f->qp.cap.max_recv_wr = 5;
	f->qp.cap.max_recv_sge = 5;
	KUNIT_EXPECT_EQ(test, mlx4_lay_out_qp(&f->qp, 14, 6), 16384 * 64 + 8 * 128);
	KUNIT_EXPECT_EQ(test, mqp->rq.offset, 0);
	KUNIT_EXPECT_EQ(test, mqp->sq.offset, 8 * 128);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_send_wr, 16351);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_recv_wr, 8);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_recv_sge, 8);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_inline_data, 28);
	KUNIT_EXPECT_EQ(test, mlx4_sq_max_inline(IB_QPT_RC, 10), 928);
	KUNIT_EXPECT_EQ(test, mlx4_sq_max_inline(IB_QPT_UD, 10), 900);
	KUNIT_EXPECT_EQ(test, mlx4_sq_max_sge(IB_QPT_RC, 10), 62);
}

static void send_ownership_alternates(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC, 6);

	for (u32 i = 0; i < 3 * SLOTS; i++) {
		KUNIT_ASSERT_FALSE(test, fixture_fetch_send(f));
		STORE(qp_buffer(f), i % SLOTS * 64, (i & SLOTS ? OWNER : 0) | 0x0a, 1, 0, 0);
		fetch_send_with(f, IB_WC_SUCCESS);
		KUNIT_ASSERT_EQ(test, f->wr.wqe.cookie, i);
	}
	mlx4_reset_qp(&f->qp);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, 0);
}

static void write_with_an_empty_sge(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_XRC_INI, 7);

	/* A BlueFlame producer leaves its index and QP number in the first two words. */
	STORE(qp_buffer(f), 0, 0x123409, 0x3345, 0x4560e, 0xdeadbeef, 1, 0x2000, 0x777, 0);
	STORE(qp_buffer(f), 32, 10, 0x201, 0, 0x3000, INLINE, 0x201, 0, 0, 20, 0x302, 2, 0x4000);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_RDMA_WRITE_WITH_IMM);
	KUNIT_EXPECT_EQ(test, f->wr.flags, IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED);
	KUNIT_EXPECT_EQ(test, f->wr.srqn, 0x456);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(f->wr.imm_data), 0xdeadbeef);
	KUNIT_EXPECT_EQ(test, f->wr.remote.address, 0x100002000);
	KUNIT_EXPECT_EQ(test, f->wr.remote.rkey, 0x777);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 2);
	fixture_expect_sge(f, 0, 0x3000, 10, 0x201);
	fixture_expect_sge(f, 1, 0x200004000, 20, 0x302);
}

static void inline_data_fills_the_largest_wqe(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC, 10);
	u8 *bytes = kunit_kmalloc(test, 928, GFP_KERNEL);
	size_t at = 32, done = 0;

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	prandom_bytes_state(&f->random, bytes, 928);
	STORE(qp_buffer(f), 0, 0x08, 64, 0, 0);
	while (at < 1024) {
		u32 run = 64 - at % 64 - 4;

		STORE(qp_buffer(f), at, INLINE | run);
		softhca_mem_write(qp_buffer(f), at + 4, bytes + done, run);
		at += 4 + run;
		done += run;
	}
	fetch_send_with(f, IB_WC_SUCCESS);
	fixture_expect_inline(f, bytes, 928);
}

static void atomics(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC, 6);

	STORE(qp_buffer(f), 0, 0x11, 4, 0, 0, 0, 0x2000, 0x777, 0, 0, 5, 0, 6);
	STORE(qp_buffer(f), 48, 8, 0x201, 0, 0x3000);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_ATOMIC_CMP_AND_SWP);
	KUNIT_EXPECT_EQ(test, f->wr.remote.swap, 5);
	KUNIT_EXPECT_EQ(test, f->wr.remote.compare_add, 6);
	fixture_expect_sge(f, 0, 0x3000, 8, 0x201);

	STORE(qp_buffer(f), 64, 0x12, 3, 0, 0, 0, 0x2000, 0x777, 0, 1, 7, 0, 0);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_ATOMIC_FETCH_AND_ADD);
	KUNIT_EXPECT_EQ(test, f->wr.remote.compare_add, 0x100000007);
}

static void binds_and_invalidations(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC, 6);

	STORE(qp_buffer(f), 0, 0x18, 3, 0x80, 0, 0xa0000000, 0xc0000000, 0x501, 0x302);
	STORE(qp_buffer(f), 32, 0, 0x1000, 0, 99);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_BIND_MW);
	KUNIT_EXPECT_EQ(test, f->wr.flags, IB_SEND_FENCE);
	KUNIT_EXPECT_EQ(test, f->wr.bind.type, IB_MW_TYPE_2);
	KUNIT_EXPECT_EQ(test, f->wr.bind.access,
			IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC | IB_ZERO_BASED);
	KUNIT_EXPECT_EQ(test, f->wr.bind.rkey, 0x501);
	KUNIT_EXPECT_EQ(test, f->wr.bind.mr_key, 0x302);
	KUNIT_EXPECT_EQ(test, f->wr.bind.address, 0x1000);
	KUNIT_EXPECT_EQ(test, f->wr.bind.length, 99);

	STORE(qp_buffer(f), 64, 0x1b, 3, 0x80, 0, 0, 0, 0x501);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_LOCAL_INV);
	KUNIT_EXPECT_EQ(test, f->wr.invalidate_rkey, 0x501);

	STORE(qp_buffer(f), 128, 0x01, 1, 0, 0x602);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_SEND_WITH_INV);
	KUNIT_EXPECT_EQ(test, f->wr.invalidate_rkey, 0x602);
}

static void post_datagram(struct fixture *f, u32 slot, u32 port_pd)
{
	STORE(qp_buffer(f), slot * 64, 0x0a, 4, 0, 0, port_pd, 0x830007, 0x00020040, 0xa1254321);
	STORE(qp_buffer(f), slot * 64 + 32, 0xfe800000, 0, 0, 5, 0xff123456, 0x11223344);
}

static void datagrams(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_UD, 6);
	struct mlx4_qp *mqp = f->qp.object.priv;
	const struct softhca_av *av = &f->wr.ud.av;

	post_datagram(f, 0, 0x21000009);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_TRUE(test, av->global);
	KUNIT_EXPECT_EQ(test, av->sl, 5);
	KUNIT_EXPECT_EQ(test, av->sgid_index, 2);
	KUNIT_EXPECT_EQ(test, av->hop_limit, 64);
	KUNIT_EXPECT_EQ(test, av->traffic_class, 0x12);
	KUNIT_EXPECT_EQ(test, av->flow_label, 0x54321);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(av->dgid.global.interface_id), 5);
	KUNIT_EXPECT_EQ(test, f->wr.ud.qpn, 0x123456);
	KUNIT_EXPECT_EQ(test, f->wr.ud.qkey, 0x11223344);

	mqp->infiniband = true;
	post_datagram(f, 1, 0x01000009);
	fetch_send_with(f, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, av->sl, 10);
	KUNIT_EXPECT_EQ(test, av->dlid, 7);
	KUNIT_EXPECT_EQ(test, av->path_bits, 3);

	post_datagram(f, 2, 0x02000009);
	fetch_send_with(f, IB_WC_LOC_QP_OP_ERR);
	post_datagram(f, 3, 0x01000008);
	fetch_send_with(f, IB_WC_LOC_QP_OP_ERR);
}

static void malformed_sends(struct kunit *test)
{
	static const u32 wqes[][5] = {
		{ 0x0e, 1 },				/* LSO */
		{ 0x0a, 0 },				/* no size */
		{ 0x0a, 5 },				/* past the slot */
		{ 0x0a, 0x40 },				/* 1024 bytes */
		{ 0x08, 1 },				/* no remote address */
		{ 0x11, 2 },				/* no operands */
		{ 0x18, 2 },				/* half a bind */
		{ 0x0a, 2, 0, 0, INLINE | 13 },		/* data past the size */
		{ 0x0a, 4, 0, 0, U32_MAX },		/* a prefetch stamp */
	};
	struct fixture *f = new_qp(test, IB_QPT_RC, 6);

	for (size_t i = 0; i < ARRAY_SIZE(wqes); i++) {
		store_words(qp_buffer(f), i * 64, wqes[i], ARRAY_SIZE(wqes[i]));
		fetch_send_with(f, IB_WC_LOC_QP_OP_ERR);
		KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, i);
	}
}

static void receives(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC, 6);
	struct mlx4_qp *mqp = f->qp.object.priv;

	mqp->rq.fetched = 0xffff;
	STORE(&mqp->record, 0, 0xffff);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));

	STORE(&mqp->buffer, SLOTS * 64 + 3 * 64, 10, 0x201, 0, 0x3000, 0, 0x100, 0, 0);
	STORE(&mqp->record, 0, 0);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_recv(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.num_sge, 1);
	fixture_expect_sge(f, 0, 0x3000, 10, 0x201);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));

	STORE(&mqp->record, 0, 5);
	KUNIT_ASSERT_TRUE(test, fixture_fetch_recv(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_recv(f));
}

static struct mlnx_srq *add_srq(struct fixture *f)
{
	struct mlnx_srq *msrq = f->srq.object.priv;

	f->srq.max_wr = 5;
	f->srq.max_sge = 2;
	f->qp.srq = &f->srq;
	fixture_ring(f, &f->srq.object, &msrq->buffer, mlnx_lay_out_srq(&f->srq));
	fixture_ring(f, &f->srq.object, &msrq->record, sizeof(__be32));
	return msrq;
}

static void srq_follows_its_links(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &mlx4_format, NULL);
	struct mlnx_srq *msrq = add_srq(f);

	KUNIT_EXPECT_EQ(test, f->srq.max_wr, 7);
	KUNIT_EXPECT_EQ(test, msrq->buffer.length, 8 * 64);
	STORE(&msrq->buffer, 0, 6, 0, 0, 0, 10, 0x201, 0, 0x3000, 20, 0x302, 0, 0x4000);
	STORE(&msrq->buffer, 6 * 64, 8);
	STORE(&msrq->record, 0, 2);

	KUNIT_ASSERT_TRUE(test, fixture_fetch_srq(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_SUCCESS);
	fixture_expect_sge(f, 1, 0x4000, 20, 0x302);
	KUNIT_EXPECT_EQ(test, mlnx_srq_posted(&f->srq), 1);

	KUNIT_ASSERT_TRUE(test, fixture_fetch_srq(f));
	KUNIT_EXPECT_EQ(test, f->wr.wqe.cookie, 6);
	KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_srq(f));
}

static struct mlx4_cq *add_cq(struct fixture *f, u32 entries, u32 flags)
{
	struct mlx4_cq *mcq = f->cq.object.priv;

	f->cq.entries = entries;
	fixture_ring(f, &f->cq.object, &f->cq.ring, mlx4_cq_ring_size(entries));
	fixture_ring(f, &f->cq.object, &mcq->record, sizeof(struct mlnx_cq_record));
	mlx4_start_cq(&f->cq, flags, false);
	return mcq;
}

static u32 cqe_word(struct fixture *f, u32 slot, u32 word)
{
	return softhca_mem_load_be32(&f->cq.ring, slot * 32 + word * 4);
}

/* The provider's test. */
static bool cqe_is_valid(const struct softhca_mem *ring, u32 index)
{
	u32 slots = ring->length / 32;

	return !(softhca_mem_load_u8(ring, index % slots * 32 + 31) & 0x80) == !(index & slots);
}

static bool complete_send(struct fixture *f, u64 cookie)
{
	struct softhca_wc wc = fixture_wc(f, true, cookie);

	return mlx4_write_cqe(&f->cq, &wc);
}

static void cqe_fields(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &mlx4_format, NULL);
	struct softhca_wc wc = fixture_wc(f, false, 3);

	add_cq(f, 7, 0);
	wc.ib.wc_flags = IB_WC_GRH | IB_WC_WITH_IMM;
	wc.ib.ex.imm_data = cpu_to_be32(0xdeadbeef);
	wc.ib.src_qp = 0x123456;
	wc.ib.sl = 5;
	wc.ib.byte_len = 140;
	mlx4_write_cqe(&f->cq, &wc);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 0, 0), 0x33);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 0, 1), 0xdeadbeef);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 0, 2), 0x80123456);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 0, 3), 0xa0000000);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 0, 5), 140);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 0, 7), 0x02);

	f->qp.type = IB_QPT_XRC_TGT;
	wc.srq = &f->srq;
	mlx4_write_cqe(&f->cq, &wc);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 1, 2), 0x22);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 1, 6), 0x30000);

	wc = fixture_wc(f, true, 0x12345);
	wc.ib.status = IB_WC_REM_ACCESS_ERR;
	mlx4_write_cqe(&f->cq, &wc);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 2, 6), 0x23450013);
	KUNIT_EXPECT_EQ(test, cqe_word(f, 2, 7), 0x5e);
}

static void cqe_timestamp(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &mlx4_format, NULL);
	u64 before = ktime_get_ns(), time;

	add_cq(f, 1, IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION);
	complete_send(f, 0);
	time = (u64)cqe_word(f, 0, 3) << 16 | (cqe_word(f, 0, 7) >> 8 & 0xffff);
	KUNIT_EXPECT_LE(test, (time - before) & MLX4_TIMESTAMP_MASK, ktime_get_ns() - before);
}

static void cq_fills_across_the_record_wrap(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &mlx4_format, NULL);
	struct mlx4_cq *mcq = add_cq(f, 3, 0);
	u32 index = 0xfffff8;

	mcq->produced = index;
	mcq->consumed = index;
	for (int lap = 0; lap < 6; lap++) {
		STORE(&mcq->record, 0, index & 0xffffff);
		KUNIT_ASSERT_TRUE(test, mlx4_cq_empty(&f->cq));
		for (int i = 0; i < 3; i++, index++) {
			KUNIT_ASSERT_FALSE(test, cqe_is_valid(&f->cq.ring, index));
			KUNIT_ASSERT_TRUE(test, complete_send(f, index));
			KUNIT_ASSERT_TRUE(test, cqe_is_valid(&f->cq.ring, index));
		}
		KUNIT_ASSERT_FALSE(test, complete_send(f, index));
	}
	STORE(&mcq->record, 0, (index + 1) & 0xffffff);
	KUNIT_EXPECT_FALSE(test, complete_send(f, index));
}

static void an_event_spends_its_request(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &mlx4_format, NULL);
	struct mlx4_cq *mcq = add_cq(f, 3, 0);

	for (u32 sequence = 1; sequence < 10; sequence++) {
		KUNIT_EXPECT_EQ(test, mlx4_cq_armed(&f->cq), SOFTHCA_ARM_NONE);
		STORE(&mcq->record, 4, sequence % 4 << 28 | 1 << 24);
		KUNIT_EXPECT_EQ(test, mlx4_cq_armed(&f->cq), SOFTHCA_ARM_SOLICITED);
		STORE(&mcq->record, 4, sequence % 4 << 28 | 2 << 24);
		KUNIT_EXPECT_EQ(test, mlx4_cq_armed(&f->cq), SOFTHCA_ARM_ANY);
		mlx4_disarm_cq(&f->cq);
	}
}

/* @late CQEs are written between the resize hook and the switch; the last three are unpolled. */
static void resize_after(struct kunit *test, u32 late, u32 next_entries, int result)
{
	struct fixture *f = fixture_new(test, &mlx4_format, NULL);
	struct mlx4_cq *mcq = add_cq(f, 31, 0);

	f->cq.next_entries = next_entries;
	fixture_ring(f, &f->cq.object, &f->cq.next_ring, mlx4_cq_ring_size(next_entries));
	mlx4_prepare_next_ring(&f->cq);
	for (u32 i = 0; i < late; i++)
		complete_send(f, i);
	STORE(&mcq->record, 0, late - 3);

	KUNIT_ASSERT_EQ(test, mlx4_switch_ring(&f->cq), result);
	KUNIT_ASSERT_EQ(test, cqe_is_valid(&f->cq.ring, late), !result);
	if (result)
		return;
	KUNIT_EXPECT_EQ(test, cqe_word(f, late, 7), 0x16);
	KUNIT_EXPECT_EQ(test, outstanding(mcq), 3);
	for (u32 i = 0; i <= next_entries; i++)
		KUNIT_EXPECT_FALSE(test, cqe_is_valid(&f->cq.next_ring, late + 1 + i));
}

static void resizes(struct kunit *test)
{
	for (u32 late = 3; late < 20; late++) {
		resize_after(test, late, 1, -EINVAL);
		resize_after(test, late, 3, 0);
		resize_after(test, late, 63, 0);
	}
}

static void doorbells(struct kunit *test)
{
	static const struct {
		struct softhca_store store;
		enum softhca_queue_kind queue;
		u32 id;
	} cases[] = {
		{ { 0x14, 4, 0x00563412 }, SOFTHCA_QUEUE_SEND, 0x123456 },
		{ { 0x10, 8, 0x0056341200000000 }, SOFTHCA_QUEUE_SEND, 0x123456 },
		{ { 0x20, 8, 0x0700000081000012 }, SOFTHCA_QUEUE_CQ, 0x81 },
		{ { 0x20, 4, 0x81000012 }, SOFTHCA_QUEUE_CQ, 0x81 },
		{ { 0x10, 4, 0x00563412 } },
		{ { 0x18, 8, U64_MAX } },
		{ { 0x24, 4, 0x07000000 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct softhca_doorbell doorbell = {};

		KUNIT_EXPECT_EQ(test, decode_doorbell(NULL, &cases[i].store, &doorbell),
				!!cases[i].id);
		KUNIT_EXPECT_EQ(test, doorbell.queue, cases[i].queue);
		KUNIT_EXPECT_EQ(test, doorbell.id, cases[i].id);
	}
}

static void random_rings(struct kunit *test)
{
	static const enum ib_qp_type types[] = { IB_QPT_RC, IB_QPT_UD, IB_QPT_XRC_INI, IB_QPT_UC };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct fixture *f = new_qp(test, types[i], MLX4_MAX_SQ_SHIFT - i);

		add_cq(f, 63, 0);
		if (types[i] == IB_QPT_UC)
			add_srq(f);
		fixture_random_rings(f, &mlx4_doorbells);
	}
}

static void random_doorbells(struct kunit *test)
{
	fixture_random_doorbells(new_qp(test, IB_QPT_RC, 6), &mlx4_doorbells);
}

static struct kunit_case mlx4_format_cases[] = {
	KUNIT_CASE(qp_geometry),
	KUNIT_CASE(send_ownership_alternates),
	KUNIT_CASE(write_with_an_empty_sge),
	KUNIT_CASE(inline_data_fills_the_largest_wqe),
	KUNIT_CASE(atomics),
	KUNIT_CASE(binds_and_invalidations),
	KUNIT_CASE(datagrams),
	KUNIT_CASE(malformed_sends),
	KUNIT_CASE(receives),
	KUNIT_CASE(srq_follows_its_links),
	KUNIT_CASE(cqe_fields),
	KUNIT_CASE(cqe_timestamp),
	KUNIT_CASE(cq_fills_across_the_record_wrap),
	KUNIT_CASE(an_event_spends_its_request),
	KUNIT_CASE(resizes),
	KUNIT_CASE(doorbells),
	KUNIT_CASE(random_rings),
	KUNIT_CASE(random_doorbells),
	{}
};

static struct kunit_suite mlx4_format_suite = {
	.name = "softhca_mlx4_format",
	.test_cases = mlx4_format_cases,
};

kunit_test_suite(mlx4_format_suite);
