// SPDX-License-Identifier: GPL-2.0
/* Each advertised size and depth works, and one more is refused. */
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

#define PIECE 10
#define INLINE_CEILING 4096
#define PERIOD (4 * MIB)
#define REACHABLE_COUNT 4096
/* What the kernel's own consumers and the harness may hold. */
#define COUNT_SLACK 32

static bool qp_possible(struct ibv_cq *cq, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .cap = cap, .qp_type = IBV_QPT_RC
	};
	struct ibv_qp *qp = ibv_create_qp(local->pd, &init);

	if (qp)
		MUST(ibv_destroy_qp(qp));
	return qp;
}

static int most_send_sges(void)
{
	return local->profile->send_sges ?: local->attr.max_sge;
}

TEST(limits, one_more_is_refused, 0)
{
	__u32 depth = local->attr.max_qp_wr, sges = local->profile->recv_sges ?: local->attr.max_sge;
	__u32 recv_depth = local->profile->recv_depth ?: local->attr.max_qp_wr;
	struct ibv_cq *cq = cq_new(local, 8);

	CHECK(qp_possible(cq, (struct ibv_qp_cap){ 1, local->profile->recv_depth ?: 1, 1, sges, 0 }));
	CHECK(!qp_possible(cq, (struct ibv_qp_cap){ 1, 1, most_send_sges() + 1, 1, 0 }));
	CHECK(!qp_possible(cq, (struct ibv_qp_cap){ 1, 1, 1, sges + 1, 0 }));
	if (has_bug(local, BUG_DEPTH_HIDDEN)) {
		CHECK(!qp_possible(cq, (struct ibv_qp_cap){ depth + 1, 1, sges, 1, 0 }));
		CHECK(!qp_possible(cq, (struct ibv_qp_cap){ 1, 2 * recv_depth, 1, sges, 0 }));
	} else {
		CHECK(!qp_possible(cq, (struct ibv_qp_cap){ depth + 1, 1, 1, 1, 0 }));
		CHECK(!qp_possible(cq, (struct ibv_qp_cap){ 1, recv_depth + 1, 1, 1, 0 }));
	}
	CHECK(!ibv_create_cq(local->context, local->attr.max_cqe + 1, NULL, NULL, 0));
	CHECK(!ibv_create_cq(local->context, 8, NULL, NULL, local->context->num_comp_vectors));
}

/* Only @local gets @options, so that the two devices' limits may differ. */
static struct pair lopsided_pair(const struct qp_options *options)
{
	struct qp_options plain = qp_defaults(IBV_QPT_RC);
	struct end *a = end_new(local, options);

	return pair_join(a, end_new(peer, &plain));
}

TEST(limits, queue_depth, SLOW)
{
	size_t depth = smaller(local->attr.max_qp_wr, peer->attr.max_qp_wr);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct batch *batch;
	struct end *a;
	size_t room;

	options.cap.max_send_wr = local->attr.max_qp_wr;
	a = end_new(local, &options);
	options = qp_defaults(IBV_QPT_RC);
	options.cap.max_recv_wr = peer->attr.max_qp_wr;
	batch = batch_new(pair_join(a, end_new(peer, &options)), depth);
	batch_post_receives(batch, depth);
	/* A queue can be deeper than the largest CQ. */
	room = batch->to->recv_cq->cqe;
	for (size_t at = 0; at < depth; at += room) {
		batch_post_sends(batch, smaller(room, depth - at), false);
		batch_expect_received(batch, smaller(room, depth - at));
	}
	for (size_t at = 0; at < depth; at += room)
		EXPECT_SENT(a, smaller(at + room, depth) - 1, IBV_WR_SEND);
}

TEST(limits, cq_size, SLOW)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair;

	options.one_cq = true;
	options.send_cq = cq_new(local, local->attr.max_cqe);
	CHECK(options.send_cq->cqe >= local->attr.max_cqe);
	pair = lopsided_pair(&options);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
	transfer(pair.b, pair.a, IBV_WR_SEND, 100);
}

/* Back to front, so that no two pieces can be merged. */
static struct ibv_sge *reversed_pieces(const struct buffer *buffer, int count)
{
	struct ibv_sge *sges = zalloc(count * sizeof(*sges));

	for (int i = 0; i < count; i++)
		sges[i] = buffer_sge(buffer, (count - 1 - i) * PIECE, PIECE);
	return sges;
}

static void check_reversed(struct buffer *buffer, int count)
{
	for (int i = 0; i < count; i++)
		CHECK_PATTERN(buffer->data + (count - 1 - i) * PIECE, PIECE, 1, i * PIECE);
	memset(buffer->data, BLANK, count * PIECE);
	CHECK_UNTOUCHED(buffer);
}

static struct ibv_send_wr *wr_pieces(enum ibv_wr_opcode opcode, const struct buffer *near,
				     int count, const struct buffer *far)
{
	struct ibv_send_wr *wr = wr_rdma(opcode, 1, (struct ibv_sge){}, far, 0);

	wr->sg_list = reversed_pieces(near, count);
	wr->num_sge = count;
	return wr;
}

TEST(limits, sges, 0)
{
	int most = local->attr.max_sge, most_read = local->attr.max_sge_rd ?: most;
	struct buffer *near = buffer_new(local, 128 * PIECE), *far = buffer_new(peer, 128 * PIECE);
	struct buffer *source = buffer_filled(local, 128 * PIECE, 1);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair;

	options.cap.max_send_sge = most_send_sges();
	options.cap.max_recv_sge = most;
	pair = lopsided_pair(&options);

	step("gathering");
	POST_SEND(pair.a, wr_pieces(IBV_WR_RDMA_WRITE, source, most_send_sges(), far));
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	check_reversed(far, most_send_sges());

	step("scattering a READ");
	pattern_fill(far->data, far->size, 1, 0);
	POST_SEND(pair.a, wr_pieces(IBV_WR_RDMA_READ, near, most_read, far));
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_READ);
	check_reversed(near, most_read);

	step("scattering a SEND");
	MUST(try_recv_list(pair.a, 1, reversed_pieces(near, most), most));
	POST_SEND(pair.b, wr_new(IBV_WR_SEND, 1, buffer_sge(far, 0, most * PIECE)));
	EXPECT_RECEIVED(pair.a, 1, IBV_WR_SEND, most * PIECE);
	check_reversed(near, most);

	step("one more than the QP takes");
	expect_rejected(pair.a,
			wr_pieces(IBV_WR_RDMA_WRITE, source, pair.a->cap.max_send_sge + 1, far));
}

/* No verb reports this limit, so programs find it by trial, as this does. */
static __u32 most_inline(void)
{
	struct ibv_cq *cq = cq_new(local, 8);
	__u32 works = 0, fails = INLINE_CEILING;

	while (fails - works > 1) {
		__u32 middle = (works + fails) / 2;

		if (qp_possible(cq, (struct ibv_qp_cap){ 4, 4, 1, 1, middle }))
			works = middle;
		else
			fails = middle;
	}
	return works;
}

TEST(limits, inline_data, 0)
{
	struct buffer *near = buffer_filled(local, INLINE_CEILING, 1);
	struct buffer *far = buffer_new(peer, INLINE_CEILING);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct ibv_send_wr *wr;
	struct pair pair;

	options.cap.max_inline_data = most_inline();
	if (local->profile->limits.max_inline)
		CHECK_EQ(options.cap.max_inline_data, local->profile->limits.max_inline);
	pair = lopsided_pair(&options);
	CHECK(pair.a->cap.max_inline_data >= options.cap.max_inline_data);

	wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(near, 0, pair.a->cap.max_inline_data),
		     far, 0);
	wr->send_flags |= IBV_SEND_INLINE;
	POST_SEND(pair.a, wr);
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	wr->sg_list->length++;
	expect_rejected(pair.a, wr);
	CHECK_ONLY(far, 0, pair.a->cap.max_inline_data, 1);
}

static void check_read_depth(struct end *end, enum ibv_qp_state state, int most)
{
	struct ibv_qp_attr attr;
	int mask = end_transition(end, end, state, &attr);
	__u8 *depth = state == IBV_QPS_RTR ? &attr.max_dest_rd_atomic : &attr.max_rd_atomic;

	if (most < UINT8_MAX) {
		*depth = most + 1;
		CHECK_EQ(error_of(ibv_modify_qp(end->qp, &attr, mask)), EINVAL);
	}
	*depth = smaller(most, UINT8_MAX);
	MUST(ibv_modify_qp(end->qp, &attr, mask));
}

/* queue/reads_most_at_a_time puts these depths to work. */
TEST(limits, read_depth, F_BY_HAND)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *end = end_new(local, &options);

	end_advance(end, end, IBV_QPS_INIT);
	check_read_depth(end, IBV_QPS_RTR, local->attr.max_qp_rd_atom);
	check_read_depth(end, IBV_QPS_RTS, local->attr.max_qp_init_rd_atom);
}

/*
 * A large region in little memory: every period is the same pages, except the
 * last, whose contents show that the message ran to its end.
 */
static struct buffer *aliased_buffer(const struct side *side, size_t size)
{
	struct buffer *buffer = zalloc(sizeof(*buffer));
	int fd = memfd_create("aliased", 0);

	MUST(ftruncate(fd, 2 * PERIOD));
	buffer->size = size;
	buffer->mapped = (size + PERIOD - 1) / PERIOD * PERIOD;
	buffer->mapping = mmap(NULL, buffer->mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(buffer->mapping != MAP_FAILED);
	own(OWN_BUFFER, buffer);
	for (size_t at = 0; at < buffer->mapped; at += PERIOD)
		CHECK(mmap(buffer->mapping + at, PERIOD, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd,
			   at + PERIOD < buffer->mapped ? 0 : PERIOD) != MAP_FAILED);
	close(fd);
	buffer->data = buffer->mapping;
	buffer->mr = OWN(MR, ibv_reg_mr(side->pd, buffer->data, size, ACCESS_RW));
	return buffer;
}

/* In two SGEs, since some formats cannot express one of 2 GiB. */
static struct ibv_send_wr *wr_halves(const struct buffer *near, size_t length,
				     const struct buffer *far)
{
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, (struct ibv_sge){}, far, 0);

	wr->sg_list = zalloc(2 * sizeof(*wr->sg_list));
	wr->sg_list[0] = buffer_sge(near, 0, length / 2);
	wr->sg_list[1] = buffer_sge(near, length / 2, length - length / 2);
	wr->num_sge = 2;
	return wr;
}

TEST(huge, message_size, ON_REQUEST)
{
	size_t most = local->port.max_msg_sz, tail = most % PERIOD ?: PERIOD;
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *near, *far;
	struct pair pair;

	if (most > peer->port.max_msg_sz)
		skip("the peer's messages are shorter");
	options.cap.max_send_sge = 2;
	pair = lopsided_pair(&options);
	near = aliased_buffer(local, most + 1);
	far = aliased_buffer(peer, most);
	pattern_fill(near->data, PERIOD, 1, 0);
	pattern_fill(near->data + most - tail, tail, 1, 0);

	POST_SEND(pair.a, wr_halves(near, most, far));
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	CHECK_PATTERN(far->data, PERIOD, 1, 0);
	CHECK_PATTERN(far->data + most - tail, tail, 1, 0);
	if (!try_send(pair.a, wr_halves(near, most + 1, far)))
		EXPECT_WC(pair.a->send_cq, 1, IBV_WC_LOC_LEN_ERR);
}

static void *make_one(enum kind kind, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr qp = {
		.send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1, 0 }, .qp_type = IBV_QPT_RC
	};
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_ah_attr path = side_path(local, peer);

	switch (kind) {
	case OWN_QP:
		return ibv_create_qp(local->pd, &qp);
	case OWN_CQ:
		return ibv_create_cq(local->context, 1, NULL, NULL, 0);
	case OWN_SRQ:
		return ibv_create_srq(local->pd, &srq);
	default:
		return ibv_create_ah(local->pd, &path);
	}
}

static void exhaust(enum kind kind, int most)
{
	struct ibv_cq *cq = cq_new(local, 8);
	void *object, *last = NULL;
	int count = 0;

	if (!most || most > REACHABLE_COUNT)
		skip("a limit of %d is not one to reach here", most);
	while ((object = make_one(kind, cq))) {
		last = own(kind, object);
		CHECK(++count <= most);
	}
	if (count < most - COUNT_SLACK)
		FAIL("only %d of %d could be made: %s", count, most, strerror(errno));
	release(last);
	own(kind, MADE(make_one(kind, cq)));
}

TEST(huge, qp_count, ON_REQUEST)
{
	exhaust(OWN_QP, local->attr.max_qp);
}

TEST(huge, cq_count, ON_REQUEST)
{
	exhaust(OWN_CQ, local->attr.max_cq);
}

TEST(huge, srq_count, ON_REQUEST | F_SRQ)
{
	exhaust(OWN_SRQ, local->attr.max_srq);
}

TEST(huge, ah_count, ON_REQUEST | F_UD)
{
	exhaust(OWN_AH, local->attr.max_ah);
}
