// SPDX-License-Identifier: GPL-2.0
/* Faults in the packets that @local sends. */
#include "robustness.h"

#define ALL 1000000
#define ENOUGH_HITS 10
#define TIMEOUT_67_MS 14
#define DELAY_US 30000

static const struct spoiler {
	const char *file, *injected;
	/* What the peer's responder makes of it. */
	const char *noticed;
	bool loses;
} spoilers[] = {
	{ "drop_ppm", "injected_drops", "sent_sequence_naks", true },
	{ "duplicate_ppm", "injected_duplicates", "duplicate_requests", false },
	{ "reorder_ppm", "injected_reorders", "sent_sequence_naks", true },
	{ "corrupt_ppm", "injected_corruptions", "icrc_errors", true },
};

enum { DROP, DUPLICATE, REORDER, CORRUPT };

static void transfers_survive(long which)
{
	const struct spoiler *spoiler = &spoilers[which];
	struct watch injected = watch(local, spoiler->injected);
	struct watch noticed = watch(peer, spoiler->noticed);
	struct watch resent = watch(local, "retransmitted_packets");
	struct watch nakked = watch(local, "received_sequence_naks");
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair;

	options.timeout = TIMEOUT_67_MS;
	options.mtu = IBV_MTU_1024;
	pair = pair_with(&options);
	fault_set(local, "seed", "%llu", settings.seed);
	fault_set(local, spoiler->file, "20000");
	for (int round = 0; moved(injected) < ENOUGH_HITS; round++) {
		CHECK(round < 100);
		transfer_each(pair, 100 * KIB);
	}
	fault_set(local, spoiler->file, "0");
	CHECK(moved(noticed));
	CHECK(!spoiler->loses || (moved(resent) && moved(nakked)));
}

TEST_WITH(packets, transfers_survive_drops, F_ACKS, transfers_survive, DROP)
TEST_WITH(packets, transfers_survive_duplicates, F_ACKS, transfers_survive, DUPLICATE)
TEST_WITH(packets, transfers_survive_reordering, F_ACKS, transfers_survive, REORDER)
TEST_WITH(packets, transfers_survive_corruption, F_ACKS, transfers_survive, CORRUPT)

static void nothing_arrives(long which)
{
	struct watch injected = watch(local, spoilers[which].injected);
	struct watch timeouts = watch(local, "ack_timeouts");
	struct watch resent = watch(local, "retransmitted_packets");
	struct buffer *source = buffer_filled(local, 100, 1), *target = buffer_new(peer, 100);
	struct pair pair = hasty_pair(3);

	fault_set(local, spoilers[which].file, "%d", ALL);
	POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 100), target, 0));
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_RETRY_EXC_ERR);
	fault_set(local, spoilers[which].file, "0");
	CHECK_UNTOUCHED(target);
	CHECK_EQ(moved(injected), 4);
	CHECK_EQ(moved(timeouts), 4);
	CHECK_EQ(moved(resent), 3);
	transfer_each(pair_new(IBV_QPT_RC), 100);
}

TEST_WITH(packets, all_dropped, F_ACKS, nothing_arrives, DROP)
TEST_WITH(packets, all_corrupted, F_ACKS, nothing_arrives, CORRUPT)

/* Between two devices the READ has been carried out once, and comes again as a duplicate. */
TEST(packets, read_retried_without_its_key, F_ACKS)
{
	struct watch lost = watch(peer, "injected_drops");
	struct buffer *target = buffer_new(local, 100), *source = buffer_filled(peer, 100, 1);
	struct pair pair = pair_new(IBV_QPT_RC);

	fault_set(peer, "drop_ppm", "%d", ALL);
	POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_READ, 1, buffer_sge(target, 0, 100), source, 0));
	AWAIT(moved(lost));
	release(source->mr);
	fault_set(peer, "drop_ppm", "0");
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_REM_ACCESS_ERR);
	CHECK_UNTOUCHED(target);
}

TEST(packets, delayed, F_ACKS)
{
	struct watch delays = watch(local, "injected_delays");
	struct batch *batch = batch_new(pair_new(IBV_QPT_RC), 8);
	__u64 start = now_us();

	fault_set(local, "delay_us", "%d", DELAY_US);
	batch_deliver(batch, 8);
	/* With one device the ACK is delayed too. */
	CHECK(now_us() - start >= (one_device() ? 2 : 1) * DELAY_US);
	fault_set(local, "delay_us", "0");
	batch_expect_received(batch, 8);
	CHECK(moved(delays) >= 8);
}

#define BURST 25
#define BURSTS 4

/* Nobody answers these packets and no timer runs, so the traffic is the same each time. */
static void record_faults(__u64 seed, __u64 history[BURSTS][COUNT_OF(spoilers)])
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct watch unanswered = watch(peer, "dropped_no_qp"), bad = watch(peer, "icrc_errors");
	struct watch hits[COUNT_OF(spoilers)];
	struct batch *batch;

	options.timeout = 0;
	options.cap.max_send_wr = BURST;
	fault_set(local, "seed", "%llu", seed);
	for (size_t i = 0; i < COUNT_OF(spoilers); i++)
		hits[i] = watch(local, spoilers[i].injected);
	for (int burst = 0; burst < BURSTS; burst++) {
		batch = batch_new(pair_with(&options), BURST);
		release(batch->to->qp);
		batch_post_sends(batch, BURST, false);
		AWAIT(moved(unanswered) + moved(bad) + moved(hits[DROP]) ==
		      (burst + 1) * BURST + moved(hits[DUPLICATE]));
		for (size_t i = 0; i < COUNT_OF(spoilers); i++)
			history[burst][i] = moved(hits[i]);
	}
}

TEST(packets, seed_repeats_faults, F_ACKS)
{
	__u64 first[BURSTS][COUNT_OF(spoilers)], again[BURSTS][COUNT_OF(spoilers)];

	/* How many packets are reordered depends on when each is sent. */
	for (size_t i = 0; i < COUNT_OF(spoilers); i++)
		fault_set(local, spoilers[i].file, "%d", i == REORDER ? 0 : ALL / 4);
	record_faults(7, first);
	record_faults(7, again);
	CHECK(!memcmp(first, again, sizeof(first)));
	record_faults(8, again);
	CHECK(memcmp(first, again, sizeof(first)));
	for (size_t i = 0; i < COUNT_OF(spoilers); i++)
		fault_set(local, spoilers[i].file, "0");
}

#define DATAGRAMS 200
#define SLOT (GRH_BYTES + sizeof(__u32))

struct arrivals {
	size_t count;
	__u32 numbers[2 * DATAGRAMS];
};

/* Datagrams show a fault as it is, with no transport to mend it. */
static struct arrivals send_numbers(int which)
{
	struct buffer *source = buffer_new(local, DATAGRAMS * sizeof(__u32));
	struct buffer *target = buffer_new(peer, 2 * DATAGRAMS * SLOT);
	struct watch hits = watch(local, spoilers[which].injected);
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct arrivals arrivals = { .count = DATAGRAMS };
	struct ibv_send_wr *chain = NULL, **tail = &chain;
	struct pair pair;

	options.cap = (struct ibv_qp_cap){ DATAGRAMS + 1, 2 * DATAGRAMS, 1, 1, 0 };
	pair = pair_with(&options);
	for (__u32 i = 0; i < 2 * DATAGRAMS; i++)
		POST_RECV(pair.b, i, buffer_sge(target, i * SLOT, SLOT));
	for (__u32 i = 0; i < DATAGRAMS; i++, tail = &(*tail)->next) {
		memcpy(source->data + i * sizeof(i), &i, sizeof(i));
		*tail = wr_new(IBV_WR_SEND, i, buffer_sge(source, i * sizeof(i), sizeof(i)));
	}
	fault_set(local, "seed", "5");
	fault_set(local, spoilers[which].file, "%d", ALL / 4);
	POST_SEND(pair.a, chain);
	for (int i = 0; i < DATAGRAMS; i++)
		EXPECT_SENT(pair.a, i, IBV_WR_SEND);
	/* Destroying the QP waits for the pass that completed the last send to transmit it. */
	release(pair.a->qp);
	fault_set(local, spoilers[which].file, "0");

	CHECK(moved(hits) > DATAGRAMS / 8 && moved(hits) < DATAGRAMS * 3 / 8);
	if (which != REORDER)
		arrivals.count += which == DUPLICATE ? moved(hits) : -moved(hits);
	for (size_t i = 0; i < arrivals.count; i++) {
		EXPECT_RECEIVED(pair.b, i, IBV_WR_SEND, SLOT);
		memcpy(&arrivals.numbers[i], target->data + i * SLOT + GRH_BYTES, sizeof(__u32));
		CHECK(arrivals.numbers[i] < DATAGRAMS);
	}
	settle();
	EXPECT_EMPTY(pair.b->recv_cq);
	return arrivals;
}

static void datagrams_show(long which)
{
	struct arrivals first = send_numbers(which), again;
	size_t repeated = 0, overtaken = 0;

	for (size_t i = 1; i < first.count; i++) {
		repeated += first.numbers[i] == first.numbers[i - 1];
		overtaken += first.numbers[i] < first.numbers[i - 1];
	}
	CHECK_EQ(repeated, which == DUPLICATE ? first.count - DATAGRAMS : 0);
	CHECK_EQ(!!overtaken, which == REORDER);
	if (which == REORDER)
		return;
	again = send_numbers(which);
	CHECK(!memcmp(&first, &again, sizeof(first)));
}

TEST_WITH(packets, datagrams_dropped, F_UD, datagrams_show, DROP)
TEST_WITH(packets, datagrams_duplicated, F_UD, datagrams_show, DUPLICATE)
TEST_WITH(packets, datagrams_reordered, F_UD, datagrams_show, REORDER)
TEST_WITH(packets, datagrams_corrupted, F_UD, datagrams_show, CORRUPT)
