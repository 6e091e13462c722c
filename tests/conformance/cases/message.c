// SPDX-License-Identifier: GPL-2.0
/* The shapes that one RC message can take. */
#include "harness.h"

#define SGES 4

static const enum ibv_wr_opcode movers[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ };

static void mtu_edges(long mtu)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair;

	if (mtu > common_mtu())
		skip("the path carries only %zu bytes", mtu_bytes(common_mtu()));
	options.mtu = mtu;
	pair = pair_with(&options);
	for (int packets = 1; packets <= 2; packets++) {
		for (int over = -1; over <= 1; over++) {
			size_t length = packets * mtu_bytes(mtu) + over;

			transfer(pair.a, pair.b, over ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND, length);
			transfer(pair.a, pair.b, IBV_WR_RDMA_WRITE_WITH_IMM, length);
			transfer(pair.a, pair.b, IBV_WR_RDMA_WRITE, length);
			transfer(pair.a, pair.b, IBV_WR_RDMA_READ, length);
		}
	}
}

static bool have_mtu_256(void)
{
	return !has_quirk(local, Q_NO_MTU_256) && !has_quirk(peer, Q_NO_MTU_256);
}

static bool have_mtu_4096(void)
{
	return local->port.max_mtu >= IBV_MTU_4096 && peer->port.max_mtu >= IBV_MTU_4096;
}

TEST_WITH(message, mtu_256, F_BY_HAND, mtu_edges, IBV_MTU_256, .applies = have_mtu_256)
TEST_WITH(message, mtu_512, F_BY_HAND, mtu_edges, IBV_MTU_512)
TEST_WITH(message, mtu_1024, F_BY_HAND, mtu_edges, IBV_MTU_1024)
TEST_WITH(message, mtu_2048, F_BY_HAND, mtu_edges, IBV_MTU_2048)
TEST_WITH(message, mtu_4096, F_BY_HAND, mtu_edges, IBV_MTU_4096, .applies = have_mtu_4096)

static void large(long opcode)
{
	size_t most = smaller(local->port.max_msg_sz, peer->port.max_msg_sz);
	struct pair pair = pair_new(IBV_QPT_RC);

	transfer(pair.a, pair.b, opcode, smaller(16 * MIB, most));
}

TEST_WITH(message, send_16_mib, SLOW, large, IBV_WR_SEND)
TEST_WITH(message, write_16_mib, SLOW, large, IBV_WR_RDMA_WRITE)
TEST_WITH(message, read_16_mib, SLOW, large, IBV_WR_RDMA_READ)

TEST(message, without_sges, 0)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *far = buffer_new(peer, 64);

	for (int opcode = IBV_WR_RDMA_WRITE; opcode <= IBV_WR_RDMA_READ; opcode++) {
		struct ibv_send_wr *wr = wr_rdma(opcode, opcode, (struct ibv_sge){}, far, 0);

		if (opcode_offered(opcode) != opcode)
			continue;
		step("%s", opcode_name(opcode));
		wr->num_sge = 0;
		if (opcode_takes_receive(opcode))
			MUST(try_recv_list(pair.b, opcode, wr->sg_list, 0));
		POST_SEND(pair.a, wr);
		EXPECT_SENT(pair.a, opcode, opcode);
		if (opcode_takes_receive(opcode))
			EXPECT_RECEIVED(pair.b, opcode, opcode, 0);
	}
	CHECK_UNTOUCHED(far);
}

/* One message in pieces, each in a region of its own. */
struct pieces {
	struct buffer *buffers[SGES];
	struct ibv_sge sges[SGES];
	int count;
};

static struct pieces pieces_new(const struct side *side, int count, size_t length)
{
	struct pieces pieces = { .count = count };

	for (int i = 0; i < count; i++) {
		size_t part = length;

		/* Leaves a byte for each piece to come. */
		if (i + 1 < count)
			part = 1 + random_below(length - (count - i - 1));
		pieces.buffers[i] = buffer_new(side, part);
		pieces.sges[i] = buffer_sge(pieces.buffers[i], 0, part);
		length -= part;
	}
	return pieces;
}

static void pieces_fill(const struct pieces *pieces, __u64 tag)
{
	for (size_t i = 0, at = 0; i < pieces->count; at += pieces->sges[i++].length)
		pattern_fill(pieces->buffers[i]->data, pieces->sges[i].length, tag, at);
}

static void pieces_check(const struct pieces *pieces, __u64 tag)
{
	for (size_t i = 0, at = 0; i < pieces->count; at += pieces->sges[i++].length) {
		const struct buffer *buffer = pieces->buffers[i];

		CHECK_PATTERN(buffer->data, buffer->size, tag, at);
		CHECK_BLANK(buffer->mapping, GUARD_BYTES);
		CHECK_BLANK(buffer->data + buffer->size, GUARD_BYTES);
	}
}

static int most_sges(void)
{
	return smaller(SGES, smaller(local->attr.max_sge, peer->attr.max_sge));
}

static __u32 most_inline(__u32 wanted)
{
	return smaller(local->profile->limits.max_inline ?: wanted,
		       peer->profile->limits.max_inline ?: wanted);
}

static struct pair pair_with_sges(__u32 inline_bytes)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.cap.max_send_sge = most_sges();
	options.cap.max_recv_sge = most_sges();
	options.cap.max_inline_data = inline_bytes;
	return pair_with(&options);
}

static void move_pieces(struct pair pair, enum ibv_wr_opcode opcode, int sges, size_t length,
			unsigned int flags)
{
	bool send = opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
	bool read = opcode == IBV_WR_RDMA_READ;
	size_t mark = owned_mark();
	struct pieces near = pieces_new(local, sges, length);
	struct pieces far = pieces_new(peer, send ? 1 + random_below(most_sges()) : 1, length);
	struct ibv_send_wr *wr = wr_rdma(opcode, length, near.sges[0], far.buffers[0], 0);

	step("%s of %zu bytes, %d SGEs to %d", opcode_name(opcode), length, sges, far.count);
	pieces_fill(read ? &far : &near, length);
	if (opcode_takes_receive(opcode))
		MUST(try_recv_list(pair.b, length, far.sges, far.count));
	wr->sg_list = near.sges;
	wr->num_sge = sges;
	wr->send_flags |= flags;
	POST_SEND(pair.a, wr);
	EXPECT_SENT(pair.a, length, opcode);
	if (opcode_takes_receive(opcode))
		EXPECT_RECEIVED(pair.b, length, opcode, length);
	pieces_check(read ? &near : &far, length);
	release_since(mark);
}

TEST(message, gather_scatter, 0)
{
	struct pair pair = pair_with_sges(0);

	for (int opcode = IBV_WR_RDMA_WRITE; opcode <= IBV_WR_RDMA_READ; opcode++) {
		int most = most_sges();

		if (opcode == IBV_WR_RDMA_READ)
			most = smaller(most, local->attr.max_sge_rd ?: most);
		for (int sges = 2; sges <= most; sges++)
			move_pieces(pair, opcode_offered(opcode), sges, SGES + random_below(12000), 0);
	}
}

TEST(message, inline_gather, 0)
{
	size_t most = smaller(64, most_inline(64));
	struct pair pair = pair_with_sges(most);

	for (int opcode = IBV_WR_RDMA_WRITE; opcode < IBV_WR_RDMA_READ; opcode++)
		for (int sges = 2; sges <= SGES; sges += 2)
			move_pieces(pair, opcode_offered(opcode), smaller(sges, most_sges()),
				    most - random_below(40), IBV_SEND_INLINE);
}

TEST(message, empty_sge_between_others, 0)
{
	struct pair pair = pair_with_sges(0);
	struct buffer *source = buffer_filled(local, 100, 1), *target = buffer_new(peer, 100);
	struct ibv_sge gather[] = {
		buffer_sge(source, 0, 30), buffer_sge(source, 7, 0), buffer_sge(source, 30, 70)
	};
	struct ibv_sge scatter[] = {
		buffer_sge(target, 0, 55), buffer_sge(target, 9, 0), buffer_sge(target, 55, 45)
	};
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, gather[0]);

	wr->sg_list = gather;
	wr->num_sge = COUNT_OF(gather);
	MUST(try_recv_list(pair.b, 1, scatter, COUNT_OF(scatter)));
	POST_SEND(pair.a, wr);
	EXPECT_SENT(pair.a, 1, IBV_WR_SEND);
	EXPECT_RECEIVED(pair.b, 1, IBV_WR_SEND, 100);
	CHECK_ONLY(target, 0, 100, 1);
}

/* Inline data needs no key, and its memory is free again as soon as it is posted. */
TEST(message, inline_every_length, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *target = buffer_new(peer, KIB);
	__u8 bytes[KIB];
	struct pair pair;

	options.cap.max_inline_data = most_inline(96);
	pair = pair_with(&options);
	CHECK(pair.a->cap.max_inline_data >= options.cap.max_inline_data);
	for (size_t length = 0; length <= smaller(pair.a->cap.max_inline_data, 256); length++) {
		enum ibv_wr_opcode opcode = opcode_offered(random_below(IBV_WR_RDMA_READ));
		struct ibv_sge sge = { (uintptr_t)bytes, length, 0 };
		struct ibv_send_wr *wr = wr_rdma(opcode, length, sge, target, 0);

		step("%s of %zu bytes", opcode_name(opcode), length);
		if (opcode_takes_receive(opcode))
			POST_RECV(pair.b, length, buffer_sge(target, 0, KIB));
		pattern_fill(bytes, length, length, 0);
		wr->send_flags |= IBV_SEND_INLINE;
		POST_SEND(pair.a, wr);
		memset(bytes, 0, length);
		EXPECT_SENT(pair.a, length, opcode);
		if (opcode_takes_receive(opcode))
			EXPECT_RECEIVED(pair.b, length, opcode, length);
		CHECK_ONLY(target, 0, length, length);
		buffer_blank(target);
	}
}

TEST(message, read_reports_length, 0)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *near = buffer_new(local, 9000), *far = buffer_filled(peer, 9000, 1);

	POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_READ, 1, buffer_sge(near, 0, 9000), far, 0));
	CHECK_EQ(EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_READ).byte_len, 9000);
	CHECK_ONLY(near, 0, 9000, 1);
}

TEST(message, qp_connected_to_itself, F_BY_HAND)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *end = end_new(local, &options);

	end_connect(end, end);
	for (size_t i = 0; i < COUNT_OF(movers); i++)
		transfer(end, end, movers[i], 20000);
}

TEST(message, psn_wrap, F_BY_HAND)
{
	for (size_t i = 0; i < COUNT_OF(movers); i++) {
		/* The wrap falls after a lone packet, then inside a message. */
		for (int before = 1; before <= 4; before += 3) {
			struct qp_options options = qp_defaults(IBV_QPT_RC);
			size_t mark = owned_mark();
			struct pair pair;

			options.psn = (1 << 24) - before;
			pair = pair_with(&options);
			transfer(pair.a, pair.b, movers[i], 10);
			transfer(pair.a, pair.b, movers[i], 6 * mtu_bytes(options.mtu));
			transfer(pair.a, pair.b, IBV_WR_SEND, 10);
			release_since(mark);
		}
	}
}
