// SPDX-License-Identifier: GPL-2.0
/* Compare-and-swap and fetch-and-add. */
#include "harness.h"

#define SWAP IBV_WR_ATOMIC_CMP_AND_SWP
#define ADD IBV_WR_ATOMIC_FETCH_AND_ADD
#define WORD sizeof(__u64)
#define ADDERS 3
#define ADDS 30

static struct pair atomic_pair(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.access |= IBV_ACCESS_REMOTE_ATOMIC;
	return pair_with(&options);
}

static struct buffer *atomic_buffer(size_t size)
{
	return buffer_in(peer->pd, size, ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC);
}

static __u64 *words(const struct buffer *buffer)
{
	return (__u64 *)buffer->data;
}

TEST(atomic, values, F_ATOMIC)
{
	static const struct {
		enum ibv_wr_opcode opcode;
		__u64 before, compare_add, swap, after;
	} rows[] = {
		{ ADD, 0x0102030405060708, 0x1020304050607080, 0, 0x1122334455667788 },
		{ ADD, 0xffffffff, 1, 0, 0x100000000 },
		{ ADD, -1ULL, 3, 0, 2 },
		{ ADD, 7, 0, 9, 7 },
		{ SWAP, 0x0102030405060708, 0x0102030405060708, 0x8877665544, 0x8877665544 },
		{ SWAP, 0x100000005, 5, 9, 0x100000005 },
		{ SWAP, 0x100000005, 0x100000004, 9, 0x100000005 },
	};
	struct buffer *near = buffer_new(local, WORD), *far = atomic_buffer(WORD);
	struct pair pair = atomic_pair();

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct ibv_send_wr *wr = wr_atomic(rows[i].opcode, i, buffer_sge(near, 0, WORD),
						   far, 0);

		step("row %zu", i);
		*words(far) = rows[i].before;
		wr->wr.atomic.compare_add = rows[i].compare_add;
		wr->wr.atomic.swap = rows[i].swap;
		POST_SEND(pair.a, wr);
		EXPECT_SENT(pair.a, i, rows[i].opcode);
		CHECK_EQ(*words(near), rows[i].before);
		CHECK_EQ(*words(far), rows[i].after);
	}
	memset(near->data, BLANK, WORD);
	memset(far->data, BLANK, WORD);
	CHECK_UNTOUCHED(near);
	CHECK_UNTOUCHED(far);
}

/* Each value is handed out once, also when a request has to be repeated. */
TEST(atomic, shared_counter, F_ATOMIC | BOTH_ROLES)
{
	struct buffer *near = buffer_new(local, ADDERS * ADDS * WORD), *far = atomic_buffer(WORD);
	bool seen[ADDERS * ADDS] = {};
	struct pair pairs[ADDERS];

	*words(far) = 0;
	for (int i = 0; i < ADDERS; i++)
		pairs[i] = atomic_pair();
	for (int id = 0; id < ADDERS * ADDS; id++) {
		struct ibv_sge result = buffer_sge(near, id * WORD, WORD);
		struct ibv_send_wr *wr = wr_atomic(ADD, id, result, far, 0);

		wr->wr.atomic.compare_add = 1;
		POST_SEND(pairs[id % ADDERS].a, wr);
	}
	for (int id = 0; id < ADDERS * ADDS; id++) {
		__u64 value;

		EXPECT_SENT(pairs[id % ADDERS].a, id, ADD);
		value = words(near)[id];
		CHECK(value < ADDERS * ADDS && !seen[value]);
		CHECK(id < ADDERS || value > words(near)[id - ADDERS]);
		seen[value] = true;
	}
	CHECK_EQ(*words(far), ADDERS * ADDS);
}

static struct ibv_send_wr *add_one(const struct buffer *near, const struct buffer *far, size_t at)
{
	struct ibv_send_wr *wr = wr_atomic(ADD, 1, buffer_sge(near, 0, near->size), far, at);

	wr->wr.atomic.compare_add = 1;
	return wr;
}

TEST(atomic, misaligned, F_ATOMIC)
{
	struct buffer *near = buffer_new(local, WORD), *far = atomic_buffer(2 * WORD);
	struct pair pair = atomic_pair();

	POST_SEND(pair.a, add_one(near, far, 4));
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_REM_INV_REQ_ERR);
	EXPECT_EVENT(peer, IBV_EVENT_QP_REQ_ERR, pair.b->qp);
	EXPECT_STATE(pair.b, IBV_QPS_ERR);
	CHECK_UNTOUCHED(near);
	CHECK_UNTOUCHED(far);
}

TEST(atomic, denied, F_ATOMIC)
{
	struct buffer *near = buffer_new(local, WORD);
	struct buffer *plain = buffer_new(peer, WORD), *far = atomic_buffer(2 * WORD - 1);

	step("a region without the right");
	expect_denied(atomic_pair(), add_one(near, plain, 0));
	step("a word that ends outside the region");
	expect_denied(atomic_pair(), add_one(near, far, WORD));
	step("a QP without the right");
	expect_rejected(pair_new(IBV_QPT_RC).a, add_one(near, far, 0));
	CHECK_UNTOUCHED(near);
	CHECK_UNTOUCHED(plain);
	CHECK_UNTOUCHED(far);
}

TEST(atomic, bad_place_for_the_result, F_ATOMIC)
{
	struct buffer *read_only = buffer_in(local->pd, WORD, 0), *half = buffer_new(local, 4);
	struct buffer *far = atomic_buffer(WORD);
	struct pair pair = atomic_pair();

	POST_SEND(pair.a, add_one(read_only, far, 0));
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_LOC_PROT_ERR);
	expect_rejected(atomic_pair().a, add_one(half, far, 0));
	CHECK_UNTOUCHED(read_only);
	CHECK_UNTOUCHED(half);
}
