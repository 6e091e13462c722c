// SPDX-License-Identifier: GPL-2.0
/* Requests that the real drivers and cards each answer in a way of their own. */
#include <unistd.h>

#include "harness.h"

static struct end *end_in_init(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *end = end_new(local, &options);

	end_advance(end, end, IBV_QPS_INIT);
	return end;
}

static struct ibv_qp_attr attributes_of(const struct end *end, int mask)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	MUST(ibv_query_qp(end->qp, &attr, IBV_QP_STATE | mask, &init));
	return attr;
}

/* Returns the path MTU that the QP gets, or a negative errno. */
static int try_path_mtu(enum ibv_mtu mtu)
{
	struct end *end = end_in_init();
	struct ibv_qp_attr attr;
	int mask = end_transition(end, end, IBV_QPS_RTR, &attr);
	int err;

	attr.path_mtu = mtu;
	err = error_of(ibv_modify_qp(end->qp, &attr, mask));
	return err ? -err : (int)attributes_of(end, IBV_QP_PATH_MTU).path_mtu;
}

TEST(driver, smallest_path_mtu, F_BY_HAND)
{
	CHECK_EQ(try_path_mtu(IBV_MTU_256), has_quirk(local, Q_NO_MTU_256) ? -EINVAL : IBV_MTU_256);
}

TEST(driver, largest_path_mtu, F_BY_HAND)
{
	int expected = has_quirk(local, Q_LOWERS_PATH_MTU) ? local->port.active_mtu : IBV_MTU_4096;

	CHECK_EQ(try_path_mtu(IBV_MTU_4096),
		 local->port.max_mtu < IBV_MTU_4096 ? -EINVAL : expected);
}

TEST(driver, timers_and_retries_are_cut_to_their_fields, F_BY_HAND)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct ibv_qp_attr attr;

	options.timeout = 32 + 17;
	options.rnr_timer = 32 + 12;
	options.retries = 8 + 7;
	options.rnr_retries = 8 + 7;
	attr = attributes_of(pair_with(&options).a, IBV_QP_TIMEOUT | IBV_QP_MIN_RNR_TIMER |
						    IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY);
	CHECK(attr.timeout == 17 && attr.min_rnr_timer == 12);
	CHECK(attr.retry_cnt == 7 && attr.rnr_retry == 7);
}

TEST(driver, read_depths_of_three, F_BY_HAND)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	int expected = has_quirk(local, Q_ROUNDS_READ_DEPTHS) ? 4 : 3;
	struct ibv_qp_attr attr;

	options.reads = 3;
	attr = attributes_of(pair_with(&options).a,
			     IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC);
	CHECK_EQ(attr.max_rd_atomic, expected);
	CHECK_EQ(attr.max_dest_rd_atomic, expected);
}

/* Returns the status of a READ between QPs with these depths. */
static enum ibv_wc_status read_with_depths(__u8 initiator, __u8 responder, size_t length)
{
	struct buffer *near = buffer_new(local, 8), *far = buffer_filled(peer, 8, 1);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct ibv_wc wc;
	struct end *end;

	options.reads = initiator;
	end = end_new(local, &options);
	options.reads = responder;
	pair_join(end, end_new(peer, &options));
	POST_SEND(end, wr_rdma(IBV_WR_RDMA_READ, 1, buffer_sge(near, 0, length), far, 0));
	wc = NEXT_WC(end->send_cq);
	CHECK_ONLY(near, 0, wc.status == IBV_WC_SUCCESS ? length : 0, 1);
	return wc.status;
}

TEST(driver, initiator_depth_of_zero, F_BY_HAND)
{
	bool allowed = has_quirk(local, Q_QP_ALWAYS_OPEN) || has_quirk(local, Q_DEPTH_0_IS_1);

	CHECK_EQ(read_with_depths(0, 1, 8), allowed ? IBV_WC_SUCCESS : IBV_WC_LOC_QP_OP_ERR);
}

TEST(driver, responder_depth_of_zero, F_BY_HAND)
{
	CHECK_EQ(read_with_depths(1, 0, 8),
		 has_quirk(peer, Q_QP_ALWAYS_OPEN) ? IBV_WC_SUCCESS : IBV_WC_REM_INV_REQ_ERR);
}

TEST(driver, read_with_one_empty_sge, 0)
{
	CHECK_EQ(read_with_depths(1, 1, 0),
		 has_quirk(local, Q_NO_EMPTY_READ_SGE) ? IBV_WC_LOC_QP_OP_ERR : IBV_WC_SUCCESS);
}

TEST(driver, srq_limit_at_its_depth, F_SRQ)
{
	struct ibv_srq *srq = srq_new(local, 15, 1);
	struct ibv_srq_attr attr;

	MUST(ibv_query_srq(srq, &attr));
	attr.srq_limit = attr.max_wr;
	CHECK_EQ(error_of(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT)),
		 has_quirk(local, Q_SRQ_LIMIT_BELOW_DEPTH) ? EINVAL : 0);
}

TEST(driver, region_of_no_bytes, 0)
{
	struct buffer *source = buffer_filled(local, 1, 1), *target = buffer_new(peer, 8);
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 1), target, 0);
	void *page = (void *)((uintptr_t)target->data & -sysconf(_SC_PAGESIZE));
	struct ibv_mr *mr;

	CHECK_EQ(REFUSAL(ibv_reg_mr(peer->pd, page, 0, ACCESS_RW)), EINVAL);
	if (has_quirk(peer, Q_NO_EMPTY_MR)) {
		CHECK_EQ(REFUSAL(ibv_reg_mr(peer->pd, target->data, 0, ACCESS_RW)), EOPNOTSUPP);
		return;
	}
	mr = OWN(MR, ibv_reg_mr(peer->pd, target->data, 0, ACCESS_RW));
	wr->wr.rdma.rkey = mr->rkey;
	expect_denied(pair_new(IBV_QPT_RC), wr);
	CHECK_UNTOUCHED(target);
}

TEST(driver, zero_based_region, 0)
{
	struct buffer *source = buffer_filled(local, 8, 1);
	struct buffer *target = buffer_in(peer->pd, 64, ACCESS_RW | IBV_ACCESS_ZERO_BASED);
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 8), target, 0);
	bool by_offset = has_quirk(peer, Q_ZERO_BASED_MR);
	__u64 address = (uintptr_t)target->data;
	struct pair pair = pair_new(IBV_QPT_RC);

	wr->wr.rdma.remote_addr = (by_offset ? 0 : address) + 16;
	POST_SEND(pair.a, wr);
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	wr->wr.rdma.remote_addr = by_offset ? address : 0;
	expect_denied(pair, wr);
	CHECK_ONLY(target, 16, 8, 1);
}
