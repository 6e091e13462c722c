// SPDX-License-Identifier: GPL-2.0
/*
 * The classic mistakes go wrong under the default setting: among a QP's first requests, after
 * a pause, and in a hot loop. Their twins, which wait for the completion, never do.
 */
#include <unistd.h>

#include "strict.h"

#define FIRST_REQUESTS 20
#define HOT_REQUESTS 1000
#define PAUSE_US 11000

struct scene {
	struct pair pair;
	struct buffer *near, *far, *spare;
	struct ibv_send_wr *wr, *second;
	__u64 tag;
	bool broken;
};

struct mistake {
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
	int requests;		/* of each attempt */
	/* Return: whether the result was wrong. */
	bool (*attempt)(struct scene *s, bool careless);
};

static void await_send(struct scene *s)
{
	EXPECT_WC(s->pair.a->send_cq, 1, IBV_WC_SUCCESS);
}

static bool reuse_buffer(struct scene *s, bool careless)
{
	size_t header = s->pair.a->ah ? GRH_BYTES : 0;

	POST_RECV(s->pair.b, 2, buffer_sge(s->far, 0, header + BYTES));
	pattern_fill(s->near->data, BYTES, s->tag, 0);
	POST_SEND(s->pair.a, s->wr);
	if (!careless)
		await_send(s);
	memset(s->near->data, 0, BYTES);
	if (careless)
		await_send(s);
	EXPECT_WC(s->pair.b->recv_cq, 2, IBV_WC_SUCCESS);
	return !has_pattern(s->far->data + header, BYTES, s->tag);
}

static bool use_result(struct scene *s, bool careless)
{
	bool reads = s->wr->opcode == IBV_WR_RDMA_READ, stale;
	__u8 seen[BYTES];

	pattern_fill((reads ? s->far : s->near)->data, BYTES, s->tag, 0);
	POST_SEND(s->pair.a, s->wr);
	if (!careless)
		await_send(s);
	memcpy(seen, (reads ? s->near : s->far)->data, BYTES);
	stale = !has_pattern(seen, BYTES, s->tag);
	if (careless)
		await_send(s);
	return stale;
}

static bool deregister(struct scene *s, bool careless)
{
	struct ibv_mr *mr = MADE(ibv_reg_mr(local->pd, s->near->data, BYTES, ACCESS_RW));
	struct ibv_wc wc = {};

	pattern_fill(s->near->data, BYTES, s->tag, 0);
	s->wr->sg_list->lkey = mr->lkey;
	POST_SEND(s->pair.a, s->wr);
	if (!careless)
		wc = NEXT_WC(s->pair.a->send_cq);
	MUST(ibv_dereg_mr(mr));
	if (careless)
		wc = NEXT_WC(s->pair.a->send_cq);
	s->broken = wc.status != IBV_WC_SUCCESS;
	if (s->broken)
		CHECK_EQ(wc.status, IBV_WC_LOC_PROT_ERR);
	else
		CHECK_PATTERN(s->far->data, BYTES, s->tag, 0);
	return s->broken;
}

static bool forward_read(struct scene *s, bool careless)
{
	POST_RECV(s->pair.b, 2, buffer_sge(s->spare, 0, BYTES));
	pattern_fill(s->far->data, BYTES, s->tag, 0);
	s->second->send_flags = IBV_SEND_SIGNALED | (careless ? 0 : IBV_SEND_FENCE);
	POST_SEND(s->pair.a, s->wr);
	POST_SEND(s->pair.a, s->second);
	await_send(s);
	await_send(s);
	EXPECT_WC(s->pair.b->recv_cq, 2, IBV_WC_SUCCESS);
	return !has_pattern(s->spare->data, BYTES, s->tag);
}

static bool destroy_qp(struct scene *s, bool careless)
{
	pattern_fill(s->near->data, BYTES, s->tag, 0);
	POST_SEND(s->pair.a, s->wr);
	if (careless)
		release(s->pair.a->qp);
	else
		await_send(s);
	s->broken = careless;
	return !has_pattern(s->far->data, BYTES, s->tag);
}

static const struct mistake mistakes[] = {
	{ IBV_QPT_RC, IBV_WR_SEND, 1, reuse_buffer },
	{ IBV_QPT_UD, IBV_WR_SEND, 1, reuse_buffer },
	{ IBV_QPT_RC, IBV_WR_RDMA_READ, 1, use_result },
	{ IBV_QPT_RC, IBV_WR_RDMA_WRITE, 1, use_result },
	{ IBV_QPT_RC, IBV_WR_RDMA_WRITE, 1, deregister },
	{ IBV_QPT_RC, IBV_WR_RDMA_READ, 2, forward_read },
	{ IBV_QPT_RC, IBV_WR_RDMA_WRITE, 1, destroy_qp },
};

static struct scene scene_new(const struct mistake *mistake)
{
	struct scene s = { .pair = pair_new(mistake->type) };

	s.near = buffer_new(local, BYTES);
	s.far = buffer_new(peer, GRH_BYTES + BYTES);
	s.spare = buffer_new(peer, BYTES);
	s.wr = wr_rdma(mistake->opcode, 1, buffer_sge(s.near, 0, BYTES), s.far, 0);
	s.second = wr_new(IBV_WR_SEND, 1, buffer_sge(s.near, 0, BYTES));
	return s;
}

/* Return: whether any of the attempts within so many @requests went wrong. */
static bool goes_wrong(const struct mistake *mistake, struct scene *s, bool careless, int requests)
{
	for (; requests > 0 && !s->broken; requests -= mistake->requests) {
		s->tag++;
		if (mistake->attempt(s, careless))
			return true;
	}
	return false;
}

enum moment { AT_FIRST, AFTER_PAUSE, WHEN_HOT };

static void expose(const struct mistake *mistake, enum moment moment)
{
	static const int requests[] = { FIRST_REQUESTS, 1, HOT_REQUESTS };
	size_t mark = owned_mark();
	struct scene s = scene_new(mistake);

	if (moment != AT_FIRST)
		CHECK(!goes_wrong(mistake, &s, false, FIRST_REQUESTS + 2 + random_below(20)));
	if (moment == AFTER_PAUSE)
		usleep(PAUSE_US);
	CHECK(goes_wrong(mistake, &s, true, requests[moment]));
	release_since(mark);
}

static void late(long index)
{
	static const char *const moments[] = { "at first", "after a pause", "in a hot loop" };
	const struct mistake *mistake = &mistakes[index];
	enum moment last = mistake->attempt == destroy_qp ? AFTER_PAUSE : WHEN_HOT;
	struct scene twin = scene_new(mistake);

	for (int run = 0; run < runs(); run++) {
		/* The later moments take hundreds of requests to reach. */
		enum moment until = run % 10 ? AT_FIRST : last;

		for (enum moment moment = AT_FIRST; moment <= until; moment++) {
			step("run %d, %s", run + 1, moments[moment]);
			expose(mistake, moment);
		}
		step("run %d, the twin", run + 1);
		CHECK(!goes_wrong(mistake, &twin, false, run ? FIRST_REQUESTS : HOT_REQUESTS));
	}
}

TEST_WITH(late, reuse_rc, 0, late, 0)
TEST_WITH(late, reuse_ud, F_UD, late, 1)
TEST_WITH(late, early_read, 0, late, 2)
TEST_WITH(late, early_write, F_ACKS, late, 3)
TEST_WITH(late, deregister, 0, late, 4)
TEST_WITH(late, no_fence, 0, late, 5)
TEST_WITH(late, destroy, F_ACKS, late, 6)

/* With strict=off and trapped doorbells, a request is done when its post returns. */
TEST(off, hides_them, ON_REQUEST)
{
	for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
		struct scene s = scene_new(&mistakes[i]);

		CHECK(!goes_wrong(&mistakes[i], &s, true, FIRST_REQUESTS));
	}
}
