// SPDX-License-Identifier: GPL-2.0
/*
 * Traffic while tests/e2e/soak.sh breaks the devices. Any verb and any request may fail.
 * But every request must complete, and one that succeeds must have moved the right bytes.
 */
#include <sys/mman.h>
#include <sys/resource.h>

#include "robustness.h"

#define ROOM (300 * KIB)
#define MAX_REQUESTS 100
/* A DCT has connections for fewer. */
#define MAX_DCIS 80
#define TIMEOUT_67_MS 14
#define SHORT_LIFE_US 64000

struct worker {
	pid_t pid;
	struct verdict verdict;
	/* A failure now is the device's, and no injected fault can explain it. */
	bool judging;
	__u64 lives, checked, failed, checked_on_dc;
};

static struct worker *self;

static bool a_device_is_gone(void)
{
	return side_is_gone(local) || side_is_gone(peer);
}

static bool succeeds(const struct end *end, __u64 id)
{
	struct ibv_wc wc;
	int polled;

	AWAIT((polled = ibv_poll_cq(end->send_cq, 1, &wc)) || side_is_gone(end->side));
	if (polled <= 0 || wc.status != IBV_WC_SUCCESS)
		return false;
	CHECK_EQ(wc.wr_id, id);
	return true;
}

/* On iWARP only the answer to a later READ shows that a SEND or a WRITE has arrived. */
static bool has_arrived(struct pair pair, struct buffer *near, struct buffer *far, __u64 id)
{
	return both_have(F_ACKS) ||
	       (!try_send(pair.a, wr_rdma(IBV_WR_RDMA_READ, id, buffer_sge(near, 0, 0), far, 0)) &&
		succeeds(pair.a, id));
}

static struct buffer *buffer_maybe_on_demand(const struct side *side)
{
	bool on_demand = side->features & F_ODP && random_below(4);

	return buffer_in(side->pd, ROOM, ACCESS_RW | (on_demand ? IBV_ACCESS_ON_DEMAND : 0));
}

/* A change of rights takes the pages of a region on demand from the device. */
static void invalidate(const struct buffer *buffer)
{
	MUST(mprotect(buffer->mapping, buffer->mapped,
		      PROT_READ | PROT_WRITE | (random_below(2) ? PROT_EXEC : 0)));
}

static bool try_transfer(struct pair pair, struct buffer *near, struct buffer *far, __u64 id)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
	};
	enum ibv_wr_opcode opcode = opcodes[random_below(COUNT_OF(opcodes))];
	struct buffer *source = opcode == IBV_WR_RDMA_READ ? far : near;
	struct buffer *target = opcode == IBV_WR_RDMA_READ ? near : far;
	size_t length = 1 + random_below(ROOM >> random_below(12));
	struct ibv_send_wr *wr = wr_rdma(opcode, id, buffer_sge(near, 0, length), far, 0);

	step("%s of %zu bytes from %s", opcode_name(opcode), length, pair.a->side->name);
	pattern_fill(source->data, length, id, 0);
	buffer_blank(target);
	if ((opcode == IBV_WR_SEND && try_recv(pair.b, id, buffer_sge(far, 0, length))) ||
	    try_send(pair.a, wr))
		return false;
	invalidate(random_below(2) ? near : far);
	if (!succeeds(pair.a, id) || !has_arrived(pair, near, far, id))
		return false;
	if (opcode == IBV_WR_SEND)
		EXPECT_RECEIVED(pair.b, id, opcode, length);
	CHECK_ONLY(target, 0, length, id);
	return true;
}

static void use_a_connection(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	bool reversed = random_below(2), working = true;
	struct side *from = reversed ? peer : local, *to = reversed ? local : peer;
	struct buffer *near = buffer_maybe_on_demand(from), *far = buffer_maybe_on_demand(to);
	struct pair pair;

	options.timeout = TIMEOUT_67_MS;
	options.mtu = IBV_MTU_256 + random_below(options.mtu);
	pair.a = end_new(from, &options);
	if (to->features & F_SRQ && random_below(2))
		options.srq = srq_new(to, 16, 1);
	pair = pair_join(pair.a, end_new(to, &options));

	self->judging = true;
	for (int left = random_below(MAX_REQUESTS); left && working; left--) {
		working = try_transfer(pair, near, far, self->checked);
		self->checked += working;
		self->failed += !working;
	}
	self->judging = false;
	/* The connection ends with a request under way. */
	try_send(pair.a, wr_rdma(IBV_WR_RDMA_READ, 0, buffer_sge(near, 0, ROOM), far, 0));
}

static bool both_have_dc(void)
{
	return local->features & peer->features & F_DC;
}

/* The DCIs take turns, and now and then one turns to a second DCT. */
static void use_dc(void)
{
	struct qp_options options = dc_defaults();
	bool reversed = random_below(2), working = true;
	struct side *from = reversed ? peer : local, *to = reversed ? local : peer;
	struct buffer *near = buffer_maybe_on_demand(from), *far = buffer_maybe_on_demand(to);
	int count = random_below(4) ? 1 + random_below(3) : MAX_DCIS;
	struct end *dcts[2], *dcis[MAX_DCIS];

	options.timeout = TIMEOUT_67_MS;
	options.mtu = IBV_MTU_256 + random_below(options.mtu);
	options.cap.max_send_wr = 2;
	dcts[0] = dct_new(to, &options);
	dcts[1] = dct_new(to, &options);
	for (int i = 0; i < count; i++)
		dcis[i] = dci_new(from, &options, dcts[0]);

	self->judging = true;
	for (int left = count + random_below(MAX_REQUESTS); left && working; left--) {
		struct pair pair = { dcis[left % count], dcts[!random_below(10)] };

		pair.a->remote_qpn = pair.b->qp->qp_num;
		pair.a->dc_key = pair.b->dc_key;
		working = try_transfer(pair, near, far, self->checked);
		self->checked += working;
		self->checked_on_dc += working;
		self->failed += !working;
	}
	self->judging = false;
	try_send(dcis[0], wr_rdma(IBV_WR_RDMA_READ, 0, buffer_sge(near, 0, ROOM), far, 0));
}

static void work(long unused __attribute__((unused)))
{
	verdict = &self->verdict;
	/* Leave the script the time to make trouble. */
	MUST(setpriority(PRIO_PROCESS, 0, 10));
	for (;;) {
		size_t mark = owned_mark();

		if (both_have_dc() && random_below(2))
			use_dc();
		else
			use_a_connection();
		release_since(mark);
	}
}

static void revive(struct worker *worker)
{
	/* Each goes on from another place in the seeded sequence. */
	srand48(random_below(1 << 30));
	self = worker;
	worker->judging = false;
	worker->lives++;
	worker->pid = child_start(work, 0);
}

static bool has_ended(struct worker *worker, int wait_options)
{
	int status;

	if (!waitpid(worker->pid, &status, wait_options))
		return false;
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
		FAIL("%s during %s", strsignal(WTERMSIG(status)), worker->verdict.step);
	if (WIFEXITED(status) && worker->judging)
		FAIL("%s during %s", worker->verdict.reason, worker->verdict.step);
	return true;
}

/* Until a device goes. One worker is killed again and again; the other has the time to hang. */
TEST(soak, traffic, ON_REQUEST)
{
	struct worker *steady = shared_zalloc(sizeof(*steady));
	struct worker *victim = shared_zalloc(sizeof(*victim));

	/* The workers open their own contexts. */
	release_since(0);
	revive(steady);
	do {
		revive(victim);
		usleep(random_below(SHORT_LIFE_US << random_below(6)));
		kill(victim->pid, SIGKILL);
		has_ended(victim, 0);
		if (has_ended(steady, WNOHANG))
			revive(steady);
	} while (!a_device_is_gone());
	AWAIT(has_ended(steady, WNOHANG));
	printf("%llu checked %llu failed %llu killed %llu on DC\n",
	       steady->checked + victim->checked, steady->failed + victim->failed, victim->lives,
	       steady->checked_on_dc + victim->checked_on_dc);
}

TEST(soak, recovered, ON_REQUEST)
{
	transfer_each(pair_new(IBV_QPT_RC), 20000);
	if (both_have_dc())
		transfer_each(dc_pair_new(), ROOM);
}
