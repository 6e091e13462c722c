// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "end.h"

/* Two senders, and two receivers that share all but their QPs and receive CQs. */
struct shared {
	struct umap_srq_attr attr;
	struct umap_srq *srq;
	struct end from[2];
	struct end to[2];
};

static void share(struct shared *shared)
{
	*shared = (struct shared) { .attr = { .max_recvs = 6, .max_sges = 3 } };
	open_end(&shared->to[0]);
	shared->srq = umap_create_srq(shared->to[0].device, &shared->attr);
	expect(shared->srq);
	expect(shared->attr.max_recvs >= 6 && shared->attr.max_sges >= 3);
	shared->to[0].attr.srq = shared->srq;
	shared->to[1] = shared->to[0];
	shared->to[1].attr.recv_cq = umap_create_cq(shared->to[1].device, CQ_ENTRIES, 0);
	for (int i = 0; i < 2; i++)
		connect_ends(&shared->from[i], &shared->to[i]);
}

static void expect_room_for(const struct shared *shared, uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		post_numbered_recv(&shared->to[0], first + i);
	expect_error(umap_post_srq_recv(shared->srq, 0, NULL, 0), EAGAIN);
}

/* Polling one CQ before the other frees the slots in a new order on each lap. */
static void shuffled_slots(void)
{
	struct shared shared;
	uint32_t depth;

	share(&shared);
	depth = shared.attr.max_recvs;
	for (uint32_t first = 0; first < 20 * depth; first += depth) {
		expect_room_for(&shared, first, depth);
		for (uint32_t number = first; number < first + depth; number++) {
			send_numbered(&shared.from[number % 2], number, 0);
			settle(&shared.from[number % 2], &shared.to[number % 2]);
		}
		for (uint32_t side = 0; side < 2; side++)
			for (uint32_t number = first; number < first + depth; number++)
				if (number % 2 == side)
					expect_numbered(&shared.to[side], number);
	}
	expect_error(umap_post_recv(shared.to[0].qp, 0, NULL, 0), EINVAL);
}

static void scatter(void)
{
	struct shared shared;
	struct end *to = shared.to;
	uint8_t message[NUMBERED_SIZE];
	struct umap_sge sges[3];

	share(&shared);
	sges[0] = part_of(to, 2 * PAGE, 10);
	sges[1] = part_of(to, PAGE, 20);
	sges[2] = part_of(to, 0, NUMBERED_SIZE - 30);
	expect_done(umap_post_srq_recv(shared.srq, 7, sges, 3));
	send_numbered(shared.from, 7, 0);
	expect_equal(expect_completion(to->attr.recv_cq, 7, UMAP_SUCCESS).length, NUMBERED_SIZE);
	for (size_t i = 0, at = 0; i < ARRAY_SIZE(sges); at += sges[i++].length)
		memcpy(message + at, sges[i].address, sges[i].length);
	expect(is_filled(message, NUMBERED_SIZE, 7));
}

static void low_water(void)
{
	struct umap_event event;
	struct shared shared;

	share(&shared);
	for (uint32_t number = 0; number < 4; number++)
		post_numbered_recv(shared.to, number);
	expect_error(umap_arm_srq(shared.srq, shared.attr.max_recvs + 1), EINVAL);
	expect_done(umap_arm_srq(shared.srq, 3));
	send_numbered(shared.from, 0, 0);
	expect_numbered(shared.to, 0);
	expect_equal(umap_wait_event(shared.to->device, &event, 20), 0);
	send_numbered(shared.from, 1, 0);
	expect(expect_event(shared.to, UMAP_EVENT_SRQ_LOW).srq == shared.srq);
}

/* The first QP goes with two completions unpolled, whose slots must come back. */
static void one_qp_leaves(void)
{
	struct shared shared;

	share(&shared);
	deliver(&shared.from[0], &shared.to[0], 0, 2);
	post_numbered_recv(&shared.to[0], 2);
	expect_done(umap_disconnect(shared.to[0].qp));
	expect(expect_event(shared.to, UMAP_EVENT_QP_LAST_RECV).qp == shared.to[0].qp);
	expect_done(umap_destroy_qp(shared.to[0].qp));
	expect_empty(shared.to[0].attr.recv_cq);

	expect_room_for(&shared, 3, shared.attr.max_recvs - 1);
	for (uint32_t number = 2; number < 2 + shared.attr.max_recvs; number++) {
		send_numbered(&shared.from[1], number, 0);
		expect_numbered(&shared.to[1], number);
	}
	expect_error(umap_destroy_srq(shared.srq), EBUSY);
	expect_done(umap_destroy_qp(shared.to[1].qp));
	expect_done(umap_destroy_srq(shared.srq));
}

const struct test_case srq_cases[] = {
	{ "two QPs free its slots out of order", shuffled_slots },
	{ "a scatter list", scatter },
	{ "the event when it runs low", low_water },
	{ "a QP that leaves gives its slots back", one_qp_leaves },
	{}
};
