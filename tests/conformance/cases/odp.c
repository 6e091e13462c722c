// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: regions that pin nothing, and follow their process's mappings. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define ON_DEMAND (ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND | IBV_ACCESS_ON_DEMAND)
#define PAGE ((size_t)getpagesize())
#define SMALL (5 * PAGE + 100)
/* More than one fault brings in. */
#define LARGE (1300 * KIB + 7)
#define READ_WRITE (PROT_READ | PROT_WRITE)

#define ODP_TEST(title, flags) TEST(odp, title, F_ODP | (flags))

static void *map_at(void *address, size_t size, int flags)
{
	void *at = mmap(address, size, READ_WRITE,
			MAP_ANONYMOUS | flags | (address ? MAP_FIXED : 0), -1, 0);

	CHECK(at != MAP_FAILED);
	return at;
}

static struct buffer *region_of(struct side *side, void *data, size_t size, unsigned int access)
{
	struct buffer *buffer = zalloc(sizeof(*buffer));

	buffer->data = data;
	buffer->size = size;
	buffer->mr = OWN(MR, ibv_reg_mr(side->pd, data, size, access));
	return buffer;
}

/* Nothing has touched its pages, so they do not exist yet. */
static struct buffer *region_new(struct side *side, size_t size)
{
	return region_of(side, map_at(NULL, size, MAP_PRIVATE), size, ON_DEMAND);
}

static struct buffer *implicit_new(struct side *side, size_t size)
{
	struct buffer *buffer = region_of(side, NULL, SIZE_MAX, ON_DEMAND);

	buffer->data = map_at(NULL, size, MAP_PRIVATE);
	buffer->size = size;
	return buffer;
}

static struct pair atomic_pair(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.access |= IBV_ACCESS_REMOTE_ATOMIC;
	return pair_with(&options);
}

/* Moves all of @near to @far, or back for a READ. Return: the requester's status. */
static enum ibv_wc_status attempt(struct pair pair, enum ibv_wr_opcode opcode, struct buffer *near,
				  struct buffer *far)
{
	if (opcode_takes_receive(opcode))
		POST_RECV(pair.b, 1, buffer_sge(far, 0, far->size));
	POST_SEND(pair.a, wr_rdma(opcode, 1, buffer_sge(near, 0, near->size), far, 0));
	return NEXT_WC(pair.a->send_cq).status;
}

static void move(struct pair pair, enum ibv_wr_opcode opcode, struct buffer *near,
		 struct buffer *far, __u64 tag)
{
	bool reads = opcode == IBV_WR_RDMA_READ;

	pattern_fill((reads ? far : near)->data, near->size, tag, 0);
	CHECK_EQ(attempt(pair, opcode, near, far), IBV_WC_SUCCESS);
	if (opcode_takes_receive(opcode))
		EXPECT_RECEIVED(pair.b, 1, opcode, near->size);
	CHECK_PATTERN((reads ? near : far)->data, near->size, tag, 0);
}

static const enum ibv_wr_opcode opcodes[] = {
	IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
};

static void move_each_way(struct buffer *(*make)(struct side *side, size_t size))
{
	struct pair pair = pair_new(IBV_QPT_RC);

	for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
		step("%s", opcode_name(opcodes[i]));
		move(pair, opcodes[i], make(local, LARGE), make(peer, LARGE), i);
	}
}

ODP_TEST(explicit, BOTH_ROLES)
{
	move_each_way(region_new);
}

ODP_TEST(implicit, 0)
{
	move_each_way(implicit_new);
}

static long status_kib(const char *format)
{
	FILE *status = MADE(fopen("/proc/self/status", "r"));
	char line[200];
	long kib = -1;

	while (fgets(line, sizeof(line), status) && sscanf(line, format, &kib) != 1)
		;
	fclose(status);
	CHECK(kib >= 0);
	return kib;
}

ODP_TEST(pins_nothing, 0)
{
	struct pair pair = pair_new(IBV_QPT_RC);
	long pinned = status_kib("VmPin: %ld");
	struct buffer *vast = region_of(peer, map_at(NULL, 1UL << 40, MAP_PRIVATE | MAP_NORESERVE),
					1UL << 40, ON_DEMAND);

	vast->data += vast->size - SMALL;
	move(pair, IBV_WR_RDMA_WRITE, region_new(local, SMALL), vast, 1);
	CHECK_EQ(status_kib("VmPin: %ld"), pinned);
}

/* Each must happen once, though both ends fault. */
ODP_TEST(atomics, F_ATOMIC)
{
	struct buffer *near = region_new(local, PAGE), *far = region_new(peer, PAGE);
	struct pair pair = atomic_pair();
	struct ibv_send_wr *wr = wr_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 1,
					   buffer_sge(near, 8, 8), far, 16);

	wr->wr.atomic.compare_add = 5;
	for (int i = 0; i < 3; i++) {
		MUST(madvise(near->data, PAGE, MADV_DONTNEED));
		POST_SEND(pair.a, wr);
		EXPECT_SENT(pair.a, 1, wr->opcode);
		CHECK_EQ(*(__u64 *)(far->data + 16), 5 * (i + 1));
		CHECK_EQ(*(__u64 *)(near->data + 8), 5 * i);
	}
}

ODP_TEST(srq, F_SRQ)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC), shared = options;

	shared.srq = srq_new(peer, 4, 1);
	move(pair_join(end_new(local, &options), end_new(peer, &shared)), IBV_WR_SEND,
	     region_new(local, SMALL), region_new(peer, SMALL), 1);
}

/* A receive with many regions must not use up the sender's RNR retries, one for each. */
ODP_TEST(scattered_receive, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *parts[16], *source = buffer_filled(local, COUNT_OF(parts) * 50, 1);
	struct ibv_sge sges[COUNT_OF(parts)];
	struct pair pair;

	options.cap.max_recv_sge = COUNT_OF(parts);
	options.rnr_retries = 6;
	pair = pair_with(&options);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		parts[i] = region_new(peer, 50);
		sges[i] = buffer_sge(parts[i], 0, 50);
	}
	MUST(try_recv_list(pair.b, 2, sges, COUNT_OF(sges)));
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, source->size)));
	EXPECT_SENT(pair.a, 1, IBV_WR_SEND);
	EXPECT_RECEIVED(pair.b, 2, IBV_WR_SEND, source->size);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		CHECK_PATTERN(parts[i]->data, 50, 1, i * 50);
}

/* A card answers a responder's fault with an RNR NAK. */
ODP_TEST(fault_needs_rnr_retry, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.rnr_retries = 0;
	CHECK_EQ(attempt(pair_with(&options), IBV_WR_RDMA_WRITE, buffer_new(local, SMALL),
			 region_new(peer, SMALL)), IBV_WC_RNR_RETRY_EXC_ERR);
	CHECK_EQ(attempt(pair_with(&options), IBV_WR_RDMA_READ, buffer_new(local, SMALL),
			 region_new(peer, SMALL)), IBV_WC_RNR_RETRY_EXC_ERR);
}

ODP_TEST(datagram, F_UD)
{
	struct buffer *source = region_new(local, 200), *target = buffer_new(peer, GRH_BYTES + 200);
	struct pair pair = pair_new(IBV_QPT_UD);

	pattern_fill(source->data, 200, 1, 0);
	CHECK_EQ(attempt(pair, IBV_WR_SEND, source, target), IBV_WC_SUCCESS);
	EXPECT_WC(pair.b->recv_cq, 1, IBV_WC_SUCCESS);
	CHECK_PATTERN(target->data + GRH_BYTES, 200, 1, 0);

	step("a receive cannot fault");
	CHECK_EQ(attempt(pair, IBV_WR_SEND, source, region_new(peer, PAGE)), IBV_WC_SUCCESS);
	EXPECT_WC(pair.b->recv_cq, 1, IBV_WC_LOC_PROT_ERR);
}

ODP_TEST(window, F_MW_TYPE1)
{
	struct buffer *near = buffer_new(local, SMALL), *far = region_new(peer, 2 * SMALL);
	struct ibv_mw *mw = OWN(MW, ibv_alloc_mw(peer->pd, IBV_MW_TYPE_1));
	struct ibv_mw_bind bind = {
		.wr_id = 3,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { far->mr, (uintptr_t)far->data + 999, SMALL, IBV_ACCESS_REMOTE_WRITE },
	};
	struct pair pair = pair_new(IBV_QPT_RC);
	struct ibv_mr key = {};
	struct buffer view = { .data = far->data + 999, .size = SMALL, .mr = &key };

	MUST(ibv_bind_mw(pair.b->qp, mw, &bind));
	EXPECT_SENT(pair.b, 3, IBV_WR_BIND_MW);
	key.rkey = mw->rkey;
	move(pair, IBV_WR_RDMA_WRITE, near, &view, 1);
	map_at(far->data, far->size, MAP_PRIVATE);
	move(pair, IBV_WR_RDMA_WRITE, near, &view, 2);
}

/* A pinned region would go on using the pages that it had at first. */
ODP_TEST(follows_mappings, 0)
{
	struct buffer *near = region_new(local, SMALL), *far = region_new(peer, SMALL);
	struct pair pair = pair_new(IBV_QPT_RC);
	void *elsewhere = map_at(NULL, SMALL, MAP_PRIVATE);

	for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
		step("%s after munmap", opcode_name(opcodes[i]));
		move(pair, opcodes[i], near, far, 1);
		MUST(munmap(near->data, SMALL));
		map_at(near->data, SMALL, MAP_PRIVATE);
		MUST(munmap(far->data, SMALL));
		map_at(far->data, SMALL, MAP_PRIVATE);
		move(pair, opcodes[i], near, far, 2);

		step("%s after mremap", opcode_name(opcodes[i]));
		CHECK(mremap(far->data, SMALL, SMALL, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere) ==
		      elsewhere);
		map_at(far->data, SMALL, MAP_PRIVATE);
		move(pair, opcodes[i], near, far, 3);
		CHECK_PATTERN(elsewhere, SMALL, 2, 0);
	}
}

ODP_TEST(fork, 0)
{
	struct buffer *near = buffer_new(local, SMALL), *far = region_new(peer, SMALL);
	struct pair pair = pair_new(IBV_QPT_RC);
	int written[2], status;
	pid_t child;
	char byte;

	move(pair, IBV_WR_RDMA_WRITE, near, far, 1);
	MUST(pipe(written));
	child = fork();
	if (!child) {
		close(written[1]);
		CHECK_EQ(read(written[0], &byte, 1), 0);
		CHECK_PATTERN(far->data, SMALL, 1, 0);
		_exit(0);
	}
	move(pair, IBV_WR_RDMA_WRITE, near, far, 2);
	close(written[1]);
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
}

static bool has_swap(void)
{
	FILE *swaps = fopen("/proc/swaps", "r");
	char line[200];
	int lines = 0;

	while (swaps && fgets(line, sizeof(line), swaps))
		lines++;
	if (swaps)
		fclose(swaps);
	return lines > 1;
}

static void page_out(const struct buffer *buffer)
{
	struct patience patience = {};

	do
		MUST(madvise(buffer->data, buffer->size, MADV_PAGEOUT));
	while (status_kib("VmSwap: %ld") < (long)(buffer->size / KIB / 2) && keep_waiting(&patience));
	CHECK(status_kib("VmSwap: %ld") >= (long)(buffer->size / KIB / 2));
}

TEST(odp, swap, F_ODP, .applies = has_swap)
{
	struct buffer *near = buffer_new(local, 256 * KIB), *far = region_new(peer, 256 * KIB);
	struct pair pair = pair_new(IBV_QPT_RC);

	for (int tag = 1; tag <= 3; tag++) {
		pattern_fill(near->data, near->size, tag, 0);
		CHECK_EQ(attempt(pair, IBV_WR_RDMA_WRITE, near, far), IBV_WC_SUCCESS);
		page_out(far);
		buffer_blank(near);
		CHECK_EQ(attempt(pair, IBV_WR_RDMA_READ, near, far), IBV_WC_SUCCESS);
		CHECK_PATTERN(near->data, near->size, tag, 0);
		page_out(far);
	}
}

/*
 * The kernel discards a page that has not been written since MADV_FREE. The device's write
 * counts, because it faults: in the second round, only since the advice unmapped the page.
 */
ODP_TEST(write_outlasts_lazy_free, 0)
{
	struct buffer *near = buffer_filled(local, SMALL, 1), *far = region_new(peer, SMALL);
	struct pair pair = pair_new(IBV_QPT_RC);

	for (int tag = 1; tag <= 2; tag++) {
		memset(far->data, BLANK, SMALL);
		if (tag == 2)
			CHECK_EQ(attempt(pair, IBV_WR_RDMA_WRITE, near, far), IBV_WC_SUCCESS);
		MUST(madvise(far->data, SMALL, MADV_FREE));
		pattern_fill(near->data, SMALL, tag, 0);
		CHECK_EQ(attempt(pair, IBV_WR_RDMA_WRITE, near, far), IBV_WC_SUCCESS);
		MUST(madvise(far->data, SMALL, MADV_PAGEOUT));
		CHECK_PATTERN(far->data, SMALL, tag, 0);
	}
}

static struct buffer *disturbed[2];

/* Shared pages keep their contents when they are unmapped. */
static void disturb(int signal __attribute__((unused)))
{
	static unsigned int turn;
	const struct buffer *buffer = disturbed[turn % 2];

	madvise(buffer->data + turn++ * 7 % (buffer->size / PAGE) * PAGE, PAGE, MADV_DONTNEED);
}

ODP_TEST(invalidated_under_traffic, 0)
{
	struct sigaction action = { .sa_handler = disturb, .sa_flags = SA_RESTART };
	struct pair pair = pair_new(IBV_QPT_RC);
	size_t size = 96 * PAGE;

	disturbed[0] = region_of(local, map_at(NULL, size, MAP_SHARED), size, ON_DEMAND);
	disturbed[1] = region_of(peer, map_at(NULL, size, MAP_SHARED), size, ON_DEMAND);
	MUST(sigaction(SIGALRM, &action, NULL));
	ualarm(3000, 3000);
	for (int i = 0; i < (settings.quick ? 20 : 200); i++) {
		step("round %d", i);
		move(pair, opcodes[i % COUNT_OF(opcodes)], disturbed[0], disturbed[1], i);
	}
	ualarm(0, 0);
}

enum flaw { UNMAPPED, READ_ONLY, SECRET, TAGGED };

static struct buffer *flawed(struct side *side, enum flaw flaw)
{
	struct buffer *buffer = implicit_new(side, SMALL);
	void *page = buffer->data + 3 * PAGE;
	int fd = flaw == SECRET ? syscall(SYS_memfd_secret, 0) : -1;

	if (fd >= 0) {
		MUST(ftruncate(fd, PAGE));
		CHECK(mmap(page, PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == page);
		memset(page, 1, PAGE);
	} else if (flaw == TAGGED) {
		buffer->data += 1UL << 58;
	} else if (flaw == READ_ONLY) {
		MUST(mprotect(page, PAGE, PROT_READ));
	} else {
		MUST(munmap(page, PAGE));
	}
	return buffer;
}

static void unresolvable(long flaw)
{
	for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
		struct buffer *near = buffer_new(local, SMALL), *far = buffer_new(peer, SMALL);
		struct pair first = pair_new(IBV_QPT_RC), second = pair_new(IBV_QPT_RC);
		bool sends = opcodes[i] == IBV_WR_SEND;

		step("%s, at the requester", opcode_name(opcodes[i]));
		CHECK_EQ(attempt(first, opcodes[i], flawed(local, flaw), far), IBV_WC_LOC_PROT_ERR);
		step("%s, at the responder", opcode_name(opcodes[i]));
		CHECK_EQ(attempt(second, opcodes[i], near, flawed(peer, flaw)),
			 sends ? IBV_WC_REM_OP_ERR : IBV_WC_REM_ACCESS_ERR);
		if (sends)
			EXPECT_WC(second.b->recv_cq, 1, IBV_WC_LOC_PROT_ERR);
	}
}

TEST_WITH(odp, unmapped, F_ODP, unresolvable, UNMAPPED)
/* The driver faults for writing in a writable region, whatever the request does. */
TEST_WITH(odp, read_only_page, F_ODP, unresolvable, READ_ONLY)
TEST_WITH(odp, secret_page, F_ODP, unresolvable, SECRET)
TEST_WITH(odp, tagged_address, F_ODP, unresolvable, TAGGED)

ODP_TEST(read_only_region, 0)
{
	struct buffer *far = buffer_new(peer, SMALL);
	void *data = map_at(NULL, SMALL, MAP_PRIVATE);

	pattern_fill(data, SMALL, 1, 0);
	MUST(mprotect(data, SMALL, PROT_READ));
	CHECK_EQ(attempt(pair_new(IBV_QPT_RC), IBV_WR_RDMA_WRITE,
			 region_of(local, data, SMALL, IBV_ACCESS_ON_DEMAND), far), IBV_WC_SUCCESS);
	CHECK_ONLY(far, 0, SMALL, 1);
}

static int advise(const struct buffer *buffer, enum ibv_advise_mr_advice advice, __u32 flags)
{
	struct ibv_sge sge = buffer_sge(buffer, 0, buffer->size);

	return ibv_advise_mr(buffer->mr->pd, advice, flags, &sge, 1);
}

static bool is_resident(const struct buffer *buffer)
{
	unsigned char first;

	MUST(mincore(buffer->data, 1, &first));
	return first & 1;
}

/* With no RNR retries, any fault at the responder would fail the request. */
ODP_TEST(prefetch, 0)
{
	struct buffer *near = buffer_new(local, LARGE), *far = region_new(peer, LARGE);
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.rnr_retries = 0;
	/* Making a huge page of them would take the pages away again. */
	MUST(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	MUST(advise(far, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, IBV_ADVISE_MR_FLAG_FLUSH));
	CHECK(!is_resident(far));
	MUST(advise(far, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, IBV_ADVISE_MR_FLAG_FLUSH));
	move(pair_with(&options), IBV_WR_RDMA_WRITE, near, far, 1);

	for (int fault = 0; fault <= 1; fault++) {
		step("for reading, %s faults", fault ? "with" : "without");
		far = region_new(peer, LARGE);
		memset(far->data, BLANK, LARGE);
		MUST(advise(far, fault ? IBV_ADVISE_MR_ADVICE_PREFETCH :
					 IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT,
			    IBV_ADVISE_MR_FLAG_FLUSH));
		move(pair_with(&options), IBV_WR_RDMA_READ, near, far, 2);
	}
}

ODP_TEST(bad_advice, 0)
{
	struct buffer *region = region_new(local, SMALL), beyond = *region;
	enum ibv_advise_mr_advice advice = IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE;

	CHECK_EQ(advise(region, 77, 0), EOPNOTSUPP);
	CHECK_EQ(advise(buffer_new(local, SMALL), advice, 0), ENOENT);
	CHECK_EQ(advise(region_of(local, region->data, SMALL, IBV_ACCESS_ON_DEMAND), advice, 0),
		 EPERM);
	beyond.size += PAGE;
	CHECK_EQ(advise(&beyond, advice, IBV_ADVISE_MR_FLAG_FLUSH), EFAULT);
	MUST(munmap(region->data + PAGE, PAGE));
	CHECK_EQ(advise(region, advice, IBV_ADVISE_MR_FLAG_FLUSH), EFAULT);
	CHECK_EQ(advise(region, advice, 0), 0);
}

ODP_TEST(reregistration, F_REREG)
{
	struct buffer *near = buffer_new(local, SMALL), *far = buffer_new(peer, SMALL);
	int flags = IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS;
	struct buffer lazy = { .data = map_at(NULL, SMALL, MAP_PRIVATE), .mr = far->mr };
	struct pair pair = pair_new(IBV_QPT_RC);

	MUST(ibv_rereg_mr(far->mr, flags, NULL, lazy.data, SMALL, ON_DEMAND));
	CHECK(!is_resident(&lazy));
	move(pair, IBV_WR_RDMA_WRITE, near, &lazy, 1);
	MUST(ibv_rereg_mr(far->mr, flags, NULL, far->data, SMALL, ACCESS_RW));
	move(pair, IBV_WR_RDMA_WRITE, near, far, 2);
}

/* Whichever goes first, nothing may be left waiting. */
ODP_TEST(teardown_during_fault, 0)
{
	for (int i = 0; i < (settings.quick ? 6 : 60); i++) {
		size_t mark = owned_mark();
		struct buffer *near = region_new(local, LARGE), *far = region_new(peer, LARGE);
		struct pair pair = pair_new(IBV_QPT_RC);
		enum ibv_wc_status status;

		POST_SEND(pair.a, wr_rdma(i % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, 1,
					  buffer_sge(near, 0, LARGE), far, 0));
		usleep(random_below(5000));
		if (i % 3) {
			release((i % 3 == 1 ? near : far)->mr);
			status = NEXT_WC(pair.a->send_cq).status;
			CHECK(status == IBV_WC_SUCCESS ||
			      status == (i % 3 == 1 ? IBV_WC_LOC_PROT_ERR : IBV_WC_REM_ACCESS_ERR));
		}
		MUST(munmap(near->data, LARGE));
		MUST(munmap(far->data, LARGE));
		release_since(mark);
	}
}
