// SPDX-License-Identifier: GPL-2.0
/* A responder that is not ready, or not there. */
#include "harness.h"

#define RNR_TIMER_10_MS 20
#define TIMEOUT_4_MS 10
#define TIMEOUT_4_MS_IN_US 4194

static void late_receive(long opcode)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	size_t length = 2 * mtu_bytes(common_mtu()) + 1;
	struct buffer *source = buffer_filled(local, length, 1), *target = buffer_new(peer, length);

	POST_SEND(pair.a, wr_rdma(opcode, 1, buffer_sge(source, 0, length), target, 0));
	settle();
	EXPECT_EMPTY(pair.a->send_cq);
	POST_RECV(pair.b, 1, buffer_sge(target, 0, length));
	EXPECT_SENT(pair.a, 1, opcode);
	EXPECT_RECEIVED(pair.b, 1, opcode, length);
	CHECK_ONLY(target, 0, length, 1);
}

TEST_WITH(retry, late_receive_for_send, F_ACKS, late_receive, IBV_WR_SEND)
TEST_WITH(retry, late_receive_for_write_imm, F_ACKS, late_receive, IBV_WR_RDMA_WRITE_WITH_IMM)

static void rnr_exhausted(long retries)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct batch *batch;
	struct ibv_wc wc;
	__u64 start;

	options.rnr_retries = retries;
	options.rnr_timer = RNR_TIMER_10_MS;
	batch = batch_new(pair_with(&options), 3);
	start = now_us();
	batch_post_sends(batch, 3, true);
	wc = NEXT_WC(batch->from->send_cq);
	CHECK(now_us() - start >= retries * 10000);
	CHECK_EQ(wc.wr_id, 0);
	if (!(wc.status == IBV_WC_FATAL_ERR && has_bug(local, BUG_RNR_AS_FATAL)))
		CHECK_EQ(wc.status, IBV_WC_RNR_RETRY_EXC_ERR);
	EXPECT_FLUSHED(batch->from, batch->from->send_cq, 1, 2);
	EXPECT_STATE(batch->from, IBV_QPS_ERR);
	EXPECT_STATE(batch->to, IBV_QPS_RTS);
}

TEST_WITH(retry, rnr_no_retries, F_ACKS, rnr_exhausted, 0)
TEST_WITH(retry, rnr_three_retries, F_ACKS, rnr_exhausted, 3)

/* Waiting for a receive uses up no transport retry. */
TEST(retry, rnr_is_not_a_timeout, F_ACKS)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct batch *batch;

	options.retries = settings.lossy ? 7 : 1;
	options.rnr_timer = 1;
	batch = batch_new(pair_with(&options), 1);
	batch_post_sends(batch, 1, true);
	settle();
	batch_post_receives(batch, 1);
	batch_expect_sent(batch, 1);
	batch_expect_received(batch, 1);
}

static void expect_timeout(struct end *end, enum ibv_wr_opcode opcode)
{
	struct buffer *near = buffer_new(local, 100), *far = buffer_new(peer, 100);
	struct ibv_send_wr *wr = wr_rdma(opcode, 1, buffer_sge(near, 0, 100), far, 0);
	__u64 start = now_us();

	wr->next = wr_new(IBV_WR_SEND, 2, buffer_sge(buffer_new(local, 100), 0, 100));
	POST_SEND(end, wr);
	EXPECT_WC(end->send_cq, 1, IBV_WC_RETRY_EXC_ERR);
	CHECK(now_us() - start >= end->options.retries * TIMEOUT_4_MS_IN_US);
	EXPECT_FLUSHED(end, end->send_cq, 2, 1);
	EXPECT_STATE(end, IBV_QPS_ERR);
}

static struct pair impatient_pair(int retries)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.timeout = TIMEOUT_4_MS;
	options.retries = retries;
	return pair_with(&options);
}

TEST(retry, peer_destroyed, F_ACKS)
{
	struct pair pair = impatient_pair(7);

	release(pair.b->qp);
	expect_timeout(pair.a, IBV_WR_SEND);
}

TEST(retry, peer_in_error, F_ACKS)
{
	struct pair pair = impatient_pair(3);

	MUST(end_set_state(pair.b, IBV_QPS_ERR));
	expect_timeout(pair.a, IBV_WR_RDMA_READ);
}

TEST(retry, no_retries, F_ACKS)
{
	struct pair pair = impatient_pair(0);

	release(pair.b->qp);
	expect_timeout(pair.a, IBV_WR_RDMA_WRITE);
}

/* The first attempt is dropped, because the responder is still in INIT. */
TEST(retry, peer_connects_late, F_ACKS)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct batch *batch;
	struct pair pair;

	options.timeout = 15;
	pair.a = end_new(local, &options);
	pair.b = end_new(peer, &options);
	batch = batch_new(pair, 4);
	end_advance(pair.b, pair.a, IBV_QPS_INIT);
	end_connect(pair.a, pair.b);
	batch_post_receives(batch, 4);
	batch_post_sends(batch, 4, true);
	settle();
	EXPECT_EMPTY(pair.b->recv_cq);
	end_advance(pair.b, pair.a, IBV_QPS_RTR);
	batch_expect_sent(batch, 4);
	batch_expect_received(batch, 4);
}
