// SPDX-License-Identifier: GPL-2.0
/* Filling, overflowing and resizing a CQ, and the extended polling interface. */
#include "harness.h"

/* A pair whose responder completes receives on @cq. */
static struct pair pair_into(struct ibv_cq *cq, size_t depth)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *a;

	options.cap.max_send_wr = depth;
	options.cap.max_recv_wr = depth;
	a = end_new(local, &options);
	options.recv_cq = cq;
	return pair_join(a, end_new(peer, &options));
}

TEST(cq, holds_what_it_reports, 0)
{
	struct ibv_cq *cq = cq_new(peer, 5);
	struct batch *batch = batch_new(pair_into(cq, cq->cqe), 3 * cq->cqe);

	CHECK(cq->cqe >= 5);
	for (int lap = 0; lap < 3; lap++) {
		batch_deliver(batch, cq->cqe);
		batch_expect_received(batch, cq->cqe);
	}
	EXPECT_NO_EVENT(peer);
}

/* An immediate takes two slots in some formats, and the pair may straddle the end. */
TEST(cq, immediates_around_the_ring, F_SEND_IMM)
{
	struct ibv_cq *cq = cq_new(peer, 4);
	struct pair pair = pair_into(cq, 4);
	struct buffer *source = buffer_filled(local, 8, 1), *target = buffer_new(peer, 8);

	for (int id = 0; id < 120; id += 4) {
		enum ibv_wr_opcode opcodes[4];

		for (int i = 0; i < 4; i++) {
			opcodes[i] = random_below(4) ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND;
			POST_RECV(pair.b, id + i, buffer_sge(target, 0, 8));
			POST_SEND(pair.a, wr_new(opcodes[i], id + i, buffer_sge(source, 0, 8)));
			EXPECT_SENT(pair.a, id + i, opcodes[i]);
		}
		for (int i = 0; i < 4; i++)
			EXPECT_RECEIVED(pair.b, id + i, opcodes[i], 8);
	}
}

TEST(cq, poll_many_at_once, 0)
{
	struct batch *batch = batch_new(pair_new(IBV_QPT_RC), 30);
	struct patience patience = {};
	struct ibv_wc wcs[7];

	batch_deliver(batch, 30);
	for (int id = 0; id < 30;) {
		int count = ibv_poll_cq(batch->to->recv_cq, COUNT_OF(wcs), wcs);

		CHECK(count >= 0 && count <= COUNT_OF(wcs));
		CHECK(count || keep_waiting(&patience));
		for (int i = 0; i < count; i++, id++)
			CHECK(wcs[i].status == IBV_WC_SUCCESS && wcs[i].wr_id == id);
	}
	EXPECT_EMPTY(batch->to->recv_cq);
}

TEST(cq, overflow, 0)
{
	struct ibv_cq *cq = cq_new(peer, 4);
	/* The ring may be a good deal longer than the size reported. */
	size_t flood = smaller((peer->profile->cq_slots ?: 2 * cq->cqe) + 140,
			       smaller(local->attr.max_qp_wr, peer->attr.max_qp_wr));
	struct batch *batch = batch_new(pair_into(cq, flood), flood);
	struct pair bystander = pair_new(IBV_QPT_RC);
	bool cq_err = false, qp_fatal = false;

	batch_post_receives(batch, flood);
	batch_post_sends(batch, flood, false);
	while (!cq_err || !qp_fatal) {
		struct ibv_async_event event = NEXT_EVENT(peer);

		if (event.event_type == IBV_EVENT_CQ_ERR) {
			CHECK(event.element.cq == cq && !cq_err);
			cq_err = true;
		} else {
			CHECK_EQ(event.event_type, IBV_EVENT_QP_FATAL);
			CHECK(event.element.qp == batch->to->qp && !qp_fatal);
			qp_fatal = true;
		}
	}
	/* Nothing that was in the ring has been overwritten. */
	batch_expect_received(batch, cq->cqe);
	EXPECT_STATE(batch->to, IBV_QPS_ERR);
	transfer(bystander.a, bystander.b, IBV_WR_SEND, 100);
}

static void resize(struct ibv_cq *cq, int entries)
{
	MUST(ibv_resize_cq(cq, entries));
	CHECK(cq->cqe >= entries);
}

TEST(cq, grow_with_entries_pending, F_CQ_RESIZE)
{
	struct ibv_cq *cq = cq_new(peer, 7);
	struct batch *batch = batch_new(pair_into(cq, 300), 400);

	/* The pending entries wrap around the end of the old ring. */
	batch_deliver(batch, 6);
	batch_expect_received(batch, 6);
	batch_deliver(batch, 5);
	resize(cq, 300);
	batch_deliver(batch, 300 - 5);
	batch_expect_received(batch, 300);
	EXPECT_EMPTY(cq);
	EXPECT_NO_EVENT(peer);
}

/* A provider that keeps the old ring until it is drained need not refuse. */
TEST(cq, shrinking_loses_nothing, F_CQ_RESIZE)
{
	struct ibv_cq *cq = cq_new(peer, 100);
	struct batch *batch = batch_new(pair_into(cq, 100), 100);

	batch_deliver(batch, 40);
	ibv_resize_cq(cq, 4);
	batch_expect_received(batch, 40);
	EXPECT_EMPTY(cq);
	resize(cq, 8);
	for (int lap = 0; lap < 5; lap++) {
		batch_deliver(batch, 8);
		batch_expect_received(batch, 8);
	}
	CHECK(ibv_resize_cq(cq, peer->attr.max_cqe + 1));
	batch_deliver(batch, 8);
	batch_expect_received(batch, 8);
}

TEST(cq, resize_under_traffic, F_CQ_RESIZE)
{
	struct ibv_cq *cq = cq_new(peer, 64);
	struct batch *batch = batch_new(pair_into(cq, 32), 20 * 24);

	for (int round = 0; round < 20; round++) {
		size_t count = 1 + random_below(24);
		int entries = 31 << random_below(4);

		step("round %d, from %d to %d entries", round, cq->cqe, entries);
		batch_post_receives(batch, count);
		batch_post_sends(batch, count, true);
		resize(cq, entries);
		batch_expect_received(batch, count);
		batch_expect_sent(batch, count);
	}
	EXPECT_EMPTY(cq);
	EXPECT_NO_EVENT(peer);
}

static struct ibv_cq_ex *cq_ex_new(__u64 fields)
{
	struct ibv_cq_init_attr_ex init = { .cqe = 64, .wc_flags = fields };
	struct ibv_cq_ex *cq = MADE(ibv_create_cq_ex(peer->context, &init));

	own(OWN_CQ, ibv_cq_ex_to_cq(cq));
	return cq;
}

/* Moves to the next completion, ending and starting the poll if it has to wait. */
static void poll_ex(struct ibv_cq_ex *cq, bool first, __u64 id, enum ibv_wc_status status)
{
	struct ibv_poll_cq_attr attr = {};
	struct patience patience = {};
	int err = first ? ENOENT : ibv_next_poll(cq);

	if (err && !first)
		ibv_end_poll(cq);
	while (err == ENOENT && keep_waiting(&patience))
		err = ibv_start_poll(cq, &attr);
	MUST(err);
	CHECK_EQ(cq->wr_id, id);
	CHECK_EQ(cq->status, status);
}

TEST(cq, extended, F_WRITE_IMM | F_CQ_EX)
{
	const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, opcode_offered(IBV_WR_SEND_WITH_IMM), IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_SEND
	};
	struct ibv_cq_ex *cq = cq_ex_new(IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM |
					 IBV_WC_EX_WITH_QP_NUM);
	struct pair pair = pair_into(ibv_cq_ex_to_cq(cq), 8);
	struct buffer *source = buffer_filled(local, 64, 1), *target = buffer_new(peer, 64);
	struct ibv_poll_cq_attr attr = {};

	CHECK_EQ(ibv_start_poll(cq, &attr), ENOENT);
	for (size_t id = 0; id < COUNT_OF(opcodes); id++) {
		POST_RECV(pair.b, id, buffer_sge(target, 0, 64));
		POST_SEND(pair.a,
			  wr_rdma(opcodes[id], id, buffer_sge(source, 0, 10 + id), target, 0));
		EXPECT_SENT(pair.a, id, opcodes[id]);
	}
	for (size_t id = 0; id < COUNT_OF(opcodes); id++) {
		bool immediate = opcodes[id] != IBV_WR_SEND;
		bool write = opcodes[id] == IBV_WR_RDMA_WRITE_WITH_IMM;
		enum ibv_wc_opcode opcode;

		step("%s", opcode_name(opcodes[id]));
		poll_ex(cq, !id, id, IBV_WC_SUCCESS);
		opcode = ibv_wc_read_opcode(cq);
		/* The provider goes by the immediate, or takes the wire's opcode for a send's. */
		if (!has_bug(peer, BUG_EX_RECV_OPCODE))
			CHECK_EQ(opcode, write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
		else if (opcode != IBV_WC_SEND)
			CHECK_EQ(opcode, immediate ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
		if (!write || !side_is_iwarp(peer))
			CHECK_EQ(ibv_wc_read_byte_len(cq), 10 + id);
		CHECK_EQ(ibv_wc_read_qp_num(cq), pair.b->qp->qp_num);
		CHECK_EQ(!!(ibv_wc_read_wc_flags(cq) & IBV_WC_WITH_IMM), immediate);
		if (immediate)
			CHECK_EQ(be32toh(ibv_wc_read_imm_data(cq)), immediate_of(id));
	}
	ibv_end_poll(cq);
	CHECK_ONLY(target, 0, 13, 1);

	step("flushing");
	POST_RECV(pair.b, 9, buffer_sge(target, 0, 64));
	MUST(end_set_state(pair.b, IBV_QPS_ERR));
	poll_ex(cq, true, 9, IBV_WC_WR_FLUSH_ERR);
	ibv_end_poll(cq);
}

static __u64 stamp_of_next_message(struct batch *batch, struct ibv_cq_ex *cq)
{
	__u64 stamp;

	batch_deliver(batch, 1);
	poll_ex(cq, true, batch->received++, IBV_WC_SUCCESS);
	stamp = ibv_wc_read_completion_ts(cq);
	ibv_end_poll(cq);
	return stamp;
}

/* The clock's reading of a pause lies between two of ours, taken inside and around it. */
TEST(cq, timestamps, F_CQ_EX | F_TIMESTAMP)
{
	struct ibv_cq_ex *cq = cq_ex_new(IBV_WC_EX_WITH_COMPLETION_TIMESTAMP);
	struct batch *batch = batch_new(pair_into(ibv_cq_ex_to_cq(cq), 8), 2);
	__u64 outer = now_us(), first = stamp_of_next_message(batch, cq);
	__u64 inner = now_us(), ticks, measured;
	struct ibv_device_attr_ex attr;

	settle();
	inner = now_us() - inner;
	ticks = stamp_of_next_message(batch, cq) - first;
	outer = now_us() - outer;

	MUST(ibv_query_device_ex(peer->context, NULL, &attr));
	CHECK(attr.completion_timestamp_mask && attr.hca_core_clock);
	measured = (ticks & attr.completion_timestamp_mask) * 1000 / attr.hca_core_clock;
	if (measured < inner * 99 / 100 || measured > outer * 101 / 100)
		FAIL("the clock measured %llu us, expected %llu to %llu", measured, inner, outer);
}
