// SPDX-License-Identifier: GPL-2.0
/* The QP state machine, and what leaving RTS does to posted work. */
#include "harness.h"

static struct pair unconnected_pair(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *a = end_new(local, &options);

	options.psn = random_below(1 << 24);
	return (struct pair){ a, end_new(peer, &options) };
}

TEST(state, query_returns_what_was_set, F_BY_HAND)
{
	struct pair pair = unconnected_pair();
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr want, got;
	int mask = IBV_QP_CAP;

	CHECK_EQ(end_state(pair.a), IBV_QPS_RESET);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		mask |= end_transition(pair.a, pair.b, state, &want);
		end_advance(pair.a, pair.b, state);
		CHECK_EQ(end_state(pair.a), state);
	}
	MUST(ibv_query_qp(pair.a->qp, &got, mask, &init));
	CHECK_EQ(got.path_mtu, want.path_mtu);
	CHECK_EQ(got.dest_qp_num, want.dest_qp_num);
	CHECK_EQ(got.sq_psn, want.sq_psn);
	CHECK_EQ(got.rq_psn, want.rq_psn);
	CHECK_EQ(got.qp_access_flags & ~(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND),
		 want.qp_access_flags);
	CHECK_EQ(got.max_rd_atomic, want.max_rd_atomic);
	CHECK_EQ(got.max_dest_rd_atomic, want.max_dest_rd_atomic);
	CHECK_EQ(got.min_rnr_timer, want.min_rnr_timer);
	CHECK_EQ(got.timeout, want.timeout);
	CHECK_EQ(got.retry_cnt, want.retry_cnt);
	CHECK_EQ(got.rnr_retry, want.rnr_retry);
	CHECK_EQ(got.port_num, PORT);
	CHECK_EQ(got.ah_attr.is_global, want.ah_attr.is_global);
	if (want.ah_attr.is_global)
		CHECK(!memcmp(&got.ah_attr.grh.dgid, &peer->gid, sizeof(peer->gid)));
	if (!side_is_ethernet(local))
		CHECK_EQ(got.ah_attr.dlid, peer->port.lid);
	CHECK(init.cap.max_send_wr >= pair.a->options.cap.max_send_wr);
	CHECK(init.cap.max_recv_wr >= pair.a->options.cap.max_recv_wr);
}

static void expect_invalid(struct end *end, struct ibv_qp_attr attr, int mask)
{
	enum ibv_qp_state before = end_state(end);

	CHECK_EQ(error_of(ibv_modify_qp(end->qp, &attr, mask)), EINVAL);
	CHECK_EQ(end_state(end), before);
}

static void expect_no_way_to(struct pair pair, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr;
	int mask = end_transition(pair.a, pair.b, state, &attr);

	step("from state %d to %d", end_state(pair.a), state);
	expect_invalid(pair.a, attr, mask);
}

TEST(state, illegal_transitions, F_BY_HAND)
{
	struct pair pair = unconnected_pair();

	expect_no_way_to(pair, IBV_QPS_RTR);
	expect_no_way_to(pair, IBV_QPS_RTS);
	end_advance(pair.a, pair.b, IBV_QPS_INIT);
	expect_no_way_to(pair, IBV_QPS_RTS);
	end_advance(pair.a, pair.b, IBV_QPS_RTR);
	expect_no_way_to(pair, IBV_QPS_INIT);
	end_advance(pair.a, pair.b, IBV_QPS_RTS);
	expect_no_way_to(pair, IBV_QPS_INIT);
	expect_no_way_to(pair, IBV_QPS_RTR);
	MUST(end_set_state(pair.a, IBV_QPS_ERR));
	expect_no_way_to(pair, IBV_QPS_INIT);
	expect_no_way_to(pair, IBV_QPS_RTS);
}

/* A refused change leaves the QP as it was. */
TEST(state, missing_and_foreign_attributes, F_BY_HAND)
{
	struct pair pair = unconnected_pair();
	struct ibv_qp_attr attr;

	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		int mask = end_transition(pair.a, pair.b, state, &attr);

		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1) {
			step("going to state %d without attribute %#x", state, bit);
			if (mask & bit)
				expect_invalid(pair.a, attr, mask & ~bit);
		}
		step("going to state %d with a Q_Key", state);
		expect_invalid(pair.a, attr, mask | IBV_QP_QKEY);
		end_advance(pair.a, pair.b, state);
	}
	end_connect(pair.b, pair.a);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
}

TEST(state, values_out_of_range, F_BY_HAND)
{
	struct pair pair = unconnected_pair();
	struct ibv_qp_attr good, bad;
	int mask = end_transition(pair.a, pair.b, IBV_QPS_INIT, &good);

	step("port");
	bad = good;
	bad.port_num = local->attr.phys_port_cnt + 1;
	expect_invalid(pair.a, bad, mask);
	step("P_Key index");
	bad = good;
	bad.pkey_index = local->port.pkey_tbl_len;
	expect_invalid(pair.a, bad, mask);
	end_advance(pair.a, pair.b, IBV_QPS_INIT);

	mask = end_transition(pair.a, pair.b, IBV_QPS_RTR, &good);
	step("MTU");
	bad = good;
	/* On Ethernet a path may have the netdev's MTU. */
	bad.path_mtu = (side_is_ethernet(local) ? IBV_MTU_4096 : local->port.max_mtu) + 1;
	expect_invalid(pair.a, bad, mask);
	bad.path_mtu = 0;
	expect_invalid(pair.a, bad, mask);
}

TEST(state, responder_works_in_rtr, F_BY_HAND)
{
	struct pair pair = unconnected_pair();
	struct batch *batch = batch_new(pair, 2);

	end_advance(pair.b, pair.a, IBV_QPS_INIT);
	batch_post_receives(batch, 2);
	end_advance(pair.b, pair.a, IBV_QPS_RTR);
	end_connect(pair.a, pair.b);
	batch_post_sends(batch, 2, true);
	batch_expect_sent(batch, 2);
	batch_expect_received(batch, 2);
	transfer(pair.a, pair.b, IBV_WR_RDMA_READ, 5000);
	EXPECT_STATE(pair.b, IBV_QPS_RTR);
}

TEST(state, first_packet_in_rtr_raises_comm_est, F_BY_HAND)
{
	struct pair pair = unconnected_pair();
	struct ibv_async_event event;

	end_advance(pair.b, pair.a, IBV_QPS_INIT);
	end_advance(pair.b, pair.a, IBV_QPS_RTR);
	end_connect(pair.a, pair.b);
	transfer(pair.a, pair.b, IBV_WR_RDMA_WRITE, 8);
	do {
		await_readable(HERE, peer->context->async_fd, "COMM_EST");
		MUST(ibv_get_async_event(peer->context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type == IBV_EVENT_GID_CHANGE);
	CHECK_EQ(event.event_type, IBV_EVENT_COMM_EST);
	CHECK(event.element.qp == pair.b->qp);
}

/* Some providers refuse the post; the others leave it to the device. */
TEST(state, nothing_is_sent_before_rts, F_BY_HAND)
{
	struct pair pair = unconnected_pair();
	struct buffer *source = buffer_filled(local, 8, 1), *target = buffer_new(peer, 8);

	end_connect(pair.b, pair.a);
	end_advance(pair.a, pair.b, IBV_QPS_INIT);
	end_advance(pair.a, pair.b, IBV_QPS_RTR);
	try_send(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 8), target, 0));
	settle();
	CHECK_UNTOUCHED(target);
}

static void error_flushes(long one_cq)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *buffer = buffer_new(local, 8);
	__u64 next[] = { 0, 100 };
	struct pair pair;

	options.one_cq = one_cq;
	pair = pair_with(&options);
	transfer(pair.a, pair.b, IBV_WR_SEND, 8);
	transfer(pair.b, pair.a, IBV_WR_SEND, 8);
	/* The peer has no receive, so the sends stay. Unsignalled ones flush too. */
	for (int i = 0; i < 10; i++) {
		struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, i, buffer_sge(buffer, 0, 8));

		wr->send_flags = i % 2 ? IBV_SEND_SIGNALED : 0;
		POST_SEND(pair.a, wr);
		POST_RECV(pair.a, 100 + i, buffer_sge(buffer, 0, 8));
	}
	MUST(end_set_state(pair.a, IBV_QPS_ERR));
	for (int i = 0; i < 20; i++) {
		struct ibv_wc wc = NEXT_WC(i < 10 ? pair.a->send_cq : pair.a->recv_cq);

		CHECK_EQ(wc.status, IBV_WC_WR_FLUSH_ERR);
		CHECK_EQ(wc.wr_id, next[wc.wr_id >= 100]++);
	}
	CHECK(next[0] == 10 && next[1] == 110);
	settle();
	EXPECT_EMPTY(pair.a->send_cq);
	EXPECT_EMPTY(pair.a->recv_cq);
	EXPECT_NO_EVENT(local);
}

TEST_WITH(state, error_flushes_two_cqs, F_ACKS, error_flushes, false)
TEST_WITH(state, error_flushes_one_cq, F_ACKS, error_flushes, true)

TEST(state, flush_after_an_unsignalled_success, F_ACKS)
{
	struct buffer *source = buffer_filled(local, 8, 1), *target = buffer_new(peer, 8);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 8));
	int first = has_bug(local, BUG_FLUSHES_SUCCESSES) ? 1 : 2;
	struct pair pair = pair_new(IBV_QPT_RC);

	wr->send_flags = 0;
	POST_RECV(pair.b, 1, buffer_sge(target, 0, 8));
	POST_SEND(pair.a, wr);
	EXPECT_RECEIVED(pair.b, 1, IBV_WR_SEND, 8);
	/* This message follows the ACK, so the first send has finished when it arrives. */
	transfer(pair.b, pair.a, IBV_WR_SEND, 8);
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 2, buffer_sge(source, 0, 8)));
	MUST(end_set_state(pair.a, IBV_QPS_ERR));
	EXPECT_FLUSHED(pair.a, pair.a->send_cq, first, 3 - first);
	EXPECT_EMPTY(pair.a->send_cq);
}

TEST(state, error_from_init_flushes_receives, 0)
{
	struct pair pair = unconnected_pair();
	struct batch *batch = batch_new(pair, 3);

	end_advance(pair.b, pair.a, IBV_QPS_INIT);
	batch_post_receives(batch, 3);
	MUST(end_set_state(pair.b, IBV_QPS_ERR));
	EXPECT_FLUSHED(pair.b, pair.b->recv_cq, 0, 3);
}

static void reconnect(struct pair pair)
{
	EXPECT_STATE(pair.a, IBV_QPS_RESET);
	if (has_quirk(local, Q_RESET_IS_FINAL)) {
		expect_no_way_to(pair, IBV_QPS_INIT);
		return;
	}
	pair.a->options.psn = random_below(1 << 24);
	pair.b->options.psn = random_below(1 << 24);
	pair_join(pair.a, pair.b);
	transfer(pair.a, pair.b, IBV_WR_SEND, 5000);
	transfer(pair.a, pair.b, IBV_WR_RDMA_READ, 5000);
	transfer(pair.b, pair.a, IBV_WR_SEND_WITH_IMM, 5000);
}

TEST(state, reuse_after_error_and_reset, F_BY_HAND)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *buffer = buffer_new(peer, 8);

	transfer(pair.a, pair.b, IBV_WR_SEND, 8);
	for (int round = 0; round < (has_quirk(local, Q_RESET_IS_FINAL) ? 1 : 2); round++) {
		POST_RECV(pair.b, 7, buffer_sge(buffer, 0, 8));
		MUST(end_set_state(pair.a, IBV_QPS_ERR));
		MUST(end_set_state(pair.b, IBV_QPS_ERR));
		EXPECT_FLUSHED(pair.b, pair.b->recv_cq, 7, 1);
		MUST(end_set_state(pair.a, IBV_QPS_RESET));
		MUST(end_set_state(pair.b, IBV_QPS_RESET));
		reconnect(pair);
	}
}

TEST(state, reset_discards_work, F_BY_HAND)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct buffer *buffer = buffer_new(local, 8);

	if (has_bug(local, BUG_RESET_ONLY_FROM_ERR))
		skip("the provider cannot discard work on RESET");
	transfer(pair.a, pair.b, IBV_WR_SEND, 8);
	POST_RECV(pair.a, 1, buffer_sge(buffer, 0, 8));
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 2, buffer_sge(buffer, 0, 8)));
	MUST(end_set_state(pair.a, IBV_QPS_RESET));
	MUST(end_set_state(pair.b, IBV_QPS_ERR));
	MUST(end_set_state(pair.b, IBV_QPS_RESET));
	EXPECT_EMPTY(pair.a->send_cq);
	EXPECT_EMPTY(pair.a->recv_cq);
	reconnect(pair);
	CHECK_UNTOUCHED(buffer);
}

TEST(state, destroy_under_traffic, 0)
{
	struct buffer *source = buffer_filled(local, 256 * KIB, 1);
	struct buffer *target = buffer_new(peer, 256 * KIB);
	struct pair pair = pair_new(IBV_QPT_RC);

	for (int id = 0; id < 16; id++)
		POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, id, buffer_sge(source, 0, 256 * KIB),
					  target, 0));
	release(pair.b->qp);
	buffer_blank(target);
	settle();
	release(pair.a->qp);
	CHECK_UNTOUCHED(target);
}
