// SPDX-License-Identifier: GPL-2.0
/*
 * Lists of requests that are posted in one call. A doorbell may carry no more than 255
 * or 256 of them, and a provider may leave each one's description in the one before.
 */
#include "conformance.h"

#define LONGEST 600
#define SLOT 64

static size_t length_of(size_t index)
{
	return 1 + index % SLOT;
}

static enum ibv_wr_opcode opcode_of(size_t index)
{
	return index % 3 ? IBV_WR_SEND : IBV_WR_SEND_WITH_IMM;
}

/* Every other receive has two SGEs, so that neighbours differ in size. */
static void post_receives(struct end *end, struct buffer *target, size_t count)
{
	struct ibv_recv_wr *wrs = zalloc(count * sizeof(*wrs)), *bad;
	struct ibv_sge *sges = zalloc(2 * count * sizeof(*sges));

	for (size_t i = 0; i < count; i++) {
		sges[2 * i] = buffer_sge(target, i * SLOT, i % 2 ? 7 : SLOT);
		sges[2 * i + 1] = buffer_sge(target, i * SLOT + 7, SLOT - 7);
		wrs[i] = (struct ibv_recv_wr){
			.wr_id = i, .sg_list = &sges[2 * i], .num_sge = 1 + i % 2,
			.next = i + 1 < count ? &wrs[i + 1] : NULL,
		};
	}
	if (end->options.srq)
		MUST(ibv_post_srq_recv(end->options.srq, wrs, &bad));
	else
		MUST(ibv_post_recv(end->qp, wrs, &bad));
}

static void post_sends(struct end *end, struct buffer *source, size_t first, size_t count)
{
	struct ibv_send_wr *list = NULL;

	for (size_t i = first + count; i-- > first;) {
		struct ibv_send_wr *wr;

		wr = wr_new(opcode_of(i), i, buffer_sge(source, i * SLOT, length_of(i)));
		wr->next = list;
		list = wr;
	}
	POST_SEND(end, list);
}

static void carry_list(struct pair pair, size_t count)
{
	size_t mark = owned_mark();
	struct buffer *source = buffer_filled(local, count * SLOT, count);
	struct buffer *target = buffer_new(peer, count * SLOT);

	step("a list of %zu", count);
	post_receives(pair.b, target, count);
	post_sends(pair.a, source, 0, count);
	for (size_t i = 0; i < count; i++) {
		EXPECT_SENT(pair.a, i, opcode_of(i));
		EXPECT_RECEIVED(pair.b, i, opcode_of(i), length_of(i));
		CHECK_PATTERN(target->data + i * SLOT, length_of(i), count, i * SLOT);
		CHECK_BLANK(target->data + i * SLOT + length_of(i), SLOT - length_of(i));
	}
	EXPECT_EMPTY(pair.a->send_cq);
	EXPECT_EMPTY(pair.b->recv_cq);
	release_since(mark);
}

static void long_lists(long shared)
{
	static const size_t counts[] = { 255, 256, 257, LONGEST };
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *sender;
	struct pair pair;

	options.cap.max_send_wr = LONGEST;
	options.cap.max_recv_wr = LONGEST;
	options.cap.max_recv_sge = 2;
	sender = end_new(local, &options);
	if (shared)
		options.srq = srq_new(peer, LONGEST, 2);
	pair = pair_join(sender, end_new(peer, &options));
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		carry_list(pair, counts[i]);
}

TEST_WITH(batch, long_lists, 0, long_lists, false)
TEST_WITH(batch, long_lists_to_srq, F_SRQ, long_lists, true)

/* The peer takes two messages, which leaves the first list half done. */
TEST(batch, each_request_flushes_once, 0)
{
	static const size_t counts[] = { 5, 1, 3, 1, 1, 4 };
	struct buffer *source = buffer_new(local, 16 * SLOT), *target = buffer_new(peer, 2 * SLOT);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair;
	size_t posted = 0;

	options.cap.max_recv_sge = 2;
	pair = pair_with(&options);
	post_receives(pair.b, target, 2);
	for (size_t i = 0; i < COUNT_OF(counts); posted += counts[i++])
		post_sends(pair.a, source, posted, counts[i]);
	EXPECT_SENT(pair.a, 0, opcode_of(0));
	EXPECT_SENT(pair.a, 1, opcode_of(1));

	MUST(end_set_state(pair.a, IBV_QPS_ERR));
	for (size_t i = 2; i < posted; i++)
		EXPECT_WC(pair.a->send_cq, i, IBV_WC_WR_FLUSH_ERR);
	settle();
	EXPECT_EMPTY(pair.a->send_cq);
}

/* Goes round the ring, so that what a refusal leaves behind meets each kind of request. */
TEST(batch, refused_post_leaves_no_trace, 0)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
	};
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *source = buffer_new(local, SLOT);
	struct ibv_send_wr *excessive = wr_new(IBV_WR_SEND, 0, buffer_sge(source, 0, 1));
	struct pair pair;

	options.cap.max_send_wr = 4;
	pair = pair_with(&options);
	excessive->num_sge = local->attr.max_sge + 1;
	excessive->sg_list = zalloc(excessive->num_sge * sizeof(struct ibv_sge));
	for (int i = 0; i < excessive->num_sge; i++)
		excessive->sg_list[i] = buffer_sge(source, 0, 1);

	for (size_t i = 0; i < 16; i++) {
		if (i % 5 == 0)
			CHECK(try_send(pair.a, excessive));
		transfer(pair.a, pair.b, opcodes[i % COUNT_OF(opcodes)], 100 + i);
	}
}

/* Four completions wait in the CQ, at each place in its ring, while it grows and shrinks. */
TEST(batch, resize_at_each_position, F_CQ_RESIZE)
{
	struct buffer *source = buffer_new(local, 5 * SLOT), *target = buffer_new(peer, 5 * SLOT);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *sender;
	struct pair pair;

	options.cap.max_recv_sge = 2;
	sender = end_new(local, &options);
	options.recv_cq = cq_new(peer, 7);
	pair = pair_join(sender, end_new(peer, &options));

	for (int round = 0; round < 18; round++) {
		step("round %d", round);
		post_receives(pair.b, target, 5);
		post_sends(pair.a, source, 0, 4);
		for (size_t i = 0; i < 4; i++)
			EXPECT_SENT(pair.a, i, opcode_of(i));
		MUST(ibv_resize_cq(options.recv_cq, round % 2 ? 7 : 31));
		post_sends(pair.a, source, 4, 1);
		EXPECT_SENT(pair.a, 4, opcode_of(4));
		for (size_t i = 0; i < 5; i++)
			EXPECT_RECEIVED(pair.b, i, opcode_of(i), length_of(i));
		EXPECT_EMPTY(options.recv_cq);
		if (round % 2)
			transfer(pair.a, pair.b, IBV_WR_SEND, 1);
	}
}
