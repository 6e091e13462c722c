// SPDX-License-Identifier: GPL-2.0
/* What can go wrong where a provider links requests to one another, or moves CQEs itself. */
#include "harness.h"

/* The peer takes two messages, which leaves the first list half done. */
TEST(lists, each_request_flushes_once, F_ACKS)
{
	static const size_t counts[] = { 5, 1, 3, 1, 1, 4 };
	struct batch *batch = batch_new(pair_new(IBV_QPT_RC), 16);

	batch_post_receives(batch, 2);
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		batch_post_sends(batch, counts[i], true);
	batch_expect_sent(batch, 2);

	MUST(end_set_state(batch->from, IBV_QPS_ERR));
	for (size_t i = 2; i < batch->sends_posted; i++)
		EXPECT_WC(batch->from->send_cq, i, IBV_WC_WR_FLUSH_ERR);
	settle();
	EXPECT_EMPTY(batch->from->send_cq);
}

/* Some providers let a few SGEs too many through, for the device to refuse. */
static struct ibv_send_wr *excessive_request(void)
{
	struct buffer *source = buffer_new(local, 1);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 0, buffer_sge(source, 0, 1));

	wr->num_sge = 128;
	wr->sg_list = zalloc(wr->num_sge * sizeof(struct ibv_sge));
	for (int i = 0; i < wr->num_sge; i++)
		wr->sg_list[i] = buffer_sge(source, 0, 1);
	return wr;
}

/* The device is behind, and sees each doorbell only after later posts. */
TEST(lists, refused_post_in_a_stream, 0)
{
	size_t requests = 500, size = 8;
	struct buffer *source = buffer_filled(local, requests * size, 1);
	struct buffer *target = buffer_new(peer, requests * size);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct ibv_send_wr *excessive = excessive_request();
	struct end *end;

	options.cap.max_send_wr = requests + 1;
	end = pair_with(&options).a;
	for (size_t i = 0; i < requests; i++) {
		struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1,
						 buffer_sge(source, i * size, size), target, i * size);

		if (i % 5 == 4)
			CHECK(try_send(end, excessive));
		wr->send_flags = i == requests - 1 ? IBV_SEND_SIGNALED : 0;
		POST_SEND(end, wr);
	}
	EXPECT_SENT(end, 1, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(target, 0, requests * size, 1);
}

/* Goes round the ring, so that what a refusal leaves behind meets each kind of request. */
TEST(lists, refused_post_leaves_no_trace, 0)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
	};
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct ibv_send_wr *excessive = excessive_request();
	struct pair pair;

	options.cap.max_send_wr = 4;
	pair = pair_with(&options);
	for (size_t i = 0; i < 16; i++) {
		if (i % 5 == 0)
			CHECK(try_send(pair.a, excessive));
		transfer(pair.a, pair.b, opcodes[i % COUNT_OF(opcodes)], 100 + i);
	}
}

/* Four completions wait in the CQ, at each place in its ring, while it grows and shrinks. */
TEST(lists, resize_at_each_position, F_CQ_RESIZE)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *sender = end_new(local, &options);
	struct batch *batch;

	options.recv_cq = cq_new(peer, 7);
	batch = batch_new(pair_join(sender, end_new(peer, &options)), 100);
	for (int round = 0; round < 16; round++) {
		size_t later = 1 + round % 2;

		step("round %d", round);
		batch_deliver(batch, 4);
		MUST(ibv_resize_cq(options.recv_cq, round % 2 ? 7 : 200));
		batch_deliver(batch, later);
		batch_expect_received(batch, 4 + later);
		EXPECT_EMPTY(options.recv_cq);
	}
}
