// SPDX-License-Identifier: GPL-2.0
/* Failing a work request, a verb, the port and the whole device. */
#include "robustness.h"

/* Every adapter can report these on a send. */
static const enum ibv_wc_status send_statuses[] = {
	IBV_WC_LOC_LEN_ERR, IBV_WC_LOC_QP_OP_ERR, IBV_WC_LOC_PROT_ERR, IBV_WC_WR_FLUSH_ERR,
	IBV_WC_REM_INV_REQ_ERR, IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_OP_ERR, IBV_WC_RETRY_EXC_ERR,
};

static const enum ibv_wc_status rarer_statuses[] = {
	IBV_WC_BAD_RESP_ERR, IBV_WC_LOC_ACCESS_ERR, IBV_WC_RNR_RETRY_EXC_ERR, IBV_WC_REM_ABORT_ERR,
	IBV_WC_FATAL_ERR, IBV_WC_RESP_TIMEOUT_ERR, IBV_WC_GENERAL_ERR, IBV_WC_MW_BIND_ERR,
};

/* Returns the status that the program sees. */
static enum ibv_wc_status fail_send(struct pair other, enum ibv_wc_status status)
{
	size_t mark = owned_mark();
	struct batch *batch = batch_new(pair_new(IBV_QPT_RC), 4);
	struct ibv_wc wc;

	batch_deliver(batch, 1);
	batch_expect_received(batch, 1);
	fault_set(local, "fail_qp", "%u %d", batch->from->qp->qp_num, status);
	transfer(other.a, other.b, IBV_WR_SEND, 100);
	step("status %d", status);
	batch_post_receives(batch, 3);
	batch_post_sends(batch, 3, true);
	wc = NEXT_WC(batch->from->send_cq);
	CHECK_EQ(wc.wr_id, 1);
	EXPECT_FLUSHED(batch->from, batch->from->send_cq, 2, 2);
	EXPECT_STATE(batch->from, IBV_QPS_ERR);
	if (side_is_iwarp(peer))
		EXPECT_FLUSHED(batch->to, batch->to->recv_cq, 1, 3);
	EXPECT_EMPTY(batch->to->recv_cq);
	CHECK(fault_reads(local, "fail_qp", "off"));
	release_since(mark);
	return wc.status;
}

TEST(fail_qp, send, 0)
{
	struct watch injected = watch(local, "injected_qp_failures");
	struct pair other = pair_new(IBV_QPT_RC);

	for (size_t i = 0; i < COUNT_OF(send_statuses); i++)
		CHECK_EQ(fail_send(other, send_statuses[i]), send_statuses[i]);
	for (size_t i = 0; i < COUNT_OF(rarer_statuses); i++) {
		enum ibv_wc_status seen = fail_send(other, rarer_statuses[i]);

		CHECK(seen != IBV_WC_SUCCESS && seen != IBV_WC_WR_FLUSH_ERR);
	}
	CHECK_EQ(moved(injected), COUNT_OF(send_statuses) + COUNT_OF(rarer_statuses));
}

TEST(fail_qp, receive, 0)
{
	struct batch *batch = batch_new(pair_new(IBV_QPT_RC), 2);

	batch_post_receives(batch, 2);
	fault_set(peer, "fail_qp", "%#x ibv_wc_loc_prot_err\n", batch->to->qp->qp_num);
	batch_post_sends(batch, 1, true);
	if (both_have(F_ACKS))
		EXPECT_WC(batch->from->send_cq, 0, IBV_WC_REM_OP_ERR);
	EXPECT_WC(batch->to->recv_cq, 0, IBV_WC_LOC_PROT_ERR);
	EXPECT_FLUSHED(batch->to, batch->to->recv_cq, 1, 1);
	CHECK_UNTOUCHED(batch->target);
}

TEST(fail_qp, withdrawn, 0)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	char setting[40];

	snprintf(setting, sizeof(setting), "%u RETRY_EXC_ERR", pair.a->qp->qp_num);
	fault_set(local, "fail_qp", "%s", setting);
	CHECK(fault_reads(local, "fail_qp", setting));
	fault_set(local, "fail_qp", "off");
	transfer_each(pair, 100);

	step("a later QP must not inherit it with the number");
	fault_set(local, "fail_qp", "%s", setting);
	release(pair.a->qp);
	CHECK(fault_reads(local, "fail_qp", "off"));
}

static void fail_third_call(const struct verb *verb)
{
	/* These providers try again, with an older form of the command. */
	const char *provider = provider_of(local->profile);
	bool retries = !strcmp(verb->name, "open_device") &&
		       (!strcmp(provider, "irdma") || !strcmp(provider, "mlx5"));
	int err, expected = retries ? 0 : EDQUOT;
	char untouched[40];

	fault_set(local, "fail_verb", "%s 3 EDQUOT", verb->name);
	MUST(verb->call());
	snprintf(untouched, sizeof(untouched), "%s 3 %d", verb->name, EDQUOT);
	if (!strcmp(verb->name, "create_ah") && fault_reads(local, "fail_verb", untouched)) {
		/* This provider makes address handles without the kernel. */
		fault_set(local, "fail_verb", "off");
		return;
	}
	MUST(verb->call());
	errno = 0;
	err = verb->call();
	if (err != expected)
		FAIL("the third call gave %d, expected %d", err, expected);
	CHECK(fault_reads(local, "fail_verb", "off"));
	MUST(verb->call());
}

TEST(fail_verb, each, 0)
{
	struct watch injected = watch(local, "injected_verb_failures");

	visit_verbs(fail_third_call);
	CHECK(moved(injected) >= 7);
	transfer_each(pair_new(IBV_QPT_RC), 100);
}

static bool is_mlx5(void)
{
	return !strcmp(local->profile->name, "mlx5");
}

/* Its fourth try is the first without DEVX, and its fifth no longer asks for dynamic UARs. */
TEST(fail_verb, mlx5_falls_back_to_a_static_uar, 0, .applies = is_mlx5)
{
	fault_set(local, "fail_verb", "open_device 4 EDQUOT");
	side_open(local);
	CHECK(fault_reads(local, "fail_verb", "off"));
	CHECK(!ibv_alloc_td(local->context, &(struct ibv_td_init_attr){}));
	transfer_each(pair_new(IBV_QPT_RC), 10000);
}

static enum ibv_port_state port_state(void)
{
	struct ibv_port_attr port;

	MUST(ibv_query_port(local->context, PORT, &port));
	return port.state;
}

/* A subnet manager raises other events on its way to an active port. */
static void set_port_down(bool down)
{
	struct ibv_async_event event;

	fault_set(local, "port_down", "%d", down);
	do
		event = NEXT_EVENT(local);
	while (!side_is_ethernet(local) && event.event_type != IBV_EVENT_PORT_ERR &&
	       event.event_type != IBV_EVENT_PORT_ACTIVE);
	CHECK_EQ(event.event_type, down ? IBV_EVENT_PORT_ERR : IBV_EVENT_PORT_ACTIVE);
	CHECK_EQ(event.element.port_num, PORT);
	CHECK_EQ(port_state(), down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE);
}

TEST(port_down, stops_both_directions, F_ACKS)
{
	struct batch *out = batch_new(hasty_pair(1), 1), *in;
	struct watch dropped = watch(local, "dropped_port_down");
	struct pair idle = pair_new(IBV_QPT_RC), back = hasty_pair(1);

	in = batch_new((struct pair){ back.b, back.a }, 1);
	batch_post_receives(out, 1);
	batch_post_receives(in, 1);
	set_port_down(true);
	batch_post_sends(out, 1, true);
	batch_post_sends(in, 1, true);
	EXPECT_WC(out->from->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	EXPECT_WC(in->from->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	CHECK_UNTOUCHED(out->target);
	CHECK_UNTOUCHED(in->target);
	CHECK(moved(dropped) >= 2);
	set_port_down(false);
	transfer_each(idle, 10000);
}

TEST(port_down, retries_bridge_it, F_ACKS)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct watch dropped = watch(local, "dropped_port_down");
	struct batch *batch;

	/* Eight tries of 2 s each leave a subnet manager the time to notice the port. */
	if (!side_is_ethernet(local))
		options.timeout = 19;
	batch = batch_new(pair_with(&options), 4);
	batch_post_receives(batch, 4);
	set_port_down(true);
	batch_post_sends(batch, 4, true);
	AWAIT(moved(dropped));
	EXPECT_EMPTY(batch->to->recv_cq);
	set_port_down(false);
	batch_expect_sent(batch, 4);
	batch_expect_received(batch, 4);
}

TEST(fatal, fails_every_qp, F_ACKS)
{
	struct watch injected = watch(local, "injected_fatal_events");
	struct batch *blocked = batch_new(pair_new(IBV_QPT_RC), 3);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *unconnected = end_new(local, &options);
	struct load *load = load_new();

	end_advance(unconnected, unconnected, IBV_QPS_INIT);
	batch_post_sends(blocked, 3, true);
	fault_set(local, "fatal", "1");
	CHECK_EQ(NEXT_EVENT(local).event_type, IBV_EVENT_DEVICE_FATAL);
	CHECK_EQ(end_state(unconnected), IBV_QPS_ERR);
	CHECK_EQ(end_state(blocked->from), IBV_QPS_ERR);
	CHECK_EQ(end_state(load->pair.a), IBV_QPS_ERR);
	EXPECT_FLUSHED(blocked->from, blocked->from->send_cq, 0, 3);
	AWAIT(!load_advance(load));
	CHECK_EQ(moved(injected), 1);

	CHECK_EQ(end_state(blocked->to), one_device() ? IBV_QPS_ERR : IBV_QPS_RTS);
	if (one_device())
		CHECK_EQ(NEXT_EVENT(peer).event_type, IBV_EVENT_DEVICE_FATAL);
	EXPECT_NO_EVENT(peer);
	transfer_each(pair_new(IBV_QPT_RC), 10000);
	fault_set(local, "fatal", "0");
}
