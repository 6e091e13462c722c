// SPDX-License-Identifier: GPL-2.0
/* Checked messages between the mock and the device, and the ends of a connection. */
#include "mock.h"

#define PART 1001
#define FAR_STAG 0x8badf00d
#define FAR_OFFSET 0x8123456789abcdefULL

static void write_in_parts(struct mock *mock, struct segment message)
{
	size_t at = 0;

	do {
		fpdu_write(mock, part_of(message, at, smaller(PART, message.length - at)));
		at += PART;
	} while (at < message.length);
}

static void check_payload(struct segment message, size_t length, __u64 tag)
{
	CHECK_EQ(message.length, length);
	pattern_check(HERE, message.payload, length, tag, 0);
}

void send_to_device(struct mock *mock, size_t length)
{
	struct buffer *target = buffer_new(local, length);

	POST_RECV(mock->end, 1, buffer_sge(target, 0, target->size));
	write_in_parts(mock, untagged(mock, OP_SEND, length, 1));
	EXPECT_RECEIVED(mock->end, 1, IBV_WR_SEND, length);
	CHECK_ONLY(target, 0, length, 1);
}

void send_from_device(struct mock *mock, size_t length)
{
	struct buffer *source = buffer_filled(local, length, 2);

	POST_SEND(mock->end, wr_new(IBV_WR_SEND, 2, buffer_sge(source, 0, length)));
	check_payload(message_read(mock, OP_SEND), length, 2);
	EXPECT_SENT(mock->end, 2, IBV_WR_SEND);
}

/* The READ shows that the WRITE has landed. */
static void write_and_read_device(struct mock *mock, size_t length)
{
	struct buffer *area = buffer_new(local, length);
	struct read_request request = read_of(area, length);
	struct segment response;

	write_in_parts(mock, write_into(area, length, 3));
	fpdu_write(mock, read_segment(mock, request));
	response = message_read(mock, OP_RESPONSE);
	CHECK_EQ(response.stag, request.sink_stag);
	CHECK_EQ(response.offset, request.sink_offset);
	check_payload(response, length, 3);
	CHECK_ONLY(area, 0, length, 3);
}

static void post_rdma(struct mock *mock, enum ibv_wr_opcode opcode, struct ibv_sge sge)
{
	struct ibv_send_wr *wr = wr_new(opcode, opcode, sge);

	wr->wr.rdma.rkey = FAR_STAG;
	wr->wr.rdma.remote_addr = FAR_OFFSET;
	POST_SEND(mock->end, wr);
}

static void write_from_device(struct mock *mock, size_t length)
{
	struct segment write;

	post_rdma(mock, IBV_WR_RDMA_WRITE, buffer_sge(buffer_filled(local, length, 4), 0, length));
	write = message_read(mock, OP_WRITE);
	CHECK_EQ(write.stag, FAR_STAG);
	CHECK_EQ(write.offset, FAR_OFFSET);
	check_payload(write, length, 4);
	EXPECT_SENT(mock->end, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE);
}

static void read_by_device(struct mock *mock, size_t length)
{
	struct buffer *sink = buffer_new(local, length);
	struct read_request request;

	post_rdma(mock, IBV_WR_RDMA_READ, buffer_sge(sink, 0, length));
	request = request_read(mock);
	CHECK_EQ(request.size, length);
	CHECK_EQ(request.source_stag, FAR_STAG);
	CHECK_EQ(request.source_offset, FAR_OFFSET);
	write_in_parts(mock, response_to(request, 5));
	EXPECT_SENT(mock->end, IBV_WR_RDMA_READ, IBV_WR_RDMA_READ);
	CHECK_ONLY(sink, 0, length, 5);
}

void exchange_all(struct mock *mock, size_t length)
{
	size_t mark = owned_mark();

	send_to_device(mock, length);
	write_and_read_device(mock, length);
	send_from_device(mock, length);
	write_from_device(mock, length);
	read_by_device(mock, length);
	release_since(mark);
}

void expect_disconnected(struct mock *mock)
{
	EXPECT_CM_EVENT(mock->end->id, DISCONNECTED);
	EXPECT_STATE(mock->end, IBV_QPS_ERR);
}

void expect_aborted(struct rdma_cm_id *id)
{
	struct cm_event event = NEXT_CM_EVENT(id);

	if (event.type == RDMA_CM_EVENT_ESTABLISHED && !event.status)
		EXPECT_CM_EVENT(id, DISCONNECTED);
}
