// SPDX-License-Identifier: GPL-2.0
/* Under strict=on, what the specification leaves unordered comes in either order. */
#include "strict.h"

#define MAX_TRIES 400
#define BOTH 3

/* Return: a bit for which of the two completions of @cq, with the ids 0 and 1, came first. */
static int first_of_two(struct ibv_cq *cq)
{
	struct ibv_wc first = NEXT_WC(cq);

	CHECK_EQ(first.status, IBV_WC_SUCCESS);
	EXPECT_WC(cq, !first.wr_id, IBV_WC_SUCCESS);
	return 1 << first.wr_id;
}

TEST(order, two_qps, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *near = buffer_filled(local, BYTES, 1), *far = buffer_new(peer, 2 * BYTES);
	struct end *peers[] = { end_new(peer, &options), end_new(peer, &options) }, *ends[2];
	int seen = 0;

	options.send_cq = cq_new(local, 8);
	for (int i = 0; i < 2; i++)
		ends[i] = pair_join(end_new(local, &options), peers[i]).a;
	for (int tries = 0; seen != BOTH && tries < MAX_TRIES; tries++) {
		for (int i = 0; i < 2; i++)
			POST_SEND(ends[i], wr_rdma(IBV_WR_RDMA_WRITE, i, buffer_sge(near, 0, BYTES),
						   far, i * BYTES));
		seen |= first_of_two(options.send_cq);
	}
	CHECK_EQ(seen, BOTH);
}

TEST(order, reply_and_send_completion, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *near = buffer_filled(local, 2 * BYTES, 1), *far = buffer_new(peer, BYTES);
	struct pair pair;
	int seen = 0;

	options.one_cq = true;
	pair = pair_with(&options);
	for (int tries = 0; seen != BOTH && tries < MAX_TRIES; tries++) {
		POST_RECV(pair.a, 1, buffer_sge(near, BYTES, BYTES));
		POST_RECV(pair.b, 2, buffer_sge(far, 0, BYTES));
		POST_SEND(pair.a, wr_new(IBV_WR_SEND, 0, buffer_sge(near, 0, BYTES)));
		EXPECT_WC(pair.b->recv_cq, 2, IBV_WC_SUCCESS);
		POST_SEND(pair.b, wr_new(IBV_WR_SEND, 3, buffer_sge(far, 0, BYTES)));
		seen |= first_of_two(pair.a->send_cq);
		EXPECT_WC(pair.b->send_cq, 3, IBV_WC_SUCCESS);
		CHECK_PATTERN(near->data + BYTES, BYTES, 1, 0);
	}
	CHECK_EQ(seen, BOTH);
}

/* Return: whether the last byte of @writes WRITEs was ever seen before all the others. */
static bool last_byte_overtakes(unsigned int access, int writes, int tries)
{
	struct buffer *near = buffer_filled(local, BYTES, 1);
	struct buffer *far = buffer_in(peer->pd, BYTES, ACCESS_RW | access);
	struct pair pair = pair_new(IBV_QPT_RC);
	size_t length = BYTES / writes;
	bool early = false;

	while (!early && tries--) {
		struct patience patience = {};

		buffer_blank(far);
		for (int i = 0; i < writes; i++)
			POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, i,
						  buffer_sge(near, i * length, length), far,
						  i * length));
		while (__atomic_load_n(&far->data[BYTES - 1], __ATOMIC_ACQUIRE) == BLANK)
			CHECK(keep_waiting(&patience));
		early = !has_pattern(far->data, BYTES, 1);
		for (int i = 0; i < writes; i++)
			EXPECT_WC(pair.a->send_cq, i, IBV_WC_SUCCESS);
		CHECK_ONLY(far, 0, BYTES, 1);
	}
	return early;
}

static void relaxed(long writes)
{
	CHECK(last_byte_overtakes(IBV_ACCESS_RELAXED_ORDERING, writes, MAX_TRIES));
	CHECK(!last_byte_overtakes(0, writes, 30));
}

TEST_WITH(order, relaxed_within_write, 0, relaxed, 1)
TEST_WITH(order, relaxed_between_writes, 0, relaxed, 4)
