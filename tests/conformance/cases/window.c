// SPDX-License-Identifier: GPL-2.0
/* Memory windows and invalidation. @peer binds the windows, and @local uses them. */
#include "harness.h"

#define REGION 12000
#define START 1000
#define LENGTH 9000
#define READ_WRITE (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)
#define BIND_ID 50

struct window {
	struct pair pair;
	struct buffer *near, *far;
	struct ibv_mw *mw;
	__u32 rkey;
};

/* The region itself grants no remote access. */
static struct window window_new(enum ibv_mw_type type)
{
	struct window w = { .pair = pair_new(IBV_QPT_RC) };

	w.near = buffer_filled(local, LENGTH, 1);
	w.far = buffer_in(peer->pd, REGION, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	w.mw = OWN(MW, ibv_alloc_mw(peer->pd, type));
	w.rkey = w.mw->rkey;
	return w;
}

static void post_bind(struct window *w, const struct buffer *region, size_t start, size_t length,
		      unsigned int access)
{
	struct ibv_mw_bind bind = {
		.wr_id = BIND_ID,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { region->mr, (uintptr_t)region->data + start, length, access },
	};
	struct ibv_send_wr *wr = wr_new(IBV_WR_BIND_MW, BIND_ID, (struct ibv_sge){});

	if (w->mw->type == IBV_MW_TYPE_1) {
		MUST(ibv_bind_mw(w->pair.b->qp, w->mw, &bind));
		w->rkey = w->mw->rkey;
		return;
	}
	w->rkey = ibv_inc_rkey(w->rkey);
	wr->num_sge = 0;
	wr->bind_mw.mw = w->mw;
	wr->bind_mw.rkey = w->rkey;
	wr->bind_mw.bind_info = bind.bind_info;
	POST_SEND(w->pair.b, wr);
	/* For type 2, that is left to the program. */
	w->mw->rkey = w->rkey;
}

static void bind_window(struct window *w, size_t start, unsigned int access)
{
	post_bind(w, w->far, start, LENGTH, access);
	EXPECT_SENT(w->pair.b, BIND_ID, IBV_WR_BIND_MW);
}

static struct window window_bound(enum ibv_mw_type type, unsigned int access)
{
	struct window w = window_new(type);

	bind_window(&w, START, access);
	return w;
}

static struct ibv_send_wr *through(const struct window *w, enum ibv_wr_opcode opcode, size_t start)
{
	struct ibv_send_wr *wr = wr_rdma(opcode, 1, buffer_sge(w->near, 0, LENGTH), w->far, start);

	wr->wr.rdma.rkey = w->rkey;
	return wr;
}

static void expect_open(const struct window *w, size_t start)
{
	POST_SEND(w->pair.a, through(w, IBV_WR_RDMA_WRITE, start));
	EXPECT_SENT(w->pair.a, 1, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(w->far, start, LENGTH, 1);
	buffer_blank(w->near);
	POST_SEND(w->pair.a, through(w, IBV_WR_RDMA_READ, start));
	EXPECT_SENT(w->pair.a, 1, IBV_WR_RDMA_READ);
	CHECK_ONLY(w->near, 0, LENGTH, 1);
	buffer_blank(w->far);
}

static void expect_shut(const struct window *w, size_t start)
{
	expect_denied(w->pair, through(w, IBV_WR_RDMA_WRITE, start));
	CHECK_UNTOUCHED(w->far);
}

static void bounds(long type)
{
	for (int off = -1; off <= 1; off += 2) {
		struct window w = window_bound(type, READ_WRITE);

		step("%d bytes off", off);
		expect_open(&w, START);
		expect_denied(w.pair, through(&w, IBV_WR_RDMA_WRITE, START + off));
		/* No iWARP segment gives its message's length, so the first ones may have landed. */
		if (both_have(F_IWARP) && off > 0)
			memset(w.far->data + START + off, BLANK, LENGTH - off);
		CHECK_UNTOUCHED(w.far);
	}
}

TEST_WITH(window, type1_bounds, F_MW_TYPE1, bounds, IBV_MW_TYPE_1)
TEST_WITH(window, type2_bounds, F_MW_TYPE2, bounds, IBV_MW_TYPE_2)

static void rights(long type)
{
	struct window w = window_bound(type, IBV_ACCESS_REMOTE_READ);

	step("read only");
	expect_shut(&w, START);
	step("write only");
	w = window_bound(type, IBV_ACCESS_REMOTE_WRITE);
	expect_denied(w.pair, through(&w, IBV_WR_RDMA_READ, START));
	CHECK_ONLY(w.near, 0, LENGTH, 1);
	step("never bound");
	w = window_new(type);
	expect_shut(&w, START);
	step("deallocated");
	w = window_bound(type, READ_WRITE);
	release(w.mw);
	expect_shut(&w, START);
}

TEST_WITH(window, type1_rights, F_MW_TYPE1, rights, IBV_MW_TYPE_1)
TEST_WITH(window, type2_rights, F_MW_TYPE2, rights, IBV_MW_TYPE_2)

static void expect_bind_error(struct window *w, const struct buffer *region, size_t start)
{
	post_bind(w, region, start, LENGTH, READ_WRITE);
	EXPECT_WC(w->pair.b->send_cq, BIND_ID, IBV_WC_MW_BIND_ERR);
	EXPECT_STATE(w->pair.b, IBV_QPS_ERR);
}

static void bad_binds(long type)
{
	struct buffer *unbindable = buffer_new(peer, REGION);
	struct buffer *read_only = buffer_in(peer->pd, REGION, IBV_ACCESS_MW_BIND);
	struct window w = window_new(type);

	step("past the end of the region");
	expect_bind_error(&w, w.far, REGION - LENGTH + 1);
	step("a region that allows no windows");
	w = window_new(type);
	expect_bind_error(&w, unbindable, START);
	step("remote writes to a read-only region");
	w = window_new(type);
	expect_bind_error(&w, read_only, START);
}

TEST_WITH(window, type1_bad_binds, F_MW_TYPE1, bad_binds, IBV_MW_TYPE_1)
TEST_WITH(window, type2_bad_binds, F_MW_TYPE2, bad_binds, IBV_MW_TYPE_2)

TEST(window, type1_rebind_retires_the_old_key, F_MW_TYPE1)
{
	struct window w = window_bound(IBV_MW_TYPE_1, READ_WRITE);
	__u32 old = w.rkey;

	bind_window(&w, 2 * START, READ_WRITE);
	CHECK(w.rkey != old);
	expect_open(&w, 2 * START);
	w.rkey = old;
	expect_shut(&w, 2 * START);
}

TEST(window, type1_unbind, F_MW_TYPE1)
{
	struct window w = window_bound(IBV_MW_TYPE_1, READ_WRITE);

	post_bind(&w, w.far, START, 0, READ_WRITE);
	EXPECT_SENT(w.pair.b, BIND_ID, IBV_WR_BIND_MW);
	expect_shut(&w, START);
	release(w.far->mr);
}

TEST(window, type1_serves_every_qp_of_the_pd, F_MW_TYPE1)
{
	struct window w = window_bound(IBV_MW_TYPE_1, READ_WRITE);

	w.pair = pair_new(IBV_QPT_RC);
	expect_open(&w, START);
}

TEST(window, key_is_not_local, F_MW_TYPE1)
{
	struct window w = window_bound(IBV_MW_TYPE_1, READ_WRITE);
	struct ibv_sge sge = buffer_sge(w.far, START, 8);

	sge.lkey = w.rkey;
	POST_SEND(w.pair.b, wr_rdma(IBV_WR_RDMA_WRITE, 1, sge, w.near, 0));
	EXPECT_WC(w.pair.b->send_cq, 1, IBV_WC_LOC_PROT_ERR);
}

/* Either the region stays for the window's sake, or the window goes with it. */
TEST(window, deregistering_beneath, F_MW_TYPE1)
{
	struct window w = window_bound(IBV_MW_TYPE_1, READ_WRITE);
	struct ibv_send_wr *wr = through(&w, IBV_WR_RDMA_WRITE, START);

	if (ibv_dereg_mr(w.far->mr)) {
		expect_open(&w, START);
		return;
	}
	disown(w.far->mr);
	expect_denied(w.pair, wr);
	CHECK_UNTOUCHED(w.far);
}

TEST(window, type2_serves_only_its_qp, F_MW_TYPE2)
{
	struct window w = window_bound(IBV_MW_TYPE_2, READ_WRITE);

	w.pair = pair_new(IBV_QPT_RC);
	expect_shut(&w, START);
}

TEST(window, type2_cannot_be_bound_twice, F_MW_TYPE2)
{
	struct window w = window_bound(IBV_MW_TYPE_2, READ_WRITE);

	expect_bind_error(&w, w.far, START);
}

static struct ibv_send_wr *wr_invalidate(enum ibv_wr_opcode opcode, struct ibv_sge sge, __u32 rkey)
{
	struct ibv_send_wr *wr = wr_new(opcode, 2, sge);

	wr->num_sge = !!sge.length;
	wr->invalidate_rkey = rkey;
	return wr;
}

static void invalidate_locally(struct window *w)
{
	POST_SEND(w->pair.b, wr_invalidate(IBV_WR_LOCAL_INV, (struct ibv_sge){}, w->rkey));
	EXPECT_SENT(w->pair.b, 2, IBV_WR_LOCAL_INV);
}

static void invalidate_by_send(struct window *w)
{
	struct buffer *note = buffer_new(peer, LENGTH);
	struct ibv_wc wc;

	POST_RECV(w->pair.b, 2, buffer_sge(note, 0, LENGTH));
	POST_SEND(w->pair.a,
		  wr_invalidate(IBV_WR_SEND_WITH_INV, buffer_sge(w->near, 0, LENGTH), w->rkey));
	EXPECT_SENT(w->pair.a, 2, IBV_WR_SEND_WITH_INV);
	wc = EXPECT_RECEIVED(w->pair.b, 2, IBV_WR_SEND_WITH_INV, LENGTH);
	CHECK((wc.wc_flags & IBV_WC_WITH_INV) || has_bug(peer, BUG_NO_INV_FLAG));
	CHECK_EQ(wc.invalidated_rkey, w->rkey);
	CHECK_ONLY(note, 0, LENGTH, 1);
}

static void invalidation(long by_send)
{
	struct window w = window_new(IBV_MW_TYPE_2);

	for (int round = 1; round <= 2; round++) {
		bind_window(&w, round * START, READ_WRITE);
		expect_open(&w, round * START);
		if (by_send)
			invalidate_by_send(&w);
		else
			invalidate_locally(&w);
	}
	expect_shut(&w, 2 * START);
}

TEST_WITH(window, local_invalidate, F_MW_TYPE2, invalidation, false)
TEST_WITH(window, send_with_invalidate, F_MW_TYPE2 | F_SEND_INV, invalidation, true)

TEST(window, ordinary_region_cannot_be_invalidated, F_SEND_INV)
{
	struct buffer *near = buffer_filled(local, 8, 1), *far = buffer_new(peer, 8);
	struct ibv_send_wr *wr =
		wr_invalidate(IBV_WR_SEND_WITH_INV, buffer_sge(near, 0, 8), far->mr->rkey);
	struct pair pair = pair_new(IBV_QPT_RC);

	POST_RECV(pair.b, 2, buffer_sge(far, 0, 8));
	if (both_have(F_ACKS))
		expect_rejected(pair.a, wr);
	else
		POST_SEND(pair.a, wr);
	EXPECT_STATE(pair.b, IBV_QPS_ERR);

	buffer_blank(far);
	pair = pair_new(IBV_QPT_RC);
	POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(near, 0, 8), far, 0));
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(far, 0, 8, 1);
}
