// SPDX-License-Identifier: GPL-2.0
/* Registering, re-registering and deregistering memory. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

#define LENGTH 10000
#define BURST 4

static struct ibv_send_wr *write_to(const struct buffer *source, __u64 address, __u32 rkey)
{
	struct ibv_send_wr *wr = wr_new(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, source->size));

	wr->wr.rdma.remote_addr = address;
	wr->wr.rdma.rkey = rkey;
	return wr;
}

static void expect_written(struct pair pair, struct ibv_send_wr *wr, struct buffer *target)
{
	POST_SEND(pair.a, wr);
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(target, 0, LENGTH, 1);
	buffer_blank(target);
}

/* The kernel insists that both addresses have the same offset in their page. */
TEST(region, chosen_address, 0)
{
	struct buffer *source = buffer_filled(local, LENGTH, 1), *target = buffer_new(peer, LENGTH);
	__u64 iova = 0xabcd000000000000ULL + GUARD_BYTES;
	struct ibv_mr *mr = OWN(MR, ibv_reg_mr_iova(peer->pd, target->data, LENGTH, iova,
						    ACCESS_RW));
	struct pair pair = pair_new(IBV_QPT_RC);

	expect_written(pair, write_to(source, iova, mr->rkey), target);
	POST_RECV(pair.b, 2, ((struct ibv_sge){ iova, LENGTH, mr->lkey }));
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 2, buffer_sge(source, 0, LENGTH)));
	EXPECT_SENT(pair.a, 2, IBV_WR_SEND);
	EXPECT_RECEIVED(pair.b, 2, IBV_WR_SEND, LENGTH);
	CHECK_ONLY(target, 0, LENGTH, 1);
	expect_denied(pair, write_to(source, (uintptr_t)target->data, mr->rkey));
}

TEST(region, overlapping, 0)
{
	struct buffer *source = buffer_filled(local, LENGTH, 1), *target = buffer_new(peer, LENGTH);
	struct ibv_mr *twin = OWN(MR, ibv_reg_mr(peer->pd, target->data, LENGTH, ACCESS_RW));
	struct pair pair = pair_new(IBV_QPT_RC);

	CHECK(twin->rkey != target->mr->rkey);
	release(target->mr);
	expect_written(pair, write_to(source, (uintptr_t)target->data, twin->rkey), target);
}

TEST(region, bad_registrations, 0)
{
	size_t page = sysconf(_SC_PAGESIZE);
	struct buffer *buffer = buffer_new(local, LENGTH);
	void *map = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(map != MAP_FAILED);
	MUST(munmap(map + page, page));
	CHECK(!ibv_reg_mr(local->pd, buffer->data, LENGTH, IBV_ACCESS_REMOTE_WRITE));
	CHECK(!ibv_reg_mr(local->pd, buffer->data, -page, ACCESS_RW));
	CHECK(!ibv_reg_mr(local->pd, map, page, IBV_ACCESS_LOCAL_WRITE));
	CHECK(!ibv_reg_mr(local->pd, map, page + 1, IBV_ACCESS_REMOTE_READ));
	OWN(MR, ibv_reg_mr(local->pd, map, page, IBV_ACCESS_REMOTE_READ));
}

static struct ibv_send_wr *write_into(const struct buffer *source, const struct buffer *target,
				      const struct ibv_mr *mr)
{
	return write_to(source, (uintptr_t)target->data, mr->rkey);
}

TEST(region, rereg_translation, F_REREG)
{
	struct buffer *source = buffer_filled(local, LENGTH, 1), *new = buffer_new(peer, LENGTH);
	struct buffer *old = buffer_new(peer, LENGTH);
	struct pair pair = pair_new(IBV_QPT_RC);
	struct ibv_mr *mr = old->mr;

	MUST(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, new->data, LENGTH, 0));
	expect_written(pair, write_into(source, new, mr), new);
	expect_denied(pair, write_into(source, old, mr));
	CHECK_UNTOUCHED(old);
}

TEST(region, rereg_access, F_REREG)
{
	struct buffer *source = buffer_filled(local, LENGTH, 1);
	struct buffer *target = buffer_in(peer->pd, LENGTH, IBV_ACCESS_LOCAL_WRITE);
	struct pair pair = pair_new(IBV_QPT_RC);
	struct ibv_mr *mr = target->mr;

	MUST(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ACCESS_RW));
	expect_written(pair, write_into(source, target, mr), target);
	MUST(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_REMOTE_READ));
	expect_denied(pair, write_into(source, target, mr));
	CHECK_UNTOUCHED(target);
}

TEST(region, rereg_cannot_make_memory_writable, F_REREG)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *map = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr = OWN(MR, ibv_reg_mr(local->pd, map, page, IBV_ACCESS_REMOTE_READ));

	CHECK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ACCESS_RW));
}

TEST(region, rereg_adds_write_access, F_REREG)
{
	struct buffer *source = buffer_filled(local, LENGTH, 1);
	struct buffer *target = buffer_in(peer->pd, LENGTH, IBV_ACCESS_REMOTE_READ);
	int err = ibv_rereg_mr(target->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ACCESS_RW);

	CHECK_EQ(!!err, has_quirk(peer, Q_REREG_ADDS_NO_WRITE));
	if (!err)
		expect_written(pair_new(IBV_QPT_RC), write_into(source, target, target->mr), target);
}

/* The region's pages move to another address, and new ones take their place. */
static void rereg_keeps_pages(long change)
{
	const int map_flags = MAP_PRIVATE | MAP_ANONYMOUS, writable = PROT_READ | PROT_WRITE;
	struct buffer *source = buffer_filled(local, LENGTH, 1);
	__u8 *address = mmap(NULL, LENGTH, writable, map_flags, -1, 0);
	__u8 *moved = mmap(NULL, LENGTH, writable, map_flags, -1, 0);
	struct ibv_mr *mr = OWN(MR, ibv_reg_mr(peer->pd, address, LENGTH, ACCESS_RW));
	struct pair pair = pair_new(IBV_QPT_RC);

	CHECK(mremap(address, LENGTH, LENGTH, MREMAP_MAYMOVE | MREMAP_FIXED, moved) == moved);
	CHECK(mmap(address, LENGTH, writable, map_flags | MAP_FIXED, -1, 0) == address);
	memset(address, BLANK, LENGTH);
	MUST(ibv_rereg_mr(mr, change, change == IBV_REREG_MR_CHANGE_PD ? peer->pd : NULL, NULL, 0,
			  change == IBV_REREG_MR_CHANGE_PD ? 0 : ACCESS_RW));
	POST_SEND(pair.a, write_to(source, (uintptr_t)address, mr->rkey));
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	CHECK_PATTERN(moved, LENGTH, 1, 0);
	CHECK_BLANK(address, LENGTH);
}

TEST_WITH(region, rereg_access_keeps_pages, F_REREG, rereg_keeps_pages, IBV_REREG_MR_CHANGE_ACCESS)
TEST_WITH(region, rereg_pd_keeps_pages, F_REREG, rereg_keeps_pages, IBV_REREG_MR_CHANGE_PD)

TEST(region, rereg_pd, F_REREG)
{
	struct ibv_pd *other = OWN(PD, ibv_alloc_pd(peer->context));
	struct buffer *source = buffer_filled(local, LENGTH, 1);
	struct buffer *target = buffer_in(other, LENGTH, ACCESS_RW);
	struct pair pair = pair_new(IBV_QPT_RC);
	struct ibv_mr *mr = target->mr;

	MUST(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, peer->pd, NULL, 0, 0));
	expect_written(pair, write_into(source, target, mr), target);
	MUST(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0));
	expect_denied(pair, write_into(source, target, mr));
	CHECK_UNTOUCHED(target);
}

/* One request, repeated by a thread of its own until it fails. */
struct traffic {
	struct end *end;
	struct ibv_send_wr *wr;
	atomic_int completed;
	enum ibv_wc_status status;
};

static void *repeat_request(void *arg)
{
	struct traffic *traffic = arg;

	for (;;) {
		int posted = 0;

		/* Some providers refuse to post once they have seen the error. */
		while (posted < BURST && !try_send(traffic->end, traffic->wr))
			posted++;
		CHECK(posted);
		while (posted--) {
			traffic->status = NEXT_WC(traffic->end->send_cq).status;
			if (traffic->status)
				return NULL;
			traffic->completed++;
		}
	}
}

/* Once deregistration has returned, the memory is neither written nor read. */
static void deregister_under(enum ibv_wr_opcode opcode, bool remote)
{
	size_t length = 256 * KIB;
	struct buffer *near = buffer_filled(local, length, 1);
	struct buffer *far = buffer_filled(peer, length, 1);
	struct buffer *victim = remote ? far : near;
	struct traffic traffic = {
		.end = pair_new(IBV_QPT_RC).a,
		.wr = wr_rdma(opcode, 1, buffer_sge(near, 0, length), far, 0),
	};
	struct patience patience = {};
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, repeat_request, &traffic));
	while (!traffic.completed)
		CHECK(keep_waiting(&patience));
	release(victim->mr);
	buffer_blank(victim);
	MUST(pthread_join(thread, NULL));
	/* On iWARP the WRITE that was refused may have completed already. */
	if (remote && opcode == IBV_WR_RDMA_WRITE && traffic.status == IBV_WC_WR_FLUSH_ERR)
		CHECK(side_is_iwarp(local));
	else
		CHECK_EQ(traffic.status, remote ? IBV_WC_REM_ACCESS_ERR : IBV_WC_LOC_PROT_ERR);
	CHECK_UNTOUCHED(victim);
	CHECK_ONLY(remote ? near : far, 0, length, 1);
}

static void deregister_remote(long opcode)
{
	deregister_under(opcode, true);
}

static void deregister_local(long opcode)
{
	deregister_under(opcode, false);
}

TEST_WITH(region, deregister_write_target, 0, deregister_remote, IBV_WR_RDMA_WRITE)
TEST_WITH(region, deregister_write_source, 0, deregister_local, IBV_WR_RDMA_WRITE)
TEST_WITH(region, deregister_read_target, 0, deregister_local, IBV_WR_RDMA_READ)
TEST_WITH(region, deregister_read_source, 0, deregister_remote, IBV_WR_RDMA_READ)
