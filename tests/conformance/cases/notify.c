// SPDX-License-Identifier: GPL-2.0
/* Completion events. */
#include "harness.h"

static struct pair pair_with_channels(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.channel = true;
	return pair_with(&options);
}

/* The poll that every correct program makes after arming. */
static void arm(struct ibv_cq *cq, bool solicited_only)
{
	MUST(ibv_req_notify_cq(cq, solicited_only));
	EXPECT_EMPTY(cq);
}

static struct ibv_cq *take_event(const struct end *end)
{
	struct ibv_cq *cq;
	void *context;

	await_readable(HERE, end->channel->fd, "completion event");
	MUST(ibv_get_cq_event(end->channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
	CHECK(context == end);
	return cq;
}

static void expect_silence(const struct end *end)
{
	settle();
	CHECK(!readable_now(end->channel->fd));
}

TEST(notify, one_event_for_each_arming, 0)
{
	struct batch *batch = batch_new(pair_with_channels(), 16);
	struct end *end = batch->to;

	for (int round = 0; round < 2; round++) {
		step("round %d, not armed", round);
		batch_deliver(batch, 1);
		batch_expect_received(batch, 1);
		expect_silence(end);

		step("round %d, armed", round);
		arm(end->recv_cq, false);
		expect_silence(end);
		batch_deliver(batch, 3);
		CHECK(take_event(end) == end->recv_cq);
		batch_expect_received(batch, 3);
	}
	expect_silence(end);
}

TEST(notify, arming_needs_no_poll, 0)
{
	struct batch *batch = batch_new(pair_with_channels(), 10);

	if (has_bug(peer, BUG_ARM_DEFERRED))
		skip("the provider arms a CQ again only at the next poll");
	for (int round = 0; round < 10; round++) {
		MUST(ibv_req_notify_cq(batch->to->recv_cq, false));
		batch_deliver(batch, 1);
		CHECK(take_event(batch->to) == batch->to->recv_cq);
		batch_expect_received(batch, 1);
	}
}

TEST(notify, two_cqs_on_one_channel, 0)
{
	struct pair pair = pair_with_channels();
	struct batch *out = batch_new(pair, 1), *in = batch_new((struct pair){ pair.b, pair.a }, 1);

	arm(pair.a->send_cq, false);
	arm(pair.a->recv_cq, false);
	batch_post_receives(out, 1);
	batch_post_sends(out, 1, true);
	CHECK(take_event(pair.a) == pair.a->send_cq);
	batch_expect_sent(out, 1);
	batch_deliver(in, 1);
	CHECK(take_event(pair.a) == pair.a->recv_cq);
	batch_expect_received(in, 1);
}

static void solicited(long opcode)
{
	struct pair pair = pair_with_channels();
	size_t length = mtu_bytes(common_mtu()) + 1;
	struct buffer *source = buffer_filled(local, length, 1), *target = buffer_new(peer, length);
	struct ibv_send_wr *wr = wr_rdma(opcode, 1, buffer_sge(source, 0, length), target, 0);

	arm(pair.b->recv_cq, true);
	transfer(pair.a, pair.b, opcode, length);
	expect_silence(pair.b);

	wr->send_flags |= IBV_SEND_SOLICITED;
	POST_RECV(pair.b, 1, buffer_sge(target, 0, length));
	POST_SEND(pair.a, wr);
	CHECK(take_event(pair.b) == pair.b->recv_cq);
	EXPECT_RECEIVED(pair.b, 1, opcode, length);
	EXPECT_SENT(pair.a, 1, opcode);
	CHECK_ONLY(target, 0, length, 1);
}

TEST_WITH(notify, solicited_send, 0, solicited, IBV_WR_SEND)
TEST_WITH(notify, solicited_write_imm, F_WRITE_IMM, solicited, IBV_WR_RDMA_WRITE_WITH_IMM)

TEST(notify, solicited_only_does_not_weaken_an_arm, 0)
{
	struct batch *batch = batch_new(pair_with_channels(), 1);
	struct end *end = batch->to;

	MUST(ibv_req_notify_cq(end->recv_cq, false));
	/* A polled doorbell page holds only its last store, so let the poller see the first. */
	settle();
	MUST(ibv_req_notify_cq(end->recv_cq, true));
	batch_deliver(batch, 1);
	CHECK(take_event(end) == end->recv_cq);
	batch_expect_received(batch, 1);
}

static __u16 longest_period_us(void)
{
	return peer->profile->limits.max_cq_period;
}

static int moderate(struct ibv_cq *cq, __u16 count, __u16 period_us)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { count, period_us } };

	return error_of(ibv_modify_cq(cq, &attr));
}

TEST(notify, moderation_is_offered_or_refused, 0)
{
	bool offered = peer->features & F_CQ_MODERATION;
	struct ibv_device_attr_ex attr;

	MUST(ibv_query_device_ex(peer->context, NULL, &attr));
	CHECK_EQ(attr.cq_mod_caps.max_cq_period, longest_period_us());
	CHECK_EQ(moderate(cq_new(peer, 8), 4, 100), offered ? 0 : EOPNOTSUPP);
}

TEST(notify, moderation_waits_for_the_period, F_CQ_MODERATION)
{
	struct batch *batch = batch_new(pair_with_channels(), 6);
	struct end *end = batch->to;

	MUST(moderate(end->recv_cq, 4, longest_period_us()));
	for (int round = 0; round < 2; round++) {
		__u64 start = now_us();

		arm(end->recv_cq, false);
		batch_deliver(batch, 3);
		CHECK(take_event(end) == end->recv_cq);
		CHECK(now_us() - start >= longest_period_us());
		batch_expect_received(batch, 3);
	}
}

/* A busy machine can take longer than the period over any one round. */
TEST(notify, moderation_ends_at_the_count, F_CQ_MODERATION)
{
	struct batch *batch = batch_new(pair_with_channels(), 4 * 100);
	struct end *end = batch->to;

	MUST(moderate(end->recv_cq, 4, longest_period_us()));
	for (int round = 0; round < 100; round++) {
		__u64 start = now_us();

		arm(end->recv_cq, false);
		batch_deliver(batch, 4);
		CHECK(take_event(end) == end->recv_cq);
		batch_expect_received(batch, 4);
		if (now_us() - start < longest_period_us())
			return;
	}
	FAIL("every event waited for the period");
}

TEST(notify, flush_counts_as_solicited, 0)
{
	struct batch *batch = batch_new(pair_with_channels(), 2);
	struct end *end = batch->to;

	batch_post_receives(batch, 2);
	arm(end->recv_cq, true);
	MUST(end_set_state(end, IBV_QPS_ERR));
	CHECK(take_event(end) == end->recv_cq);
	EXPECT_FLUSHED(end, end->recv_cq, 0, 2);
}

/* Arming races with the completion. One lost wake-up and the case waits in vain. */
TEST(notify, no_wakeup_is_lost, 0)
{
	size_t messages = settings.quick ? 100 : 300;
	struct batch *batch = batch_new(pair_with_channels(), messages);
	struct end *end = batch->to;
	struct ibv_wc wc;

	for (size_t id = 0; id < messages; id++) {
		step("message %zu", id);
		batch_post_receives(batch, 1);
		batch_post_sends(batch, 1, true);
		for (;;) {
			MUST(ibv_req_notify_cq(end->recv_cq, false));
			if (ibv_poll_cq(end->recv_cq, 1, &wc))
				break;
			take_event(end);
		}
		CHECK(wc.status == IBV_WC_SUCCESS && wc.wr_id == id);
		batch_expect_sent(batch, 1);
	}
	CHECK(!memcmp(batch->source->data, batch->target->data, batch->source->size));
}
