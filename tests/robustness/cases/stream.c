// SPDX-License-Identifier: GPL-2.0
/* Under doorbell=auto a stream's page is polled, and then trapped again. No request is lost. */
#include <sched.h>

#include "robustness.h"

#define REQUESTS 2048
#define BYTES 8
#define SIGNAL_EVERY 64
#define DEPTH 256
#define MOVES 10
/* Each is long enough for a move, so a stream that is never polled shows it in so many. */
#define ROUNDS 10

struct stream {
	struct pair pair;
	struct buffer *source, *target;
	struct ibv_send_wr *wr;
	unsigned int signal_every;
	__u64 tag;
	struct watch begun, ended;
};

static struct stream stream_new(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct stream s = {
		.source = buffer_new(local, REQUESTS * BYTES),
		.target = buffer_new(peer, REQUESTS * BYTES),
		.signal_every = SIGNAL_EVERY,
		.begun = watch(local, "polled_streams"),
		.ended = watch(local, "polled_streams_ended"),
	};

	options.cap.max_send_wr = DEPTH;
	s.pair = pair_with(&options);
	s.wr = wr_rdma(IBV_WR_RDMA_WRITE, 0, buffer_sge(s.source, 0, BYTES), s.target, 0);
	return s;
}

/* A checked round of WRITEs. Before the last one, when the page is polled, it calls @interrupt. */
static void flow(struct stream *s, void (*interrupt)(void *argument), void *argument)
{
	unsigned int completed = 0;

	pattern_fill(s->source->data, s->source->size, ++s->tag, 0);
	for (unsigned int i = 0; i < REQUESTS; i++) {
		if (i - completed == DEPTH)
			EXPECT_WC(s->pair.a->send_cq, completed += s->signal_every, IBV_WC_SUCCESS);
		s->wr->wr_id = i + 1;
		s->wr->send_flags = (i + 1) % s->signal_every ? 0 : IBV_SEND_SIGNALED;
		s->wr->sg_list->addr = (uintptr_t)s->source->data + i * BYTES;
		s->wr->wr.rdma.remote_addr = (uintptr_t)s->target->data + i * BYTES;
		if (interrupt && i + 1 == REQUESTS)
			interrupt(argument);
		POST_SEND(s->pair.a, s->wr);
	}
	while (completed < REQUESTS)
		EXPECT_WC(s->pair.a->send_cq, completed += s->signal_every, IBV_WC_SUCCESS);
	CHECK_ONLY(s->target, 0, s->target->size, s->tag);
}

/* A busy host can keep any one round from being quick, so this goes by the count. */
static void flow_until_moved(struct stream *s, void (*interrupt)(void *argument), void *argument,
			     void (*check)(void *argument))
{
	__u64 wanted = moved(s->begun) + MOVES;
	struct patience waiting = {};

	while (moved(s->begun) < wanted) {
		CHECK(keep_waiting(&waiting));
		flow(s, interrupt, argument);
		if (check)
			check(argument);
	}
	AWAIT(moved(s->ended) == moved(s->begun));
}

static void expect_trapped(struct stream *s)
{
	__u64 before = moved(s->begun);

	for (int round = 0; round < ROUNDS; round++)
		flow(s, NULL, NULL);
	CHECK_EQ(moved(s->begun), before);
	CHECK_EQ(moved(s->ended), before);
}

/* The next doorbell comes about when the poller gives up. */
static void hesitate(void *unused __attribute__((unused)))
{
	__u64 until = now_us() + 400 + random_below(1000);

	while (now_us() < until)
		;
}

TEST(stream, moves_both_ways, ON_REQUEST)
{
	struct stream s = stream_new();

	flow_until_moved(&s, hesitate, NULL, NULL);
	transfer_each(s.pair, 100);
}

static void post_aside(void *batch)
{
	batch_post_sends(batch, 1, true);
}

static void expect_aside(void *batch)
{
	batch_expect_sent(batch, 1);
	batch_expect_received(batch, 1);
	batch_post_receives(batch, 1);
}

/* The stream's last doorbell overwrites that of another QP. */
TEST(stream, hides_no_doorbell, ON_REQUEST)
{
	struct batch *batch = batch_new(pair_new(IBV_QPT_RC), 100000);
	struct stream s = stream_new();

	batch_post_receives(batch, 1);
	flow_until_moved(&s, post_aside, batch, expect_aside);
}

TEST(stream, not_if_each_is_signalled, ON_REQUEST)
{
	struct stream s = stream_new();

	s.signal_every = 1;
	expect_trapped(&s);
}

/* A polled page could lose a request for an event. */
TEST(stream, not_beside_a_channel, ON_REQUEST)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct stream s = stream_new();

	flow_until_moved(&s, NULL, NULL, NULL);
	options.channel = true;
	end_new(local, &options);
	expect_trapped(&s);
}

static struct {
	atomic_long spinning;
	atomic_bool done;
} *rivals;

static void spin_on_cpu(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(sched_setaffinity(0, sizeof(set), &set));
	rivals->spinning++;
	while (!rivals->done)
		;
}

TEST(stream, not_on_busy_cpus, ON_REQUEST)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct stream s = stream_new();
	pid_t spinners[cpus];

	flow_until_moved(&s, NULL, NULL, NULL);
	rivals = shared_zalloc(sizeof(*rivals));
	for (long cpu = 0; cpu < cpus; cpu++)
		spinners[cpu] = child_start(spin_on_cpu, cpu);
	AWAIT(rivals->spinning == cpus);
	expect_trapped(&s);
	rivals->done = true;
	for (long cpu = 0; cpu < cpus; cpu++)
		CHECK_EQ(child_wait(spinners[cpu]), 0);
	flow_until_moved(&s, NULL, NULL, NULL);
}

/* For the settings under which no page may move. */
TEST(unmoved, stream, ON_REQUEST)
{
	struct stream s = stream_new();

	expect_trapped(&s);
}
