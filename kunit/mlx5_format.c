// SPDX-License-Identifier: GPL-2.0
/* The mlx5 queue formats, against WQEs and CQEs spelt out as the provider has them. */

#include "../drivers/hw/mlx5/cqe.c"
#include "../drivers/hw/mlx5/doorbell.c"
#include "../drivers/hw/mlx5/format.c"
#include "../drivers/hw/mlx5/umr.c"
#include "../drivers/hw/mlx5/wqe.c"
#include "format_fixture.h"

#define BLOCKS		32
#define RQ_BYTES	(4 * 32)
#define QPN		0x33
#define INLINE		0x80000000

#define PUT(f, offset, ...) \
	put(f, offset, (const u32[]){ __VA_ARGS__ }, COUNT_ARGS(__VA_ARGS__))
#define EXPECT_WORDS(f, offset, ...) \
	expect_words(f, offset, (const u32[]){ __VA_ARGS__ }, COUNT_ARGS(__VA_ARGS__))

static struct mlx5_qp *mqp_of(struct fixture *f)
{
	return f->qp.object.priv;
}

static struct fixture *new_qp(struct kunit *test, enum ib_qp_type type)
{
	struct fixture *f = fixture_new(test, &mlx5_format, NULL);

	f->qp.type = type;
	KUNIT_ASSERT_EQ(test, mlx5_lay_out_qp(&f->qp, BLOCKS, 4, 5), RQ_BYTES + BLOCKS * 64);
	fixture_ring(f, &f->qp.object, &mqp_of(f)->buffer, RQ_BYTES + BLOCKS * 64);
	fixture_ring(f, &f->qp.object, &mqp_of(f)->record, sizeof(struct mlx5_qp_record));
	mqp_of(f)->user_index = 0x765432;
	return f;
}

/* Store words from @offset in the next WQE on, going round the ring. */
static void put(struct fixture *f, size_t offset, const u32 *words, size_t count)
{
	size_t at = mqp_of(f)->sq.fetched * 64 + offset;

	for (size_t i = 0; i < count; i++, at += sizeof(u32))
		softhca_mem_store_be32(&mqp_of(f)->buffer, RQ_BYTES + at % (BLOCKS * 64), words[i]);
}

static void announce(struct fixture *f, u32 blocks)
{
	softhca_mem_store_be32(&mqp_of(f)->record, 4, (u16)(mqp_of(f)->sq.fetched + blocks));
}

/* Give the next WQE its first two words, and fetch it. */
static void post(struct fixture *f, u8 opcode, u8 units, enum ib_wc_status status)
{
	u16 index = mqp_of(f)->sq.fetched;

	PUT(f, 0, index << 8 | opcode, QPN << 8 | units);
	announce(f, max(DIV_ROUND_UP(units, 4), 1));
	KUNIT_ASSERT_TRUE(f->test, fixture_fetch_send(f));
	KUNIT_ASSERT_EQ(f->test, f->wr.wqe.status, status);
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.cookie, opcode << 16 | index);
}

static void qp_geometry(struct kunit *test)
{
	struct fixture *f = fixture_new(test, &mlx5_format, NULL);

	KUNIT_EXPECT_EQ(test, mlx5_lay_out_qp(&f->qp, 3, 4, 4), -EINVAL);
	KUNIT_EXPECT_EQ(test, mlx5_lay_out_qp(&f->qp, 65536, 4, 4), -EINVAL);
	KUNIT_EXPECT_EQ(test, mlx5_lay_out_qp(&f->qp, 4, 65536, 4), -EINVAL);
	KUNIT_EXPECT_EQ(test, mlx5_lay_out_qp(&f->qp, 4, 4, 3), -EINVAL);
	KUNIT_EXPECT_EQ(test, mlx5_lay_out_qp(&f->qp, 4, 4, 10), -EINVAL);
	KUNIT_EXPECT_EQ(test, mlx5_lay_out_qp(&f->qp, 0, 0, U32_MAX), 0);

	f->qp.cap = (struct ib_qp_cap) { .max_send_wr = 1, .max_send_sge = 1 };
	KUNIT_EXPECT_EQ(test, mlx5_lay_out_qp(&f->qp, 32768, 8, 9), 8 * 512 + 32768 * 64);
	KUNIT_EXPECT_EQ(test, mqp_of(f)->sq.offset, 8 * 512);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_send_wr, 32768);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_send_sge, 15);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_inline_data, 240);
	KUNIT_EXPECT_EQ(test, f->qp.cap.max_recv_sge, 32);
}

static void xrc_write_across_both_wraps(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_XRC_INI);

	mqp_of(f)->sq.fetched = 0xffff;
	PUT(f, 8, 0x8a, 0xdeadbeef, 0x456, 0, 0, 0, 1, 0x2000, 0x777, 0);
	PUT(f, 48, 10, 0x201, 0, 0x3000, 20, 0x302, 2, 0x4000);
	post(f, 0x09, 5, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_RDMA_WRITE_WITH_IMM);
	KUNIT_EXPECT_EQ(test, f->wr.flags, IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED);
	KUNIT_EXPECT_EQ(test, f->wr.srqn, 0x456);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(f->wr.imm_data), 0xdeadbeef);
	KUNIT_EXPECT_EQ(test, f->wr.remote.address, 0x100002000);
	KUNIT_EXPECT_EQ(test, f->wr.remote.rkey, 0x777);
	fixture_expect_sge(f, 0, 0x3000, 10, 0x201);
	fixture_expect_sge(f, 1, 0x200004000, 20, 0x302);
	KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));

	/* The fence that follows a UMR does not wait for READs. */
	PUT(f, 8, 0x20);
	post(f, 0x00, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.flags, 0);
}

static void largest_wqe_at_each_block(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC);
	__be32 *bytes = kunit_kmalloc(test, 1004, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	for (u32 block = 0; block < BLOCKS; block++) {
		mqp_of(f)->sq.fetched = block;
		prandom_bytes_state(&f->random, bytes, 1004);
		PUT(f, 16, INLINE | 1004);
		for (int i = 0; i < 1004 / 4; i++)
			PUT(f, 20 + 4 * i, be32_to_cpu(bytes[i]));
		post(f, 0x0a, 64, IB_WC_SUCCESS);
		fixture_expect_inline(f, bytes, 1004);
	}
}

static void header_and_pointers_share_the_room(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC);

	for (u32 room = 38; room >= 37; room--) {
		f->qp.cap.max_inline_data = room;
		PUT(f, 16, INLINE | 6, 0x68656164, 0x65720000, 0);
		PUT(f, 32, 10, 0x201, 0, 0x3000, 20, 0x302, 0, 0x4000);
		post(f, 0x0a, 4, room == 38 ? IB_WC_SUCCESS : IB_WC_LOC_QP_OP_ERR);
		KUNIT_ASSERT_EQ(test, f->wr.wqe.header_length, 6);
		KUNIT_EXPECT_MEMEQ(test, softhca_wqe_header(&f->wr.wqe), "header", 6);
		KUNIT_EXPECT_EQ(test, f->wr.wqe.length, room == 38 ? 36 : 16);
		fixture_expect_sge(f, 0, 0x3000, 10, 0x201);
	}

	/* Inline data cannot follow a pointer. */
	PUT(f, 16, 10, 0x201, 0, 0x3000, INLINE | 4, 1, 0, 0);
	post(f, 0x0a, 3, IB_WC_LOC_QP_OP_ERR);
}

static void datagrams(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_UD);
	const struct softhca_av *av = &f->wr.ud.av;

	for (int kind = 0; kind < 3; kind++) {
		bool infiniband = kind, global = kind < 2;

		f->ctx.is_infiniband = infiniband;
		PUT(f, 16, 0x11223344, 0, 0x80abcdef, 0x7b050123, 0, 0, 0x2040);
		PUT(f, 44, (kind == 1) << 30 | 0x0fe54321, 0xfe800000, 0, 0, 9);
		post(f, 0x0a, 4, IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, f->wr.ud.qkey, 0x11223344);
		KUNIT_EXPECT_EQ(test, f->wr.ud.qpn, 0xabcdef);
		KUNIT_EXPECT_EQ(test, av->sl, infiniband ? 11 : 5);
		KUNIT_EXPECT_EQ(test, av->dlid, infiniband ? 0x123 : 0);
		KUNIT_EXPECT_EQ(test, av->path_bits, infiniband ? 5 : 0);
		KUNIT_EXPECT_EQ(test, av->global, global);
		KUNIT_EXPECT_EQ(test, av->sgid_index, global ? 0xfe : 0);
		KUNIT_EXPECT_EQ(test, av->flow_label, global ? 0x54321 : 0);
		KUNIT_EXPECT_EQ(test, av->traffic_class << 8 | av->hop_limit, global ? 0x2040 : 0);
		KUNIT_EXPECT_EQ(test, av->dgid.raw[15], global ? 9 : 0);
	}

	/* The short form ends after the LID. */
	PUT(f, 16, 1, 0, 2, 3, 10, 0x201, 0, 0x3000);
	post(f, 0x0a, 3, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, av->dlid, 3);
	fixture_expect_sge(f, 0, 0x3000, 10, 0x201);
}

static void dc_atomic_across_the_wrap(struct kunit *test)
{
	struct fixture *f = new_qp(test, SOFTHCA_QPT_DCI);
	const struct softhca_destination *to = &f->destination;

	mqp_of(f)->sq.fetched = BLOCKS - 1;
	PUT(f, 16, 0x11223344, 0x55667788, 0x80abcdef, 0, 0, 0, 0x2040, 0x00300000, 0, 0, 0xffff, 9);
	PUT(f, 64, 1, 0x2000, 0x777, 0, 0, 5, 0, 4, 8, 0x201, 0, 0x3000);
	post(f, 0x11, 7, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, to->key, 0x1122334455667788);
	KUNIT_EXPECT_EQ(test, to->qpn, 0xabcdef);
	KUNIT_EXPECT_TRUE(test, to->av.global);
	KUNIT_EXPECT_EQ(test, to->av.sgid_index, 3);
	KUNIT_EXPECT_EQ(test, to->av.dgid.raw[15], 9);
	KUNIT_EXPECT_EQ(test, f->wr.remote.address, 0x100002000);
	KUNIT_EXPECT_EQ(test, f->wr.remote.rkey, 0x777);
	KUNIT_EXPECT_EQ(test, f->wr.remote.swap, 5);
	KUNIT_EXPECT_EQ(test, f->wr.remote.compare_add, 4);
	KUNIT_EXPECT_PTR_EQ(test, f->wr.remote.destination, &f->destination);
	fixture_expect_sge(f, 0, 0x3000, 8, 0x201);
}

static void dc_short_and_missing_addresses(struct kunit *test)
{
	struct fixture *f = new_qp(test, SOFTHCA_QPT_DCI);

	f->ctx.is_infiniband = true;
	PUT(f, 16, 0, 7, 0x42, 0x02000123, 1, 0x2000, 0x777, 0);
	post(f, 0x08, 3, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->destination.key, 7);
	KUNIT_EXPECT_EQ(test, f->destination.av.dlid, 0x123);
	KUNIT_EXPECT_EQ(test, f->destination.av.sl, 2);
	KUNIT_EXPECT_EQ(test, f->wr.remote.rkey, 0x777);

	post(f, 0x0a, 1, IB_WC_LOC_QP_OP_ERR);
	PUT(f, 16, 0, 7, 0x80000042);
	post(f, 0x0a, 3, IB_WC_LOC_QP_OP_ERR);
	post(f, 0x00, 1, IB_WC_SUCCESS);
}

static void put_umr(struct fixture *f, u32 mask, u32 status_rights, u32 qpn_tag, u32 start)
{
	PUT(f, 12, 0x4401, 0x90000000, 0x00040000, 0, mask);
	PUT(f, 64, status_rights, qpn_tag, 0, 0, 0, start, 0, 500);
	PUT(f, 128, 500, 0x201, 0, 0x3000);
}

static void binds_and_invalidations(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_XRC_INI);

	mqp_of(f)->sq.fetched = BLOCKS - 1;
	put_umr(f, 0x203c2041, 0x5000, 0xffffff02, 0x3000);
	post(f, 0x25, 12, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_BIND_MW);
	KUNIT_EXPECT_EQ(test, f->wr.bind.type, IB_MW_TYPE_1);
	KUNIT_EXPECT_EQ(test, f->wr.bind.rkey, 0x4402);
	KUNIT_EXPECT_EQ(test, f->wr.bind.mr_key, 0x201);
	KUNIT_EXPECT_EQ(test, f->wr.bind.address, 0x3000);
	KUNIT_EXPECT_EQ(test, f->wr.bind.length, 500);
	KUNIT_EXPECT_EQ(test, f->wr.bind.access, IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC);

	put_umr(f, 0x203c6041, 0x2000, QPN << 8 | 3, 0);
	post(f, 0x25, 12, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.bind.type, IB_MW_TYPE_2);
	KUNIT_EXPECT_EQ(test, f->wr.bind.access, IB_ACCESS_REMOTE_WRITE | IB_ZERO_BASED);

	put_umr(f, 0x20002000, 0x40000000, 0xffffff04, 0);
	post(f, 0x25, 8, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_BIND_MW);
	KUNIT_EXPECT_EQ(test, f->wr.bind.rkey, 0x4404);
	KUNIT_EXPECT_EQ(test, f->wr.bind.length, 0);

	put_umr(f, 0x20006000, 0x40000000, 0xffffff00, 0);
	post(f, 0x25, 8, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, f->wr.opcode, IB_WR_LOCAL_INV);
	KUNIT_EXPECT_EQ(test, f->wr.invalidate_rkey, 0x4401);
}

static void other_umrs_fail(struct kunit *test)
{
	static const struct {
		u32 mask, qpn_tag, start;
		u8 units;
	} umrs[] = {
		{ 0x203c20c1, 0, 0x3000, 12 },		/* it changes the PD too */
		{ 0x203c6041, 0x9900, 0x3000, 12 },	/* for another QP */
		{ 0x203c2041, 0, 0x5000, 12 },		/* at an address of its own */
		{ 0x203c2041, 0, 0x3000, 8 },		/* with no list */
		{ 0x203c2041, 0, 0x3000, 16 },		/* with a longer one */
	};
	struct fixture *f = new_qp(test, IB_QPT_RC);

	for (size_t i = 0; i < ARRAY_SIZE(umrs); i++) {
		put_umr(f, umrs[i].mask, 0x1000, umrs[i].qpn_tag, umrs[i].start);
		post(f, 0x25, umrs[i].units, IB_WC_LOC_QP_OP_ERR);
	}
}

static void malformed_sends(struct kunit *test)
{
	static const u8 wqes[][2] = {
		{ 0x0a, 0 }, { 0x0a, 65 }, { 0x08, 1 }, { 0x11, 2 }, { 0x14, 4 }, { 0x18, 3 },
		{ 0x1b, 3 }, { 0x2a, 1 },
	};
	struct fixture *f = new_qp(test, IB_QPT_RC);
	struct mlnx_ring *sq = &mqp_of(f)->sq;

	for (size_t i = 0; i < ARRAY_SIZE(wqes); i++)
		post(f, wqes[i][0], wqes[i][1], IB_WC_LOC_QP_OP_ERR);

	for (int flaw = 0; flaw < 4; flaw++) {
		/* The wrong index or QP, a WQE beyond the record, and a record beyond the ring. */
		PUT(f, 0, (sq->fetched + (flaw == 0)) << 8,
		    (QPN + (flaw == 1)) << 8 | (flaw == 2 ? 5 : 1));
		announce(f, flaw == 3 ? BLOCKS + 1 : 1);
		KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
		KUNIT_EXPECT_EQ(test, f->wr.wqe.status, IB_WC_LOC_QP_OP_ERR);
		KUNIT_EXPECT_FALSE(test, fixture_fetch_send(f));
	}
}

static struct mlx5_cq *add_cq(struct fixture *f, u32 shift, u32 flags)
{
	struct mlx5_cq *mcq = f->cq.object.priv;

	f->cq.entries = 3;
	mcq->shift = shift;
	fixture_ring(f, &f->cq.object, &f->cq.ring, 4 << shift);
	fixture_ring(f, &f->cq.object, &mcq->record, sizeof(struct mlnx_cq_record));
	mlx5_start_cq(&f->cq, flags);
	return mcq;
}

static void expect_words(struct fixture *f, size_t offset, const u32 *words, size_t count)
{
	for (size_t i = 0; i < count; i++, offset += sizeof(u32))
		KUNIT_EXPECT_EQ_MSG(f->test, softhca_mem_load_be32(&f->cq.ring, offset), words[i],
				    "at byte %zu", offset);
}

static void cqe_fields(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_UD);
	struct softhca_wc wc = fixture_wc(f, true, 0x101234);

	add_cq(f, 7, 0);
	wc.ib.byte_len = 9;
	KUNIT_ASSERT_TRUE(test, mlx5_write_cqe(&f->cq, &wc));
	EXPECT_WORDS(f, 64 + 32, 0x765432, 0, 0, 9, 0, 0, 0x10000033, 0x12340000);

	wc = fixture_wc(f, false, 0x50007);
	wc.solicited = true;
	wc.ib.wc_flags = IB_WC_GRH | IB_WC_WITH_IMM | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc.ib.network_hdr_type = RDMA_NETWORK_IPV4;
	wc.ib.ex.imm_data = cpu_to_be32(0xfeed);
	wc.ib.src_qp = 0xabcdef;
	KUNIT_ASSERT_TRUE(test, mlx5_write_cqe(&f->cq, &wc));
	EXPECT_WORDS(f, 192 + 24, 0x12abcdef, 0, 0x765432, 0xfeed, 0, 0, 0, 0, QPN, 0x70032);

	wc.ib.status = IB_WC_LOC_LEN_ERR;
	wc.solicited = false;
	KUNIT_ASSERT_TRUE(test, mlx5_write_cqe(&f->cq, &wc));
	EXPECT_WORDS(f, 320 + 32, 0x765432, 0, 0, 0, 0, 0x01, QPN, 0x700e0);
}

/* UCX takes any other vendor code for a fatal error. */
static void aborted_dc_receive(struct kunit *test)
{
	struct fixture *f = new_qp(test, SOFTHCA_QPT_DCT);
	struct softhca_wc wc = fixture_wc(f, false, 7);

	add_cq(f, 6, 0);
	wc.ib.status = IB_WC_REM_ABORT_ERR;
	KUNIT_ASSERT_TRUE(test, mlx5_write_cqe(&f->cq, &wc));
	EXPECT_WORDS(f, 52, 0x9922, QPN, 0x700e0);
}

static void full_cq(struct kunit *test)
{
	for (int ignores = 0; ignores < 2; ignores++) {
		struct fixture *f = new_qp(test, IB_QPT_RC);
		struct mlx5_cq *mcq = add_cq(f, 6, ignores ? IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN : 0);
		struct softhca_wc wc = fixture_wc(f, true, 0);

		for (int i = 0; i < 5; i++)
			KUNIT_EXPECT_EQ(test, mlx5_write_cqe(&f->cq, &wc), ignores || i < 3);
		/* The second lap has the other owner. */
		KUNIT_EXPECT_EQ(test, softhca_mem_load_u8(&f->cq.ring, 63), ignores);
		softhca_mem_store_be32(&mcq->record, 0, 1);
		KUNIT_EXPECT_TRUE(test, mlx5_write_cqe(&f->cq, &wc));
	}
}

static void arming(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC);
	struct mlx5_cq *mcq = add_cq(f, 6, IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN);

	/* A consumer index that was never written has come to match, in its 24 bits. */
	mcq->produced = 0x1000000;
	for (u32 events = 0; events < 6; events++) {
		u32 request = events % 4 << 28 | events % 2 << 24;

		KUNIT_EXPECT_EQ(test, fixture_armed(f), SOFTHCA_ARM_NONE);
		softhca_mem_store_be32(&mcq->record, 4, request | 0xffffff);
		KUNIT_EXPECT_FALSE(test, mlx5_cq_empty(&f->cq));
		softhca_mem_store_be32(&mcq->record, 4, request);
		KUNIT_EXPECT_TRUE(test, mlx5_cq_empty(&f->cq));
		KUNIT_EXPECT_EQ(test, fixture_armed(f),
				events % 2 ? SOFTHCA_ARM_SOLICITED : SOFTHCA_ARM_ANY);
		fixture_disarm(f);
	}
}

static void doorbells(struct kunit *test)
{
	static const struct {
		struct softhca_store store;
		enum softhca_queue_kind queue;
		u32 id;
	} cases[] = {
		{ { 0x800, 8, 0x015634120a070000 }, SOFTHCA_QUEUE_SEND, 0x123456 },
		{ { 0xb00, 8, 0x015634120a070000 }, SOFTHCA_QUEUE_SEND, 0x123456 },
		{ { 0x904, 4, 0x01563412 }, SOFTHCA_QUEUE_SEND, 0x123456 },
		{ { 0x20, 8, 0x8100000007000010 }, SOFTHCA_QUEUE_CQ, 0x81 },
		{ { 0x24, 4, 0x81000000 }, SOFTHCA_QUEUE_CQ, 0x81 },
		{ { 0x800, 4, U32_MAX } },
		{ { 0x808, 8, U64_MAX } },
		{ { 0xc00, 8, U64_MAX } },
		{ { 0x20, 4, U32_MAX } },
		{ { 0, 4, U32_MAX } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct softhca_doorbell doorbell = {};

		KUNIT_EXPECT_EQ(test, mlx5_decode_doorbell(NULL, &cases[i].store, &doorbell),
				!!cases[i].id);
		KUNIT_EXPECT_EQ(test, doorbell.queue, cases[i].queue);
		KUNIT_EXPECT_EQ(test, doorbell.id, cases[i].id);
	}
}

static void random_rings(struct kunit *test)
{
	struct fixture *f = new_qp(test, IB_QPT_RC);

	add_cq(f, 7, IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION);
	fixture_random_rings(f, &mlx5_doorbells);
}

/* Random bytes hardly ever name their own place and QP, so these are given a good start. */
static void random_segments(struct kunit *test)
{
	static const enum ib_qp_type types[] = {
		IB_QPT_RC, IB_QPT_UD, IB_QPT_XRC_INI, SOFTHCA_QPT_DCI,
	};
	static const u8 opcodes[] = { 0x01, 0x09, 0x0a, 0x10, 0x11, 0x25 };
	u32 decoded = 0;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct fixture *f = new_qp(test, types[i]);

		seeded_init(test, &f->random);
		f->qp.cap.max_send_sge = 15;
		f->qp.cap.max_inline_data = 240;
		for (int round = 0; round < 10 * FIXTURE_ROUNDS; round++) {
			u8 opcode = opcodes[seeded_below(&f->random, ARRAY_SIZE(opcodes))];
			u16 index = mqp_of(f)->sq.fetched;

			fixture_scramble(f, &f->qp.object);
			PUT(f, 0, index << 8 | opcode, QPN << 8 | seeded_below(&f->random, 24));
			PUT(f, 16 << round % 3, INLINE | seeded_below(&f->random, 300));
			announce(f, BLOCKS);
			KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
			decoded += !f->wr.wqe.status;
		}
	}
	KUNIT_EXPECT_GT(test, decoded, 0);
}

static struct kunit_case mlx5_format_cases[] = {
	KUNIT_CASE(qp_geometry),
	KUNIT_CASE(xrc_write_across_both_wraps),
	KUNIT_CASE(largest_wqe_at_each_block),
	KUNIT_CASE(header_and_pointers_share_the_room),
	KUNIT_CASE(datagrams),
	KUNIT_CASE(dc_atomic_across_the_wrap),
	KUNIT_CASE(dc_short_and_missing_addresses),
	KUNIT_CASE(binds_and_invalidations),
	KUNIT_CASE(other_umrs_fail),
	KUNIT_CASE(malformed_sends),
	KUNIT_CASE(cqe_fields),
	KUNIT_CASE(aborted_dc_receive),
	KUNIT_CASE(full_cq),
	KUNIT_CASE(arming),
	KUNIT_CASE(doorbells),
	KUNIT_CASE(random_rings),
	KUNIT_CASE(random_segments),
	{}
};

static struct kunit_suite mlx5_format_suite = {
	.name = "softhca_mlx5_format",
	.test_cases = mlx5_format_cases,
};

kunit_test_suite(mlx5_format_suite);
