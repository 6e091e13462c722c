// SPDX-License-Identifier: GPL-2.0
/* Connections through rdma_cm. @peer listens. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define DEPTH 16
#define AREA (64 * KIB)
#define TIMEOUT_67_MS 14

/* The private data of an acceptance. */
struct offer {
	__u64 address;
	__u32 rkey;
};

struct connection {
	struct rdma_cm_id *id;
	struct side side;	/* on the context that librdmacm opened */
	struct end end;
	struct buffer *area;
	struct offer offer;
};

/* An InfiniBand port has an IP address only through IPoIB. */
static bool has_addresses(void)
{
	return side_is_ethernet(local);
}

/* Returns the id that the event is about, and copies @length bytes of its private data. */
static struct rdma_cm_id *expect_cm_event(struct rdma_cm_id *id, enum rdma_cm_event_type type,
					  void *data, size_t length)
{
	struct cm_event event = cm_expect(HERE, id, type);

	CHECK(event.length >= length);
	memcpy(data, event.data, length);
	return event.id;
}

static struct connection *connection_new(const struct side *side, struct rdma_cm_id *id)
{
	struct connection *c = zalloc(sizeof(*c));
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RC, .cap = { DEPTH, DEPTH, 1, 1, 0 } };

	c->id = id;
	c->side = *side;
	c->side.context = id->verbs;
	c->side.pd = OWN(PD, ibv_alloc_pd(id->verbs));
	c->area = buffer_new(&c->side, AREA);
	c->end.side = &c->side;
	c->end.options = qp_defaults(IBV_QPT_RC);
	c->end.send_cq = cq_new(&c->side, 2 * DEPTH);
	c->end.recv_cq = cq_new(&c->side, 2 * DEPTH);
	init.send_cq = c->end.send_cq;
	init.recv_cq = c->end.recv_cq;
	MUST(rdma_create_qp(id, c->side.pd, &init));
	own(OWN_CM_QP, id);
	c->end.qp = id->qp;
	return c;
}

static struct rdma_conn_param parameters(const void *data, size_t length)
{
	return (struct rdma_conn_param){
		.private_data = data,
		.private_data_len = length,
		.responder_resources = 2,
		.initiator_depth = 2,
		.retry_count = 6,
		.rnr_retry_count = RETRY_FOR_EVER,
	};
}

static struct connection *dial(__be16 port, __u8 timeout)
{
	struct rdma_cm_id *id = cm_resolve(local, peer, port);
	__u8 greeting[32];
	struct rdma_conn_param param = parameters(greeting, sizeof(greeting));
	struct connection *c;

	if (timeout)
		MUST(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout,
				     sizeof(timeout)));
	c = connection_new(local, id);
	pattern_fill(greeting, sizeof(greeting), 1, 0);
	MUST(rdma_connect(id, &param));
	return c;
}

static struct rdma_cm_id *next_request(struct rdma_cm_id *listener)
{
	__u8 greeting[32];
	struct rdma_cm_id *id = expect_cm_event(listener, RDMA_CM_EVENT_CONNECT_REQUEST, greeting,
						sizeof(greeting));

	CHECK_PATTERN(greeting, sizeof(greeting), 1, 0);
	return id;
}

static struct connection *answer(struct rdma_cm_id *listener)
{
	struct connection *c = connection_new(peer, next_request(listener));
	struct rdma_conn_param param = parameters(&c->offer, sizeof(c->offer));

	c->offer.address = (uintptr_t)c->area->data;
	c->offer.rkey = c->area->mr->rkey;
	MUST(rdma_accept(c->id, &param));
	return c;
}

static void await_acceptance(struct connection *client)
{
	expect_cm_event(client->id, RDMA_CM_EVENT_ESTABLISHED, &client->offer,
			sizeof(client->offer));
}

static void connect_both(struct connection **client, struct connection **server)
{
	struct rdma_cm_id *listener = cm_listen(peer, 0);

	*client = dial(rdma_get_src_port(listener), 0);
	*server = answer(listener);
	await_acceptance(*client);
	EXPECT_CM_EVENT((*server)->id, ESTABLISHED);
	CHECK_EQ((*client)->offer.rkey, (*server)->area->mr->rkey);
}

/* With one device, this is a connection to the host's own address. */
TEST(cm, connect_and_transfer, BOTH_ROLES, .applies = has_addresses)
{
	struct connection *client, *server;

	connect_both(&client, &server);
	for (int opcode = IBV_WR_RDMA_WRITE; opcode <= IBV_WR_RDMA_READ; opcode++) {
		transfer(&client->end, &server->end, opcode_offered(opcode), 10000);
		transfer(&server->end, &client->end, opcode_offered(opcode), 100);
	}
}

TEST(cm, reject, 0, .applies = has_addresses)
{
	struct rdma_cm_id *listener = cm_listen(peer, 0);
	struct connection *client = dial(rdma_get_src_port(listener), 0);
	__u8 excuse[16];

	pattern_fill(excuse, sizeof(excuse), 2, 0);
	MUST(rdma_reject(next_request(listener), excuse, sizeof(excuse)));
	memset(excuse, 0, sizeof(excuse));
	expect_cm_event(client->id, RDMA_CM_EVENT_REJECTED, excuse, sizeof(excuse));
	CHECK_PATTERN(excuse, sizeof(excuse), 2, 0);
}

/* The port is bound, so that nobody else can be listening on it. */
TEST(cm, nobody_listens, 0, .applies = has_addresses)
{
	struct connection *client = dial(rdma_get_src_port(cm_bind(peer, 0)), 0);

	EXPECT_CM_EVENT(client->id, REJECTED);
}

TEST(field, disconnect_flushes_receives_once, 0, .applies = has_addresses)
{
	struct connection *both[2];

	connect_both(&both[0], &both[1]);
	for (int id = 0; id < DEPTH; id++)
		POST_RECV(&both[id % 2]->end, id / 2, buffer_sge(both[id % 2]->area, 0, 8));
	MUST(rdma_disconnect(both[0]->id));
	EXPECT_CM_EVENT(both[1]->id, DISCONNECTED);
	MUST(rdma_disconnect(both[1]->id));
	EXPECT_CM_EVENT(both[0]->id, DISCONNECTED);
	for (int i = 0; i < 2; i++) {
		struct end *end = &both[i]->end;

		CHECK_EQ(end_state(end), IBV_QPS_ERR);
		EXPECT_FLUSHED(end, end->recv_cq, 0, DEPTH / 2);
		settle();
		EXPECT_EMPTY(end->recv_cq);
		EXPECT_EMPTY(end->send_cq);
	}
}

/* A process that listens on the port it is told, and serves one client until it is killed. */
struct server {
	pid_t pid;
	int socket;
};

static noreturn void serve(int socket)
{
	struct rdma_cm_id *listener;
	__be16 port;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	CHECK_EQ(read(socket, &port, sizeof(port)), sizeof(port));
	listener = cm_listen(peer, port);
	port = rdma_get_src_port(listener);
	CHECK_EQ(write(socket, &port, sizeof(port)), sizeof(port));
	EXPECT_CM_EVENT(answer(listener)->id, ESTABLISHED);
	CHECK_EQ(write(socket, &port, sizeof(port)), sizeof(port));
	for (;;)
		pause();
}

static struct server server_fork(void)
{
	int sockets[2];
	pid_t pid;

	MUST(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
	pid = fork();
	CHECK(pid >= 0);
	if (!pid)
		serve(sockets[1]);
	close(sockets[1]);
	return (struct server){ pid, sockets[0] };
}

/* The server names its port once it listens, and again once it is connected. */
static __be16 server_hear(struct server server)
{
	__be16 port;

	/* A server that failed has left its reason in the verdict. */
	if (read(server.socket, &port, sizeof(port)) != sizeof(port))
		_exit(1);
	return port;
}

static struct connection *server_connect(struct server server, __be16 *port)
{
	struct connection *client;

	CHECK_EQ(write(server.socket, port, sizeof(*port)), sizeof(*port));
	*port = server_hear(server);
	client = dial(*port, TIMEOUT_67_MS);
	await_acceptance(client);
	server_hear(server);
	return client;
}

static void server_kill(struct server server)
{
	MUST(kill(server.pid, SIGKILL));
	CHECK_EQ(waitpid(server.pid, NULL, 0), server.pid);
}

static void post_to_offer(struct connection *c, enum ibv_wr_opcode opcode, __u64 id)
{
	struct ibv_send_wr *wr = wr_new(opcode, id, buffer_sge(c->area, 0, AREA));

	wr->wr.rdma.remote_addr = c->offer.address;
	wr->wr.rdma.rkey = c->offer.rkey;
	POST_SEND(&c->end, wr);
}

/* Successes, at most one RETRY_EXC_ERR, then only flushes; the last request never succeeds. */
static void expect_broken(struct connection *c)
{
	struct patience patience = {};
	bool failed = false;
	struct ibv_wc wc;

	for (int id = 0; id < DEPTH; id++) {
		while (!ibv_poll_cq(c->end.send_cq, 1, &wc)) {
			CHECK(keep_waiting(&patience));
			if (!readable_now(c->id->channel->fd))
				continue;
			EXPECT_CM_EVENT(c->id, DISCONNECTED);
			rdma_disconnect(c->id);
		}
		CHECK_EQ(wc.wr_id, id);
		if (failed || (wc.status && wc.status != IBV_WC_RETRY_EXC_ERR))
			CHECK_EQ(wc.status, IBV_WC_WR_FLUSH_ERR);
		failed = wc.status;
	}
	CHECK(failed);
}

TEST(field, server_killed_and_restarted, 0, .applies = has_addresses)
{
	struct server first, second;
	struct connection *client;
	__be16 port = 0;

	/* Both forks come before any memory is registered. */
	first = server_fork();
	second = server_fork();

	client = server_connect(first, &port);
	for (int id = 0; id < DEPTH; id++) {
		if (id == DEPTH - 2)
			server_kill(first);
		/* An iWARP WRITE succeeds until TCP has noticed. */
		if (id == DEPTH - 2 && side_is_iwarp(local))
			EXPECT_STATE(&client->end, IBV_QPS_ERR);
		post_to_offer(client, IBV_WR_RDMA_WRITE, id);
	}
	expect_broken(client);

	step("after the restart");
	client = server_connect(second, &port);
	pattern_fill(client->area->data, AREA, 3, 0);
	post_to_offer(client, IBV_WR_RDMA_WRITE, 1);
	EXPECT_SENT(&client->end, 1, IBV_WR_RDMA_WRITE);
	buffer_blank(client->area);
	post_to_offer(client, IBV_WR_RDMA_READ, 2);
	EXPECT_SENT(&client->end, 2, IBV_WR_RDMA_READ);
	CHECK_ONLY(client->area, 0, AREA, 3);
	server_kill(second);
}
