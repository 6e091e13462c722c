// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that every provider with a push mode pushes: small ones, each posted alone to an
 * empty queue. tests/e2e/push.sh selects these cases, and reads the counter.
 */
#include <pthread.h>

#include "harness.h"

#define IN_A_ROW 100000
#define MAX_PUSHED 96
#define THREADS 2
#define FIRST_DOORBELL_OFFSET (1ULL << 52)
/* In each page that takes pushes, these bytes are neither a doorbell nor a WQE's start. */
#define IDLE_BYTES 0x40

struct lane {
	struct pair pair;
	struct buffer *source, *target;
	struct ibv_send_wr *wr;
};

static struct lane lane_new(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct lane lane;

	options.cap.max_inline_data = MAX_PUSHED;
	lane.pair = pair_with(&options);
	lane.source = buffer_new(local, MAX_PUSHED);
	lane.target = buffer_new(peer, MAX_PUSHED);
	lane.wr = wr_rdma(IBV_WR_RDMA_WRITE, 0, buffer_sge(lane.source, 0, 0), lane.target, 0);
	/* On iWARP, qedr has only LDPM, which takes no inline data. */
	if (strcmp(local->profile->name, "qedr-iw"))
		lane.wr->send_flags |= IBV_SEND_INLINE;
	return lane;
}

static void post_number(const struct lane *lane, __u64 number)
{
	size_t length = 1 + number % MAX_PUSHED;

	buffer_blank(lane->target);
	pattern_fill(lane->source->data, length, number, 0);
	lane->wr->wr_id = number;
	lane->wr->sg_list->length = length;
	if (lane->wr->opcode == IBV_WR_SEND)
		POST_RECV(lane->pair.b, number, buffer_sge(lane->target, 0, MAX_PUSHED));
	POST_SEND(lane->pair.a, lane->wr);
}

static void expect_number(const struct lane *lane, __u64 number)
{
	size_t length = 1 + number % MAX_PUSHED;

	EXPECT_SENT(lane->pair.a, number, lane->wr->opcode);
	if (lane->wr->opcode == IBV_WR_SEND)
		EXPECT_RECEIVED(lane->pair.b, number, IBV_WR_SEND, length);
	CHECK_ONLY(lane->target, 0, length, number);
}

static void push_numbers(const struct lane *lane, __u64 count)
{
	for (__u64 number = 0; number < count; number++) {
		post_number(lane, number);
		expect_number(lane, number);
	}
}

/* The counts in doorbells and WQEs have 16 bits. */
TEST(push, in_a_row, ON_REQUEST)
{
	struct lane lane = lane_new();

	push_numbers(&lane, IN_A_ROW);
}

TEST(push, sends_of_every_size, ON_REQUEST)
{
	struct lane lane = lane_new();

	lane.wr->opcode = IBV_WR_SEND;
	push_numbers(&lane, MAX_PUSHED);
}

static void *push_in_thread(void *lane)
{
	push_numbers(lane, 5 * MAX_PUSHED);
	return NULL;
}

/* The QPs of a context share the buffers that they push to. */
TEST(push, threads_share_the_buffers, ON_REQUEST)
{
	struct lane lanes[THREADS];
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		lanes[i] = lane_new();
	for (int i = 0; i < THREADS; i++)
		MUST(pthread_create(&threads[i], NULL, push_in_thread, &lanes[i]));
	for (int i = 0; i < THREADS; i++)
		MUST(pthread_join(threads[i], NULL));
}

/* No decoder knows a store of one byte, so this gets the doorbell pages mapped and polled. */
static void store_bytes_to_doorbells(void)
{
	unsigned long long start, offset;
	FILE *maps = MADE(fopen("/proc/self/maps", "r"));
	char line[512];
	int found = 0;

	while (fgets(line, sizeof(line), maps)) {
		if (!strstr(line, "/uverbs") || sscanf(line, "%llx-%*x %*s %llx", &start, &offset) != 2 ||
		    offset < FIRST_DOORBELL_OFFSET)
			continue;
		__atomic_store_n((__u8 *)(uintptr_t)start + IDLE_BYTES, 0, __ATOMIC_RELAXED);
		found++;
	}
	fclose(maps);
	CHECK(found);
}

/* The ocrdma provider pushes to plain memory, and its doorbells cannot be polled. */
static bool can_be_polled(void)
{
	return strcmp(local->profile->name, "ocrdma");
}

/* Each QP's push overwrites the one before it. Only on qedr does no ring make up for that. */
TEST(push, after_an_unknown_store, ON_REQUEST, .applies = can_be_polled)
{
	struct lane lanes[4];
	int at_once = strcmp(provider_of(local->profile), "qedr") ? COUNT_OF(lanes) : 1;

	for (int i = 0; i < COUNT_OF(lanes); i++)
		lanes[i] = lane_new();
	for (int number = 0; number < MAX_PUSHED; number++) {
		store_bytes_to_doorbells();
		for (int i = 0; i < at_once; i++)
			post_number(&lanes[(number + i) % COUNT_OF(lanes)], number);
		for (int i = 0; i < at_once; i++)
			expect_number(&lanes[(number + i) % COUNT_OF(lanes)], number);
	}
}
