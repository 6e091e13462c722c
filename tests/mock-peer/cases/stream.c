// SPDX-License-Identifier: GPL-2.0
/* Lawful FPDUs: however TCP cuts them up, and what the device makes of each kind of request. */
#include "mock.h"

#define SMALL 9
#define MSS 536

TEST(stream, every_padding, F_IWARP)
{
	struct mock *mock = mock_new();

	for (size_t length = 0; length <= 8; length++) {
		step("%zu bytes", length);
		exchange_all(mock, length);
	}
}

TEST(stream, fpdus_fit_the_mss, F_IWARP)
{
	struct mock *mock = mock_accept(DEPTH, MSS);

	send_from_device(mock, 8);
	exchange_all(mock, 20000);
	CHECK(longest_fpdu_read() <= MSS);
}

TEST(stream, long_messages, F_IWARP)
{
	exchange_all(mock_new(), 300 * KIB + 1);
}

TEST(stream, longest_fpdu, F_IWARP)
{
	size_t length = MAX_ULPDU - UNTAGGED_HEADER;
	struct buffer *target = buffer_new(local, length);
	struct mock *mock = mock_new();

	for (int id = 0; id < 3; id++) {
		POST_RECV(mock->end, id, buffer_sge(target, 0, length));
		fpdu_write(mock, untagged(mock, OP_SEND, length, id));
		EXPECT_RECEIVED(mock->end, id, IBV_WR_SEND, length);
		CHECK_ONLY(target, 0, length, id);
	}
}

static void append(struct bytes *run, const struct mock *mock, struct segment segment)
{
	struct bytes *fpdu = fpdu_bytes(mock, segment);

	put_bytes(run, fpdu->data, fpdu->length);
	release(fpdu);
}

/* A WRITE, a SEND of two segments and a READ, cut at @at or else after every byte. */
static size_t run_cut(struct mock *mock, size_t at)
{
	struct buffer *area = buffer_new(local, SMALL), *target = buffer_new(local, SMALL);
	struct segment send = untagged(mock, OP_SEND, SMALL, at);
	struct bytes *run = zalloc(sizeof(*run));

	append(run, mock, write_into(area, SMALL, at + 1));
	append(run, mock, part_of(send, 0, 2));
	append(run, mock, part_of(send, 2, SMALL - 2));
	append(run, mock, read_segment(mock, read_of(area, SMALL)));
	POST_RECV(mock->end, at, buffer_sge(target, 0, SMALL));
	if (at)
		tcp_write_split(mock, run, at);
	else
		tcp_write_bytewise(mock, run);
	EXPECT_RECEIVED(mock->end, at, IBV_WR_SEND, SMALL);
	CHECK_ONLY(target, 0, SMALL, at);
	CHECK_ONLY(area, 0, SMALL, at + 1);
	CHECK_PATTERN(message_read(mock, OP_RESPONSE).payload, SMALL, at + 1, 0);
	return run->length;
}

TEST(stream, cut_at_every_byte, F_IWARP)
{
	struct mock *mock = mock_new();

	for (size_t at = 0, length = 1; at < length; at++) {
		size_t mark = owned_mark();

		step("cut at byte %zu", at);
		length = run_cut(mock, at);
		release_since(mark);
	}
}

/* Each ends with a segment of no bytes, which DDP allows. */
TEST(stream, empty_last_segment, F_IWARP)
{
	struct buffer *area = buffer_new(local, SMALL), *target = buffer_new(local, SMALL);
	struct mock *mock = mock_new();
	struct segment both[] = { write_into(area, SMALL, 1), untagged(mock, OP_SEND, SMALL, 2) };

	POST_RECV(mock->end, 2, buffer_sge(target, 0, SMALL));
	for (size_t i = 0; i < COUNT_OF(both); i++) {
		struct segment first = both[i];

		first.control &= ~LAST;
		fpdu_write(mock, first);
		fpdu_write(mock, part_of(both[i], SMALL, 0));
	}
	EXPECT_RECEIVED(mock->end, 2, IBV_WR_SEND, SMALL);
	CHECK_ONLY(area, 0, SMALL, 1);
	CHECK_ONLY(target, 0, SMALL, 2);
}

static void post_read(struct mock *mock, __u64 id, struct ibv_sge sge)
{
	struct ibv_send_wr *wr = wr_new(IBV_WR_RDMA_READ, id, sge);

	wr->wr.rdma.remote_addr = id;
	POST_SEND(mock->end, wr);
}

/* A card's responses take turns with its own requests, segment by segment. */
TEST(stream, response_between_segments_of_a_send, F_IWARP)
{
	struct buffer *sink = buffer_new(local, SMALL), *target = buffer_new(local, SMALL);
	struct mock *mock = mock_new();
	struct segment send = untagged(mock, OP_SEND, SMALL, 1), response;

	POST_RECV(mock->end, 1, buffer_sge(target, 0, SMALL));
	post_read(mock, 2, buffer_sge(sink, 0, SMALL));
	response = response_to(request_read(mock), 2);
	for (size_t at = 0; at < SMALL; at += 3) {
		fpdu_write(mock, part_of(send, at, 3));
		fpdu_write(mock, part_of(response, at, 3));
	}
	EXPECT_RECEIVED(mock->end, 1, IBV_WR_SEND, SMALL);
	EXPECT_SENT(mock->end, 2, IBV_WR_RDMA_READ);
	CHECK_ONLY(target, 0, SMALL, 1);
	CHECK_ONLY(sink, 0, SMALL, 2);
}

TEST(stream, reads_keep_to_the_peers_ird, F_IWARP)
{
	struct buffer *sink = buffer_new(local, 6 * SMALL);
	struct mock *mock = mock_accept(2, 0);

	for (int id = 0; id < 6; id++)
		post_read(mock, id, buffer_sge(sink, id * SMALL, SMALL));
	for (int id = 0; id < 6; id += 2) {
		struct read_request first = request_read(mock), second = request_read(mock);

		CHECK(first.source_offset == id && second.source_offset == id + 1);
		tcp_expect_silence(mock);
		fpdu_write(mock, response_to(first, id));
		fpdu_write(mock, response_to(second, id + 1));
	}
	for (int id = 0; id < 6; id++) {
		EXPECT_SENT(mock->end, id, IBV_WR_RDMA_READ);
		CHECK_PATTERN(sink->data + id * SMALL, SMALL, id, 0);
	}
}

static void send_as(struct mock *mock, enum opcode opcode)
{
	bool invalidates = opcode == OP_SEND_INV || opcode == OP_SEND_SE_INV;
	struct ibv_send_wr *wr = wr_new(invalidates ? IBV_WR_SEND_WITH_INV : IBV_WR_SEND, opcode,
					buffer_sge(buffer_filled(local, SMALL, 1), 0, SMALL));
	struct segment message;

	wr->invalidate_rkey = invalidates ? 0xc001d00d : 0;
	if (opcode >= OP_SEND_SE)
		wr->send_flags |= IBV_SEND_SOLICITED;
	POST_SEND(mock->end, wr);
	message = message_read(mock, opcode);
	CHECK_EQ(message.stag, wr->invalidate_rkey);
	CHECK_PATTERN(message.payload, SMALL, 1, 0);
}

TEST(stream, each_kind_of_send, F_IWARP | F_SEND_INV)
{
	struct mock *mock = mock_new();

	for (int opcode = OP_SEND; opcode <= OP_SEND_SE_INV; opcode++)
		send_as(mock, opcode);
}

/* RFC 7306 does not say which four of the eight bytes verbs use, so the mock returns them all. */
TEST(stream, immediate_follows_its_write, F_IWARP | F_WRITE_IMM)
{
	struct buffer *source = buffer_filled(local, SMALL, 1), *target = buffer_new(local, SMALL);
	struct mock *mock = mock_new();
	struct segment immediate, echo = untagged(mock, OP_IMMEDIATE, 8, 0);

	POST_SEND(mock->end,
		  wr_rdma(IBV_WR_RDMA_WRITE_WITH_IMM, 7, buffer_sge(source, 0, SMALL), target, 0));
	CHECK_PATTERN(message_read(mock, OP_WRITE).payload, SMALL, 1, 0);
	immediate = message_read(mock, OP_IMMEDIATE);
	CHECK_EQ(immediate.length, 8);
	echo.payload = immediate.payload;
	POST_RECV(mock->end, 7, buffer_sge(source, 0, SMALL));
	fpdu_write(mock, write_into(target, SMALL, 2));
	fpdu_write(mock, echo);
	EXPECT_RECEIVED(mock->end, 7, IBV_WR_RDMA_WRITE_WITH_IMM, SMALL);
	CHECK_ONLY(target, 0, SMALL, 2);
	CHECK_ONLY(source, 0, SMALL, 1);
	send_to_device(mock, SMALL);
	EXPECT_SENT(mock->end, 7, IBV_WR_RDMA_WRITE_WITH_IMM);
	send_from_device(mock, SMALL);
}

/* A reset in place of the FIN would let the peer's TCP throw the SEND away. */
TEST(stream, device_closes_with_a_fin, F_IWARP)
{
	struct mock *mock = mock_new();
	char byte;

	send_from_device(mock, SMALL);
	MUST(rdma_disconnect(mock->end->id));
	await_readable(HERE, mock->fd, "FIN");
	CHECK_EQ(read(mock->fd, &byte, 1), 0);
	tcp_close(mock, false);
	EXPECT_CM_EVENT(mock->end->id, DISCONNECTED);
	EXPECT_NO_EVENT(local);
}

TEST(stream, fin_right_behind_a_send, F_IWARP)
{
	struct buffer *target = buffer_new(local, SMALL);
	struct mock *mock = mock_new();

	POST_RECV(mock->end, 1, buffer_sge(target, 0, SMALL));
	fpdu_write(mock, untagged(mock, OP_SEND, SMALL, 1));
	MUST(shutdown(mock->fd, SHUT_WR));
	EXPECT_RECEIVED(mock->end, 1, IBV_WR_SEND, SMALL);
	CHECK_ONLY(target, 0, SMALL, 1);
	expect_disconnected(mock);
	CHECK(tcp_has_ended(mock));
	EXPECT_NO_EVENT(local);
}
