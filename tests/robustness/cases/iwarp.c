// SPDX-License-Identifier: GPL-2.0
/* Faults and counters on iWARP, where TCP would mend a lost packet and nothing mends a connection. */
#include "robustness.h"

#define ALL 1000000
#define DELAY_US 30000
#define LENGTH 20000

static void expect_broken(struct pair pair)
{
	EXPECT_CM_EVENT(pair.a->id, DISCONNECTED);
	EXPECT_CM_EVENT(pair.b->id, DISCONNECTED);
	EXPECT_STATE(pair.a, IBV_QPS_ERR);
	EXPECT_STATE(pair.b, IBV_QPS_ERR);
}

/* Under the fault in @file, a SEND ends its connection and delivers nothing. */
static void send_is_lost(const char *file, const char *injected)
{
	struct pair pair = pair_new(IBV_QPT_RC), idle = pair_new(IBV_QPT_RC);
	struct watch hits = watch(local, injected);
	struct batch *batch = batch_new(pair, 1);

	batch_post_receives(batch, 1);
	fault_set(local, file, "%d", ALL);
	batch_post_sends(batch, 1, true);
	expect_broken(pair);
	fault_set(local, file, "0");
	CHECK(NEXT_WC(pair.b->recv_cq).status != IBV_WC_SUCCESS);
	CHECK_UNTOUCHED(batch->target);
	CHECK(moved(hits));
	transfer_each(idle, LENGTH);
}

TEST(packets, drop_is_a_reset, F_IWARP)
{
	struct watch terminates = watch(peer, "sent_terminates");

	send_is_lost("drop_ppm", "injected_drops");
	CHECK_EQ(moved(terminates), 0);
}

TEST(packets, corruption_fails_the_crc, F_IWARP)
{
	struct watch noticed = watch(peer, "icrc_errors"), terminates = watch(peer, "sent_terminates");

	send_is_lost("corrupt_ppm", "injected_corruptions");
	CHECK(moved(noticed) && moved(terminates));
}

TEST(packets, tcp_hides_duplicates_and_reordering, F_IWARP)
{
	struct pair pair = pair_new(IBV_QPT_RC);

	fault_set(local, "duplicate_ppm", "%d", ALL / 2);
	fault_set(local, "reorder_ppm", "%d", ALL / 2);
	transfer_each(pair, 100 * KIB);
	fault_set(local, "duplicate_ppm", "0");
	fault_set(local, "reorder_ppm", "0");
}

TEST(packets, stream_delayed, F_IWARP)
{
	struct watch delays = watch(local, "injected_delays");
	struct batch *batch = batch_new(pair_new(IBV_QPT_RC), 8);
	__u64 start = now_us();

	fault_set(local, "delay_us", "%d", DELAY_US);
	batch_deliver(batch, 8);
	batch_expect_received(batch, 8);
	CHECK(now_us() - start >= DELAY_US);
	fault_set(local, "delay_us", "0");
	CHECK(moved(delays));
}

/* Nothing crosses a port that is down: the SEND waits for it, or its connection ends. */
TEST(port_down, stops_a_stream, F_IWARP)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct batch *batch = batch_new(pair, 1);

	batch_post_receives(batch, 1);
	fault_set(local, "port_down", "1");
	while (NEXT_EVENT(local).event_type != IBV_EVENT_PORT_ERR)
		;
	batch_post_sends(batch, 1, true);
	settle();
	CHECK_UNTOUCHED(batch->target);
	fault_set(local, "port_down", "0");
	while (NEXT_EVENT(local).event_type != IBV_EVENT_PORT_ACTIVE)
		;
	if (NEXT_WC(pair.b->recv_cq).status != IBV_WC_SUCCESS)
		expect_broken(pair);
	transfer_each(pair_new(IBV_QPT_RC), LENGTH);
}

TEST(fatal, ends_every_connection, F_IWARP)
{
	struct pair idle = pair_new(IBV_QPT_RC);
	struct load *load = load_new();

	fault_set(local, "fatal", "1");
	while (NEXT_EVENT(local).event_type != IBV_EVENT_DEVICE_FATAL)
		;
	AWAIT(!load_advance(load));
	expect_broken(idle);
	expect_broken(load->pair);
	transfer_each(pair_new(IBV_QPT_RC), LENGTH);
	fault_set(local, "fatal", "0");
}

TEST(counters, bytes_of_a_stream, F_IWARP)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct watch sent = watch(local, "sent_bytes"), got = watch(peer, "received_bytes");
	struct watch packets = watch(local, "sent_packets"), direct = watch(local, "direct_bytes");

	transfer(pair.a, pair.b, IBV_WR_SEND, LENGTH);
	AWAIT(moved(sent) == LENGTH && moved(got) == LENGTH);
	CHECK(moved(packets));
	CHECK_EQ(moved(direct), one_device() ? LENGTH : 0);
}

TEST(counters, terminates, F_IWARP)
{
	struct watch sent = watch(peer, "sent_terminates"), got = watch(local, "received_terminates");
	struct pair pair = pair_new(IBV_QPT_RC);

	batch_post_sends(batch_new(pair, 1), 1, true);
	expect_broken(pair);
	CHECK_EQ(moved(sent), 1);
	CHECK_EQ(moved(got), 1);
}
