// SPDX-License-Identifier: GPL-2.0
/* Exact errors: the right status on the right request, and no stray byte. */
#include "harness.h"

/* Fits the narrowest key field, and names no region that a case makes. */
#define WILD_KEY 0x01f3dc55

enum fault {
	WILD, WRONG_TAG, ZERO_KEY, STALE_KEY, OTHER_PD, BEFORE_START, PAST_END, WRAPS_AROUND,
	NO_RIGHT, FAULTS
};

static const char *const fault_names[FAULTS] = {
	"an unknown key", "a key with the wrong tag", "key 0", "a deregistered key",
	"a key of another PD", "a byte before the start", "a byte past the end",
	"a range that wraps around", "a region without the right",
};

/* A range, several packets long, that has one thing wrong with it. */
struct faulty {
	struct buffer *buffer;
	struct ibv_sge sge;
};

static struct faulty faulty_new(const struct side *side, enum fault fault, unsigned int right,
				bool remote)
{
	struct ibv_pd *pd = fault == OTHER_PD ? OWN(PD, ibv_alloc_pd(side->context)) : side->pd;
	unsigned int access = ACCESS_RW;
	size_t length = 2 * mtu_bytes(common_mtu()) + 8;
	struct buffer *buffer;
	struct ibv_sge sge;

	if (fault == NO_RIGHT)
		access = right == IBV_ACCESS_LOCAL_WRITE ? 0 : access & ~right;
	buffer = buffer_in(pd, length, access);
	sge = buffer_sge(buffer, 0, length);
	if (remote)
		sge.lkey = buffer->mr->rkey;

	if (fault == WILD)
		sge.lkey = WILD_KEY;
	else if (fault == WRONG_TAG)
		sge.lkey ^= 0x40;
	else if (fault == ZERO_KEY)
		sge.lkey = 0;
	else if (fault == STALE_KEY)
		release(buffer->mr);
	else if (fault == BEFORE_START)
		sge.addr--;
	else if (fault == PAST_END)
		sge.addr++;
	else if (fault == WRAPS_AROUND)
		sge.addr = -8ULL;
	return (struct faulty){ buffer, sge };
}

/* A pair with room to spare at both ends, made before any key goes stale. */
struct scene {
	struct pair pair;
	struct buffer *near, *far;
};

static struct scene scene_new(void)
{
	size_t room = 3 * mtu_bytes(common_mtu());
	struct scene scene = { .pair = pair_new(IBV_QPT_RC) };

	scene.near = buffer_filled(local, room, 1);
	scene.far = buffer_new(peer, room);
	return scene;
}

static struct ibv_send_wr *small_write(const struct scene *scene, __u64 id, size_t length)
{
	return wr_rdma(IBV_WR_RDMA_WRITE, id, buffer_sge(scene->near, 0, length), scene->far, 0);
}

/* An iWARP requester is done with a SEND or WRITE before the responder has judged it. */
static bool fails_unnoticed(const struct ibv_send_wr *wr, enum ibv_wc_status status)
{
	return !both_have(F_ACKS) && wr->opcode != IBV_WR_RDMA_READ && status != IBV_WC_LOC_PROT_ERR;
}

/* Request 2 fails, signalled or not. Request 1 is carried out, and the rest flush in order. */
static void fail_in_the_middle(const struct scene *scene, struct ibv_send_wr *culprit,
			       enum ibv_wc_status status)
{
	struct ibv_send_wr *first = small_write(scene, 1, 8);
	struct end *end = scene->pair.a;

	first->next = culprit;
	culprit->wr_id = 2;
	culprit->send_flags = 0;
	culprit->next = small_write(scene, 3, 16);
	culprit->next->send_flags = 0;
	culprit->next->next = small_write(scene, 4, 24);
	POST_RECV(end, 10, buffer_sge(scene->near, 0, 8));
	POST_RECV(end, 11, buffer_sge(scene->near, 0, 8));
	POST_SEND(end, first);

	EXPECT_SENT(end, 1, IBV_WR_RDMA_WRITE);
	if (fails_unnoticed(culprit, status)) {
		while (NEXT_WC(end->send_cq).wr_id != 4)
			;
	} else {
		CHECK_EQ(EXPECT_WC(end->send_cq, 2, status).qp_num, end->qp->qp_num);
		EXPECT_FLUSHED(end, end->send_cq, 3, 2);
	}
	EXPECT_FLUSHED(end, end->recv_cq, 10, 2);
	EXPECT_STATE(end, IBV_QPS_ERR);
	EXPECT_EMPTY(end->send_cq);
	EXPECT_EMPTY(end->recv_cq);
	/*
	 * A READ's lkey is checked when its response arrives, and later requests have left by then.
	 * An iWARP responder may also place them before it turns to the READ.
	 */
	if (culprit->opcode == IBV_WR_RDMA_READ &&
	    (status == IBV_WC_LOC_PROT_ERR || side_is_iwarp(peer)))
		CHECK_PATTERN(scene->far->data, 8, 1, 0);
	else
		CHECK_ONLY(scene->far, 0, 8, 1);
}

static void try_all_faults(void (*try)(enum ibv_wr_opcode opcode, enum fault fault),
			   enum ibv_wr_opcode opcode, int last)
{
	for (int fault = 0; fault <= last; fault++) {
		size_t mark = owned_mark();

		step("%s with %s", opcode_name(opcode), fault_names[fault]);
		try(opcode, fault);
		release_since(mark);
	}
}

static void local_fault(enum ibv_wr_opcode opcode, enum fault fault)
{
	struct scene scene = scene_new();
	struct faulty bad = faulty_new(local, fault, IBV_ACCESS_LOCAL_WRITE, false);

	if (opcode == IBV_WR_SEND)
		POST_RECV(scene.pair.b, 20, buffer_sge(scene.far, 0, scene.far->size));
	fail_in_the_middle(&scene, wr_rdma(opcode, 2, bad.sge, scene.far, 0), IBV_WC_LOC_PROT_ERR);
	CHECK_UNTOUCHED(bad.buffer);
	/* An iWARP QP that fails takes its connection with it. */
	if (side_is_iwarp(peer) && opcode == IBV_WR_SEND)
		EXPECT_FLUSHED(scene.pair.b, scene.pair.b->recv_cq, 20, 1);
	EXPECT_EMPTY(scene.pair.b->recv_cq);
	EXPECT_STATE(scene.pair.b, side_is_iwarp(peer) ? IBV_QPS_ERR : IBV_QPS_RTS);
}

TEST(errors, local_send, 0)
{
	try_all_faults(local_fault, IBV_WR_SEND, WRAPS_AROUND);
}

TEST(errors, local_write, 0)
{
	try_all_faults(local_fault, IBV_WR_RDMA_WRITE, WRAPS_AROUND);
}

TEST(errors, local_read, 0)
{
	try_all_faults(local_fault, IBV_WR_RDMA_READ, NO_RIGHT);
}

static void remote_fault(enum ibv_wr_opcode opcode, enum fault fault)
{
	int right = opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
	struct scene scene = scene_new();
	struct faulty bad = faulty_new(peer, fault, right, true);
	struct ibv_send_wr *wr = wr_new(opcode, 2, buffer_sge(scene.near, 32, bad.sge.length));
	struct end *responder = scene.pair.b;

	wr->wr.rdma.remote_addr = bad.sge.addr;
	wr->wr.rdma.rkey = bad.sge.lkey;
	POST_RECV(responder, 20, buffer_sge(scene.far, 0, 8));
	fail_in_the_middle(&scene, wr, IBV_WC_REM_ACCESS_ERR);
	CHECK_UNTOUCHED(bad.buffer);
	CHECK_ONLY(scene.near, 0, scene.near->size, 1);
	EXPECT_EVENT(peer, IBV_EVENT_QP_ACCESS_ERR, responder->qp);
	EXPECT_FLUSHED(responder, responder->recv_cq, 20, 1);
	EXPECT_STATE(responder, IBV_QPS_ERR);
	EXPECT_NO_EVENT(peer);
}

TEST(errors, remote_write, 0)
{
	try_all_faults(remote_fault, IBV_WR_RDMA_WRITE, NO_RIGHT);
}

TEST(errors, remote_read, 0)
{
	try_all_faults(remote_fault, IBV_WR_RDMA_READ, NO_RIGHT);
}

/* An operation that the QP does not allow is an invalid request, whatever the key allows. */
static void qp_without_right(long opcode)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *near = buffer_filled(local, 8, 1), *far = buffer_new(peer, 8);
	struct pair pair;

	options.access = opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_WRITE :
						      IBV_ACCESS_REMOTE_READ;
	pair = pair_with(&options);
	if (has_quirk(peer, Q_QP_ALWAYS_OPEN)) {
		transfer(pair.a, pair.b, opcode, 8);
		return;
	}
	POST_SEND(pair.a, wr_rdma(opcode, 1, buffer_sge(near, 0, 8), far, 0));
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_REM_INV_REQ_ERR);
	EXPECT_EVENT(peer, IBV_EVENT_QP_REQ_ERR, pair.b->qp);
	EXPECT_STATE(pair.b, IBV_QPS_ERR);
	CHECK_UNTOUCHED(far);
	CHECK_ONLY(near, 0, 8, 1);
}

TEST_WITH(errors, qp_forbids_write, F_BY_HAND, qp_without_right, IBV_WR_RDMA_WRITE)
TEST_WITH(errors, qp_forbids_read, F_BY_HAND, qp_without_right, IBV_WR_RDMA_READ)

/* The completion reports the error, so no event does, but for the end of a connection. */
static void expect_receive_failed(struct end *end, enum ibv_wc_status status)
{
	CHECK_EQ(EXPECT_WC(end->recv_cq, 20, status).qp_num, end->qp->qp_num);
	EXPECT_FLUSHED(end, end->recv_cq, 21, 1);
	EXPECT_STATE(end, IBV_QPS_ERR);
	if (!side_is_iwarp(end->side))
		EXPECT_NO_EVENT(end->side);
}

static void receive_fault(enum ibv_wr_opcode opcode, enum fault fault)
{
	struct scene scene = scene_new();
	struct faulty bad = faulty_new(peer, fault, IBV_ACCESS_LOCAL_WRITE, false);
	struct buffer *buffer = bad.buffer;

	POST_RECV(scene.pair.b, 20, bad.sge);
	POST_RECV(scene.pair.b, 21, buffer_sge(scene.far, 0, scene.far->size));
	fail_in_the_middle(&scene, wr_new(opcode, 2, buffer_sge(scene.near, 0, bad.sge.length)),
			   IBV_WC_REM_OP_ERR);
	expect_receive_failed(scene.pair.b, IBV_WC_LOC_PROT_ERR);
	/* The packets that fit the region may have been stored. */
	if (fault == PAST_END)
		memset(buffer->data + 1, BLANK, buffer->size - 1);
	CHECK_UNTOUCHED(buffer);
}

TEST(errors, bad_receive, 0)
{
	try_all_faults(receive_fault, IBV_WR_SEND, NO_RIGHT);
}

static void short_receive(long packets)
{
	size_t length = (packets - 1) * mtu_bytes(common_mtu()) + 100;
	struct scene scene = scene_new();
	struct buffer *target = buffer_new(peer, length);

	POST_RECV(scene.pair.b, 20, buffer_sge(target, 0, length - 1));
	POST_RECV(scene.pair.b, 21, buffer_sge(target, 0, length));
	fail_in_the_middle(&scene, wr_new(IBV_WR_SEND, 2, buffer_sge(scene.near, 0, length)),
			   IBV_WC_REM_INV_REQ_ERR);
	expect_receive_failed(scene.pair.b, IBV_WC_LOC_LEN_ERR);
	memset(target->data, BLANK, length - 1);
	CHECK_UNTOUCHED(target);
}

TEST_WITH(errors, short_receive_first_packet, 0, short_receive, 1)
TEST_WITH(errors, short_receive_last_packet, 0, short_receive, 3)

TEST(errors, receive_without_sges_holds_nothing, 0)
{
	struct scene scene = scene_new();
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(scene.near, 0, 1));
	struct ibv_sge unused = {};

	if (has_bug(peer, BUG_EMPTY_RECV_INHERITS))
		skip("the provider gives such a receive an earlier one's buffer");
	transfer(scene.pair.a, scene.pair.b, IBV_WR_SEND, 8);
	MUST(try_recv_list(scene.pair.b, 20, &unused, 0));
	POST_SEND(scene.pair.a, wr);
	EXPECT_WC(scene.pair.b->recv_cq, 20, IBV_WC_LOC_LEN_ERR);
	EXPECT_REFUSED(scene.pair.a, wr, IBV_WC_REM_INV_REQ_ERR);
}

TEST(errors, bad_last_sge, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *near = buffer_filled(local, 64, 1), *far = buffer_new(peer, 64);
	struct ibv_sge sges[] = { buffer_sge(near, 0, 32), buffer_sge(near, 33, 32) };
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, sges[0], far, 0);
	struct pair pair;

	options.cap.max_send_sge = COUNT_OF(sges);
	pair = pair_with(&options);
	wr->sg_list = sges;
	wr->num_sge = COUNT_OF(sges);
	POST_SEND(pair.a, wr);
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_LOC_PROT_ERR);
	CHECK_UNTOUCHED(far);
}

TEST(errors, after_unsignalled_successes, F_ACKS)
{
	struct scene scene = scene_new();
	struct end *end = scene.pair.a;
	struct ibv_send_wr *wr = small_write(&scene, 1, 8);

	wr->send_flags = 0;
	wr->next = small_write(&scene, 2, 16);
	wr->next->send_flags = 0;
	wr->next->next = small_write(&scene, 3, 24);
	wr->next->next->wr.rdma.rkey = WILD_KEY;
	POST_SEND(end, wr);
	if (has_bug(local, BUG_ERROR_ON_OLDEST)) {
		EXPECT_WC(end->send_cq, 1, IBV_WC_REM_ACCESS_ERR);
		EXPECT_FLUSHED(end, end->send_cq, 2, 2);
	} else {
		EXPECT_WC(end->send_cq, 3, IBV_WC_REM_ACCESS_ERR);
	}
	EXPECT_EMPTY(end->send_cq);
	CHECK_ONLY(scene.far, 0, 16, 1);
}

/* No verb has told the responder's provider that its QP has failed. */
TEST(errors, later_work_flushes, 0)
{
	struct scene scene = scene_new();
	struct ibv_send_wr *wr = small_write(&scene, 1, 8);
	struct end *a = scene.pair.a, *b = scene.pair.b;

	if (has_bug(local, BUG_NO_POST_IN_ERR) || has_bug(peer, BUG_NO_POST_IN_ERR))
		skip("the provider refuses to post in ERR");
	wr->wr.rdma.rkey = WILD_KEY;
	POST_SEND(a, wr);
	EXPECT_REFUSED(a, wr, IBV_WC_REM_ACCESS_ERR);
	EXPECT_EVENT(peer, IBV_EVENT_QP_ACCESS_ERR, b->qp);
	for (int id = 2; id <= 4; id += 2) {
		for (int i = id; i < id + 2; i++) {
			POST_SEND(a, small_write(&scene, i, 8));
			POST_RECV(b, i, buffer_sge(scene.far, 0, 8));
		}
		EXPECT_FLUSHED(a, a->send_cq, id, 2);
		EXPECT_FLUSHED(b, b->recv_cq, id, 2);
	}
	CHECK_UNTOUCHED(scene.far);
}

TEST(errors, other_qps_on_the_cq_carry_on, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct scene scene = scene_new();
	struct ibv_send_wr *wr = small_write(&scene, 1, 8);
	struct end *sibling;
	struct pair other;

	options.send_cq = scene.pair.a->send_cq;
	options.recv_cq = scene.pair.a->recv_cq;
	sibling = end_new(local, &options);
	options = qp_defaults(IBV_QPT_RC);
	other = pair_join(sibling, end_new(peer, &options));
	wr->wr.rdma.rkey = WILD_KEY;
	POST_SEND(scene.pair.a, wr);
	EXPECT_REFUSED(scene.pair.a, wr, IBV_WC_REM_ACCESS_ERR);
	transfer(other.a, other.b, IBV_WR_SEND, 100);
	transfer(other.b, other.a, IBV_WR_SEND, 100);
}
