// SPDX-License-Identifier: GPL-2.0
/* Checked RC traffic that any two devices must carry, also over a bad network. */
#include "harness.h"

#define STREAM_DEPTH 16

static const enum ibv_wr_opcode plain_opcodes[] = {
	IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
	IBV_WR_RDMA_READ,
};

static void sizes(long opcode)
{
	size_t mtu = mtu_bytes(common_mtu());
	const size_t lengths[] = { 0, 1, 2, 3, 61, mtu - 1, mtu, mtu + 1, 3 * mtu, 64 * KIB + 5 };
	bool no_empty = opcode == IBV_WR_RDMA_READ &&
			(has_quirk(local, Q_NO_EMPTY_READ_SGE) ||
			 (settings.lossy && has_bug(peer, BUG_EMPTY_READ_ONCE)));
	struct pair pair = pair_new(IBV_QPT_RC);

	for (size_t i = no_empty; i < COUNT_OF(lengths); i++)
		transfer(pair.a, pair.b, opcode, lengths[i]);
	if (opcode != IBV_WR_SEND_WITH_IMM && opcode != IBV_WR_RDMA_WRITE_WITH_IMM &&
	    !settings.quick)
		transfer(pair.a, pair.b, opcode, settings.lossy ? 256 * KIB : MIB);
	EXPECT_EMPTY(pair.a->send_cq);
	EXPECT_EMPTY(pair.b->recv_cq);
}

TEST_WITH(transfer, send, BOTH_ROLES, sizes, IBV_WR_SEND)
TEST_WITH(transfer, send_imm, F_SEND_IMM | BOTH_ROLES, sizes, IBV_WR_SEND_WITH_IMM)
TEST_WITH(transfer, write, BOTH_ROLES, sizes, IBV_WR_RDMA_WRITE)
TEST_WITH(transfer, write_imm, F_WRITE_IMM | BOTH_ROLES, sizes, IBV_WR_RDMA_WRITE_WITH_IMM)
TEST_WITH(transfer, read, BOTH_ROLES, sizes, IBV_WR_RDMA_READ)

/* Random requests kept in flight from one end, each in a slot of its own. */
struct stream {
	struct end *from, *to;
	struct buffer *near, *far;
	size_t slot_size;
	__u64 posted, completed;
	struct {
		enum ibv_wr_opcode opcode;
		size_t length;
	} slots[STREAM_DEPTH];
};

static struct stream *stream_new(struct end *from, struct end *to)
{
	struct stream *stream = zalloc(sizeof(*stream));

	stream->from = from;
	stream->to = to;
	stream->slot_size = 4 * mtu_bytes(from->options.mtu);
	stream->near = buffer_new(from->side, STREAM_DEPTH * stream->slot_size);
	stream->far = buffer_new(to->side, STREAM_DEPTH * stream->slot_size);
	/* Far apart, so that no two streams share a pattern. */
	stream->posted = (__u64)owned_mark() << 20;
	stream->completed = stream->posted;
	return stream;
}

static void stream_post(struct stream *stream)
{
	enum ibv_wr_opcode opcode =
		opcode_offered(plain_opcodes[random_below(COUNT_OF(plain_opcodes))]);
	/* Never empty: after an empty request, rxe cannot answer a READ that is sent again. */
	size_t length = 1 + random_below(random_below(2) ? stream->slot_size : 100);
	__u64 id = stream->posted++;
	size_t slot = id % STREAM_DEPTH, at = slot * stream->slot_size;
	struct buffer *source = opcode == IBV_WR_RDMA_READ ? stream->far : stream->near;
	struct ibv_send_wr *wr;

	if (opcode == IBV_WR_RDMA_READ && has_bug(stream->from->side, BUG_LATE_ACK_ENDS_READ))
		length = smaller(length, mtu_bytes(stream->from->options.mtu));
	stream->slots[slot].opcode = opcode;
	stream->slots[slot].length = length;
	pattern_fill(source->data + at, length, id, 0);
	if (opcode_takes_receive(opcode))
		POST_RECV(stream->to, id, buffer_sge(stream->far, at, stream->slot_size));
	wr = wr_rdma(opcode, id, buffer_sge(stream->near, at, length), stream->far, at);
	if (opcode != IBV_WR_RDMA_READ && has_bug(stream->from->side, BUG_OVERTAKES_READS))
		wr->send_flags |= IBV_SEND_FENCE;
	POST_SEND(stream->from, wr);
}

static void stream_complete(struct stream *stream)
{
	__u64 id = stream->completed++;
	size_t slot = id % STREAM_DEPTH, at = slot * stream->slot_size;
	enum ibv_wr_opcode opcode = stream->slots[slot].opcode;
	size_t length = stream->slots[slot].length;
	struct buffer *both[] = { stream->near, stream->far };

	step("request %llu, %s of %zu bytes from %s", id, opcode_name(opcode), length,
	     stream->from->side->name);
	EXPECT_SENT(stream->from, id, opcode);
	if (opcode_takes_receive(opcode))
		EXPECT_RECEIVED(stream->to, id, opcode, length);
	for (size_t i = 0; i < COUNT_OF(both); i++) {
		CHECK_PATTERN(both[i]->data + at, length, id, 0);
		CHECK_BLANK(both[i]->data + at + length, stream->slot_size - length);
		memset(both[i]->data + at, BLANK, length);
	}
}

static void run_streams(struct stream *one, struct stream *other)
{
	int requests = settings.quick || settings.lossy ? 48 : 128;

	for (int i = 0; i < requests + STREAM_DEPTH; i++) {
		if (i >= STREAM_DEPTH) {
			stream_complete(one);
			stream_complete(other);
		}
		if (i < requests) {
			stream_post(one);
			stream_post(other);
		}
	}
	/* A duplicate that was carried out twice would show here. */
	settle();
	EXPECT_EMPTY(one->to->recv_cq);
	EXPECT_EMPTY(other->to->recv_cq);
	CHECK_UNTOUCHED(one->far);
	CHECK_UNTOUCHED(other->far);
}

TEST(transfer, both_ways_at_once, 0)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct stream *forward = stream_new(pair.a, pair.b);

	run_streams(forward, stream_new(pair.b, pair.a));
}

TEST(transfer, two_writers, BOTH_ROLES)
{
	struct pair one = pair_new(IBV_QPT_RC), other = pair_new(IBV_QPT_RC);
	struct stream *first = stream_new(one.a, one.b);

	run_streams(first, stream_new(other.a, other.b));
}
