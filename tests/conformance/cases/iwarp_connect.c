// SPDX-License-Identifier: GPL-2.0
/* How an iWARP connection begins: what the two sides tell each other, and what is refused. */
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "harness.h"

#define NOBODY 65534
#define READS 20
#define READ_BYTES 3000

/* @local has all that rdma_connect() needs, and @peer listens. */
struct call {
	struct pair pair;
	struct rdma_cm_id *listener;
	struct rdma_conn_param request, reply;
};

static struct call call_new(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct call call;

	call.pair.a = end_new(local, &options);
	call.pair.b = end_new(peer, &options);
	call.request = cm_prepare(call.pair.a, peer);
	call.reply = cm_prepare(call.pair.b, local);
	call.listener = cm_listen(peer, 0);
	call.pair.a->id = cm_resolve(local, peer, rdma_get_src_port(call.listener));
	return call;
}

static struct cm_event call_ring(struct call *call)
{
	struct cm_event event;

	MUST(rdma_connect(call->pair.a->id, &call->request));
	event = EXPECT_CM_EVENT(call->listener, CONNECT_REQUEST);
	call->pair.b->id = event.id;
	return event;
}

/* Returns the active side's event. */
static struct cm_event call_accept(struct call *call)
{
	MUST(rdma_accept(call->pair.b->id, &call->reply));
	EXPECT_CM_EVENT(call->pair.b->id, ESTABLISHED);
	return EXPECT_CM_EVENT(call->pair.a->id, ESTABLISHED);
}

static void check_data(const struct cm_event *event, size_t length, __u64 tag)
{
	CHECK_EQ(event->length, length);
	CHECK_PATTERN(event->data, length, tag, 0);
}

static void check_both_ways(struct pair pair)
{
	transfer(pair.a, pair.b, IBV_WR_SEND, 5000);
	transfer(pair.b, pair.a, IBV_WR_RDMA_READ, 5000);
}

/* Unlike InfiniBand's, it is not padded, and it may be as long as rdma_cm can express. */
static void private_data(long accepts)
{
	static const size_t lengths[] = { 0, 1, 57, 197, UINT8_MAX };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		size_t there = lengths[i], back = lengths[COUNT_OF(lengths) - 1 - i];
		__u8 greeting[UINT8_MAX], answer[UINT8_MAX];
		struct call call = call_new();
		struct cm_event event;

		step("%zu bytes there and %zu back", there, back);
		pattern_fill(greeting, there, 1, 0);
		pattern_fill(answer, back, 2, 0);
		call.request.private_data = greeting;
		call.request.private_data_len = there;
		call.reply.private_data = answer;
		call.reply.private_data_len = back;
		event = call_ring(&call);
		check_data(&event, there, 1);
		if (accepts) {
			event = call_accept(&call);
		} else {
			MUST(rdma_reject(call.pair.b->id, answer, back));
			event = EXPECT_CM_EVENT(call.pair.a->id, REJECTED);
		}
		check_data(&event, back, 2);
	}
}

TEST_WITH(iwarp, private_data, F_IWARP | BOTH_ROLES, private_data, true)
TEST_WITH(iwarp, private_data_of_a_refusal, F_IWARP | BOTH_ROLES, private_data, false)

static void read_many(struct end *from, struct end *to)
{
	struct buffer *far = buffer_filled(to->side, READS * READ_BYTES, 1);
	struct buffer *near = buffer_new(from->side, READS * READ_BYTES);
	struct ibv_send_wr *chain = NULL;

	for (size_t i = READS; i--;) {
		struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_READ, i,
						 buffer_sge(near, i * READ_BYTES, READ_BYTES), far,
						 i * READ_BYTES);

		wr->next = chain;
		chain = wr;
	}
	POST_SEND(from, chain);
	for (size_t i = 0; i < READS; i++)
		EXPECT_SENT(from, i, IBV_WR_RDMA_READ);
	CHECK_ONLY(near, 0, near->size, 1);
}

/* Each side asks to have more READs outstanding than the other will take. */
TEST(iwarp, read_depths_are_negotiated, F_IWARP | BOTH_ROLES)
{
	struct call call = call_new();
	struct cm_event request;

	call.request.responder_resources = 2;
	call.request.initiator_depth = 9;
	call.reply.responder_resources = 1;
	call.reply.initiator_depth = 12;
	request = call_ring(&call);
	/* The event gives them as the passive side would use them. */
	CHECK_EQ(request.initiator_depth, 2);
	CHECK_EQ(request.responder_resources, 9);
	call_accept(&call);
	read_many(call.pair.a, call.pair.b);
	read_many(call.pair.b, call.pair.a);
}

/* Storage targets and many programs connect like this in one direction. */
TEST(iwarp, no_reads_either_way, F_IWARP | BOTH_ROLES)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair;

	options.reads = 0;
	pair = pair_with(&options);
	transfer(pair.a, pair.b, IBV_WR_SEND, 5000);
	transfer(pair.b, pair.a, IBV_WR_RDMA_WRITE, 5000);
}

static void check_addresses(const struct end *end, const struct end *remote)
{
	union address own = side_address(end->side, rdma_get_src_port(end->id));
	union address far = side_address(remote->side, rdma_get_src_port(remote->id));
	size_t size = own.any.sa_family == AF_INET ? offsetof(struct sockaddr_in, sin_zero) :
						     offsetof(struct sockaddr_in6, sin6_scope_id);

	CHECK(!memcmp(rdma_get_local_addr(end->id), &own, size));
	CHECK(!memcmp(rdma_get_peer_addr(end->id), &far, size));
	CHECK(!strcmp(ibv_get_device_name(end->id->verbs->device), end->side->name));
}

static void connects_over(long family)
{
	struct pair pair;

	sides_use_family(family);
	pair = pair_new(IBV_QPT_RC);
	EXPECT_STATE(pair.a, IBV_QPS_RTS);
	EXPECT_STATE(pair.b, IBV_QPS_RTS);
	check_addresses(pair.a, pair.b);
	check_addresses(pair.b, pair.a);
	check_both_ways(pair);
}

TEST_WITH(iwarp, ipv4, F_IWARP | BOTH_ROLES, connects_over, AF_INET)
TEST_WITH(iwarp, ipv6, F_IWARP | BOTH_ROLES, connects_over, AF_INET6)

/* The RDMA core passes such a listen to every device, in whichever namespace. */
static void wildcard(long family)
{
	union address any = { .any.sa_family = family };
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct rdma_cm_id *listener = cm_id_new(peer);

	sides_use_family(family);
	MUST(rdma_bind_addr(listener, &any.any));
	MUST(rdma_listen(listener, 4));
	for (int round = 0; round < 2; round++) {
		struct pair pair = { end_new(local, &options), end_new(peer, &options) };

		cm_join(pair.a, pair.b, listener);
		check_addresses(pair.b, pair.a);
		check_both_ways(pair);
	}
}

TEST_WITH(iwarp, wildcard_ipv4, F_IWARP, wildcard, AF_INET)
TEST_WITH(iwarp, wildcard_ipv6, F_IWARP, wildcard, AF_INET6)

/* The first connection is still in TCP's TIME_WAIT. */
TEST(iwarp, listening_again_on_a_port, F_IWARP)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	__be16 port = 0;

	for (int round = 0; round < 3; round++) {
		size_t mark = owned_mark();
		struct pair pair = { end_new(local, &options), end_new(peer, &options) };
		struct rdma_cm_id *listener = cm_listen(peer, port);

		port = rdma_get_src_port(listener);
		cm_join(pair.a, pair.b, listener);
		check_both_ways(pair);
		MUST(rdma_disconnect(pair.b->id));
		EXPECT_CM_EVENT(pair.a->id, DISCONNECTED);
		EXPECT_CM_EVENT(pair.b->id, DISCONNECTED);
		release_since(mark);
	}
}

/* A card has ports of its own. In software, only an administrator may take one from TCP. */
TEST(iwarp, port_of_a_tcp_server, F_IWARP)
{
	union address address = side_address(peer, 0);
	socklen_t size = sizeof(address);
	struct rdma_event_channel *channel;
	struct rdma_cm_id *listener;
	int server;

	side_enter(peer);
	server = socket(address.any.sa_family, SOCK_STREAM, 0);
	MUST(bind(server, &address.any, size));
	MUST(listen(server, 1));
	MUST(getsockname(server, &address.any, &size));
	if (!geteuid()) {
		struct qp_options options = qp_defaults(IBV_QPT_RC);
		struct pair pair = { end_new(local, &options), end_new(peer, &options) };
		size_t mark = owned_mark();

		cm_join(pair.a, pair.b, cm_listen(peer, address.v4.sin_port));
		check_both_ways(pair);
		CHECK(!readable_now(server));
		release_since(mark);
	}
	side_enter(peer);
	if (!geteuid())
		MUST(seteuid(NOBODY));
	/* The kernel refuses a channel that was opened with other credentials. */
	channel = MADE(rdma_create_event_channel());
	MUST(rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP));
	MUST(rdma_bind_addr(listener, &address.any));
	CHECK_EQ(error_of(rdma_listen(listener, 1)), EADDRINUSE);
}

/* A process with a QP that is ready to connect. It lives as long as its parent. */
static __u32 foreign_qp(struct side *side)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	int channel[2];
	__u32 qpn;

	MUST(pipe(channel));
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		side_open(side);
		qpn = cm_prepare(end_new(side, &options), side).qp_num;
		CHECK_EQ(write(channel[1], &qpn, sizeof(qpn)), sizeof(qpn));
		pause();
	}
	close(channel[1]);
	CHECK_EQ(read(channel[0], &qpn, sizeof(qpn)), sizeof(qpn));
	return qpn;
}

enum wrong_qp { FOREIGN, UNKNOWN, CONNECTED };

/* The kernel passes on whichever number the process gives it. */
static void wrong_qp_is_refused(enum wrong_qp kind, bool accepts)
{
	__u32 qpn = kind == FOREIGN ? foreign_qp(accepts ? peer : local) : 0xfffffe;
	struct pair other = pair_new(IBV_QPT_RC);
	struct call call = call_new();

	if (kind == CONNECTED)
		qpn = (accepts ? other.b : other.a)->qp->qp_num;
	if (accepts) {
		call_ring(&call);
		call.reply.qp_num = qpn;
		CHECK(rdma_accept(call.pair.b->id, &call.reply));
		release(call.pair.b->id);
		EXPECT_CM_EVENT(call.pair.a->id, REJECTED);
	} else {
		call.request.qp_num = qpn;
		CHECK(rdma_connect(call.pair.a->id, &call.request));
		settle();
		CHECK(!readable_now(call.listener->channel->fd));
	}
	check_both_ways(other);
}

static void connect_with(long kind)
{
	wrong_qp_is_refused(kind, false);
}

static void accept_with(long kind)
{
	wrong_qp_is_refused(kind, true);
}

TEST_WITH(iwarp, connect_with_foreign_qp, F_IWARP, connect_with, FOREIGN)
TEST_WITH(iwarp, accept_with_foreign_qp, F_IWARP, accept_with, FOREIGN)
TEST_WITH(iwarp, connect_with_unknown_qp, F_IWARP, connect_with, UNKNOWN)
TEST_WITH(iwarp, accept_with_unknown_qp, F_IWARP, accept_with, UNKNOWN)
TEST_WITH(iwarp, connect_with_connected_qp, F_IWARP, connect_with, CONNECTED)
TEST_WITH(iwarp, accept_with_connected_qp, F_IWARP, accept_with, CONNECTED)

TEST(iwarp, request_destroyed_unanswered, F_IWARP)
{
	struct call call = call_new();

	release(call_ring(&call).id);
	EXPECT_CM_EVENT(call.pair.a->id, REJECTED);
}

TEST(iwarp, listener_destroyed_over_a_request, F_IWARP)
{
	struct call call = call_new();

	MUST(rdma_connect(call.pair.a->id, &call.request));
	await_readable(HERE, call.listener->channel->fd, "request");
	release(call.listener);
	EXPECT_CM_EVENT(call.pair.a->id, REJECTED);
}

TEST(iwarp, request_outlives_its_listener, F_IWARP)
{
	struct call call = call_new();

	call_ring(&call);
	release(call.listener);
	call_accept(&call);
	check_both_ways(call.pair);
}

/* The id of a connection that is broken as it begins may or may not see it established. */
static void expect_ended(struct rdma_cm_id *id)
{
	if (NEXT_CM_EVENT(id).type == RDMA_CM_EVENT_ESTABLISHED)
		EXPECT_CM_EVENT(id, DISCONNECTED);
}

enum mishap { DESTROYED, IN_ERROR };

static void suffer(struct end *end, enum mishap mishap)
{
	if (mishap == DESTROYED)
		release(end->qp);
	else
		MUST(end_set_state(end, IBV_QPS_ERR));
}

static void while_connecting(long mishap)
{
	struct call call = call_new();

	call_ring(&call);
	suffer(call.pair.a, mishap);
	if (!rdma_accept(call.pair.b->id, &call.reply))
		expect_ended(call.pair.b->id);
	CHECK(NEXT_CM_EVENT(call.pair.a->id).type != RDMA_CM_EVENT_ESTABLISHED);
}

TEST_WITH(iwarp, qp_destroyed_while_connecting, F_IWARP, while_connecting, DESTROYED)
TEST_WITH(iwarp, qp_in_error_while_connecting, F_IWARP, while_connecting, IN_ERROR)

static void while_accepting(long mishap)
{
	for (int round = 0; round < 10; round++) {
		size_t mark = owned_mark();
		struct call call = call_new();

		call_ring(&call);
		MUST(rdma_accept(call.pair.b->id, &call.reply));
		if (round % 2)
			usleep(20 * round);
		suffer(call.pair.b, mishap);
		expect_ended(call.pair.a->id);
		expect_ended(call.pair.b->id);
		release_since(mark);
	}
}

TEST_WITH(iwarp, qp_destroyed_while_accepting, F_IWARP, while_accepting, DESTROYED)
TEST_WITH(iwarp, qp_in_error_while_accepting, F_IWARP, while_accepting, IN_ERROR)

TEST(iwarp, id_destroyed_while_accepting, F_IWARP)
{
	struct call call = call_new();

	call_ring(&call);
	MUST(rdma_accept(call.pair.b->id, &call.reply));
	release(call.pair.b->id);
	expect_ended(call.pair.a->id);
	EXPECT_STATE(call.pair.b, IBV_QPS_ERR);
}
