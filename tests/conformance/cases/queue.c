// SPDX-License-Identifier: GPL-2.0
/* Many requests on one QP: signalling, order, chains and the ends of the rings. */
#include "harness.h"

static struct pair pair_of_depth(__u32 depth)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.cap.max_send_wr = depth;
	options.cap.max_recv_wr = depth;
	return pair_with(&options);
}

static void signalling(long signal_all)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *source = buffer_filled(local, 30, 1), *target = buffer_new(peer, 30);
	struct pair pair;

	options.signal_all = signal_all;
	pair = pair_with(&options);
	for (int id = 0; id < 30; id++) {
		struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, id, buffer_sge(source, id, 1),
						 target, id);

		wr->send_flags = id % 5 == 4 ? IBV_SEND_SIGNALED : 0;
		POST_SEND(pair.a, wr);
	}
	for (int id = 0; id < 30; id++)
		if (signal_all || id % 5 == 4)
			EXPECT_SENT(pair.a, id, IBV_WR_RDMA_WRITE);
	EXPECT_EMPTY(pair.a->send_cq);
	EXPECT_EMPTY(pair.b->recv_cq);
	CHECK_ONLY(target, 0, 30, 1);
}

TEST_WITH(queue, signal_some, 0, signalling, false)
TEST_WITH(queue, signal_all, 0, signalling, true)

/* Without the fence the WRITE would send on what the READ has not brought yet. */
TEST(queue, fence_waits_for_read, 0)
{
	size_t length = 128 * KIB, tail = length - 100;
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *source = buffer_filled(peer, length, 1), *relay = buffer_new(local, length);
	struct buffer *target = buffer_new(peer, 100);
	struct ibv_send_wr *read = wr_rdma(IBV_WR_RDMA_READ, 1, buffer_sge(relay, 0, length),
					   source, 0);

	read->next = wr_rdma(IBV_WR_RDMA_WRITE, 2, buffer_sge(relay, tail, 100), target, 0);
	read->next->send_flags |= IBV_SEND_FENCE;
	POST_SEND(pair.a, read);
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_READ);
	EXPECT_SENT(pair.a, 2, IBV_WR_RDMA_WRITE);
	CHECK_PATTERN(target->data, 100, 1, tail);
}

TEST(queue, write_lands_before_later_requests, 0)
{
	size_t length = 128 * KIB;
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *source = buffer_filled(local, length, 1), *far = buffer_new(peer, length);
	struct buffer *back = buffer_new(local, 100), *note = buffer_new(peer, 8);
	struct ibv_send_wr *write = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, length),
					    far, 0);

	write->next = wr_rdma(IBV_WR_RDMA_READ, 2, buffer_sge(back, 0, 100), far, length - 100);
	write->next->next = wr_new(IBV_WR_SEND, 3, buffer_sge(source, 0, 8));
	POST_RECV(pair.b, 3, buffer_sge(note, 0, 8));
	POST_SEND(pair.a, write);
	EXPECT_RECEIVED(pair.b, 3, IBV_WR_SEND, 8);
	CHECK_ONLY(far, 0, length, 1);
	for (struct ibv_send_wr *wr = write; wr; wr = wr->next)
		EXPECT_SENT(pair.a, wr->wr_id, wr->opcode);
	CHECK_PATTERN(back->data, 100, 1, length - 100);
}

/* More READs are posted than may be outstanding; the rest must wait their turn. */
static void outstanding_reads(long allowed)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	size_t each = 1500, count = smaller(allowed, peer->attr.max_qp_rd_atom) + 20;
	struct buffer *far = buffer_filled(peer, count * each, 1);
	struct buffer *near = buffer_new(local, count * each);
	struct ibv_send_wr *chain = NULL;
	struct pair pair;

	options.reads = allowed;
	options.cap.max_send_wr = count;
	pair = pair_with(&options);
	for (size_t i = count; i--;) {
		struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_READ, i,
						 buffer_sge(near, i * each, each), far, i * each);

		wr->next = chain;
		chain = wr;
	}
	POST_SEND(pair.a, chain);
	for (size_t i = 0; i < count; i++)
		EXPECT_SENT(pair.a, i, IBV_WR_RDMA_READ);
	CHECK_ONLY(near, 0, count * each, 1);
}

TEST_WITH(queue, reads_one_at_a_time, 0, outstanding_reads, 1)
TEST_WITH(queue, reads_three_at_a_time, 0, outstanding_reads, 3)
TEST_WITH(queue, reads_most_at_a_time, 0, outstanding_reads, 255)

/* Some doorbells count at most 255 or 256 requests. The second chain wraps the rings. */
static void chain(long length)
{
	struct batch *batch = batch_new(pair_of_depth(length + 10), 2 * length);

	batch_post_receives(batch, length);
	batch_post_sends(batch, length, true);
	batch_expect_sent(batch, length);
	batch_expect_received(batch, length);
	batch_deliver(batch, length);
	batch_expect_received(batch, length);
	EXPECT_EMPTY(batch->from->send_cq);
	EXPECT_EMPTY(batch->to->recv_cq);
}

TEST_WITH(queue, chain_255, 0, chain, 255)
TEST_WITH(queue, chain_256, 0, chain, 256)
TEST_WITH(queue, chain_257, 0, chain, 257)
TEST_WITH(queue, chain_600, 0, chain, 600)

static void laps(__u32 depth, size_t messages)
{
	struct batch *batch = batch_new(pair_of_depth(depth), messages + depth);

	while (batch->sent < messages) {
		size_t count = 1 + random_below(depth);

		step("%zu messages after %llu", count, batch->sent);
		batch_deliver(batch, count);
		batch_expect_received(batch, count);
	}
}

/* One doorbell each, with hardly a CQE and no answer: the device may fall behind. */
TEST(queue, unsignalled_stream, 0)
{
	size_t requests = 3000, batch = 100, size = 24;
	struct buffer *source = buffer_filled(local, requests * size, 1);
	struct buffer *target = buffer_new(peer, requests * size);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *end;

	options.cap.max_send_wr = 2 * batch;
	end = pair_with(&options).a;
	for (size_t i = 0; i < requests; i++) {
		struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, i / batch,
						 buffer_sge(source, i * size, size), target, i * size);

		wr->send_flags = i % batch == batch - 1 ? IBV_SEND_SIGNALED : 0;
		POST_SEND(end, wr);
		if (wr->send_flags && i > batch)
			EXPECT_SENT(end, i / batch - 1, IBV_WR_RDMA_WRITE);
	}
	EXPECT_SENT(end, requests / batch - 1, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(target, 0, requests * size, 1);
}

TEST(queue, depth_one, 0)
{
	laps(1, 20);
}

/* Enough for two laps of rings that are far longer than the depth asked for. */
TEST(queue, ring_wrap, 0)
{
	laps(13, 1100);
}

/* Several formats count requests in 16 bits. */
TEST(huge, counter_wrap, ON_REQUEST)
{
	laps(500, 70000);
}

TEST(queue, full_send_queue, F_ACKS)
{
	struct pair pair = pair_of_depth(5);
	size_t depth = pair.a->cap.max_send_wr;
	struct batch *batch = batch_new(pair, depth + 1);

	CHECK(depth >= 5);
	if (has_bug(local, BUG_SEND_DEPTH_UNCHECKED))
		skip("the provider does not hold sends to their depth");
	if (settings.wr_api && has_bug(local, BUG_WR_OVERFLOW_OVERWRITES))
		skip("the provider lets a refused request overwrite the one before");
	/* With no receive posted, none of them can finish. */
	batch_post_sends(batch, depth, false);
	CHECK(try_send(pair.a, wr_new(IBV_WR_SEND, 999, buffer_sge(batch->source, 0, 1))));
	for (size_t i = 0; i < depth; i++) {
		batch_post_receives(batch, 1);
		batch_expect_received(batch, 1);
	}
	batch->sent = depth - 1;
	batch_expect_sent(batch, 1);
	batch_deliver(batch, 1);
	batch_expect_received(batch, 1);
}

TEST(queue, full_receive_queue, 0)
{
	struct pair pair = pair_of_depth(5);
	size_t depth = pair.b->cap.max_recv_wr;
	struct batch *batch = batch_new(pair, depth + 1);

	CHECK(depth >= 5);
	if (has_bug(peer, BUG_RECV_DEPTH_UNCHECKED))
		skip("the provider does not hold receives to their depth");
	batch_post_receives(batch, depth);
	CHECK(try_recv(pair.b, 999, buffer_sge(batch->target, 0, 1)));
	for (size_t i = 0; i <= depth; i++) {
		batch_post_sends(batch, 1, true);
		batch_expect_sent(batch, 1);
		batch_expect_received(batch, 1);
		if (!i)
			batch_post_receives(batch, 1);
	}
}

/* What precedes a refused request is carried out, and the queue stays usable. */
TEST(queue, refusal_inside_a_chain, 0)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *source = buffer_filled(local, 16, 1), *target = buffer_new(peer, 16);
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 8), target, 0);
	struct ibv_send_wr *bad = NULL;
	struct ibv_sge sges[100];

	for (size_t i = 0; i < COUNT_OF(sges); i++)
		sges[i] = buffer_sge(source, 8, 1);
	wr->next = wr_rdma(IBV_WR_RDMA_WRITE, 2, sges[0], target, 8);
	wr->next->sg_list = sges;
	wr->next->num_sge = COUNT_OF(sges);
	CHECK(ibv_post_send(pair.a->qp, wr, &bad));
	CHECK(bad == wr->next);
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	transfer(pair.a, pair.b, IBV_WR_RDMA_READ, 100);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
	CHECK_ONLY(target, 0, 8, 1);
}

/* All of them share a doorbell page and two CQs. */
TEST(queue, many_qps, 0)
{
	struct qp_options near = qp_defaults(IBV_QPT_RC), far = near;
	struct buffer *source = buffer_filled(local, 16 * 64, 1);
	struct buffer *target = buffer_new(peer, 16 * 64);
	unsigned int sent = 0, received = 0;
	struct pair pairs[16];

	near.one_cq = true;
	near.send_cq = cq_new(local, 64);
	far.one_cq = true;
	far.send_cq = cq_new(peer, 64);
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		struct end *a = end_new(local, &near);

		pairs[i] = pair_join(a, end_new(peer, &far));
		POST_RECV(pairs[i].b, i, buffer_sge(target, i * 64, 64));
	}
	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		POST_SEND(pairs[i].a, wr_new(IBV_WR_SEND, i, buffer_sge(source, i * 64, 64)));
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		struct ibv_wc out = NEXT_WC(near.send_cq), in = NEXT_WC(far.send_cq);

		CHECK(out.status == IBV_WC_SUCCESS && out.wr_id < COUNT_OF(pairs));
		CHECK(in.status == IBV_WC_SUCCESS && in.wr_id < COUNT_OF(pairs));
		CHECK_EQ(out.qp_num, pairs[out.wr_id].a->qp->qp_num);
		CHECK_EQ(in.qp_num, pairs[in.wr_id].b->qp->qp_num);
		sent |= 1 << out.wr_id;
		received |= 1 << in.wr_id;
	}
	CHECK_EQ(sent, 0xffff);
	CHECK_EQ(received, 0xffff);
	CHECK_ONLY(target, 0, 16 * 64, 1);
}
