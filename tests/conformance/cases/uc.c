// SPDX-License-Identifier: GPL-2.0
/* Unreliable connections. */
#include "harness.h"

TEST(uc, messages, F_UC)
{
	size_t mtu = mtu_bytes(common_mtu());
	const size_t lengths[] = { 0, 1, mtu, mtu + 1, 5 * mtu - 1 };
	struct qp_options options = qp_defaults(IBV_QPT_UC);
	struct pair pair;

	options.psn = (1 << 24) - 20;
	pair = pair_with(&options);
	for (int opcode = IBV_WR_RDMA_WRITE; opcode < IBV_WR_RDMA_READ; opcode++)
		for (size_t i = 0; i < COUNT_OF(lengths); i++)
			transfer(pair.a, pair.b, opcode, lengths[i]);
}

TEST(uc, read_is_rejected, F_UC)
{
	struct pair pair = pair_new(IBV_QPT_UC);
	struct buffer *near = buffer_new(local, 8), *far = buffer_filled(peer, 8, 1);

	expect_rejected(pair.a, wr_rdma(IBV_WR_RDMA_READ, 1, buffer_sge(near, 0, 8), far, 0));
	CHECK_UNTOUCHED(near);
}

/* The gap that the lost message leaves in the PSNs does not hold up the next. */
TEST(uc, resumes_after_a_lost_message, F_UC)
{
	struct qp_options options = qp_defaults(IBV_QPT_UC);
	struct end *a = end_new(local, &options), *b = end_new(peer, &options);

	end_connect(b, a);
	a->options.psn = (options.psn + 5) % (1 << 24);
	end_connect(a, b);
	transfer(a, b, IBV_WR_SEND, 10000);
	transfer(a, b, IBV_WR_RDMA_WRITE_WITH_IMM, 10000);
}

TEST(uc, sender_needs_no_answer, F_UC)
{
	struct batch *batch = batch_new(pair_new(IBV_QPT_UC), 4);

	batch_post_sends(batch, 2, true);
	batch_expect_sent(batch, 2);
	settle();
	EXPECT_EMPTY(batch->to->recv_cq);
	EXPECT_STATE(batch->to, IBV_QPS_RTS);
	release(batch->to->qp);
	batch_post_sends(batch, 2, true);
	batch_expect_sent(batch, 2);
}

TEST(uc, bad_write_is_dropped, F_UC)
{
	struct pair pair = pair_new(IBV_QPT_UC);
	struct buffer *near = buffer_filled(local, 9000, 1), *far = buffer_new(peer, 9000);

	POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(near, 0, 9000), far, 1));
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
	CHECK_UNTOUCHED(far);
}
