// SPDX-License-Identifier: GPL-2.0
/* Completion events and resizing. */
#include <poll.h>

#include "end.h"

#define QUIET_MS	20

static void expect_all(const struct end *end, uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		expect_numbered(end, first + i);
	expect_empty(end->attr.recv_cq);
}

/* There are more rounds than an arm request has sequence numbers. */
static void one_event_per_arm(void)
{
	struct end a = {}, b = {};
	struct umap_cq *cq;

	connect_ends(&a, &b);
	cq = b.attr.recv_cq;
	for (uint32_t first = 0; first < 30; first += 3) {
		struct pollfd readable = { .fd = umap_cq_fd(cq), .events = POLLIN };

		expect_done(umap_arm_cq(cq, UMAP_ARM_ANY));
		expect_equal(umap_wait_cq(cq, QUIET_MS), 0);
		deliver(&a, &b, first, 2);
		expect_equal(poll(&readable, 1, -1), 1);
		expect_equal(umap_wait_cq(cq, 0), 1);
		deliver(&a, &b, first + 2, 1);
		expect_equal(umap_wait_cq(cq, 0), 0);
		expect_all(&b, first, 3);
	}
}

static void late_arm(void)
{
	struct end a = {}, b = {};

	connect_ends(&a, &b);
	deliver(&a, &b, 0, 1);
	expect_done(umap_arm_cq(b.attr.recv_cq, UMAP_ARM_ANY));
	expect_equal(umap_wait_cq(b.attr.recv_cq, -1), 1);
	expect_all(&b, 0, 1);
}

static void solicited(void)
{
	struct end a = {}, b = {};
	struct umap_cq *cq;

	connect_ends(&a, &b);
	cq = b.attr.recv_cq;
	expect_done(umap_arm_cq(cq, UMAP_ARM_SOLICITED));
	deliver(&a, &b, 0, 1);
	expect_equal(umap_wait_cq(cq, QUIET_MS), 0);
	post_numbered_recv(&b, 1);
	send_numbered(&a, 1, UMAP_SOLICITED);
	expect_equal(umap_wait_cq(cq, -1), 1);
	expect_all(&b, 0, 2);

	post_numbered_recv(&b, 2);
	expect_done(umap_arm_cq(cq, UMAP_ARM_SOLICITED));
	expect_done(umap_disconnect(b.qp));
	expect_equal(umap_wait_cq(cq, -1), 1);
	expect_completion(cq, 2, UMAP_FLUSHED);
}

static void resize(const struct end *end, uint32_t entries)
{
	expect_done(umap_resize_cq(end->attr.recv_cq, entries));
	expect_equal(umap_cq_data(end->attr.recv_cq)->mcq_numcqe, entries + 1);
}

/* Each round leaves the entries at another place in the ring, so some straddle its end. */
static void resize_holding(void)
{
	struct end a = {}, b = { .cq_entries = 7 };
	uint32_t number = 0;

	connect_ends(&a, &b);
	for (uint32_t held = 0; held <= 7; held++) {
		deliver(&a, &b, number, 5);
		expect_all(&b, number, 5);
		number += 5;

		deliver(&a, &b, number, held);
		resize(&b, 255);
		deliver(&a, &b, number + held, 9);
		for (uint32_t i = 0; i < 9; i++)
			expect_numbered(&b, number++);
		resize(&b, 7);
		expect_all(&b, number, held);
		number += held;
	}
}

static void resize_too_small(void)
{
	struct end a = {}, b = {};

	connect_ends(&a, &b);
	deliver(&a, &b, 0, 4);
	expect_error(umap_resize_cq(b.attr.recv_cq, 3), EINVAL);
	expect_error(umap_resize_cq(b.attr.recv_cq, 0), EINVAL);
	expect_error(umap_resize_cq(b.attr.recv_cq, UINT32_MAX), EINVAL);
	deliver(&a, &b, 4, 1);
	expect_all(&b, 0, 5);
}

/* Nothing waits for the messages here, and the CQ stays armed throughout. */
static void resize_in_traffic(void)
{
	const uint32_t batch = 12;
	struct end a = {}, b = {};

	connect_ends(&a, &b);
	for (uint32_t first = 0; first < 20 * batch; first += batch) {
		expect_done(umap_arm_cq(b.attr.recv_cq, UMAP_ARM_ANY));
		for (uint32_t i = 0; i < batch; i++) {
			resize(&b, (16 << i % 3) - 1);
			post_numbered_recv(&b, first + i);
			send_numbered(&a, first + i, 0);
		}
		expect_equal(umap_wait_cq(b.attr.recv_cq, -1), 1);
		settle(&a, &b);
		expect_all(&b, first, batch);
	}
}

/* The two QPs' completions alternate, across the end of the ring. */
static void purge(void)
{
	struct end a = {}, b = { .cq_entries = 7 }, other_a = {}, other_b;

	connect_ends(&a, &b);
	other_b = b;
	connect_ends(&other_a, &other_b);
	deliver(&a, &b, 0, 5);
	expect_all(&b, 0, 5);
	for (uint32_t i = 0; i < 3; i++) {
		deliver(&a, &b, 5 + i, 1);
		deliver(&other_a, &other_b, 100 + i, 1);
	}
	expect_done(umap_destroy_qp(other_b.qp));
	deliver(&a, &b, 8, 4);
	expect_all(&b, 5, 7);
	expect_error(umap_destroy_cq(b.attr.recv_cq), EBUSY);
}

static void overflow(void)
{
	struct end a = {}, b = { .cq_entries = 3 };
	struct umap_event event;

	connect_ends(&a, &b);
	deliver(&a, &b, 0, 3);
	post_numbered_recv(&b, 3);
	send_numbered(&a, 3, 0);
	do {
		expect_equal(umap_wait_event(b.device, &event, -1), 1);
	} while (event.type == UMAP_EVENT_QP_FATAL);
	expect_equal(event.type, UMAP_EVENT_CQ_OVERFLOW);
	expect(event.cq == b.attr.recv_cq);
	expect_all(&b, 0, 3);
}

const struct test_case cq_cases[] = {
	{ "each arm request raises one event", one_event_per_arm },
	{ "a completion just before the request raises it too", late_arm },
	{ "solicited events", solicited },
	{ "it grows and shrinks while it holds entries", resize_holding },
	{ "a refused resize changes nothing", resize_too_small },
	{ "it is resized while armed and in use", resize_in_traffic },
	{ "a destroyed QP takes only its own entries", purge },
	{ "an overflow is reported", overflow },
	{}
};
