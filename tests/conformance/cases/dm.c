// SPDX-License-Identifier: GPL-2.0
/* Device memory, which a program reaches by copying, and requests through zero-based regions. */
#include "harness.h"

#define SIZE 12000
#define START 1000
#define LENGTH 9000
#define DM_ACCESS (ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_ZERO_BASED)

struct piece {
	struct ibv_dm *dm;
	struct buffer region;	/* LENGTH bytes from START on, at address 0 */
};

static struct ibv_dm *try_dm(const struct side *side, size_t length)
{
	return ibv_alloc_dm(side->context, &(struct ibv_alloc_dm_attr){ .length = length });
}

static struct piece piece_new(const struct side *side)
{
	struct piece piece = { .dm = OWN(DM, try_dm(side, SIZE)) };
	__u8 blank[SIZE];

	memset(blank, BLANK, SIZE);
	MUST(ibv_memcpy_to_dm(piece.dm, 0, blank, SIZE));
	piece.region.size = LENGTH;
	piece.region.mr = OWN(MR, ibv_reg_dm_mr(side->pd, piece.dm, START, LENGTH, DM_ACCESS));
	return piece;
}

static void piece_fill(const struct piece *piece, __u64 tag)
{
	__u8 bytes[LENGTH];

	pattern_fill(bytes, LENGTH, tag, 0);
	MUST(ibv_memcpy_to_dm(piece->dm, START, bytes, LENGTH));
}

static void piece_check(const struct piece *piece, __u64 tag)
{
	__u8 bytes[SIZE];

	MUST(ibv_memcpy_from_dm(bytes, piece->dm, 0, SIZE));
	CHECK_BLANK(bytes, START);
	CHECK_PATTERN(bytes + START, LENGTH, tag, 0);
	CHECK_BLANK(bytes + START + LENGTH, SIZE - START - LENGTH);
}

TEST(dm, transfers, F_DM | BOTH_ROLES)
{
	struct piece near = piece_new(local), far = piece_new(peer);
	struct pair pair = pair_new(IBV_QPT_RC);

	for (enum ibv_wr_opcode opcode = 0; opcode <= IBV_WR_RDMA_READ; opcode++) {
		bool reads = opcode == IBV_WR_RDMA_READ;

		step("%s", opcode_name(opcode));
		piece_fill(reads ? &far : &near, opcode);
		if (opcode_takes_receive(opcode))
			POST_RECV(pair.b, 1, buffer_sge(&far.region, 0, LENGTH));
		POST_SEND(pair.a, wr_rdma(opcode, 1, buffer_sge(&near.region, 0, LENGTH),
					  &far.region, 0));
		EXPECT_SENT(pair.a, 1, opcode);
		if (opcode_takes_receive(opcode))
			EXPECT_RECEIVED(pair.b, 1, opcode, LENGTH);
		piece_check(reads ? &near : &far, opcode);
	}
	step("one byte too far");
	expect_denied(pair, wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(&near.region, 0, LENGTH),
				    &far.region, 1));
}

TEST(dm, atomic, F_DM | F_ATOMIC)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *near = buffer_new(local, 8);
	struct piece far = piece_new(peer);
	struct ibv_send_wr *wr = wr_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, buffer_sge(near, 0, 8),
					   &far.region, 8);
	__u64 word = 40;
	struct pair pair;

	options.access |= IBV_ACCESS_REMOTE_ATOMIC;
	pair = pair_with(&options);
	MUST(ibv_memcpy_to_dm(far.dm, START + 8, &word, sizeof(word)));
	wr->wr.atomic.compare_add = 2;
	POST_SEND(pair.a, wr);
	EXPECT_SENT(pair.a, 1, wr->opcode);
	MUST(ibv_memcpy_from_dm(&word, far.dm, START + 8, sizeof(word)));
	CHECK_EQ(*(__u64 *)near->data, 40);
	CHECK_EQ(word, 42);
}

/* With this many pieces, an index no longer fits the low byte of its mmap offset. */
TEST(dm, pieces_are_apart, F_DM)
{
	struct ibv_dm *pieces[300];
	__u8 bytes[64];

	for (size_t i = 0; i < COUNT_OF(pieces); i++) {
		pieces[i] = OWN(DM, try_dm(local, sizeof(bytes)));
		pattern_fill(bytes, sizeof(bytes), i, 0);
		MUST(ibv_memcpy_to_dm(pieces[i], 0, bytes, sizeof(bytes)));
	}
	for (size_t i = 0; i < COUNT_OF(pieces); i++) {
		struct ibv_dm *again = MADE(ibv_import_dm(local->context, pieces[i]->handle));

		MUST(ibv_memcpy_from_dm(bytes, again, 0, sizeof(bytes)));
		CHECK_PATTERN(bytes, sizeof(bytes), i, 0);
		ibv_unimport_dm(again);
	}
}

TEST(dm, limits, F_DM)
{
	struct ibv_device_attr_ex attr;
	struct ibv_dm *all;
	struct ibv_mr *mr;

	MUST(ibv_query_device_ex(local->context, NULL, &attr));
	CHECK(!try_dm(local, 0));
	CHECK(!try_dm(local, attr.max_dm_size + 1));
	all = OWN(DM, try_dm(local, attr.max_dm_size));
	CHECK(!try_dm(local, 1));

	mr = OWN(MR, ibv_reg_dm_mr(local->pd, all, 0, 64, DM_ACCESS));
	CHECK_EQ(error_of(ibv_free_dm(all)), EBUSY);
	release(mr);
	release(all);
	OWN(DM, try_dm(local, 1));
}
