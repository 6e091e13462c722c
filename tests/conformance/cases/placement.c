// SPDX-License-Identifier: GPL-2.0
/* The order in which data reaches memory, and bursts that nothing may thin out. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "harness.h"

#define ROUNDS 200
#define LENGTH KIB
#define PAGE (4 * KIB)
/* More than any queue between two QPs of one machine holds. */
#define BURST 2000
#define BURST_BYTES 16

struct watcher {
	volatile __u8 *data;
	__u8 seen[LENGTH];
	atomic_int asked, answered;
};

/* It reads the first byte straight after the last, which is when a stale one would show. */
static void *watch_last_byte(void *argument)
{
	struct watcher *watcher = argument;

	for (int round = 1; round <= ROUNDS; round++) {
		while (watcher->asked != round)
			sched_yield();
		for (int spins = 1; watcher->data[LENGTH - 1] == BLANK; spins++)
			if (spins % 100000 == 0)
				sched_yield();
		atomic_thread_fence(memory_order_acquire);
		for (size_t i = 0; i < LENGTH; i++)
			watcher->seen[i] = watcher->data[i];
		watcher->answered = round;
	}
	return NULL;
}

/* The kernel's memcpy() runs backwards on some CPUs when the target's page offset is the higher. */
static void last_byte_lands_last(long opcode)
{
	struct buffer *source = buffer_new(local, 2 * PAGE), *target = buffer_new(peer, 2 * PAGE);
	size_t from = PAGE - GUARD_BYTES, to = from + 8;
	struct watcher *watcher = zalloc(sizeof(*watcher));
	struct pair pair = pair_new(IBV_QPT_RC);
	pthread_t thread;

	watcher->data = target->data + to;
	MUST(pthread_create(&thread, NULL, watch_last_byte, watcher));
	for (int round = 1; round <= ROUNDS; round++) {
		struct patience patience = {};

		pattern_fill(source->data + from, LENGTH, round, 0);
		buffer_blank(target);
		if (opcode == IBV_WR_SEND)
			POST_RECV(pair.b, round, buffer_sge(target, to, LENGTH));
		watcher->asked = round;
		POST_SEND(pair.a, wr_rdma(opcode, round, buffer_sge(source, from, LENGTH), target, to));
		EXPECT_SENT(pair.a, round, opcode);
		if (opcode == IBV_WR_SEND)
			EXPECT_RECEIVED(pair.b, round, opcode, LENGTH);
		while (watcher->answered != round)
			CHECK(keep_waiting(&patience));
		CHECK_PATTERN(watcher->seen, LENGTH, round, 0);
	}
	MUST(pthread_join(thread, NULL));
}

TEST_WITH(placement, write_ends_last, 0, last_byte_lands_last, IBV_WR_RDMA_WRITE)
TEST_WITH(placement, send_ends_last, 0, last_byte_lands_last, IBV_WR_SEND)

/* Each packet is a message, and one call posts them all. */
static void burst_arrives_whole(long type)
{
	size_t header = type == IBV_QPT_UD ? GRH_BYTES : 0, slot = header + BURST_BYTES;
	size_t count = smaller(BURST, smaller(local->attr.max_qp_wr, peer->attr.max_qp_wr));
	struct buffer *source = buffer_filled(local, count * BURST_BYTES, 1);
	struct buffer *target = buffer_new(peer, count * slot);
	struct qp_options options = qp_defaults(type);
	struct ibv_send_wr *first = NULL;
	struct pair pair;

	options.cap = (struct ibv_qp_cap){ count, count, 1, 1, 0 };
	pair = pair_with(&options);
	for (size_t i = 0; i < count; i++)
		POST_RECV(pair.b, i, buffer_sge(target, i * slot, slot));
	for (size_t i = count; i--;) {
		struct ibv_send_wr *wr =
			wr_new(IBV_WR_SEND, i, buffer_sge(source, i * BURST_BYTES, BURST_BYTES));

		wr->next = first;
		first = wr;
	}
	POST_SEND(pair.a, first);
	for (size_t i = 0; i < count; i++) {
		EXPECT_SENT(pair.a, i, IBV_WR_SEND);
		EXPECT_RECEIVED(pair.b, i, IBV_WR_SEND, slot);
		CHECK_PATTERN(target->data + i * slot + header, BURST_BYTES, 1, i * BURST_BYTES);
	}
}

TEST_WITH(placement, ud_burst, F_UD, burst_arrives_whole, IBV_QPT_UD)
TEST_WITH(placement, uc_burst, F_UC, burst_arrives_whole, IBV_QPT_UC)
