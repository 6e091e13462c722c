// SPDX-License-Identifier: GPL-2.0
/* A peer that vanishes, stalls or never reads. It may cost its own connection and nothing else. */
#include "mock.h"

#define GREETING 6
#define LENGTH 3000
#define CROWD 400
#define BLOCKED_WRITES 24
/* Half of what the device gives a handshake, so that no timer can have done the work. */
#define PROMPT_US 5000000

static struct bytes *greeting(const char *key)
{
	struct frame frame = usual_frame(key);

	frame.length = GREETING;
	return frame_bytes(frame);
}

static struct rdma_cm_id *wide_listener(void)
{
	struct rdma_cm_id *listener = cm_bind(local, 0);

	MUST(rdma_listen(listener, 32));
	return listener;
}

static void in_the_request(long reset)
{
	struct rdma_cm_id *listener = wide_listener();
	struct bytes *request = greeting(KEY_REQUEST);

	for (size_t sent = 0; sent < request->length; sent++) {
		struct mock *mock = mock_dial(listener);

		tcp_write(mock, request->data, sent);
		usleep(sent % 2 * 200);
		tcp_close(mock, reset);
	}
	settle();
	CHECK(!readable_now(listener->channel->fd));
	exchange_all(mock_connect(listener), LENGTH);
}

TEST_WITH(vanish, closes_in_the_request, F_IWARP, in_the_request, false)
TEST_WITH(vanish, resets_in_the_request, F_IWARP, in_the_request, true)

static void before_the_answer(long reset)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct rdma_cm_id *listener = cm_listen(local, 0);

	for (int accepts = 0; accepts < 2; accepts++) {
		struct rdma_conn_param param = cm_prepare(end_new(local, &options), local);
		struct mock *mock = mock_dial(listener);
		struct rdma_cm_id *id;

		frame_write(mock, usual_frame(KEY_REQUEST));
		id = EXPECT_CM_EVENT(listener, CONNECT_REQUEST).id;
		tcp_close(mock, reset);
		settle();
		if (!accepts)
			rdma_reject(id, NULL, 0);
		else if (!rdma_accept(id, &param))
			expect_aborted(id);
		release(id);
	}
	exchange_all(mock_connect(listener), LENGTH);
}

TEST_WITH(vanish, closes_before_the_answer, F_IWARP, before_the_answer, false)
TEST_WITH(vanish, resets_before_the_answer, F_IWARP, before_the_answer, true)

/* The device has accepted, and has @sent bytes of the ready-to-receive message. */
static struct mock *short_of_rtr(size_t sent)
{
	struct rdma_cm_id *listener = cm_listen(local, 0);
	struct mock *mock = mock_dial(listener);

	frame_write(mock, usual_frame(KEY_REQUEST));
	device_accept(mock, EXPECT_CM_EVENT(listener, CONNECT_REQUEST), 0);
	frame_read(mock, KEY_REPLY);
	tcp_write(mock, fpdu_bytes(mock, tagged(OP_WRITE, 1, 0, 0, 0))->data, sent);
	return mock;
}

/* The device has @sent bytes of the reply. */
static struct mock *short_of_reply(size_t sent)
{
	struct mock *mock = device_connect(0, 0);

	frame_read(mock, KEY_REQUEST);
	tcp_write(mock, greeting(KEY_REPLY)->data, sent);
	return mock;
}

static void expect_prompt(__u64 start)
{
	CHECK(now_us() - start < PROMPT_US);
}

static void in_the_rtr(long reset)
{
	for (size_t sent = 0; sent < 2 + TAGGED_HEADER + 4; sent++) {
		size_t mark = owned_mark();
		struct mock *mock = short_of_rtr(sent);
		__u64 start = now_us();

		step("after %zu bytes", sent);
		tcp_close(mock, reset);
		expect_aborted(mock->end->id);
		release_since(mark);
		expect_prompt(start);
	}
}

TEST_WITH(vanish, closes_in_the_rtr, F_IWARP, in_the_rtr, false)
TEST_WITH(vanish, resets_in_the_rtr, F_IWARP, in_the_rtr, true)

static void in_the_reply(long reset)
{
	size_t length = greeting(KEY_REPLY)->length;

	for (size_t sent = 0; sent <= length; sent++) {
		size_t mark = owned_mark();
		struct mock *mock = short_of_reply(sent);

		step("after %zu bytes", sent);
		tcp_close(mock, reset);
		if (sent < length)
			EXPECT_CM_EVENT(mock->end->id, REJECTED);
		else
			expect_aborted(mock->end->id);
		release_since(mark);
	}
}

TEST_WITH(vanish, closes_in_the_reply, F_IWARP, in_the_reply, false)
TEST_WITH(vanish, resets_in_the_reply, F_IWARP, in_the_reply, true)

/* The SEND has two segments, so one of the places is between two whole FPDUs. */
static void in_a_send(long reset)
{
	struct rdma_cm_id *listener = cm_listen(local, 0);
	struct buffer *target = buffer_new(local, 8);

	for (size_t sent = 0, length = 1; sent < length; sent++) {
		size_t mark = owned_mark();
		struct mock *mock = mock_connect(listener);
		struct segment send = untagged(mock, OP_SEND, 8, 1);
		struct bytes *run = fpdu_bytes(mock, part_of(send, 0, 4));
		struct bytes *rest = fpdu_bytes(mock, part_of(send, 4, 4));

		step("after %zu bytes", sent);
		put_bytes(run, rest->data, rest->length);
		length = run->length;
		POST_RECV(mock->end, 1, buffer_sge(target, 0, 8));
		tcp_write(mock, run->data, sent);
		tcp_close(mock, reset);
		expect_disconnected(mock);
		CHECK(NEXT_WC(mock->end->recv_cq).status != IBV_WC_SUCCESS);
		release_since(mark);
	}
}

TEST_WITH(vanish, closes_in_a_send, F_IWARP, in_a_send, false)
TEST_WITH(vanish, resets_in_a_send, F_IWARP, in_a_send, true)

TEST(vanish, closes_over_a_read, F_IWARP)
{
	struct buffer *sink = buffer_new(local, LENGTH);
	struct mock *mock = mock_new();

	POST_SEND(mock->end, wr_new(IBV_WR_RDMA_READ, 1, buffer_sge(sink, 0, LENGTH)));
	fpdu_write(mock, part_of(response_to(request_read(mock), 1), 0, 100));
	tcp_close(mock, false);
	CHECK(NEXT_WC(mock->end->send_cq).status != IBV_WC_SUCCESS);
	expect_disconnected(mock);
}

/* The device has more to send than the sockets hold, both requests and responses. */
static struct mock *deaf_mock(struct buffer *source)
{
	struct mock *mock = mock_new();

	fpdu_write(mock, read_segment(mock, read_of(source, source->size)));
	for (int id = 0; id < BLOCKED_WRITES; id++)
		POST_SEND(mock->end, wr_new(IBV_WR_RDMA_WRITE, id, buffer_sge(source, 0, MIB)));
	await_readable(HERE, mock->fd, "data");
	settle();
	return mock;
}

/* Some successes, and then only failures. */
static void expect_writes_ended(struct mock *mock)
{
	bool failed = false;

	for (int id = 0; id < BLOCKED_WRITES; id++) {
		struct ibv_wc wc = NEXT_WC(mock->end->send_cq);

		CHECK_EQ(wc.wr_id, id);
		CHECK(wc.status || !failed);
		failed = wc.status;
	}
	CHECK(failed);
}

enum escape { TO_ERROR, DESTROY_QP, DESTROY_ID, CLOSE_AND_DESTROY, DEREGISTER };

static void never_reads(long escape)
{
	struct buffer *source = buffer_new(local, 8 * MIB);
	struct mock *mock = deaf_mock(source);
	__u64 start = now_us();

	if (escape == CLOSE_AND_DESTROY)
		MUST(rdma_disconnect(mock->end->id));
	if (escape == DEREGISTER)
		release(source->mr);
	else if (escape == TO_ERROR)
		MUST(end_set_state(mock->end, IBV_QPS_ERR));
	else
		release(escape == DESTROY_ID ? (void *)mock->end->id : mock->end->qp);
	if (escape == TO_ERROR || escape == DESTROY_ID)
		expect_writes_ended(mock);
	if (escape != DESTROY_ID && escape != DEREGISTER)
		EXPECT_CM_EVENT(mock->end->id, DISCONNECTED);
	expect_prompt(start);
	tcp_await_end(mock);
}

TEST_WITH(deaf, qp_to_error, F_IWARP, never_reads, TO_ERROR)
TEST_WITH(deaf, qp_destroyed, F_IWARP, never_reads, DESTROY_QP)
TEST_WITH(deaf, id_destroyed, F_IWARP, never_reads, DESTROY_ID)
TEST_WITH(deaf, qp_destroyed_while_closing, F_IWARP, never_reads, CLOSE_AND_DESTROY)
TEST_WITH(deaf, region_deregistered, F_IWARP, never_reads, DEREGISTER)

TEST(deaf, device_keeps_reading, F_IWARP)
{
	send_to_device(deaf_mock(buffer_new(local, 8 * MIB)), LENGTH);
	exchange_all(mock_new(), LENGTH);
}

/* The shell command in $REMOVE takes the device away, with a peer stuck at each stage. */
TEST(removal, peers_hold_nothing, F_IWARP | ON_REQUEST)
{
	struct mock *mocks[] = {
		deaf_mock(buffer_new(local, 8 * MIB)), short_of_rtr(3), short_of_reply(3), NULL, NULL
	};
	struct rdma_cm_id *listener = cm_listen(local, 0);
	__u64 start;

	mocks[3] = mock_dial(listener);
	mocks[4] = mock_dial(listener);
	frame_write(mocks[4], usual_frame(KEY_REQUEST));
	EXPECT_CM_EVENT(listener, CONNECT_REQUEST);
	start = now_us();
	MUST(system(MADE(getenv("REMOVE"))));
	CHECK(access(local->device->ibdev_path, F_OK));
	printf("gone after %llu ms\n", (now_us() - start) / 1000);
	for (size_t i = 0; i < COUNT_OF(mocks); i++)
		tcp_await_end(mocks[i]);
	/* The ids have lost their device, and cannot all be destroyed. */
	fflush(stdout);
	_exit(0);
}

/* All the timers run at once. */
TEST(stall, at_each_stage, F_IWARP | SLOW)
{
	static const size_t places[] = { 0, 1, FRAME_HEADER - 1, FRAME_HEADER, FRAME_HEADER + 5 };
	struct mock *requests[COUNT_OF(places)], *replies[COUNT_OF(places)];
	struct mock *rtrs[] = { short_of_rtr(0), short_of_rtr(7) };
	struct mock *idle = mock_new(), *closing = mock_new();
	struct mock *deaf = deaf_mock(buffer_new(local, 8 * MIB));
	struct rdma_cm_id *listener = wide_listener();

	settings.wait_seconds += 10;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		requests[i] = mock_dial(listener);
		tcp_write(requests[i], greeting(KEY_REQUEST)->data, places[i]);
		replies[i] = short_of_reply(places[i]);
	}
	MUST(rdma_disconnect(closing->end->id));
	MUST(rdma_disconnect(deaf->end->id));
	exchange_all(mock_connect(listener), LENGTH);

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		step("%zu bytes of a request", places[i]);
		CHECK(tcp_has_ended(requests[i]));
		step("%zu bytes of a reply", places[i]);
		EXPECT_CM_EVENT(replies[i]->end->id, UNREACHABLE);
		CHECK(tcp_has_ended(replies[i]));
	}
	step("no FIN");
	expect_disconnected(closing);
	step("closing towards a peer that does not read");
	expect_disconnected(deaf);
	expect_writes_ended(deaf);
	step("no ready-to-receive message");
	for (size_t i = 0; i < COUNT_OF(rtrs); i++) {
		expect_aborted(rtrs[i]->end->id);
		tcp_await_end(rtrs[i]);
	}
	step("an idle connection");
	exchange_all(idle, LENGTH);
}

static long kernel_kib(void)
{
	FILE *file = MADE(fopen("/proc/meminfo", "r"));
	long total = 0, value;
	char name[32];

	while (fscanf(file, "%31s %ld%*[^\n]", name, &value) == 2)
		if (!strcmp(name, "MemFree:") || !strcmp(name, "Cached:") || !strcmp(name, "AnonPages:"))
			total -= value;
	fclose(file);
	return total;
}

/* Returns what the connections cost the kernel, at both ends. Some may not get through. */
static long gather(struct mock **crowd, union address to, const struct bytes *words, size_t length)
{
	long before = kernel_kib();

	for (int i = 0; i < CROWD; i++) {
		crowd[i] = tcp_dial(to, SOCK_NONBLOCK);
		usleep(100);
		send(crowd[i]->fd, words->data, length, MSG_NOSIGNAL);
	}
	settle();
	return kernel_kib() - before;
}

/* Each sends all of the longest request but @withheld bytes, and the program answers none. */
static void crowd_waits(long withheld)
{
	struct frame frame = { .key = KEY_REQUEST, .revision = 1, .length = UINT8_MAX };
	struct bytes *request = frame_bytes(frame);
	struct rdma_cm_id *listener = wide_listener();
	size_t length = request->length - withheld;
	__be16 port = rdma_get_src_port(listener), plain_port;
	struct mock *crowd[CROWD];
	long plain, cost;
	__u64 start;

	tcp_listen(&plain_port, 0);
	plain = gather(crowd, side_address(peer, plain_port), request, length);
	cost = gather(crowd, side_address(local, port), request, length);
	printf("%ld KiB, and %ld KiB with a TCP server\n", cost, plain);
	CHECK(cost < 2 * plain + 4096);
	exchange_all(mock_new(), LENGTH);

	start = now_us();
	release(listener);
	expect_prompt(start);
	for (int i = 0; i < CROWD; i++)
		tcp_close(crowd[i], true);
	exchange_all(mock_connect(cm_listen(local, port)), LENGTH);
}

TEST_WITH(crowd, half_open, F_IWARP, crowd_waits, 1)
TEST_WITH(crowd, unanswered, F_IWARP, crowd_waits, 0)
