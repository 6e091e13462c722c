// SPDX-License-Identifier: GPL-2.0
/* What the counters and "rdma resource" say of known traffic. packets.c has those of loss. */
#include "robustness.h"

#define PSN_MASK 0xffffff

TEST(counters, packets_and_bytes, F_ACKS)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	size_t length = 5 * mtu_bytes(common_mtu()) + 1;
	struct watch sent = watch(local, "sent_packets"), got = watch(peer, "received_packets");
	struct watch sent_bytes = watch(local, "sent_bytes");
	struct watch got_bytes = watch(peer, "received_bytes");
	struct watch direct = watch(local, "direct_bytes");

	transfer(pair.a, pair.b, IBV_WR_RDMA_WRITE, length);
	CHECK_EQ(moved(sent_bytes), length);
	CHECK_EQ(moved(got_bytes), length);
	/* One device counts its one or two ACKs too. */
	CHECK(moved(sent) >= 6 + one_device() && moved(sent) <= 6 + 2 * one_device());
	CHECK_EQ(moved(got), moved(sent));
	if (side_is_ethernet(local))
		CHECK_EQ(moved(direct), one_device() ? length : 0);
}

static void expect_one_nak(const char *kind, struct ibv_send_wr *wr, struct pair pair)
{
	char sent_name[40], received_name[40];
	struct watch sent, received;

	step("%s", kind);
	snprintf(sent_name, sizeof(sent_name), "sent_%s_naks", kind);
	snprintf(received_name, sizeof(received_name), "received_%s_naks", kind);
	sent = watch(peer, sent_name);
	received = watch(local, received_name);
	POST_SEND(pair.a, wr);
	CHECK(NEXT_WC(pair.a->send_cq).status != IBV_WC_SUCCESS);
	CHECK_EQ(moved(sent), 1);
	CHECK_EQ(moved(received), 1);
}

TEST(counters, naks_by_kind, F_ACKS)
{
	struct buffer *source = buffer_new(local, 100), *target = buffer_new(peer, 100);
	struct ibv_sge all = buffer_sge(source, 0, 100);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair;

	options.rnr_retries = 0;
	expect_one_nak("rnr", wr_new(IBV_WR_SEND, 1, all), pair_with(&options));
	expect_one_nak("access", wr_rdma(IBV_WR_RDMA_WRITE, 1, all, target, 1),
		       pair_new(IBV_QPT_RC));

	pair = pair_new(IBV_QPT_RC);
	POST_RECV(pair.b, 1, buffer_sge(target, 0, 99));
	expect_one_nak("invalid", wr_new(IBV_WR_SEND, 1, all), pair);

	pair = pair_new(IBV_QPT_RC);
	POST_RECV(pair.b, 1, buffer_sge(target, 1, 100));
	expect_one_nak("operation", wr_new(IBV_WR_SEND, 1, all), pair);
}

static void expect_one_drop(const char *reason, struct end *from, __u32 qpn, __u32 qkey)
{
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(buffer_new(local, 8), 0, 8));
	struct watch dropped = watch(peer, reason);

	step("%s", reason);
	wr->wr.ud.ah = from->ah;
	wr->wr.ud.remote_qpn = qpn;
	wr->wr.ud.remote_qkey = qkey;
	POST_SEND(from, wr);
	EXPECT_SENT(from, 1, IBV_WR_SEND);
	AWAIT(moved(dropped) == 1);
}

TEST(counters, drops_by_reason, F_UD)
{
	struct pair pair = pair_new(IBV_QPT_UD);
	__u32 qpn = pair.b->qp->qp_num;

	expect_one_drop("dropped_bad_qkey", pair.a, qpn, QKEY + 1);
	expect_one_drop("dropped_undeliverable", pair.a, qpn, QKEY);
	release(pair.b->qp);
	expect_one_drop("dropped_no_qp", pair.a, qpn, QKEY);
}

static long long detail(const struct end *end, const char *label)
{
	return command_number(label, "rdma -dd resource show qp link %s/1 lqpn %u", end->side->name,
			      end->qp->qp_num);
}

TEST(counters, resource_details, F_ACKS)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct watch dropped = watch(peer, "dropped_no_qp");
	struct batch *batch;

	options.psn = PSN_MASK - 1;
	options.timeout = 0;
	batch = batch_new(pair_with(&options), 4);
	batch_deliver(batch, 3);
	CHECK_EQ(detail(batch->to, "expected-psn "), 1);
	CHECK_EQ(detail(batch->to, "msn "), 3);
	CHECK_EQ(detail(batch->to, "rq-completed "), 3);

	release(batch->to->qp);
	batch_post_sends(batch, 1, true);
	AWAIT(moved(dropped) == 1);
	CHECK_EQ(detail(batch->from, "unacked-psn "), 1);
	CHECK_EQ(detail(batch->from, "next-psn "), 2);
	CHECK_EQ(detail(batch->from, "sq-fetched "), 4);
	CHECK_EQ(detail(batch->from, "sq-sent "), 4);
	CHECK_EQ(detail(batch->from, "sq-completed "), 3);
}
