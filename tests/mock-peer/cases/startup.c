// SPDX-License-Identifier: GPL-2.0
/* MPA's start-up, with the device as the responder and as the initiator. */
#include "mock.h"

#define LENGTH 3000
#define GREETING 21
#define ANSWER 34
#define NO_DEPTH 0x3fff
#define FRAME(frame_key, ...) ((struct frame){ .key = (frame_key), .ird = DEPTH, .ord = DEPTH, __VA_ARGS__ })

static void check_private_data(struct cm_event event, size_t length)
{
	CHECK_EQ(event.length, length);
	CHECK_PATTERN(event.data, length, FRAME_TAG, 0);
}

/* Returns the device's reply, which matches the request. */
static struct frame request_with(struct mock **mock, struct frame request)
{
	struct rdma_cm_id *listener = cm_listen(local, 0);
	struct cm_event event;
	struct frame reply;

	*mock = mock_dial(listener);
	request.length = GREETING;
	frame_write(*mock, request);
	event = EXPECT_CM_EVENT(listener, CONNECT_REQUEST);
	check_private_data(event, GREETING);
	tcp_expect_silence(*mock);
	device_accept(*mock, event, ANSWER);
	reply = frame_read(*mock, KEY_REPLY);
	CHECK_EQ(reply.revision, request.revision);
	CHECK_EQ(reply.flags & ~CRC, request.flags & ~CRC);
	CHECK_EQ(reply.mode & PEER_TO_PEER, request.mode & PEER_TO_PEER);
	CHECK_EQ(reply.length, ANSWER);
	return reply;
}

static void serves(struct frame request)
{
	struct mock *mock;
	struct frame reply = request_with(&mock, request);

	if (request.mode) {
		int kinds = reply.mode & request.mode & RTR_ANY;

		/* A responder that has none of the kinds offered names one that it has. */
		if (!(request.mode & (RTR_WRITE | RTR_READ)))
			kinds = kinds ?: reply.mode & RTR_ANY;
		CHECK(kinds);
		mock_send_rtr(mock, kinds & -kinds);
	}
	EXPECT_CM_EVENT(mock->end->id, ESTABLISHED);
	/* The ready-to-receive message is no concern of the program's, and lets it send first. */
	if (request.mode)
		send_from_device(mock, LENGTH);
	exchange_all(mock, LENGTH);
	EXPECT_EMPTY(mock->end->recv_cq);
}

static void serves_plain(long revision)
{
	step("without CRC");
	serves(FRAME(KEY_REQUEST, .revision = revision));
	step("with CRC");
	serves(FRAME(KEY_REQUEST, .revision = revision, .flags = CRC));
}

TEST_WITH(responder, revision_1, F_IWARP, serves_plain, 1)
TEST_WITH(responder, revision_2, F_IWARP, serves_plain, 2)

static void serves_enhanced(long mode)
{
	step("without CRC");
	serves(FRAME(KEY_REQUEST, .revision = 2, .flags = ENHANCED, .mode = mode));
	step("with CRC");
	serves(FRAME(KEY_REQUEST, .revision = 2, .flags = ENHANCED | CRC, .mode = mode));
}

TEST_WITH(responder, client_and_server, F_IWARP, serves_enhanced, 0)
TEST_WITH(responder, rtr_write, F_IWARP, serves_enhanced, PEER_TO_PEER | RTR_WRITE)
TEST_WITH(responder, rtr_read, F_IWARP, serves_enhanced, PEER_TO_PEER | RTR_READ)
TEST_WITH(responder, rtr_send, F_IWARP, serves_enhanced, PEER_TO_PEER | RTR_SEND)
TEST_WITH(responder, rtr_any, F_IWARP, serves_enhanced, PEER_TO_PEER | RTR_ANY)

TEST(responder, ipv6, F_IWARP)
{
	sides_use_family(AF_INET6);
	serves(usual_frame(KEY_REQUEST));
}

TEST(responder, waits_for_the_first_fpdu, F_IWARP)
{
	struct buffer *source = buffer_filled(local, 8, 1);
	struct mock *mock;

	request_with(&mock, FRAME(KEY_REQUEST, .revision = 1, .flags = CRC));
	EXPECT_CM_EVENT(mock->end->id, ESTABLISHED);
	POST_SEND(mock->end, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 8)));
	tcp_expect_silence(mock);
	send_to_device(mock, 8);
	CHECK_PATTERN(message_read(mock, OP_SEND).payload, 8, 1, 0);
}

TEST(responder, lowers_its_ord, F_IWARP)
{
	struct frame request = usual_frame(KEY_REQUEST), reply;
	struct mock *mock;

	request.ird = DEPTH - 2;
	reply = request_with(&mock, request);
	CHECK_EQ(reply.ord, DEPTH - 2);
	CHECK_EQ(reply.ird, DEPTH);
	mock_send_rtr(mock, RTR_WRITE);
}

/* All ones leave the depths to the programs. */
TEST(responder, depths_not_negotiated, F_IWARP)
{
	struct frame request = usual_frame(KEY_REQUEST);

	request.ird = NO_DEPTH;
	request.ord = NO_DEPTH;
	serves(request);
}

TEST(responder, refusal, F_IWARP)
{
	for (int revision = 1; revision <= 2; revision++) {
		struct frame request = usual_frame(KEY_REQUEST), reply;
		struct rdma_cm_id *listener = cm_listen(local, 0);
		struct mock *mock = mock_dial(listener);
		__u8 excuse[ANSWER];

		step("revision %d", revision);
		frame_write(mock, revision == 2 ? request : FRAME(KEY_REQUEST, .revision = 1));
		pattern_fill(excuse, sizeof(excuse), FRAME_TAG, 0);
		MUST(rdma_reject(EXPECT_CM_EVENT(listener, CONNECT_REQUEST).id, excuse, ANSWER));
		reply = frame_read(mock, KEY_REPLY);
		CHECK(reply.flags & REJECT);
		CHECK_EQ(reply.revision, revision);
		CHECK_EQ(reply.length, ANSWER);
		CHECK(tcp_has_ended(mock));
	}
}

/* An event holds less than MPA allows, and the device cuts nothing short. */
TEST(responder, longest_private_data, F_IWARP)
{
	struct rdma_cm_id *listener = cm_listen(local, 0);
	struct mock *mock = mock_dial(listener);

	frame_write(mock, FRAME(KEY_REQUEST, .revision = 1, .length = UINT8_MAX));
	check_private_data(EXPECT_CM_EVENT(listener, CONNECT_REQUEST), UINT8_MAX);
	mock = mock_dial(listener);
	frame_write(mock, FRAME(KEY_REQUEST, .revision = 1, .length = UINT8_MAX + 1));
	if (!tcp_has_ended(mock))
		CHECK(frame_read(mock, KEY_REPLY).flags & REJECT);
	CHECK(!readable_now(listener->channel->fd));
}

TEST(responder, request_in_single_bytes, F_IWARP)
{
	struct frame request = usual_frame(KEY_REQUEST);
	struct rdma_cm_id *listener = cm_listen(local, 0);
	struct mock *mock = mock_dial(listener);

	request.length = GREETING;
	tcp_write_bytewise(mock, frame_bytes(request));
	check_private_data(EXPECT_CM_EVENT(listener, CONNECT_REQUEST), GREETING);
}

enum flaw { WANTS_MARKERS, WRONG_KEY, OTHER_KEY, REVISION_3, TOO_LONG, ENDLESS, NO_DEPTHS, FLAWS };

static const char *const flaw_names[FLAWS] = {
	"markers", "a wrong key", "the other side's key", "revision 3", "513 bytes of private data",
	"a length of 65535", "too little data for its depths",
};

static struct bytes *flawed(const char *key, enum flaw flaw)
{
	struct frame frame = usual_frame(key);
	struct bytes *bytes;

	step("a frame with %s", flaw_names[flaw]);
	if (flaw == WANTS_MARKERS)
		frame.flags |= MARKERS;
	else if (flaw == WRONG_KEY)
		frame.key = "GET / HTTP/1.1\r\n";
	else if (flaw == OTHER_KEY)
		frame.key = strcmp(key, KEY_REPLY) ? KEY_REPLY : KEY_REQUEST;
	else if (flaw == REVISION_3)
		frame.revision = 3;
	else if (flaw == TOO_LONG)
		frame.length = MAX_PRIVATE_DATA - 3;
	bytes = frame_bytes(frame);
	if (flaw == ENDLESS || flaw == NO_DEPTHS) {
		bytes->length = FRAME_HEADER - 2;
		put_be(bytes, flaw == ENDLESS ? 0xffff : 2, 2);
		bytes->length += 2;
	}
	return bytes;
}

/* The device does not wait for its timer, and the program hears nothing. */
TEST(responder, flawed_requests, F_IWARP)
{
	struct rdma_cm_id *listener = cm_listen(local, 0);

	settings.wait_seconds = smaller(settings.wait_seconds, 8);
	for (int flaw = 0; flaw < FLAWS; flaw++) {
		struct bytes *bytes = flawed(KEY_REQUEST, flaw);
		struct mock *mock = mock_dial(listener);

		tcp_write(mock, bytes->data, bytes->length);
		if (!tcp_has_ended(mock))
			CHECK(frame_read(mock, KEY_REPLY).flags & REJECT);
		CHECK(tcp_has_ended(mock));
		CHECK(!readable_now(listener->channel->fd));
	}
	exchange_all(mock_connect(listener), LENGTH);
}

TEST(initiator, request, F_IWARP)
{
	struct mock *mock = device_connect(GREETING, 0);
	struct frame request = frame_read(mock, KEY_REQUEST);

	tcp_expect_silence(mock);
	tcp_close(mock, false);
	CHECK_EQ(request.revision, 2);
	CHECK_EQ(request.length, GREETING);
	CHECK_EQ(request.ird, DEPTH);
	CHECK_EQ(request.ord, DEPTH);
	/* The cards ask for both. */
	CHECK_EQ(request.flags, CRC | ENHANCED);
	CHECK_EQ(request.mode & (PEER_TO_PEER | RTR_WRITE), PEER_TO_PEER | RTR_WRITE);
}

static void is_served(struct mock *mock, struct frame reply)
{
	reply.length = ANSWER;
	frame_write(mock, reply);
	mock_expect_rtr(mock, reply.mode);
	check_private_data(EXPECT_CM_EVENT(mock->end->id, ESTABLISHED), ANSWER);
	tcp_expect_silence(mock);
	/* Without a ready-to-receive message, a responder waits for the initiator's first. */
	if (!reply.mode)
		send_from_device(mock, LENGTH);
	exchange_all(mock, LENGTH);
	EXPECT_EMPTY(mock->end->send_cq);
}

static void gets_reply(struct frame reply)
{
	for (int crc = 0; crc <= CRC; crc += CRC) {
		struct mock *mock = device_connect(0, 0);

		step("%s CRC", crc ? "with" : "without");
		frame_read(mock, KEY_REQUEST);
		reply.flags |= crc;
		is_served(mock, reply);
	}
}

TEST(initiator, revision_1, F_IWARP)
{
	gets_reply(FRAME(KEY_REPLY, .revision = 1));
}

TEST(initiator, client_and_server, F_IWARP)
{
	gets_reply(FRAME(KEY_REPLY, .revision = 2, .flags = ENHANCED));
}

static void expect_not_connected(struct mock *mock)
{
	CHECK(NEXT_CM_EVENT(mock->end->id).type != RDMA_CM_EVENT_ESTABLISHED);
	tcp_await_end(mock);
}

/* The device uses the kind that the responder chooses, or gives up if it has not offered that. */
static void ready_to_receive(long kind)
{
	struct mock *mock = device_connect(0, 0);
	struct frame reply = usual_frame(KEY_REPLY);

	reply.mode = PEER_TO_PEER | kind;
	if (frame_read(mock, KEY_REQUEST).mode & kind) {
		is_served(mock, reply);
	} else {
		frame_write(mock, reply);
		expect_not_connected(mock);
	}
}

TEST_WITH(initiator, rtr_write, F_IWARP, ready_to_receive, RTR_WRITE)
TEST_WITH(initiator, rtr_read, F_IWARP, ready_to_receive, RTR_READ)
TEST_WITH(initiator, rtr_send, F_IWARP, ready_to_receive, RTR_SEND)

TEST(initiator, ipv6, F_IWARP)
{
	sides_use_family(AF_INET6);
	send_from_device(mock_accept(DEPTH, 0), LENGTH);
}

TEST(initiator, refusal, F_IWARP)
{
	struct mock *mock = device_connect(0, 0);
	struct frame reply = usual_frame(KEY_REPLY);

	frame_read(mock, KEY_REQUEST);
	reply.flags |= REJECT;
	reply.length = ANSWER;
	frame_write(mock, reply);
	tcp_close(mock, false);
	check_private_data(EXPECT_CM_EVENT(mock->end->id, REJECTED), ANSWER);
}

TEST(initiator, reply_in_single_bytes, F_IWARP)
{
	struct mock *mock = device_connect(0, 0);
	struct frame reply = usual_frame(KEY_REPLY);

	reply.mode &= frame_read(mock, KEY_REQUEST).mode;
	reply.length = ANSWER;
	tcp_write_bytewise(mock, frame_bytes(reply));
	check_private_data(EXPECT_CM_EVENT(mock->end->id, ESTABLISHED), ANSWER);
}

TEST(initiator, flawed_replies, F_IWARP)
{
	settings.wait_seconds = smaller(settings.wait_seconds, 8);
	for (int flaw = 0; flaw < FLAWS; flaw++) {
		struct bytes *bytes = flawed(KEY_REPLY, flaw);
		struct mock *mock = device_connect(0, 0);

		frame_read(mock, KEY_REQUEST);
		tcp_write(mock, bytes->data, bytes->length);
		expect_not_connected(mock);
	}
}
