// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "harness.h"

static struct pair pair_on(struct ibv_srq *srq, enum ibv_qp_type type, size_t depth)
{
	struct qp_options options = qp_defaults(type);
	struct end *a;

	options.cap.max_send_wr = depth;
	a = end_new(local, &options);
	options.srq = srq;
	options.cap.max_recv_wr = 0;
	options.recv_cq = cq_new(peer, 2 * depth);
	return pair_join(a, end_new(peer, &options));
}

static struct ibv_srq_attr srq_attr(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	MUST(ibv_query_srq(srq, &attr));
	return attr;
}

TEST(srq, shared_by_qps, F_SRQ)
{
	struct ibv_srq *srq = srq_new(peer, 4, 1);
	struct pair pairs[] = { pair_on(srq, IBV_QPT_RC, 4), pair_on(srq, IBV_QPT_RC, 4) };

	for (int opcode = IBV_WR_RDMA_WRITE; opcode <= IBV_WR_RDMA_READ; opcode++)
		for (int i = 0; i < 2; i++)
			transfer(pairs[i].a, pairs[i].b, opcode_offered(opcode), random_below(10000));
	CHECK_EQ(error_of(ibv_destroy_srq(srq)), EBUSY);
	transfer(pairs[0].a, pairs[0].b, IBV_WR_SEND, 0);
}

TEST(srq, datagrams, F_SRQ | F_UD)
{
	struct pair pair = pair_on(srq_new(peer, 4, 1), IBV_QPT_UD, 4);

	for (int i = 0; i < 10; i++)
		transfer(pair.a, pair.b, i % 2 ? IBV_WR_SEND : IBV_WR_SEND_WITH_IMM, 20 * i);
}

/* Entries return to the provider in the order of polling, which shuffles a free list. */
TEST(srq, polled_out_of_order, F_SRQ)
{
	struct ibv_srq *srq = srq_new(peer, 7, 1);
	struct pair pairs[] = { pair_on(srq, IBV_QPT_RC, 8), pair_on(srq, IBV_QPT_RC, 8) };
	struct batch *batch = batch_new(pairs[0], 300);

	while (batch->received < 290) {
		size_t counts[] = { 1 + random_below(3), 1 + random_below(3) };
		__u64 first = batch->received;

		batch_post_receives(batch, counts[0] + counts[1]);
		for (int i = 0; i < 2; i++) {
			batch->from = pairs[i].a;
			batch_post_sends(batch, counts[i], true);
			batch_expect_sent(batch, counts[i]);
			batch_await_landing(batch);
		}
		for (int i = 2; i--;) {
			batch->to = pairs[i].b;
			batch->received = first + i * counts[0];
			batch_expect_received(batch, counts[i]);
		}
		batch->received += counts[1];
	}
}

TEST(srq, chains, F_SRQ)
{
	static const size_t lengths[] = { 255, 256, 257, 600 };
	struct batch *batch = batch_new(pair_on(srq_new(peer, 600, 1), IBV_QPT_RC, 600), 1400);

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		step("a chain of %zu", lengths[i]);
		batch_deliver(batch, lengths[i]);
		batch_expect_received(batch, lengths[i]);
	}
}

TEST(srq, empty_means_not_ready, F_ACKS | F_SRQ)
{
	struct batch *batch = batch_new(pair_on(srq_new(peer, 4, 1), IBV_QPT_RC, 4), 2);

	batch_post_sends(batch, 2, true);
	settle();
	EXPECT_EMPTY(batch->from->send_cq);
	batch_post_receives(batch, 2);
	batch_expect_sent(batch, 2);
	batch_expect_received(batch, 2);
}

TEST(srq, limit, F_SRQ)
{
	struct ibv_srq *srq = srq_new(peer, 16, 1);
	struct batch *batch = batch_new(pair_on(srq, IBV_QPT_RC, 16), 20);
	struct ibv_srq_attr attr = { .srq_limit = 4 };

	for (int round = 0; round < 2; round++) {
		batch_post_receives(batch, 10);
		MUST(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));
		CHECK_EQ(srq_attr(srq).srq_limit, 4);
		step("round %d, down to the limit", round);
		batch_post_sends(batch, 6, true);
		batch_expect_received(batch, 6);
		settle();
		EXPECT_NO_EVENT(peer);

		step("round %d, below the limit", round);
		batch_post_sends(batch, 1, true);
		EXPECT_EVENT(peer, IBV_EVENT_SRQ_LIMIT_REACHED, srq);
		CHECK_EQ(srq_attr(srq).srq_limit, 0);
		batch_post_sends(batch, 3, true);
		batch_expect_received(batch, 4);
		batch_expect_sent(batch, 10);
	}
	EXPECT_NO_EVENT(peer);
	attr.srq_limit = srq_attr(srq).max_wr + 1;
	CHECK_EQ(error_of(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT)), EINVAL);
}

TEST(srq, resize, F_SRQ | F_SRQ_RESIZE)
{
	struct ibv_srq *srq = srq_new(peer, 4, 1);
	struct batch *batch = batch_new(pair_on(srq, IBV_QPT_RC, 64), 64);
	struct ibv_srq_attr attr = { .max_wr = 64 };

	batch_post_receives(batch, 4);
	MUST(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR));
	batch_post_receives(batch, 60);
	batch_post_sends(batch, 64, false);
	batch_expect_received(batch, 64);
}

TEST(srq, short_receive_fails_one_qp, F_SRQ)
{
	struct ibv_srq *srq = srq_new(peer, 4, 1);
	struct pair failing = pair_on(srq, IBV_QPT_RC, 4), other = pair_on(srq, IBV_QPT_RC, 4);
	struct buffer *source = buffer_filled(local, 100, 1), *target = buffer_new(peer, 99);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 100));

	POST_RECV(failing.b, 1, buffer_sge(target, 0, 99));
	POST_SEND(failing.a, wr);
	EXPECT_REFUSED(failing.a, wr, IBV_WC_REM_INV_REQ_ERR);
	if (!has_bug(peer, BUG_SRQ_ERROR_LOST))
		EXPECT_WC(failing.b->recv_cq, 1, IBV_WC_LOC_LEN_ERR);
	EXPECT_STATE(failing.b, IBV_QPS_ERR);
	memset(target->data, BLANK, target->size);
	CHECK_UNTOUCHED(target);
	transfer(other.a, other.b, IBV_WR_SEND, 100);
}

TEST(field, last_wqe_event, F_SRQ)
{
	struct ibv_srq *srq = srq_new(peer, 8, 1);
	struct pair failing = pair_on(srq, IBV_QPT_RC, 8), other = pair_on(srq, IBV_QPT_RC, 8);
	struct batch *batch = batch_new(other, 4);

	transfer(failing.a, failing.b, IBV_WR_SEND, 8);
	batch_post_receives(batch, 4);
	MUST(end_set_state(failing.b, IBV_QPS_ERR));
	EXPECT_EVENT(peer, IBV_EVENT_QP_LAST_WQE_REACHED, failing.b->qp);
	MUST(end_set_state(failing.b, IBV_QPS_ERR));
	batch_post_sends(batch, 4, true);
	batch_expect_received(batch, 4);
	settle();
	EXPECT_EMPTY(failing.b->recv_cq);
	EXPECT_NO_EVENT(peer);
}

TEST(limits, srq_depth, F_SRQ | SLOW)
{
	size_t most = peer->attr.max_srq_wr, burst = smaller(most, 1000);
	struct ibv_srq_init_attr over = { .attr = { .max_wr = most + 1, .max_sge = 1 } };
	struct batch *batch = batch_new(pair_on(srq_new(peer, most, 1), IBV_QPT_RC, burst), most);

	CHECK(!ibv_create_srq(peer->pd, &over));
	batch_post_receives(batch, most);
	while (batch->received < most) {
		size_t count = smaller(burst, most - batch->received);

		batch_post_sends(batch, count, false);
		batch_expect_received(batch, count);
		batch->sent += count - 1;
		batch_expect_sent(batch, 1);
	}
}

TEST(limits, srq_sges, F_SRQ)
{
	int most = peer->attr.max_srq_sge;
	struct ibv_srq_init_attr over = { .attr = { .max_wr = 4, .max_sge = most + 1 } };
	struct pair pair = pair_on(srq_new(peer, 4, most), IBV_QPT_RC, 4);
	struct buffer *source = buffer_filled(local, most * 10, 1);
	struct buffer *target = buffer_new(peer, most * 10);
	struct ibv_sge *sges = zalloc(most * sizeof(*sges));

	CHECK(!ibv_create_srq(peer->pd, &over));
	for (int i = 0; i < most; i++)
		sges[i] = buffer_sge(target, (most - 1 - i) * 10, 10);
	MUST(try_recv_list(pair.b, 1, sges, most));
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, most * 10)));
	EXPECT_RECEIVED(pair.b, 1, IBV_WR_SEND, most * 10);
	for (int i = 0; i < most; i++)
		CHECK_PATTERN(target->data + (most - 1 - i) * 10, 10, 1, i * 10);
}
