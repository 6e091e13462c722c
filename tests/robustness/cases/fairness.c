// SPDX-License-Identifier: GPL-2.0
/* What one user's work, and waiting, may cost the rest of the machine. Each prints its figures. */
#include <sched.h>
#include <sys/stat.h>

#include "robustness.h"

#define CGROUP "/sys/fs/cgroup/tenth"
#define MEASURE_US 3000000
/* A longer interval between two readings of the clock is time that the reader has lost. */
#define GAP_US 200
#define MAX_PAUSE_MS 200
#define HOG_QPS 4
#define HOG_WRITES 2000
#define MEMBERS 200
#define MANY 10000

static struct {
	atomic_bool started;
} *shared;

static void spin_on_cpu(long cpu)
{
	__u64 start, last, lost = 0, longest = 0;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(sched_setaffinity(0, sizeof(set), &set));
	while (!shared->started)
		usleep(1000);
	start = now_us();
	for (last = start; last < start + MEASURE_US;) {
		__u64 gap = now_us() - last;

		lost += gap > GAP_US ? gap : 0;
		longest = gap > longest ? gap : longest;
		last += gap;
	}
	printf("CPU %ld: kept %llu%%, paused %llu ms at most\n", cpu,
	       100 - 100 * lost / (last - start), longest / 1000);
	CHECK(3 * lost <= 2 * (last - start));
	CHECK(longest < MAX_PAUSE_MS * 1000);
}

static void hold_to_a_tenth(void)
{
	file_write("/sys/fs/cgroup/cgroup.subtree_control", "+cpu");
	mkdir(CGROUP, 0755);
	file_write(CGROUP "/cpu.max", "10000 100000");
	file_write(CGROUP "/cgroup.procs", "0");
}

/* A process spins on each CPU, from when @hog says that it has started. */
static void beside(void (*hog)(long unused))
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	pid_t spinners[cpus], culprit;

	shared = shared_zalloc(sizeof(*shared));
	for (long cpu = 0; cpu < cpus; cpu++)
		spinners[cpu] = child_start(spin_on_cpu, cpu);
	culprit = child_start(hog, 0);
	for (long cpu = 0; cpu < cpus; cpu++)
		CHECK_EQ(child_wait(spinners[cpu]), 0);
	MUST(kill(culprit, SIGKILL));
	CHECK_EQ(child_wait(culprit), SIGKILL);
}

static struct ibv_send_wr *chain_of(const struct ibv_send_wr *wr, size_t count)
{
	struct ibv_send_wr *chain = zalloc(count * sizeof(*wr));

	for (size_t i = 0; i < count; i++) {
		chain[i] = *wr;
		chain[i].next = i + 1 < count ? &chain[i + 1] : NULL;
	}
	return chain;
}

static void post_writes_and_sleep(long unused __attribute__((unused)))
{
	struct buffer *source = buffer_new(local, 2 * MIB), *target = buffer_new(peer, 2 * MIB);
	struct ibv_send_wr *chain = chain_of(wr_rdma(IBV_WR_RDMA_WRITE, 0,
						     buffer_sge(source, 0, 2 * MIB), target, 0),
					     HOG_WRITES);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pairs[HOG_QPS];

	options.cap.max_send_wr = HOG_WRITES;
	for (int i = 0; i < HOG_QPS; i++)
		pairs[i] = pair_with(&options);
	hold_to_a_tenth();
	shared->started = true;
	for (int i = 0; i < HOG_QPS; i++)
		POST_SEND(pairs[i].a, chain);
	pause();
}

TEST(fairness, long_writes, ON_REQUEST)
{
	beside(post_writes_and_sleep);
}

static void multicast_and_sleep(long unused __attribute__((unused)))
{
	size_t length = mtu_bytes(local->port.active_mtu);
	struct buffer *buffer = buffer_new(local, GRH_BYTES + length);
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct ibv_ah_attr path = side_path(local, local);
	struct ibv_send_wr *chain;
	struct end *end;

	memcpy(&path.grh.dgid.raw[12], (__u8[]){ 239, 1, 2, 3 }, 4);
	options.cap = (struct ibv_qp_cap){ HOG_WRITES, HOG_WRITES, 1, 1, 0 };
	for (int i = 0; i < smaller(MEMBERS, local->attr.max_mcast_qp_attach); i++) {
		end = end_new(local, &options);
		end_connect(end, end);
		MUST(ibv_attach_mcast(end->qp, &path.grh.dgid, 0));
		for (int n = 0; n < HOG_WRITES; n++)
			POST_RECV(end, n, buffer_sge(buffer, 0, buffer->size));
	}
	end = end_new(local, &options);
	end_connect(end, end);
	end->ah = ah_new(local, path);
	end->remote_qpn = 0xffffff;
	chain = chain_of(wr_new(IBV_WR_SEND, 0, buffer_sge(buffer, 0, length)), HOG_WRITES);
	hold_to_a_tenth();
	shared->started = true;
	POST_SEND(end, chain);
	pause();
}

TEST(fairness, multicast, ON_REQUEST | F_MULTICAST)
{
	beside(multicast_and_sleep);
}

/* In hundredths of a second, summed over the CPUs. */
static long long busy_time(void)
{
	FILE *stat = MADE(fopen("/proc/stat", "r"));
	long long user, nice, system, irq, softirq;

	CHECK_EQ(fscanf(stat, "cpu %lld %lld %lld %*d %*d %lld %lld", &user, &nice, &system, &irq,
			&softirq), 5);
	fclose(stat);
	return user + nice + system + irq + softirq;
}

static void expect_cpu_below(int percent, void (*pass_time)(void *), void *argument)
{
	long long busy = busy_time();
	__u64 start = now_us();
	double used;

	while (now_us() < start + MEASURE_US)
		pass_time(argument);
	used = (busy_time() - busy) * 1e6 / (now_us() - start);
	printf("%.1f%% of a CPU\n", used);
	CHECK(used < percent);
}

static void sleep_a_second(void *unused __attribute__((unused)))
{
	sleep(1);
}

/* Each is connected to itself. They share one CQ. */
static struct end **many_qps(size_t *count)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end **ends;

	*count = smaller(MANY, local->attr.max_qp - 100);
	ends = zalloc(*count * sizeof(*ends));
	options.cap = (struct ibv_qp_cap){ 1, 1, 1, 1, 0 };
	options.send_cq = cq_new(local, smaller(2 * MANY, local->attr.max_cqe / 2));
	options.recv_cq = options.send_cq;
	for (size_t i = 0; i < *count; i++) {
		ends[i] = end_new(local, &options);
		end_connect(ends[i], ends[i]);
	}
	return ends;
}

TEST(fairness, idle_in_error, ON_REQUEST)
{
	struct buffer *buffer = buffer_new(local, 8);
	size_t count;
	struct end **ends = many_qps(&count);

	for (size_t i = 0; i < count; i++)
		MUST(end_set_state(ends[i], IBV_QPS_ERR));
	/* In its first seconds in ERR, each QP is looked at three times out of turn. */
	sleep(6);
	expect_cpu_below(2, sleep_a_second, NULL);
	if (has_bug(local, BUG_NO_POST_IN_ERR))
		return;
	step("flushing a late receive");
	POST_RECV(ends[count / 2], 1, buffer_sge(buffer, 0, 8));
	EXPECT_WC(ends[0]->recv_cq, 1, IBV_WC_WR_FLUSH_ERR);
}

TEST(fairness, waiting_for_receives, ON_REQUEST)
{
	struct buffer *source = buffer_filled(local, 8, 1), *target = buffer_new(local, 8);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 8));
	size_t count;
	struct end **ends = many_qps(&count);

	for (size_t i = 0; i < count; i++)
		POST_SEND(ends[i], wr);
	sleep(3);
	expect_cpu_below(10, sleep_a_second, NULL);
	POST_RECV(ends[count / 2], 1, buffer_sge(target, 0, 8));
	EXPECT_WC(ends[0]->recv_cq, 1, IBV_WC_SUCCESS);
	CHECK_ONLY(target, 0, 8, 1);
}

/* The least of a few tries, in microseconds. */
static __u64 resize_time(struct ibv_cq *cq)
{
	__u64 least = -1;

	for (int i = 0; i < 10; i++) {
		__u64 start = now_us();

		MUST(ibv_resize_cq(cq, i % 2 ? 100 : 300));
		least = smaller(least, now_us() - start);
	}
	return least;
}

TEST(fairness, resize_among_many, ON_REQUEST | F_CQ_RESIZE)
{
	struct ibv_cq *cq = cq_new(local, 100);
	__u64 alone = resize_time(cq), among_many;
	size_t count;

	many_qps(&count);
	among_many = resize_time(cq);
	printf("%llu us alone, %llu us among %zu QPs\n", alone, among_many, count);
	CHECK(among_many < 4 * alone);
}

/* The median, in microseconds, of WRITEs that each go to another of the QPs after a pause. */
static __u64 first_write_time(struct end **ends, size_t count)
{
	struct buffer *buffer = buffer_new(local, 16);
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(buffer, 0, 8), buffer, 8);
	__u64 times[31];

	for (size_t i = 0; i < COUNT_OF(times); i++) {
		__u64 start, time;
		size_t at;

		usleep(20000);
		start = now_us();
		POST_SEND(ends[random_below(count)], wr);
		EXPECT_WC(ends[0]->send_cq, 1, IBV_WC_SUCCESS);
		time = now_us() - start;
		for (at = i; at && times[at - 1] > time; at--)
			times[at] = times[at - 1];
		times[at] = time;
	}
	return times[COUNT_OF(times) / 2];
}

TEST(fairness, polled_among_many, ON_REQUEST)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	struct end *single = end_new(local, &pair.a->options);
	__u64 alone, among_many;
	struct end **ends;
	size_t count;

	end_connect(single, single);
	alone = first_write_time(&single, 1);
	ends = many_qps(&count);
	among_many = first_write_time(ends, count);
	printf("%llu us alone, %llu us among %zu QPs\n", alone, among_many, count);
	CHECK(among_many < 4 * alone + 1000);
}
