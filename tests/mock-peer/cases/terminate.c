// SPDX-License-Identifier: GPL-2.0
/* Each fault in an FPDU, and the Terminate that names it. */
#include "mock.h"

#define LENGTH 40
#define WILD_STAG 0x01f3dc55
#define CONTROL_BYTES 4

/* Layer, type and code, as the first two bytes of a Terminate hold them. */
enum cause {
	RDMAP_STAG = 0x0100, RDMAP_BOUNDS, RDMAP_RIGHTS, RDMAP_OTHER_STREAM, RDMAP_WRAP,
	RDMAP_PROTECTED_STAG = 0x0109,
	RDMAP_VERSION = 0x0205, RDMAP_OPCODE,
	RDMAP_CANNOT_INVALIDATE = 0x0209,
	TAGGED_STAG = 0x1100, TAGGED_BOUNDS, TAGGED_OTHER_STREAM, TAGGED_WRAP, TAGGED_VERSION,
	UNTAGGED_QUEUE = 0x1201, UNTAGGED_NO_BUFFER, UNTAGGED_MSN, UNTAGGED_OFFSET,
	UNTAGGED_TOO_LONG, UNTAGGED_VERSION,
	MPA_CRC = 0x2002,
};

/* What follows the control word: the segment's length, its DDP header, a READ's header. */
enum { HAS_LENGTH = 0x80, HAS_DDP = 0x40, HAS_RDMAP = 0x20 };

/* @fpdu has the fault. Where the RFCs leave a choice, @other is the second answer. */
static void expect_terminate(struct mock *mock, const struct bytes *fpdu, enum cause cause,
			     enum cause other)
{
	size_t quoted = 2 + (get_be(fpdu->data + 2, 2) & TAGGED ? TAGGED_HEADER : UNTAGGED_HEADER);
	bool is_read = (fpdu->data[3] & OPCODE) == OP_READ;
	struct segment terminate = message_read(mock, OP_TERMINATE);
	int got = get_be(terminate.payload, 2), flags = HAS_LENGTH | HAS_DDP;

	if (!other || got != other)
		CHECK_EQ(got, cause);
	CHECK(tcp_has_ended(mock));
	tcp_close(mock, false);
	expect_disconnected(mock);

	if (got == MPA_CRC) {
		/* Nothing in such an FPDU can be trusted. */
		flags = 0;
		quoted = 0;
	} else if (is_read && (got >> 8 == RDMAP_STAG >> 8 || terminate.payload[2] & HAS_RDMAP)) {
		flags |= HAS_RDMAP;
		quoted += READ_HEADER;
	}
	CHECK_EQ(get_be(terminate.payload + 2, 2), flags << 8);
	CHECK_EQ(terminate.length, CONTROL_BYTES + quoted);
	CHECK(!memcmp(terminate.payload + CONTROL_BYTES, fpdu->data, quoted));
}

static void provoke(struct mock *mock, struct segment segment, enum cause cause, enum cause other)
{
	struct bytes *fpdu = fpdu_bytes(mock, segment);

	tcp_write(mock, fpdu->data, fpdu->length);
	expect_terminate(mock, fpdu, cause, other);
}

enum key_fault { UNKNOWN, BEFORE_START, PAST_END, OTHER_PD, WRAPS, NO_RIGHT };

static const enum cause write_causes[][2] = {
	[UNKNOWN] = { TAGGED_STAG },
	[BEFORE_START] = { TAGGED_BOUNDS },
	[PAST_END] = { TAGGED_BOUNDS },
	[OTHER_PD] = { TAGGED_OTHER_STREAM },
	[WRAPS] = { TAGGED_WRAP, TAGGED_BOUNDS },
	[NO_RIGHT] = { RDMAP_RIGHTS, TAGGED_STAG },
};

static const enum cause read_causes[][2] = {
	[UNKNOWN] = { RDMAP_STAG },
	[BEFORE_START] = { RDMAP_BOUNDS },
	[PAST_END] = { RDMAP_BOUNDS },
	[OTHER_PD] = { RDMAP_OTHER_STREAM },
	[WRAPS] = { RDMAP_WRAP, RDMAP_BOUNDS },
	[NO_RIGHT] = { RDMAP_RIGHTS },
};

static void bad_key(enum key_fault fault, bool reads)
{
	struct ibv_pd *pd = fault == OTHER_PD ? OWN(PD, ibv_alloc_pd(local->context)) : local->pd;
	int right = reads ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
	struct buffer *area = buffer_in(pd, LENGTH, ACCESS_RW & ~(fault == NO_RIGHT ? right : 0));
	const enum cause *causes = reads ? read_causes[fault] : write_causes[fault];
	struct read_request range = read_of(area, LENGTH);
	struct mock *mock = mock_new();

	if (fault == UNKNOWN)
		range.source_stag = WILD_STAG;
	else if (fault == WRAPS)
		range.source_offset = -8ULL;
	range.source_offset += (fault == PAST_END) - (fault == BEFORE_START);
	provoke(mock, reads ? read_segment(mock, range) :
			      tagged(OP_WRITE, range.source_stag, range.source_offset, LENGTH, 1),
		causes[0], causes[1]);
	CHECK_UNTOUCHED(area);
	EXPECT_EVENT(local, IBV_EVENT_QP_ACCESS_ERR, mock->end->qp);
}

static void bad_write(long fault)
{
	bad_key(fault, false);
}

static void bad_read(long fault)
{
	bad_key(fault, true);
}

TEST_WITH(terminate, write_unknown_stag, F_IWARP, bad_write, UNKNOWN)
TEST_WITH(terminate, write_before_start, F_IWARP, bad_write, BEFORE_START)
TEST_WITH(terminate, write_past_end, F_IWARP, bad_write, PAST_END)
TEST_WITH(terminate, write_other_pd, F_IWARP, bad_write, OTHER_PD)
TEST_WITH(terminate, write_wraps, F_IWARP, bad_write, WRAPS)
TEST_WITH(terminate, write_no_right, F_IWARP, bad_write, NO_RIGHT)
TEST_WITH(terminate, read_unknown_stag, F_IWARP, bad_read, UNKNOWN)
TEST_WITH(terminate, read_before_start, F_IWARP, bad_read, BEFORE_START)
TEST_WITH(terminate, read_past_end, F_IWARP, bad_read, PAST_END)
TEST_WITH(terminate, read_other_pd, F_IWARP, bad_read, OTHER_PD)
TEST_WITH(terminate, read_wraps, F_IWARP, bad_read, WRAPS)
TEST_WITH(terminate, read_no_right, F_IWARP, bad_read, NO_RIGHT)

/* A receive is waiting, and a lawful SEND and WRITE are ready to be spoilt. */
struct scene {
	struct mock *mock;
	struct buffer *target;
	struct segment send, write;
};

static struct scene scene_new(void)
{
	struct scene scene = { .target = buffer_new(local, LENGTH) };

	scene.mock = mock_new();
	scene.send = untagged(scene.mock, OP_SEND, LENGTH, 1);
	scene.write = write_into(scene.target, LENGTH, 1);
	POST_RECV(scene.mock->end, 1, buffer_sge(scene.target, 0, LENGTH));
	return scene;
}

static void expect_undelivered(struct scene scene)
{
	CHECK(NEXT_WC(scene.mock->end->recv_cq).status != IBV_WC_SUCCESS);
	CHECK_UNTOUCHED(scene.target);
}

/* What is wrong with one of the scene's segments, and the answers that it may get. */
struct flaw {
	bool in_write;
	__u16 control_flipped;
	int msn_added;
	__u32 queue, offset, bytes_added;
	enum cause cause, other;
};

static void spoilt(long argument)
{
	const struct flaw *flaw = (const struct flaw *)argument;
	struct scene scene = scene_new();
	struct segment segment = flaw->in_write ? scene.write : scene.send;

	segment.control ^= flaw->control_flipped;
	segment.msn += flaw->msn_added;
	segment.queue = flaw->queue;
	segment.offset += flaw->offset;
	segment.length += flaw->bytes_added;
	provoke(scene.mock, segment, flaw->cause, flaw->other);
	expect_undelivered(scene);
}

#define SPOILT(title, ...)							\
	static const struct flaw title = { __VA_ARGS__ };			\
	TEST_WITH(terminate, title, F_IWARP, spoilt, (long)&(title))

SPOILT(msn_ahead, .msn_added = 1000, .cause = UNTAGGED_MSN)
SPOILT(msn_behind, .msn_added = -1, .cause = UNTAGGED_MSN)
SPOILT(unknown_queue, .queue = 7, .cause = UNTAGGED_QUEUE)
SPOILT(send_on_the_read_queue, .queue = QUEUE_READ, .cause = UNTAGGED_QUEUE, .other = RDMAP_OPCODE)
SPOILT(offset_outside, .offset = 0xfffffff0, .cause = UNTAGGED_OFFSET, .other = UNTAGGED_TOO_LONG)
SPOILT(send_too_long, .bytes_added = 1, .cause = UNTAGGED_TOO_LONG)
SPOILT(untagged_version, .control_flipped = 3 * DDP_V1, .cause = UNTAGGED_VERSION)
SPOILT(tagged_version, .in_write = true, .control_flipped = 3 * DDP_V1, .cause = TAGGED_VERSION)
SPOILT(rdmap_version, .control_flipped = 3 * RDMAP_V1, .cause = RDMAP_VERSION)
SPOILT(unknown_opcode, .control_flipped = OP_SEND ^ OPCODE, .cause = RDMAP_OPCODE)
SPOILT(untagged_write, .control_flipped = OP_SEND, .cause = RDMAP_OPCODE)
SPOILT(tagged_send, .in_write = true, .control_flipped = OP_SEND, .cause = RDMAP_OPCODE)
SPOILT(atomic, .control_flipped = OP_SEND ^ OP_ATOMIC, .queue = QUEUE_READ, .cause = RDMAP_OPCODE)

TEST(terminate, response_unasked, F_IWARP)
{
	struct scene scene = scene_new();

	scene.write.control |= OP_RESPONSE;
	provoke(scene.mock, scene.write, RDMAP_OPCODE, TAGGED_STAG);
	expect_undelivered(scene);
}

TEST(terminate, no_receive, F_IWARP)
{
	struct mock *mock = mock_new();

	send_to_device(mock, LENGTH);
	provoke(mock, untagged(mock, OP_SEND, LENGTH, 1), UNTAGGED_NO_BUFFER, 0);
	EXPECT_EVENT(local, IBV_EVENT_QP_FATAL, mock->end->qp);
}

TEST(terminate, cannot_invalidate, F_IWARP)
{
	struct scene scene = scene_new();

	scene.send.control += OP_SEND_INV - OP_SEND;
	scene.send.stag = scene.target->mr->rkey;
	provoke(scene.mock, scene.send, RDMAP_PROTECTED_STAG, RDMAP_CANNOT_INVALIDATE);
	CHECK(NEXT_WC(scene.mock->end->recv_cq).status != IBV_WC_SUCCESS);
}

/* One bit is wrong: in the header, the payload, the padding or the CRC itself. */
TEST(terminate, bad_crc, F_IWARP)
{
	static const int from_the_end[] = { 50, 20, 5, 1 };

	for (size_t i = 0; i < COUNT_OF(from_the_end); i++) {
		struct scene scene = scene_new();
		struct bytes *fpdu;

		step("%d bytes from the end", from_the_end[i]);
		scene.write.length--;
		fpdu = fpdu_bytes(scene.mock, scene.write);
		fpdu->data[fpdu->length - from_the_end[i]] ^= 0x10;
		tcp_write(scene.mock, fpdu->data, fpdu->length);
		expect_terminate(scene.mock, fpdu, MPA_CRC, 0);
		expect_undelivered(scene);
	}
}

/* The mock reads no response, so the first READ cannot finish. */
TEST(terminate, more_reads_than_the_ird, F_IWARP)
{
	struct buffer *source = buffer_new(local, 16 * MIB);
	struct mock *mock = mock_new();

	for (int i = 0; i <= local->attr.max_qp_rd_atom + 1; i++)
		fpdu_write(mock, read_segment(mock, read_of(source, source->size)));
	EXPECT_STATE(mock->end, IBV_QPS_ERR);
	tcp_await_end(mock);
	tcp_close(mock, false);
	expect_disconnected(mock);
}

static void expect_ended(struct mock *mock)
{
	if (!tcp_has_ended(mock))
		message_read(mock, OP_TERMINATE);
	CHECK(tcp_has_ended(mock));
	tcp_close(mock, false);
	expect_disconnected(mock);
}

/* The CRC is right, but the FPDU ends inside a header. No RFC has a code for that. */
TEST(terminate, short_headers, F_IWARP)
{
	static const size_t lengths[] = { 0, 1, 2, 13, 14, 17, 18, UNTAGGED_HEADER + READ_HEADER - 1 };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		struct scene scene = scene_new();
		struct mock *mock = scene.mock;
		struct bytes *fpdu = fpdu_bytes(mock, read_segment(mock, read_of(scene.target, 8)));

		step("%zu bytes", lengths[i]);
		fpdu = fpdu_of(mock, fpdu->data + 2, lengths[i]);
		tcp_write(mock, fpdu->data, fpdu->length);
		expect_ended(mock);
		expect_undelivered(scene);
	}
}

enum lie { OTHER_STAG, OTHER_OFFSET, ONE_MORE, ONE_LESS };

/* The READ is for the first half of a region. */
static void false_response(long lie)
{
	struct buffer *sink = buffer_new(local, 2 * LENGTH);
	struct mock *mock = mock_new();
	struct read_request request;

	POST_SEND(mock->end, wr_new(IBV_WR_RDMA_READ, 1, buffer_sge(sink, 0, LENGTH)));
	request = request_read(mock);
	request.sink_stag ^= lie == OTHER_STAG ? 0x1000 : 0;
	request.sink_offset += lie == OTHER_OFFSET;
	request.size += (lie == ONE_MORE) - (lie == ONE_LESS);
	fpdu_write(mock, response_to(request, 1));
	CHECK(NEXT_WC(mock->end->send_cq).status != IBV_WC_SUCCESS);
	expect_ended(mock);
	memset(sink->data, BLANK, LENGTH);
	CHECK_UNTOUCHED(sink);
}

TEST_WITH(terminate, response_to_another_stag, F_IWARP, false_response, OTHER_STAG)
TEST_WITH(terminate, response_at_another_offset, F_IWARP, false_response, OTHER_OFFSET)
TEST_WITH(terminate, response_too_long, F_IWARP, false_response, ONE_MORE)
TEST_WITH(terminate, response_too_short, F_IWARP, false_response, ONE_LESS)

/* Its flags promise headers that the shorter ones lack. No Terminate answers a whole one. */
TEST(terminate, from_the_peer, F_IWARP)
{
	static const __u8 payload[52] = { 0x01, 0x00, HAS_LENGTH | HAS_DDP | HAS_RDMAP };
	static const size_t lengths[] = { sizeof(payload), 7, CONTROL_BYTES, 1, 0 };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		struct scene scene = scene_new();
		struct segment terminate = untagged(scene.mock, OP_TERMINATE, lengths[i], 0);

		step("%zu bytes", lengths[i]);
		terminate.payload = payload;
		fpdu_write(scene.mock, terminate);
		fpdu_write(scene.mock, scene.write);
		if (!i)
			CHECK(tcp_has_ended(scene.mock));
		expect_ended(scene.mock);
		expect_undelivered(scene);
	}
}
