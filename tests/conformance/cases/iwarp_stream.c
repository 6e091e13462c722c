// SPDX-License-Identifier: GPL-2.0
/* An established iWARP connection: no acknowledgements, one stream, and the ways it ends. */
#include "harness.h"

#define WAITING 4
#define WRONG_TAG 0x40

static struct pair reversed(struct pair pair)
{
	return (struct pair){ pair.b, pair.a };
}

/* Receives that nothing will use, for expect_closed(). */
static void post_waiting(struct end *end)
{
	struct buffer *buffer = buffer_new(end->side, 8);

	for (int id = 100; id < 100 + WAITING; id++)
		POST_RECV(end, id, buffer_sge(buffer, 0, 8));
}

static void expect_closed(struct end *end)
{
	EXPECT_CM_EVENT(end->id, DISCONNECTED);
	EXPECT_FLUSHED(end, end->recv_cq, 100, WAITING);
	EXPECT_STATE(end, IBV_QPS_ERR);
	/* Programs call this when they see the event. */
	MUST(rdma_disconnect(end->id));
	settle();
	EXPECT_EMPTY(end->recv_cq);
	CHECK(!readable_now(end->id->channel->fd));
}

/* The irdma driver reports a Terminate that it receives; qedr's only logs it. */
static void expect_terminated(struct end *end)
{
	expect_closed(end);
	if (!strcmp(provider_of(end->side->profile), "irdma"))
		EXPECT_EVENT(end->side, IBV_EVENT_QP_FATAL, end->qp);
}

/* MPA lets the passive side send only once it has received, which peer-to-peer set-up sees to. */
static void passive_side_first(long opcode)
{
	struct pair pair = pair_new(IBV_QPT_RC);

	transfer(pair.b, pair.a, opcode, 5000);
	EXPECT_EMPTY(pair.a->send_cq);
	EXPECT_EMPTY(pair.b->recv_cq);
}

TEST_WITH(iwarp, passive_side_sends_first, F_IWARP, passive_side_first, IBV_WR_SEND)
TEST_WITH(iwarp, passive_side_reads_first, F_IWARP, passive_side_first, IBV_WR_RDMA_READ)

TEST(iwarp, receives_posted_before_connecting, F_IWARP)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair = { end_new(local, &options), end_new(peer, &options) };
	struct batch *there = batch_new(pair, 8), *back = batch_new(reversed(pair), 8);

	end_advance(pair.a, pair.b, IBV_QPS_INIT);
	end_advance(pair.b, pair.a, IBV_QPS_INIT);
	batch_post_receives(there, 8);
	batch_post_receives(back, 8);
	pair_join(pair.a, pair.b);
	batch_post_sends(there, 8, true);
	batch_post_sends(back, 8, true);
	batch_expect_received(there, 8);
	batch_expect_received(back, 8);
}

/* Neither side's sockets can hold a response, so each must keep reading while it is blocked. */
TEST(iwarp, large_reads_both_ways, F_IWARP)
{
	size_t each = settings.quick || settings.lossy ? MIB : 4 * MIB, count = 4;
	struct pair pair = pair_new(IBV_QPT_RC);
	struct end *ends[] = { pair.a, pair.b };
	struct buffer *sources[2], *sinks[2];

	for (int i = 0; i < 2; i++) {
		sources[i] = buffer_filled(ends[!i]->side, count * each, i);
		sinks[i] = buffer_new(ends[i]->side, count * each);
	}
	for (size_t id = 0; id < count; id++)
		for (int i = 0; i < 2; i++)
			POST_SEND(ends[i], wr_rdma(IBV_WR_RDMA_READ, id,
						   buffer_sge(sinks[i], id * each, each), sources[i],
						   id * each));
	for (int i = 0; i < 2; i++) {
		for (size_t id = 0; id < count; id++)
			EXPECT_SENT(ends[i], id, IBV_WR_RDMA_READ);
		CHECK_ONLY(sinks[i], 0, count * each, i);
	}
}

TEST(iwarp, read_into_a_local_region, F_IWARP)
{
	struct buffer *sink = buffer_in(local->pd, 100, IBV_ACCESS_LOCAL_WRITE);
	struct buffer *source = buffer_filled(peer, 100, 1);
	bool refused = has_quirk(local, Q_READ_SINK_IS_REMOTE);
	struct end *end = pair_new(IBV_QPT_RC).a;

	POST_SEND(end, wr_rdma(IBV_WR_RDMA_READ, 1, buffer_sge(sink, 0, 100), source, 0));
	EXPECT_WC(end->send_cq, 1, refused ? IBV_WC_LOC_PROT_ERR : IBV_WC_SUCCESS);
	CHECK_ONLY(sink, 0, refused ? 0 : 100, 1);
}

TEST(iwarp, send_without_a_receive, F_IWARP)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *source = buffer_filled(local, 8, 1);

	post_waiting(pair.a);
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 8)));
	EXPECT_SENT(pair.a, 1, IBV_WR_SEND);
	expect_terminated(pair.a);
	EXPECT_CM_EVENT(pair.b->id, DISCONNECTED);
	EXPECT_STATE(pair.b, IBV_QPS_ERR);
	EXPECT_EVENT(peer, IBV_EVENT_QP_FATAL, pair.b->qp);
}

TEST(iwarp, send_to_an_empty_srq, F_IWARP | F_SRQ)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *first = end_new(local, &options), *second = end_new(local, &options);
	struct buffer *source = buffer_filled(local, 8, 1);
	struct pair failing, other;

	options.srq = srq_new(peer, 4, 1);
	failing = pair_join(first, end_new(peer, &options));
	other = pair_join(second, end_new(peer, &options));
	post_waiting(first);
	POST_SEND(first, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 8)));
	EXPECT_SENT(first, 1, IBV_WR_SEND);
	expect_closed(first);
	EXPECT_STATE(failing.b, IBV_QPS_ERR);
	transfer(other.a, other.b, IBV_WR_SEND, 100);
}

static void bad_rkey(long opcode)
{
	struct buffer *near = buffer_filled(local, 8, 1), *far = buffer_new(peer, 8);
	struct ibv_send_wr *wr = wr_rdma(opcode, 1, buffer_sge(near, 0, 8), far, 0);
	struct pair pair = pair_new(IBV_QPT_RC);

	post_waiting(pair.a);
	post_waiting(pair.b);
	wr->wr.rdma.rkey ^= WRONG_TAG;
	POST_SEND(pair.a, wr);
	EXPECT_WC(pair.a->send_cq, 1,
		  opcode == IBV_WR_RDMA_WRITE ? IBV_WC_SUCCESS : IBV_WC_REM_ACCESS_ERR);
	expect_closed(pair.a);
	expect_closed(pair.b);
	EXPECT_EVENT(peer, IBV_EVENT_QP_ACCESS_ERR, pair.b->qp);
	EXPECT_NO_EVENT(peer);
	CHECK_UNTOUCHED(far);
	CHECK_ONLY(near, 0, 8, 1);
}

TEST_WITH(iwarp, bad_rkey_spares_its_write, F_IWARP, bad_rkey, IBV_WR_RDMA_WRITE)
TEST_WITH(iwarp, bad_rkey_fails_its_read, F_IWARP, bad_rkey, IBV_WR_RDMA_READ)

/* More than the sockets hold is still on its way when the sender closes. */
static void graceful_close(long passive_closes)
{
	size_t each = settings.lossy ? 16 * KIB : 512 * KIB, count = 16;
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *source, *target;

	transfer(pair.a, pair.b, IBV_WR_SEND, 8);
	if (passive_closes)
		pair = reversed(pair);
	source = buffer_filled(pair.a->side, count * each, 1);
	target = buffer_new(pair.b->side, count * each);
	for (size_t id = 1; id < count; id += 2)
		POST_RECV(pair.b, id, buffer_sge(target, id * each, each));
	post_waiting(pair.a);
	post_waiting(pair.b);
	for (size_t id = 0; id < count; id++)
		POST_SEND(pair.a, wr_rdma(id % 2 ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, id,
					  buffer_sge(source, id * each, each), target, id * each));
	MUST(rdma_disconnect(pair.a->id));

	for (size_t id = 0; id < count; id++)
		EXPECT_SENT(pair.a, id, id % 2 ? IBV_WR_SEND : IBV_WR_RDMA_WRITE);
	for (size_t id = 1; id < count; id += 2)
		EXPECT_RECEIVED(pair.b, id, IBV_WR_SEND, each);
	CHECK_ONLY(target, 0, count * each, 1);
	expect_closed(pair.b);
	expect_closed(pair.a);
	EXPECT_NO_EVENT(local);
	EXPECT_NO_EVENT(peer);
}

TEST_WITH(iwarp, active_side_closes, F_IWARP, graceful_close, false)
TEST_WITH(iwarp, passive_side_closes, F_IWARP, graceful_close, true)

TEST(iwarp, both_close_at_once, F_IWARP)
{
	struct pair pair = pair_new(IBV_QPT_RC);

	post_waiting(pair.a);
	post_waiting(pair.b);
	MUST(rdma_disconnect(pair.a->id));
	MUST(rdma_disconnect(pair.b->id));
	expect_closed(pair.a);
	expect_closed(pair.b);
}

/* No verb has told the provider that the connection has gone. */
TEST(iwarp, posts_after_a_close_flush, F_IWARP)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *buffer = buffer_new(peer, 8);

	MUST(rdma_disconnect(pair.a->id));
	EXPECT_CM_EVENT(pair.b->id, DISCONNECTED);
	for (int id = 0; id < 3; id++) {
		POST_SEND(pair.b, wr_new(IBV_WR_SEND, id, buffer_sge(buffer, 0, 8)));
		POST_RECV(pair.b, id, buffer_sge(buffer, 0, 8));
		EXPECT_FLUSHED(pair.b, pair.b->send_cq, id, 1);
		EXPECT_FLUSHED(pair.b, pair.b->recv_cq, id, 1);
	}
}

enum ending { QP_IN_ERROR, QP_DESTROYED, ID_DESTROYED, QP_DESTROYED_CLOSING, ID_DESTROYED_CLOSING };

static void end_abruptly(struct pair pair, enum ending ending)
{
	post_waiting(pair.b);
	if (ending == QP_DESTROYED_CLOSING || ending == ID_DESTROYED_CLOSING)
		MUST(rdma_disconnect(pair.a->id));
	if (ending == ID_DESTROYED || ending == ID_DESTROYED_CLOSING) {
		release(pair.a->id);
		EXPECT_STATE(pair.a, IBV_QPS_ERR);
	} else {
		if (ending == QP_IN_ERROR)
			MUST(end_set_state(pair.a, IBV_QPS_ERR));
		else
			release(pair.a->qp);
		EXPECT_CM_EVENT(pair.a->id, DISCONNECTED);
	}
	expect_closed(pair.b);
}

static void abrupt_end(long ending)
{
	step("on the active side");
	end_abruptly(pair_new(IBV_QPT_RC), ending);
	step("on the passive side");
	end_abruptly(reversed(pair_new(IBV_QPT_RC)), ending);
}

TEST_WITH(iwarp, qp_in_error, F_IWARP, abrupt_end, QP_IN_ERROR)
TEST_WITH(iwarp, qp_destroyed, F_IWARP, abrupt_end, QP_DESTROYED)
TEST_WITH(iwarp, id_destroyed, F_IWARP, abrupt_end, ID_DESTROYED)
TEST_WITH(iwarp, qp_destroyed_while_closing, F_IWARP, abrupt_end, QP_DESTROYED_CLOSING)
TEST_WITH(iwarp, id_destroyed_while_closing, F_IWARP, abrupt_end, ID_DESTROYED_CLOSING)
