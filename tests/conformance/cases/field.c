// SPDX-License-Identifier: GPL-2.0
/*
 * Faults that users of some adapter have met. The rest of this group is in the
 * files of the features concerned.
 */
#include "harness.h"

#define SHORTEST_RNR_TIMER 1

TEST(field, post_to_a_qp_in_error, 0)
{
	struct end *end = pair_new(IBV_QPT_RC).a;
	struct buffer *buffer = buffer_new(local, 8);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(buffer, 0, 8));

	MUST(end_set_state(end, IBV_QPS_ERR));
	if (has_bug(local, BUG_NO_POST_IN_ERR)) {
		CHECK_EQ(try_send(end, wr), EINVAL);
		CHECK_EQ(try_recv(end, 2, buffer_sge(buffer, 0, 8)), EINVAL);
	} else {
		POST_SEND(end, wr);
		POST_RECV(end, 2, buffer_sge(buffer, 0, 8));
		EXPECT_FLUSHED(end, end->send_cq, 1, 1);
		EXPECT_FLUSHED(end, end->recv_cq, 2, 1);
	}
	settle();
	EXPECT_EMPTY(end->send_cq);
	EXPECT_EMPTY(end->recv_cq);
}

TEST(field, empty_rdma_with_any_rkey, 0)
{
	static const __u32 rkeys[] = { 0, 0x1234, 0xffffffff };
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE };
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *near = buffer_new(local, 8);

	for (size_t i = 0; i < COUNT_OF(rkeys) * COUNT_OF(opcodes); i++) {
		struct ibv_send_wr *wr = wr_new(opcodes[i % 2], i, buffer_sge(near, 0, 0));

		wr->wr.rdma.rkey = rkeys[i / 2];
		if (wr->opcode == IBV_WR_RDMA_READ && has_quirk(local, Q_NO_EMPTY_READ_SGE))
			wr->num_sge = 0;
		step("%s with rkey %#x", opcode_name(wr->opcode), wr->wr.rdma.rkey);
		POST_SEND(pair.a, wr);
		EXPECT_SENT(pair.a, i, wr->opcode);
	}
	CHECK_UNTOUCHED(near);
}

TEST(field, ping_pong_on_gid_0, F_BY_HAND)
{
	struct pair pair;

	sides_use_gid(0);
	pair = pair_new(IBV_QPT_RC);
	transfer(pair.a, pair.b, IBV_WR_SEND, 10000);
	transfer(pair.b, pair.a, IBV_WR_SEND, 10000);
	transfer(pair.a, pair.b, IBV_WR_RDMA_READ, 10000);
}

TEST(field, sender_outruns_receiver, F_ACKS)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	size_t messages = 64;
	struct batch *batch;

	options.rnr_timer = SHORTEST_RNR_TIMER;
	options.cap.max_send_wr = messages;
	batch = batch_new(pair_with(&options), messages + 1);
	batch_post_sends(batch, messages, true);
	while (batch->received < messages) {
		size_t count = smaller(1 + random_below(3), messages - batch->received);

		batch_post_receives(batch, count);
		batch_expect_received(batch, count);
	}
	batch_expect_sent(batch, messages);
	batch_post_receives(batch, 1);
	settle();
	EXPECT_EMPTY(batch->to->recv_cq);
}
