// SPDX-License-Identifier: GPL-2.0
/* The limits of the FastLinQ's firmware, and what only the qedr provider asks of a device. */
#include <fcntl.h>

#include "harness.h"

#define MAX_SGE 4
#define MAX_XRC_SRQS 1024
#define RESERVED_LKEY 0
#define BATCH 500

/* Posting lets them through, whatever the QP was created for. */
TEST(qedr, four_sges_but_not_five, 0)
{
	struct ibv_sge sges[MAX_SGE + 1];
	struct buffer *source, *target;
	struct ibv_send_wr *write;
	struct pair pair;

	pair = pair_new(IBV_QPT_RC);
	source = buffer_filled(local, 50, 1);
	target = buffer_new(peer, 50);
	for (int i = 0; i < COUNT_OF(sges); i++)
		sges[i] = buffer_sge(source, 10 * i, 10);
	write = wr_rdma(IBV_WR_RDMA_WRITE, 1, sges[0], target, 0);
	write->sg_list = sges;

	write->num_sge = MAX_SGE;
	POST_SEND(pair.a, write);
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	write->num_sge = MAX_SGE + 1;
	POST_SEND(pair.a, write);
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_LOC_QP_OP_ERR);
	CHECK_ONLY(target, 0, 10 * MAX_SGE, 1);
}

TEST(qedr, reserved_lkey_reaches_no_memory, 0)
{
	struct buffer *source, *target;
	struct ibv_send_wr *write;
	struct pair pair;

	pair = pair_new(IBV_QPT_RC);
	source = buffer_filled(local, 8, 1);
	target = buffer_new(peer, 8);
	write = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 0), target, 0);
	write->sg_list->lkey = RESERVED_LKEY;

	POST_SEND(pair.a, write);
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	write->sg_list->length = 8;
	POST_SEND(pair.a, write);
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_LOC_PROT_ERR);
	CHECK_UNTOUCHED(target);
}

/* The provider checks the transition only after the kernel has made it. */
TEST(qedr, failed_reset_resets_the_qp, F_BY_HAND)
{
	struct pair pair;

	pair = pair_new(IBV_QPT_RC);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
	CHECK_EQ(end_set_state(pair.a, IBV_QPS_RESET), EINVAL);
	EXPECT_STATE(pair.a, IBV_QPS_RESET);
}

/* Nobody cleans the CQ. After ibv_destroy_qp() this poll would read the freed QP. */
TEST(qedr, completions_outlive_a_reset, F_BY_HAND)
{
	struct batch *batch;

	batch = batch_new(pair_new(IBV_QPT_RC), 2);
	batch_deliver(batch, 2);
	MUST(end_set_state(batch->to, IBV_QPS_ERR));
	MUST(end_set_state(batch->to, IBV_QPS_RESET));
	batch_expect_received(batch, 2);
}

/* A flush is one CQE for a whole queue, so a CQ need only be sized for signalled requests. */
TEST(qedr, flush_fits_a_small_cq, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *buffer;
	struct end *end;

	buffer = buffer_new(local, 8);
	options.cap.max_recv_wr = BATCH;
	options.recv_cq = cq_new(local, 1);
	CHECK(options.recv_cq->cqe < BATCH);
	end = end_new(local, &options);
	end_advance(end, end, IBV_QPS_INIT);
	for (int id = 0; id < BATCH; id++)
		POST_RECV(end, id, buffer_sge(buffer, 0, 8));
	MUST(end_set_state(end, IBV_QPS_ERR));
	for (int id = 0; id < BATCH; id++)
		EXPECT_WC(end->recv_cq, id, IBV_WC_WR_FLUSH_ERR);
	EXPECT_NO_EVENT(local);
}

TEST(qedr, counts_wrap_at_16_bits, SLOW)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *source, *target;
	struct ibv_send_wr *send;
	struct pair pair;

	options.cap.max_send_wr = BATCH;
	options.cap.max_recv_wr = BATCH;
	pair = pair_with(&options);
	source = buffer_new(local, 4 * BATCH);
	target = buffer_new(peer, 4 * BATCH);
	send = wr_new(IBV_WR_SEND, 0, buffer_sge(source, 0, 4));

	for (int first = 0; first <= 0x10000; first += BATCH) {
		pattern_fill(source->data, source->size, first, 0);
		for (int i = 0; i < BATCH; i++) {
			POST_RECV(pair.b, first + i, buffer_sge(target, 4 * i, 4));
			send->wr_id = first + i;
			*send->sg_list = buffer_sge(source, 4 * i, 4);
			POST_SEND(pair.a, send);
		}
		for (int id = first; id < first + BATCH; id++) {
			EXPECT_SENT(pair.a, id, IBV_WR_SEND);
			EXPECT_RECEIVED(pair.b, id, IBV_WR_SEND, 4);
		}
		CHECK_ONLY(target, 0, target->size, first);
	}
}

TEST(qedr, xrc_srq_limit, F_XRC | SLOW)
{
	struct ibv_xrcd_init_attr domain = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = 1, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = local->pd,
	};

	init.xrcd = OWN(XRCD, ibv_open_xrcd(local->context, &domain));
	init.cq = cq_new(local, 1);
	for (int i = 0; i < MAX_XRC_SRQS; i++)
		OWN(SRQ, ibv_create_srq_ex(local->context, &init));
	CHECK(!ibv_create_srq_ex(local->context, &init));
	srq_new(local, 1, 1);
}
