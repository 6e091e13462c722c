// SPDX-License-Identifier: GPL-2.0
/* The speed of memcpy(), and what QPs cost. Each case prints lines of "sample NAME VALUE". */
#include <unistd.h>

#include "harness.h"

#define MEASURE_US 200000
#define MESSAGE_BYTES 64
#define BURST 16

static double per_microsecond(void (*work)(void *argument), void *argument)
{
	__u64 start = now_us(), elapsed, count = 0;

	do {
		work(argument);
		count++;
		elapsed = now_us() - start;
	} while (elapsed < MEASURE_US);
	return (double)count / elapsed;
}

static void copy_between_halves(void *memory)
{
	memcpy(memory, memory + MIB, MIB);
}

TEST(memory, copy, 0)
{
	void *memory = memset(OWN(HEAP, aligned_alloc(getpagesize(), 2 * MIB)), 1, 2 * MIB);

	printf("sample memcpy %.0f\n", per_microsecond(copy_between_halves, memory) * 1e6);
}

/* Slabs and vmalloc. Rings are not among them: they count as the program's locked memory. */
static long kernel_bytes(void)
{
	FILE *file = MADE(fopen("/proc/meminfo", "r"));
	long total = 0, kib;
	char name[32];

	while (fscanf(file, "%31s %ld%*[^\n]", name, &kib) == 2)
		if (!strcmp(name, "SUnreclaim:") || !strcmp(name, "VmallocUsed:"))
			total += kib * KIB;
	fclose(file);
	return total;
}

static long busy_ticks(void)
{
	FILE *file = MADE(fopen("/proc/stat", "r"));
	long user, nice, system, irq, softirq;

	CHECK_EQ(fscanf(file, "cpu %ld %ld %ld %*s %*s %ld %ld", &user, &nice, &system, &irq,
			&softirq), 5);
	fclose(file);
	return user + nice + system + irq + softirq;
}

struct writer {
	struct end *end;
	struct ibv_send_wr *wr;
};

static void write_burst(void *argument)
{
	const struct writer *writer = argument;

	for (int i = 1; i <= BURST; i++) {
		writer->wr->send_flags = i == BURST ? IBV_SEND_SIGNALED : 0;
		POST_SEND(writer->end, writer->wr);
	}
	EXPECT_WC(writer->end->send_cq, 0, IBV_WC_SUCCESS);
}

/* Connects @count QPs in pairs, and compares one pair's rate among them with its rate alone. */
static void crowd(long count)
{
	struct buffer *source = buffer_new(local, MESSAGE_BYTES);
	struct buffer *target = buffer_new(peer, MESSAGE_BYTES);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct writer writer = {
		.end = pair_with(&options).a,
		.wr = wr_rdma(IBV_WR_RDMA_WRITE, 0, buffer_sge(source, 0, MESSAGE_BYTES), target, 0),
	};
	struct ibv_cq *here = cq_new(local, 64), *there = cq_new(peer, 64);
	long before, ticks;
	double alone;
	__u64 start;

	/* The limit includes the QPs that the adapter keeps for itself. */
	count = smaller(count, local->attr.max_qp - 16);
	alone = per_microsecond(write_burst, &writer);
	options.one_cq = true;
	before = kernel_bytes();
	start = now_us();
	for (long made = 0; made < count; made += 2) {
		struct end *end;

		options.send_cq = here;
		end = end_new(local, &options);
		options.send_cq = there;
		pair_join(end, end_new(peer, &options));
		POST_SEND(end, writer.wr);
		EXPECT_WC(here, 0, IBV_WC_SUCCESS);
	}
	printf("sample setup %.0f\n", (double)(now_us() - start) / count);
	printf("sample memory %ld\n", (kernel_bytes() - before) / count);
	printf("sample rate %.0f\n", 100 * per_microsecond(write_burst, &writer) / alone);

	ticks = busy_ticks();
	sleep(1);
	printf("sample idle %ld\n", 100 * (busy_ticks() - ticks) / sysconf(_SC_CLK_TCK));
}

TEST_WITH(qps, 1000, ON_REQUEST, crowd, 1000)
TEST_WITH(qps, 10000, ON_REQUEST, crowd, 10000)
