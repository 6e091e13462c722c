// SPDX-License-Identifier: GPL-2.0
/* What else than a provider's store can reach a doorbell page. */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "robustness.h"

#define STORES 2000

/* Where every store counts, one that cannot be emulated is refused. The others can be polled. */
static bool is_exact(void)
{
	return !strcmp(local->profile->name, "ocrdma") || !strcmp(local->profile->name, "tavor");
}

/* User-mode Linux makes a system call's fault look like the process's own. */
static bool is_harmless(ssize_t copied)
{
	return copied < 0 ? errno == EFAULT : !is_exact();
}

TEST(doorbell, system_calls, 0)
{
	struct mapping doorbell = reopen_for_doorbell();
	struct iovec there = { doorbell.start, 8 }, here = { &(__u64){ 0 }, 8 };
	int memory = open("/proc/self/mem", O_RDWR), ends[2];

	MUST(pipe(ends));
	CHECK_EQ(write(ends[1], here.iov_base, 8), 8);
	CHECK(is_harmless(read(ends[0], doorbell.start, 8)));
	CHECK(is_harmless(write(ends[1], doorbell.start, 8)));
	CHECK_EQ(error_of(syscall(SYS_futex, doorbell.start, FUTEX_WAKE, 1, 0, 0, 0)), EFAULT);
	CHECK_EQ(error_of(process_vm_writev(getpid(), &here, 1, &there, 1, 0)), EFAULT);
	CHECK_EQ(error_of(pwrite(memory, here.iov_base, 8, (off_t)doorbell.start)), EIO);
	CHECK(!ibv_reg_mr(local->pd, doorbell.start, 8, IBV_ACCESS_LOCAL_WRITE));
	MUST(mlock(doorbell.start, doorbell.length));
	transfer_each(pair_new(IBV_QPT_RC), 100);
}

enum { LOAD, BYTE, UNALIGNED, ATOMIC, VECTOR, ACCESSES };

static void access_oddly(long how)
{
	__u32 vector __attribute__((vector_size(16))) = {};
	struct mapping doorbell = reopen_for_doorbell();
	struct pair pair = pair_new(IBV_QPT_RC);
	char *page = doorbell.start;

	/* Some providers map it for writing alone, and a load would not reach the driver. */
	MUST(mprotect(page, doorbell.length, PROT_READ | PROT_WRITE));
	if (how == LOAD)
		(void)*(volatile __u32 *)page;
	else if (how == BYTE)
		*(volatile __u8 *)page = 0;
	else if (how == UNALIGNED)
		*(volatile __u32 *)(page + 1) = 0;
	else if (how == ATOMIC)
		__atomic_fetch_add((__u32 *)page, 0, __ATOMIC_SEQ_CST);
	else
		*(volatile typeof(vector) *)page = vector;
	transfer_each(pair, 100);
}

TEST(doorbell, unsupported_instructions, 0)
{
	bystander_start();
	for (int how = 0; how < ACCESSES; how++) {
		int signal = child_wait(child_start(access_oddly, how));

		step("access %d", how);
		CHECK_EQ(signal, is_exact() ? SIGBUS : 0);
	}
	bystander_finish();
}

#ifdef __x86_64__
/* With protection keys, the kernel cannot read such code to see what it stores. */
static void store_from_unreadable_code(long unused __attribute__((unused)))
{
	static const __u8 store_and_return[] = { 0x89, 0x37, 0xc3 };
	void (*store)(void *to, __u32 value);

	store = mmap(NULL, getpagesize(), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(store, store_and_return, sizeof(store_and_return));
	MUST(mprotect(store, getpagesize(), PROT_EXEC));
	store(reopen_for_doorbell().start, 0);
}

TEST(doorbell, unreadable_code, 0)
{
	int signal = child_wait(child_start(store_from_unreadable_code, 0));

	CHECK(!signal || (is_exact() && signal == SIGBUS));
}
#endif

/* Small numbers in any byte name the bystander's queues, which must stay out of reach. */
static void ring_at_random(long unused __attribute__((unused)))
{
	struct mapping doorbell = reopen_for_doorbell();
	size_t reach = smaller(doorbell.length, 4 * KIB);

	load_new();
	for (int i = 0; i < STORES; i++) {
		char *at = doorbell.start + random_below(i % 2 ? reach / 8 : 40) * 8;
		__u64 value = (__u64)mrand48() << 32 | (__u32)mrand48();

		if (i % 3)
			value &= 0xffULL << random_below(8) * 8 | 0xffULL << random_below(8) * 8;
		if (random_below(2))
			*(volatile __u64 *)at = value;
		else
			*(volatile __u32 *)at = value;
	}
}

TEST(doorbell, random_stores, 0)
{
	bystander_start();
	CHECK_EQ(child_wait(child_start(ring_at_random, 0)), 0);
	bystander_finish();
}

static void __attribute__((noinline)) store_between_stops(volatile __u32 *word, pid_t self)
{
	kill(self, SIGSTOP);
	*word = 0;
	kill(self, SIGSTOP);
}

static void be_debugged(long unused __attribute__((unused)))
{
	volatile __u32 *doorbell = (__u32 *)reopen_for_doorbell().start;
	struct batch *batch = batch_new(pair_new(IBV_QPT_RC), 1);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 0, buffer_sge(batch->source, 0, BATCH_BYTES));
	pid_t self = getpid();
	__u32 plain;

	batch_post_receives(batch, 1);
	MUST(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
	store_between_stops(&plain, self);
	store_between_stops(doorbell, self);
	kill(self, SIGSTOP);
	POST_SEND(batch->from, wr);
	kill(self, SIGSTOP);
	batch_expect_sent(batch, 1);
	batch_expect_received(batch, 1);
}

static int next_stop(pid_t child)
{
	int status;

	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK(WIFSTOPPED(status));
	return WSTOPSIG(status);
}

/* From one SIGSTOP to the next. */
static int count_steps(pid_t child)
{
	int steps = 0, signal;

	CHECK_EQ(next_stop(child), SIGSTOP);
	do {
		MUST(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL));
		signal = next_stop(child);
		steps++;
	} while (signal == SIGTRAP);
	CHECK_EQ(signal, SIGSTOP);
	MUST(ptrace(PTRACE_CONT, child, NULL, NULL));
	return steps;
}

TEST(doorbell, single_stepped, 0)
{
	pid_t child = child_start(be_debugged, 0);
	int over_plain_store = count_steps(child);

	CHECK_EQ(count_steps(child), over_plain_store);
	CHECK(count_steps(child) > over_plain_store);
	CHECK_EQ(child_wait(child), 0);
}
