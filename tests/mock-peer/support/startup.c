// SPDX-License-Identifier: GPL-2.0
/* MPA's request and reply, and the program's calls that go with them. */
#include "mock.h"

#define KEY_BYTES 16
#define ENHANCED_BYTES 4
#define DEPTH_BITS 14
#define DEPTH_MASK 0x3fff
/* No key is checked for a message of no bytes. */
#define RTR_STAG 1

struct frame usual_frame(const char *key)
{
	return (struct frame){ key, CRC | ENHANCED, 2, PEER_TO_PEER | RTR_WRITE, DEPTH, DEPTH, 0 };
}

struct bytes *frame_bytes(struct frame frame)
{
	struct bytes *bytes = zalloc(sizeof(*bytes));
	bool enhanced = frame.flags & ENHANCED;

	put_bytes(bytes, frame.key, KEY_BYTES);
	put_be(bytes, frame.flags, 1);
	put_be(bytes, frame.revision, 1);
	put_be(bytes, frame.length + enhanced * ENHANCED_BYTES, 2);
	if (enhanced) {
		put_be(bytes, frame.mode >> 2 << DEPTH_BITS | frame.ird, 2);
		put_be(bytes, (frame.mode & 3) << DEPTH_BITS | frame.ord, 2);
	}
	pattern_fill(bytes->data + bytes->length, frame.length, FRAME_TAG, 0);
	bytes->length += frame.length;
	return bytes;
}

/* Either side's wish for CRCs binds both. */
void frame_write(struct mock *mock, struct frame frame)
{
	struct bytes *bytes = frame_bytes(frame);

	mock->crc |= !!(frame.flags & CRC);
	tcp_write(mock, bytes->data, bytes->length);
}

struct frame frame_read(struct mock *mock, const char *key)
{
	__u8 header[FRAME_HEADER], data[MAX_PRIVATE_DATA];
	struct frame frame = { .key = key };

	tcp_read(mock, header, sizeof(header));
	CHECK(!memcmp(header, key, KEY_BYTES));
	frame.flags = header[KEY_BYTES];
	frame.revision = header[KEY_BYTES + 1];
	frame.length = get_be(header + KEY_BYTES + 2, 2);
	CHECK_EQ(frame.flags & ~(CRC | REJECT | ENHANCED), 0);
	CHECK(frame.length <= MAX_PRIVATE_DATA);
	if (frame.flags & ENHANCED) {
		CHECK(frame.revision == 2 && frame.length >= ENHANCED_BYTES);
		tcp_read(mock, data, ENHANCED_BYTES);
		frame.length -= ENHANCED_BYTES;
		frame.mode = data[0] >> 6 << 2 | data[2] >> 6;
		frame.ird = get_be(data, 2) & DEPTH_MASK;
		frame.ord = get_be(data + 2, 2) & DEPTH_MASK;
	}
	tcp_read(mock, data, frame.length);
	CHECK_PATTERN(data, frame.length, FRAME_TAG, 0);
	mock->crc |= !!(frame.flags & CRC);
	return frame;
}

static struct rdma_conn_param device_prepare(struct end **end, size_t length)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	void *data = zalloc(UINT8_MAX);
	struct rdma_conn_param param;

	options.reads = DEPTH;
	*end = end_new(local, &options);
	param = cm_prepare(*end, local);
	pattern_fill(data, length, FRAME_TAG, 0);
	param.private_data = data;
	param.private_data_len = length;
	return param;
}

struct mock *mock_dial(struct rdma_cm_id *listener)
{
	return tcp_dial(side_address(local, rdma_get_src_port(listener)), 0);
}

void device_accept(struct mock *mock, struct cm_event request, size_t length)
{
	struct rdma_conn_param param = device_prepare(&mock->end, length);

	mock->end->id = request.id;
	MUST(rdma_accept(request.id, &param));
}

void mock_send_rtr(struct mock *mock, int kind)
{
	struct read_request empty = { .sink_stag = RTR_STAG, .source_stag = RTR_STAG };

	if (kind == RTR_SEND) {
		fpdu_write(mock, untagged(mock, OP_SEND, 0, 0));
	} else if (kind == RTR_WRITE) {
		fpdu_write(mock, tagged(OP_WRITE, RTR_STAG, 0, 0, 0));
	} else {
		fpdu_write(mock, read_segment(mock, empty));
		CHECK_EQ(message_read(mock, OP_RESPONSE).length, 0);
	}
}

struct mock *mock_connect(struct rdma_cm_id *listener)
{
	struct mock *mock = mock_dial(listener);

	frame_write(mock, usual_frame(KEY_REQUEST));
	device_accept(mock, EXPECT_CM_EVENT(listener, CONNECT_REQUEST), 0);
	CHECK_EQ(frame_read(mock, KEY_REPLY).mode, PEER_TO_PEER | RTR_WRITE);
	mock_send_rtr(mock, RTR_WRITE);
	EXPECT_CM_EVENT(mock->end->id, ESTABLISHED);
	return mock;
}

struct mock *mock_new(void)
{
	return mock_connect(cm_listen(local, 0));
}

struct mock *device_connect(size_t length, int mss)
{
	struct end *end;
	struct rdma_conn_param param = device_prepare(&end, length);
	struct mock *mock;
	__be16 port;
	int listener = tcp_listen(&port, mss);

	end->id = cm_resolve(local, peer, port);
	MUST(rdma_connect(end->id, &param));
	mock = tcp_accept(listener);
	mock->end = end;
	return mock;
}

void mock_expect_rtr(struct mock *mock, int mode)
{
	if (mode & RTR_WRITE) {
		CHECK_EQ(message_read(mock, OP_WRITE).length, 0);
	} else if (mode & RTR_READ) {
		struct read_request request = request_read(mock);

		CHECK_EQ(request.size, 0);
		fpdu_write(mock, response_to(request, 0));
	} else if (mode & RTR_SEND) {
		CHECK_EQ(message_read(mock, OP_SEND).length, 0);
	}
}

struct mock *mock_accept(int ird, int mss)
{
	struct mock *mock = device_connect(0, mss);
	struct frame reply = usual_frame(KEY_REPLY);

	reply.mode &= frame_read(mock, KEY_REQUEST).mode;
	reply.ird = ird;
	frame_write(mock, reply);
	mock_expect_rtr(mock, reply.mode);
	EXPECT_CM_EVENT(mock->end->id, ESTABLISHED);
	return mock;
}
