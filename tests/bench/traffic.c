// SPDX-License-Identifier: GPL-2.0
/*
 * The rate and the latency of an RC connection. It posts as perftest does, which takes two
 * seconds to start and to end. BYTES, INLINE and SAMPLE_MS come from the environment.
 */
#include <pthread.h>
#include <unistd.h>

#include "harness.h"

#define MAX_DEPTH 128
#define MIN_DEPTH 4
#define BYTES_IN_FLIGHT (4 * MIB)
#define SMALL_BYTES 8192
#define SMALL_SIGNAL_INTERVAL 100
#define RECEIVES 256
#define POLL_BATCH 16
#define SLICES 5
#define MAX_TRIPS 100000

struct traffic {
	struct end *end;
	struct ibv_send_wr *wr;
	struct ibv_recv_wr receive;
	struct ibv_sge room;
};

static long setting(const char *name, long otherwise)
{
	return getenv(name) && *getenv(name) ? atol(getenv(name)) : otherwise;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

static size_t to_page(const struct buffer *buffer)
{
	return -(uintptr_t)buffer->data % getpagesize();
}

/* Each end sends from one buffer, and the other end's requests go to a second. */
static void prepare(struct traffic ends[2], enum ibv_wr_opcode opcode, size_t bytes)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *sinks[2];
	struct pair pair;

	options.cap.max_send_wr = MAX_DEPTH;
	options.cap.max_recv_wr = RECEIVES;
	options.cap.max_inline_data = setting("INLINE", 0);
	options.reads = smaller(16, smaller(local->attr.max_qp_init_rd_atom, peer->attr.max_qp_rd_atom));
	pair = pair_with(&options);
	ends[0].end = pair.a;
	ends[1].end = pair.b;
	for (int i = 0; i < 2; i++) {
		sinks[i] = buffer_new(ends[i].end->side, bytes + getpagesize());
		ends[i].room = buffer_sge(sinks[i], to_page(sinks[i]), bytes);
		ends[i].receive = (struct ibv_recv_wr){ .sg_list = &ends[i].room, .num_sge = 1 };
	}
	for (int i = 0; i < 2; i++) {
		struct buffer *source = buffer_new(ends[i].end->side, bytes + getpagesize());
		struct ibv_sge sge = buffer_sge(source, to_page(source), bytes);

		ends[i].wr = opcode == IBV_WR_SEND ? wr_new(opcode, 0, sge) :
			     wr_rdma(opcode, 0, sge, sinks[!i], to_page(sinks[!i]));
		if (bytes <= options.cap.max_inline_data)
			ends[i].wr->send_flags |= IBV_SEND_INLINE;
	}
}

static void post_send(struct traffic *traffic)
{
	struct ibv_send_wr *bad;

	MUST(ibv_post_send(traffic->end->qp, traffic->wr, &bad));
}

static void post_receives(struct traffic *traffic, int count)
{
	struct ibv_recv_wr *bad;

	while (count--)
		MUST(ibv_post_recv(traffic->end->qp, &traffic->receive, &bad));
}

static int poll_cq(struct ibv_cq *cq)
{
	struct ibv_wc wcs[POLL_BATCH];
	int count = ibv_poll_cq(cq, POLL_BATCH, wcs);

	CHECK(count >= 0);
	for (int i = 0; i < count; i++)
		CHECK_EQ(wcs[i].status, IBV_WC_SUCCESS);
	return count;
}

/* The median of a few slices of time, so that one stall of the machine does not count. */
static void measure_rate(long opcode)
{
	long bytes = setting("BYTES", 64), slice_us = setting("SAMPLE_MS", 250) * 1000 / SLICES;
	long depth = smaller(MAX_DEPTH, BYTES_IN_FLIGHT / bytes ?: MIN_DEPTH);
	long interval = bytes <= SMALL_BYTES ? SMALL_SIGNAL_INTERVAL : 1;
	long posted = 0, done = 0, done_before = 0;
	struct traffic ends[2];
	double rates[1 + SLICES];
	__u64 start, now;
	int slice = 0;

	prepare(ends, opcode, bytes);
	if (opcode == IBV_WR_SEND)
		post_receives(&ends[1], RECEIVES);
	for (start = now_us(); slice < 1 + SLICES;) {
		int completions;

		while (posted - done < depth) {
			ends[0].wr->send_flags &= ~IBV_SEND_SIGNALED;
			ends[0].wr->send_flags |= ++posted % interval ? 0 : IBV_SEND_SIGNALED;
			post_send(&ends[0]);
		}
		if (opcode == IBV_WR_SEND)
			post_receives(&ends[1], poll_cq(ends[1].end->recv_cq));
		completions = poll_cq(ends[0].end->send_cq);
		if (!completions)
			continue;
		done += completions * interval;
		now = now_us();
		if (now - start < slice_us || done - done_before < MIN_DEPTH)
			continue;
		rates[slice++] = (done - done_before) * 1e6 / (now - start);
		done_before = done;
		start = now;
	}
	/* The first slice only warms up. */
	printf("sample rate %.2f\n", median(rates + 1, SLICES));
}

static bool ended;

static void send_and_complete(struct traffic *traffic)
{
	post_send(traffic);
	while (!poll_cq(traffic->end->send_cq))
		;
}

/* Return: false if the trips have ended. */
static bool await_message(struct traffic *traffic)
{
	while (!poll_cq(traffic->end->recv_cq))
		if (__atomic_load_n(&ended, __ATOMIC_RELAXED))
			return false;
	post_receives(traffic, 1);
	return true;
}

static void *echo(void *traffic)
{
	while (await_message(traffic))
		send_and_complete(traffic);
	return NULL;
}

static double now_exact_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

/* Two threads that spin would now and then share a CPU, and take a time slice for each trip. */
static void pin(pthread_t thread, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(pthread_setaffinity_np(thread, sizeof(set), &set));
}

/* Half of the median round trip. */
TEST(traffic, latency, ON_REQUEST)
{
	double *halves = zalloc(MAX_TRIPS * sizeof(*halves)), last, end;
	struct traffic ends[2];
	pthread_t thread;
	size_t trips = 0;

	prepare(ends, IBV_WR_SEND, setting("BYTES", 64));
	post_receives(&ends[0], RECEIVES);
	post_receives(&ends[1], RECEIVES);
	MUST(pthread_create(&thread, NULL, echo, &ends[1]));
	pin(thread, 1);
	pin(pthread_self(), 0);
	last = now_exact_us();
	for (end = last + setting("SAMPLE_MS", 250) * 1000;
	     trips < MAX_TRIPS && (last < end || trips < SLICES); trips++) {
		double before = last;

		send_and_complete(&ends[0]);
		await_message(&ends[0]);
		last = now_exact_us();
		halves[trips] = (last - before) / 2;
	}
	__atomic_store_n(&ended, true, __ATOMIC_RELAXED);
	MUST(pthread_join(thread, NULL));
	printf("sample latency %.2f\n", median(halves, trips));
}

TEST_WITH(traffic, write, ON_REQUEST, measure_rate, IBV_WR_RDMA_WRITE)
TEST_WITH(traffic, read, ON_REQUEST, measure_rate, IBV_WR_RDMA_READ)
TEST_WITH(traffic, send, ON_REQUEST, measure_rate, IBV_WR_SEND)
