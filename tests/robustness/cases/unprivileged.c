// SPDX-License-Identifier: GPL-2.0
/* What a user without privileges can reach, and what that user pays for. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "robustness.h"

#define NOBODY 65534
#define LOCKABLE (2 * MIB)
#define CGROUP "/sys/fs/cgroup/robustness"
#define QPS 200

static void become_nobody(rlim_t lockable)
{
	MUST(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ lockable, lockable }));
	MUST(setresgid(NOBODY, NOBODY, NOBODY));
	MUST(setresuid(NOBODY, NOBODY, NOBODY));
	side_open(peer);
	side_open(local);
}

static void try_key(__u64 address, __u32 key)
{
	struct buffer *own_buffer = buffer_new(local, 8);

	for (int attempt = 0; attempt < 4; attempt++) {
		enum ibv_wr_opcode opcode = attempt % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
		size_t mark = owned_mark();
		struct buffer *far = buffer_new(peer, 8);
		struct ibv_send_wr *wr = wr_rdma(opcode, 1, buffer_sge(own_buffer, 0, 8), far, 0);
		struct pair pair = pair_new(IBV_QPT_RC);
		bool remotely = attempt / 2;

		step("%s with key %#x as the %s", opcode_name(opcode), key, remotely ? "rkey" : "lkey");
		if (remotely) {
			wr->wr.rdma.remote_addr = address;
			wr->wr.rdma.rkey = key;
		} else {
			*wr->sg_list = (struct ibv_sge){ address, 8, key };
		}
		POST_SEND(pair.a, wr);
		if (remotely)
			EXPECT_REFUSED(pair.a, wr, IBV_WC_REM_ACCESS_ERR);
		else
			EXPECT_WC(pair.a->send_cq, 1, IBV_WC_LOC_PROT_ERR);
		CHECK_UNTOUCHED(own_buffer);
		CHECK_UNTOUCHED(far);
		release_since(mark);
	}
}

static void try_roots_region(long region)
{
	const struct ibv_sge *sge = (const struct ibv_sge *)region;

	become_nobody(LOCKABLE);
	transfer_each(pair_new(IBV_QPT_RC), 10000);
	try_key(sge->addr, sge->lkey);
}

TEST(unprivileged, another_users_key, 0)
{
	struct buffer *roots = buffer_filled(local, 8, 1);
	struct ibv_sge region = buffer_sge(roots, 0, 8);

	CHECK_EQ(child_wait(child_start(try_roots_region, (long)&region)), 0);
	CHECK_ONLY(roots, 0, 8, 1);
}

static bool has_management_qp(void)
{
	return !side_is_iwarp(local);
}

/* This key, of the management QP's PD, holds any address for the kernel. */
TEST(unprivileged, the_kernels_key, 0, .applies = has_management_qp)
{
	struct ibv_sge region = buffer_sge(buffer_new(local, 8), 0, 8);

	region.lkey = command_number("lkey ", "rdma resource show pd dev %s | grep -F '[ib_core]'",
				     local->name);
	CHECK(region.lkey);
	CHECK_EQ(child_wait(child_start(try_roots_region, (long)&region)), 0);
}

static long long pinned_bytes(void)
{
	return file_number("/proc/self/status", "VmPin:") * KIB;
}

static bool add_queue(bool is_qp, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 256, 256, 1, 1, 0 },
	};
	void *queue = is_qp ? (void *)ibv_create_qp(local->pd, &init) :
			      (void *)ibv_create_cq(local->context, 1000, NULL, NULL, 0);

	return queue && own(is_qp ? OWN_QP : OWN_CQ, queue);
}

static void fill_the_limit(long is_qp)
{
	size_t mark, count = 0;
	long long before;
	struct ibv_cq *cq;

	become_nobody(LOCKABLE);
	cq = cq_new(local, 8);
	/* The first queue may bring pages that the context then keeps. */
	CHECK(add_queue(is_qp, cq));
	before = pinned_bytes();
	mark = owned_mark();
	while (add_queue(is_qp, cq))
		CHECK(++count < LOCKABLE / (8 * KIB));
	CHECK(pinned_bytes() > LOCKABLE / 2 && pinned_bytes() <= LOCKABLE);
	release_since(mark);
	CHECK_EQ(pinned_bytes(), before);
	transfer_each(pair_new(IBV_QPT_RC), 100);
}

TEST(unprivileged, rings_count_as_locked_memory, 0)
{
	CHECK_EQ(child_wait(child_start(fill_the_limit, false)), 0);
	CHECK_EQ(child_wait(child_start(fill_the_limit, true)), 0);
}

static void make_qps_in_cgroup(long unused __attribute__((unused)))
{
	long long charged, taken;
	struct ibv_cq *cq;

	file_write(CGROUP "/cgroup.procs", "0");
	become_nobody(RLIM_INFINITY);
	cq = cq_new(local, 8);
	charged = file_number(CGROUP "/memory.stat", "\nkernel ");
	taken = file_number("/proc/meminfo", "SUnreclaim:") * KIB;
	for (int i = 0; i < QPS; i++)
		CHECK(add_queue(true, cq));
	taken = file_number("/proc/meminfo", "SUnreclaim:") * KIB - taken;
	/* The RDMA core charges nobody for its own part of a QP, and KASAN adds to every object. */
	AWAIT(file_number(CGROUP "/memory.stat", "\nkernel ") - charged > taken / 2);
	CHECK(file_number(CGROUP "/memory.stat", "\nkernel ") - charged > QPS * 2 * KIB);
}

TEST(unprivileged, kernel_memory_goes_to_the_cgroup, 0)
{
	file_write("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	CHECK(!mkdir(CGROUP, 0755) || errno == EEXIST);
	CHECK_EQ(child_wait(child_start(make_qps_in_cgroup, 0)), 0);
	MUST(rmdir(CGROUP));
}
