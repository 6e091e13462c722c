// SPDX-License-Identifier: GPL-2.0
/* A process mistreats its rings, its objects or itself. Another must not notice. */
#include <pthread.h>
#include <rdma/ib_user_verbs.h>

#include "robustness.h"

#define KILLS 40
#define RACES 10
#define POSTERS 2
/* More than the device copies ahead, so that it must go back to the ring. */
#define QUEUED 100
#define MARK 0x7b3c9e51
#define MAX_RING_PAGES 64
#define PAGE ((size_t)getpagesize())

static void live_once(void)
{
	size_t mark = owned_mark();
	struct load *load;

	side_open(local);
	load = load_new();
	transfer_each(pair_new(IBV_QPT_RC), 20000);
	CHECK(load_advance(load));
	release_since(mark);
}

static void live_for_ever(long unused __attribute__((unused)))
{
	for (;;)
		live_once();
}

TEST(misuse, killed_at_any_point, 0)
{
	__u64 life;

	bystander_start();
	life = now_us();
	live_once();
	life = now_us() - life;
	for (int i = 0; i < (settings.quick ? KILLS / 4 : KILLS); i++) {
		pid_t victim = child_start(live_for_ever, 0);

		usleep(random_below(2 * life));
		MUST(kill(victim, SIGKILL));
		CHECK_EQ(child_wait(victim), SIGKILL);
	}
	bystander_finish();
}

/* The child inherits the doorbells, and its stores there do not disturb the parent's queues. */
TEST(misuse, fork, 0)
{
	struct mapping doorbell = reopen_for_doorbell();
	struct pair pair = pair_new(IBV_QPT_RC);
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child) {
		*(volatile __u32 *)doorbell.start = 0;
		MUST(munmap(doorbell.start, doorbell.length));
		_exit(0);
	}
	transfer_each(pair, 20000);
	CHECK_EQ(child_wait(child), 0);
	transfer_each(pair, 20000);
	EXPECT_EMPTY(pair.a->send_cq);
}

/* One SEND has arrived and the rest wait for receives. Each WQE and CQE holds the MARK. */
static struct batch *marked_batch(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct batch *batch;

	options.cap = (struct ibv_qp_cap){ QUEUED + 1, QUEUED + 1, 1, 1, 0 };
	batch = batch_new(pair_with(&options), QUEUED);
	batch_post_receives(batch, 1);
	for (int i = 0; i < QUEUED; i++) {
		struct ibv_sge sge = buffer_sge(batch->source, i * BATCH_BYTES, BATCH_BYTES);
		struct ibv_send_wr wr = {
			.opcode = IBV_WR_SEND_WITH_IMM,
			.send_flags = IBV_SEND_SIGNALED,
			.sg_list = &sge,
			.num_sge = 1,
			.imm_data = htobe32(MARK),
		};

		POST_SEND(batch->from, &wr);
	}
	EXPECT_SENT(batch->from, 0, IBV_WR_SEND_WITH_IMM);
	return batch;
}

static void expect_delivery(struct batch *batch)
{
	batch_post_receives(batch, QUEUED - 1);
	AWAIT(!memcmp(batch->target->data, batch->source->data, QUEUED * BATCH_BYTES));
}

static bool is_marked(const char *page)
{
	for (const __u32 *word = (const __u32 *)page; word < (const __u32 *)(page + PAGE); word++)
		if (*word == htobe32(MARK) || *word == htole32(MARK))
			return true;
	return false;
}

/* Wherever the provider keeps them: the pages of the send queue, and of the receiver's CQ. */
static size_t find_ring_pages(char *pages[MAX_RING_PAGES])
{
	size_t count = 0;

	for (const struct mapping *each = mappings(); each->length; each++) {
		if (!each->writable || each->is_doorbell || each->is_stack)
			continue;
		for (char *page = each->start; page < each->start + each->length; page += PAGE)
			if (is_marked(page) && count < MAX_RING_PAGES)
				pages[count++] = page;
	}
	CHECK(count >= 2);
	return count;
}

static void *move(void *start, size_t length)
{
	void *room = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(room != MAP_FAILED);
	return mremap(start, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, room);
}

enum { UNMAP, MOVE, SCRIBBLE };

static void mistreat_rings(long how)
{
	struct batch *batch = marked_batch();
	char *pages[MAX_RING_PAGES];

	for (size_t i = find_ring_pages(pages); i--;) {
		if (how == UNMAP)
			MUST(munmap(pages[i], PAGE));
		else if (how == MOVE)
			CHECK(move(pages[i], PAGE) != MAP_FAILED);
		for (int bytes = 0; how == SCRIBBLE && bytes < 200; bytes++)
			pages[i][random_below(PAGE)] = random_below(256);
	}
	if (how != SCRIBBLE)
		return expect_delivery(batch);
	batch_post_receives(batch, QUEUED - 1);
	settle();
}

static void beside_bystander(void (*body)(long arg), long arg, int times)
{
	bystander_start();
	while (times--) {
		/* Each child goes on from another place in the seeded sequence. */
		random_below(2);
		CHECK_EQ(child_wait(child_start(body, arg)), 0);
	}
	bystander_finish();
}

TEST(misuse, ring_unmapped, F_ACKS | F_SEND_IMM)
{
	beside_bystander(mistreat_rings, UNMAP, 1);
}

TEST(misuse, ring_moved, F_ACKS | F_SEND_IMM)
{
	beside_bystander(mistreat_rings, MOVE, 1);
}

TEST(misuse, ring_overwritten, F_ACKS | F_SEND_IMM)
{
	beside_bystander(mistreat_rings, SCRIBBLE, settings.quick ? 2 : 10);
}

static void mistreat_doorbell(long how)
{
	struct mapping doorbell = reopen_for_doorbell();
	struct batch *batch = marked_batch();

	if (how == UNMAP) {
		MUST(munmap(doorbell.start, doorbell.length));
		return expect_delivery(batch);
	}
	/* Like a card's, the mapping can move but not grow. */
	CHECK(mremap(doorbell.start, doorbell.length, 2 * doorbell.length, MREMAP_MAYMOVE) ==
	      MAP_FAILED);
	CHECK(mremap(move(doorbell.start, doorbell.length), doorbell.length, doorbell.length,
		     MREMAP_MAYMOVE | MREMAP_FIXED, doorbell.start) == doorbell.start);
	expect_delivery(batch);
	transfer_each(pair_new(IBV_QPT_RC), 100);
}

TEST(misuse, doorbell_unmapped, F_ACKS | F_SEND_IMM)
{
	beside_bystander(mistreat_doorbell, UNMAP, 1);
}

TEST(misuse, doorbell_moved, F_ACKS | F_SEND_IMM)
{
	beside_bystander(mistreat_doorbell, MOVE, 1);
}

/* Handles are small numbers, and every region but the source is one that the provider made. */
static void deregister_rings(long unused __attribute__((unused)))
{
	struct batch *batch = marked_batch();
	int count = 0;

	for (__u32 handle = 0; handle < 32; handle++)
		if (handle != batch->source->mr->handle)
			count += !destroy_in_kernel(local->context, IB_USER_VERBS_CMD_DEREG_MR, handle);
	if (!count)
		skip("%s keeps no ring in a region", local->profile->name);
	expect_delivery(batch);
	for (int i = 1; i < QUEUED; i++)
		EXPECT_SENT(batch->from, 0, IBV_WR_SEND_WITH_IMM);
}

TEST(misuse, ring_deregistered, F_ACKS | F_SEND_IMM)
{
	beside_bystander(deregister_rings, 0, 1);
}

static _Atomic unsigned int posts;
static _Atomic bool racing;

static void *keep_posting(void *argument)
{
	struct load *load = argument;
	struct end *end = load->pair.a;
	struct ibv_wc wc;

	while (racing) {
		try_send(end, load->write);
		ibv_req_notify_cq(end->send_cq, 0);
		ibv_poll_cq(end->send_cq, 1, &wc);
		if (++posts % 8 == 0)
			usleep(50);
	}
	return NULL;
}

static void destroy_under_posters(__u32 command, __u32 handle)
{
	unsigned int enough = posts + 1 + random_below(40);

	AWAIT(posts >= enough);
	MUST(destroy_in_kernel(local->context, command, handle));
}

/* Through the provider, this would be the program's own use after free. */
static void destroy_while_posting(long unused __attribute__((unused)))
{
	struct load *load = load_new();
	pthread_t posters[POSTERS];

	racing = true;
	for (int i = 0; i < POSTERS; i++)
		MUST(pthread_create(&posters[i], NULL, keep_posting, load));
	destroy_under_posters(IB_USER_VERBS_CMD_DESTROY_QP, load->pair.a->qp->handle);
	destroy_under_posters(IB_USER_VERBS_CMD_DESTROY_CQ, load->pair.a->send_cq->handle);
	settle();
	racing = false;
	for (int i = 0; i < POSTERS; i++)
		MUST(pthread_join(posters[i], NULL));
	transfer_each(pair_new(IBV_QPT_RC), 100);
}

TEST(misuse, destroyed_while_threads_post, 0)
{
	beside_bystander(destroy_while_posting, 0, settings.quick ? 2 : RACES);
}
