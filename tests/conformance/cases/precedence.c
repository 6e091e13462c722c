// SPDX-License-Identifier: GPL-2.0
/* Which end finds a fault, in which PD, and what has been done by then. */
#include "harness.h"

#define WRONG_TAG 0x40
#define WORD sizeof(__u64)
#define READS 4

static struct ibv_sge spoilt(struct ibv_sge sge)
{
	sge.lkey ^= WRONG_TAG;
	return sge;
}

/* The SRQ is in the side's PD, and the QP that uses it is in @other. */
static struct pair pair_across_pds(enum ibv_qp_type type, struct side *other)
{
	struct qp_options options = qp_defaults(type);
	struct end *sender = end_new(local, &options);

	*other = *peer;
	other->pd = OWN(PD, ibv_alloc_pd(peer->context));
	options.srq = srq_new(peer, 4, 1);
	return pair_join(sender, end_new(other, &options));
}

static void receive_is_in_the_srqs_pd(long type)
{
	size_t header = type == IBV_QPT_UD ? GRH_BYTES : 0;
	struct side *other = zalloc(sizeof(*other));
	struct pair pair = pair_across_pds(type, other);
	struct buffer *source = buffer_filled(local, 64, 1);
	struct buffer *right = buffer_new(peer, header + 64), *wrong = buffer_new(other, header + 64);
	struct ibv_send_wr *second = wr_new(IBV_WR_SEND, 2, buffer_sge(source, 0, 64));

	POST_RECV(pair.b, 1, buffer_sge(right, 0, right->size));
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 64)));
	EXPECT_SENT(pair.a, 1, IBV_WR_SEND);
	EXPECT_RECEIVED(pair.b, 1, IBV_WR_SEND, right->size);
	CHECK_PATTERN(right->data + header, 64, 1, 0);

	POST_RECV(pair.b, 2, buffer_sge(wrong, 0, wrong->size));
	POST_SEND(pair.a, second);
	EXPECT_REFUSED(pair.a, second, type == IBV_QPT_UD ? IBV_WC_SUCCESS : IBV_WC_REM_OP_ERR);
	if (!has_bug(peer, BUG_SRQ_ERROR_LOST))
		EXPECT_WC(pair.b->recv_cq, 2, IBV_WC_LOC_PROT_ERR);
	EXPECT_STATE(pair.b, IBV_QPS_ERR);
	CHECK_UNTOUCHED(wrong);
}

TEST_WITH(precedence, rc_receive_in_srqs_pd, F_SRQ, receive_is_in_the_srqs_pd, IBV_QPT_RC)
TEST_WITH(precedence, ud_receive_in_srqs_pd, F_SRQ | F_UD, receive_is_in_the_srqs_pd, IBV_QPT_UD)

TEST(precedence, rkey_in_qps_pd, F_WRITE_IMM | F_SRQ)
{
	struct side *other = zalloc(sizeof(*other));
	struct pair pair = pair_across_pds(IBV_QPT_RC, other);
	struct buffer *source = buffer_filled(local, 64, 1), *target = buffer_new(other, 64);
	enum ibv_wr_opcode opcode = IBV_WR_RDMA_WRITE_WITH_IMM;

	POST_RECV(pair.b, 1, buffer_sge(buffer_new(peer, 8), 0, 8));
	POST_SEND(pair.a, wr_rdma(opcode, 1, buffer_sge(source, 0, 64), target, 0));
	EXPECT_SENT(pair.a, 1, opcode);
	EXPECT_RECEIVED(pair.b, 1, opcode, 64);
	CHECK_ONLY(target, 0, 64, 1);
}

/* The immediate is in the last packet, so only a message of one packet has taken its receive. */
static void write_with_immediate_denied(long packets)
{
	size_t length = packets * mtu_bytes(common_mtu());
	struct buffer *source = buffer_filled(local, length, 1), *target = buffer_new(peer, length);
	struct ibv_send_wr *wr =
		wr_rdma(IBV_WR_RDMA_WRITE_WITH_IMM, 1, buffer_sge(source, 0, length), target, 0);
	struct pair pair = pair_new(IBV_QPT_RC);
	struct ibv_wc wc;

	wr->wr.rdma.rkey ^= WRONG_TAG;
	POST_RECV(pair.b, 2, buffer_sge(target, 0, 8));
	if (packets > 1) {
		expect_denied(pair, wr);
		EXPECT_FLUSHED(pair.b, pair.b->recv_cq, 2, 1);
		return;
	}
	POST_SEND(pair.a, wr);
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_REM_ACCESS_ERR);
	wc = NEXT_WC(pair.b->recv_cq);
	CHECK_EQ(wc.wr_id, 2);
	/* The irdma provider has one code for both. */
	CHECK_EQ(wc.status, strcmp(peer->profile->name, "irdma") ? IBV_WC_LOC_ACCESS_ERR :
								   IBV_WC_LOC_PROT_ERR);
	EXPECT_STATE(pair.b, IBV_QPS_ERR);
	CHECK_UNTOUCHED(target);
}

TEST_WITH(precedence, short_write_with_immediate_denied, F_ACKS, write_with_immediate_denied, 1)
TEST_WITH(precedence, long_write_with_immediate_denied, F_ACKS, write_with_immediate_denied, 3)

TEST(precedence, read_meets_rkey_before_lkey, 0)
{
	struct buffer *near = buffer_new(local, WORD), *far = buffer_filled(peer, WORD, 1);
	struct ibv_send_wr *wr =
		wr_rdma(IBV_WR_RDMA_READ, 1, spoilt(buffer_sge(near, 0, WORD)), far, 0);

	wr->wr.rdma.rkey ^= WRONG_TAG;
	expect_denied(pair_new(IBV_QPT_RC), wr);
}

static void swap_with_bad_lkey(long offset)
{
	struct buffer *far = buffer_in(peer->pd, 2 * WORD, ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *near = buffer_new(local, WORD);
	__u64 *word = (__u64 *)far->data;
	struct ibv_send_wr *wr;
	struct pair pair;

	options.access |= IBV_ACCESS_REMOTE_ATOMIC;
	pair = pair_with(&options);
	*word = 5;
	wr = wr_atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 1, spoilt(buffer_sge(near, 0, WORD)), far, offset);
	wr->wr.atomic.compare_add = 5;
	wr->wr.atomic.swap = 9;
	POST_SEND(pair.a, wr);
	EXPECT_WC(pair.a->send_cq, 1, offset ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_LOC_PROT_ERR);
	CHECK_EQ(*word, offset ? 5 : 9);
	CHECK_UNTOUCHED(near);
}

TEST_WITH(precedence, atomic_acts_before_lkey, F_ATOMIC, swap_with_bad_lkey, 0)
TEST_WITH(precedence, atomic_alignment_before_lkey, F_ATOMIC, swap_with_bad_lkey, 4)
