// SPDX-License-Identifier: GPL-2.0
/* Each kind of request, and the rings that carry them. */
#include <pthread.h>

#include "end.h"

#define ODD_OFFSET	13
#define IMMEDIATE	0x01020304

static const uint32_t sizes[] = { 0, 1, 255, 4096, 4097, 70001 };

/* @end holds the message at ODD_OFFSET, and nothing around it. */
static void expect_message(const struct end *end, uint32_t size)
{
	expect(is_zero(end->bytes, ODD_OFFSET));
	expect(is_filled(end->bytes + ODD_OFFSET, size, size));
	expect(is_zero(end->bytes + ODD_OFFSET + size, PAGE));
	memset(end->bytes + ODD_OFFSET, 0, size);
}

static void sends(void)
{
	struct end a = {}, b = {};

	connect_ends(&a, &b);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct umap_sge from = part_of(&a, 1, sizes[i]);
		struct umap_sge to = part_of(&b, ODD_OFFSET, BUFFER_SIZE - ODD_OFFSET);
		struct umap_send send = request_for(UMAP_SEND, &from, &b);
		struct umap_completion got;

		fill(from.address, sizes[i], sizes[i]);
		expect_done(umap_post_recv(b.qp, i, &to, 1));
		expect_equal(perform(&a, &send).length, sizes[i]);
		got = expect_completion(b.attr.recv_cq, i, UMAP_SUCCESS);
		expect_equal(got.length, sizes[i]);
		expect_equal(got.flags, 0);
		expect(umap_qp_context(got.qp) == &b);
		expect_message(&b, sizes[i]);
	}
}

static void move_each_size(enum umap_opcode opcode)
{
	struct end a = {}, b = {};
	struct end *source = opcode == UMAP_WRITE ? &a : &b, *target = source == &a ? &b : &a;

	connect_ends(&a, &b);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct umap_sge local = part_of(&a, ODD_OFFSET, sizes[i]);
		struct umap_send send = request_for(opcode, &local, &b);

		send.remote_address += ODD_OFFSET;
		fill(source->bytes + ODD_OFFSET, sizes[i], sizes[i]);
		expect_equal(perform(&a, &send).length, sizes[i]);
		expect_message(target, sizes[i]);
	}
	expect_empty(b.attr.recv_cq);
}

static void writes(void)
{
	move_each_size(UMAP_WRITE);
}

static void reads(void)
{
	move_each_size(UMAP_READ);
}

/* On Tavor and Arbel the CQE's opcode differs between one packet and several. */
static void carry_immediate(struct end *a, struct end *b, enum umap_opcode opcode, uint32_t size)
{
	struct umap_sge from = part_of(a, 0, size), to = part_of(b, ODD_OFFSET, size);
	struct umap_send send = request_for(opcode, &from, b);
	struct umap_completion got;

	send.flags |= UMAP_IMMEDIATE;
	send.immediate = IMMEDIATE + size;
	send.remote_address += ODD_OFFSET;
	fill(from.address, size, size);
	expect_done(umap_post_recv(b->qp, size, &to, opcode == UMAP_SEND));
	perform(a, &send);

	got = expect_completion(b->attr.recv_cq, size, UMAP_SUCCESS);
	expect_equal(got.opcode, opcode == UMAP_SEND ? UMAP_RECV : UMAP_RECV_WRITE);
	expect_equal(got.flags, UMAP_IMMEDIATE);
	expect_equal(got.immediate, IMMEDIATE + size);
	expect_equal(got.length, size);
	expect_message(b, size);
}

static void immediates(void)
{
	struct end a = {}, b = {};

	connect_ends(&a, &b);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		carry_immediate(&a, &b, UMAP_SEND, sizes[i]);
		carry_immediate(&a, &b, UMAP_WRITE, sizes[i]);
	}
}

/* Lists as long as the QP allows, in falling order, with an empty buffer in each. */
static void lists(void)
{
	struct end a = { .attr.max_send_sges = 5 }, b = { .attr.max_recv_sges = 5 };
	struct umap_sge from[32], to[32];
	uint8_t message[PAGE], *next = message;
	struct umap_send send;
	uint32_t length;

	connect_ends(&a, &b);
	fill(message, sizeof(message), 1);
	for (uint32_t i = 0; i < a.attr.max_send_sges; i++) {
		from[i] = part_of(&a, (32 - i) * PAGE - 1, i == 1 ? 0 : b.attr.max_recv_sges - 1);
		memcpy(from[i].address, next, from[i].length);
		next += from[i].length;
	}
	for (uint32_t i = 0; i < b.attr.max_recv_sges; i++)
		to[i] = part_of(&b, (32 - i) * PAGE - 2, i == 2 ? 0 : a.attr.max_send_sges - 1);
	length = next - message;

	expect_error(umap_post_recv(b.qp, 0, to, b.attr.max_recv_sges + 1), EINVAL);
	expect_done(umap_post_recv(b.qp, 1, to, b.attr.max_recv_sges));
	send = request_for(UMAP_SEND, from, &b);
	send.num_sges = a.attr.max_send_sges;
	perform(&a, &send);
	expect_equal(expect_completion(b.attr.recv_cq, 1, UMAP_SUCCESS).length, length);

	next = message;
	for (uint32_t i = 0; i < b.attr.max_recv_sges; next += to[i++].length)
		expect(!memcmp(to[i].address, next, to[i].length));
}

/* The data is on the stack, which no region covers, and is spoilt as soon as it is posted. */
static void send_inline(struct end *a, struct end *b, enum umap_opcode opcode, uint32_t size)
{
	uint8_t data[PAGE];
	struct umap_sge halves[] = { { data, size / 2, 0 }, { data + size / 2, size - size / 2, 0 } };
	struct umap_sge to = part_of(b, ODD_OFFSET, size);
	struct umap_send send = request_for(opcode, halves, b);

	send.num_sges = ARRAY_SIZE(halves);
	send.flags |= UMAP_INLINE | UMAP_IMMEDIATE;
	send.remote_address += ODD_OFFSET;
	fill(data, size, size);
	if (size > a->attr.max_inline) {
		expect_error(umap_post_send(a->qp, &send), EMSGSIZE);
		return;
	}
	expect_done(umap_post_recv(b->qp, size, &to, 1));
	expect_done(umap_post_send(a->qp, &send));
	explicit_bzero(data, size);
	expect_completion(a->attr.send_cq, send.id, UMAP_SUCCESS);
	expect_equal(expect_completion(b->attr.recv_cq, size, UMAP_SUCCESS).length, size);
	expect_message(b, size);
}

static void inline_data(void)
{
	struct end a = { .attr.max_inline = 200 }, b = {};

	connect_ends(&a, &b);
	expect(a.attr.max_inline >= 200);
	for (uint32_t size = 0; size <= a.attr.max_inline + 1; size++) {
		send_inline(&a, &b, UMAP_SEND, size);
		send_inline(&a, &b, UMAP_WRITE, size);
	}
}

/* Here the QP's rings have the largest stride that its family has. */
static void largest_inline(void)
{
	struct end a = {}, b = {};

	open_end(&a);
	a.attr.max_inline = 1024;
	while (a.attr.max_inline && !umap_create_qp(a.device, &a.attr))
		a.attr.max_inline -= 4;
	connect_ends(&a, &b);
	expect(a.attr.max_inline > 400);
	send_inline(&a, &b, UMAP_SEND, a.attr.max_inline);
	send_inline(&a, &b, UMAP_WRITE, a.attr.max_inline);
}

/* Return: the old value. */
static uint64_t apply(struct end *a, struct end *b, enum umap_opcode opcode, uint64_t operand,
		      uint64_t compare)
{
	struct umap_sge old = part_of(a, 0, sizeof(uint64_t));
	struct umap_send send = request_for(opcode, &old, b);

	send.operand = operand;
	send.compare = compare;
	perform(a, &send);
	return *(uint64_t *)old.address;
}

static void atomics(void)
{
	const uint64_t first = 0x01020304ffffffff, second = 0x1112131415161718;
	struct end a = {}, b = {};

	connect_ends(&a, &b);
	*(uint64_t *)b.bytes = first;
	expect_equal(apply(&a, &b, UMAP_FETCH_ADD, 2, 0), first);
	expect_equal(apply(&a, &b, UMAP_COMPARE_SWAP, second, first), first + 2);
	expect_equal(apply(&a, &b, UMAP_COMPARE_SWAP, second, first + 2), first + 2);
	expect_equal(*(uint64_t *)b.bytes, second);
}

/* The WRITE sends back what the READ before it brings. */
static void fence(void)
{
	const uint32_t size = BUFFER_SIZE / 2;
	struct end a = {}, b = {};
	struct umap_send read, write;
	struct umap_sge local;

	connect_ends(&a, &b);
	fill(b.bytes, size, 1);
	local = part_of(&a, 0, size);
	read = request_for(UMAP_READ, &local, &b);
	read.flags = 0;
	write = request_for(UMAP_WRITE, &local, &b);
	write.flags |= UMAP_FENCE;
	write.remote_address += size;
	expect_done(umap_post_send(a.qp, &read));
	perform(&a, &write);
	expect(is_filled(b.bytes + size, size, 1));
}

/* Both rings are filled to the brim on each lap. The sends wait until the receives come. */
static void full_rings(void)
{
	struct end a = { .attr.max_sends = 3 }, b = {};
	uint32_t depth, number = 0;

	open_end(&a);
	open_end(&b);
	add_qp(&a);
	depth = a.attr.max_sends;
	b.attr.max_recvs = depth;
	connect_ends(&a, &b);
	for (int lap = 0; lap < 10; lap++, number += depth) {
		for (uint32_t i = 0; i < depth; i++)
			send_numbered(&a, number + i, i == depth - 1 ? UMAP_SIGNALED : 0);
		expect_error(umap_post_send(a.qp, &(struct umap_send) {}), EAGAIN);
		for (uint32_t i = 0; i < depth; i++)
			post_numbered_recv(&b, number + i);
		for (uint32_t i = 0; i < depth; i++)
			expect_numbered(&b, number + i);
		expect_completion(a.attr.send_cq, number + depth - 1, UMAP_SUCCESS);
	}
	for (uint32_t i = 0; i < b.attr.max_recvs; i++)
		post_numbered_recv(&b, i);
	expect_error(umap_post_recv(b.qp, 0, NULL, 0), EAGAIN);
}

static void smallest_rings(void)
{
	struct end a = { .attr.max_sends = 1 }, b = { .attr.max_recvs = 1, .cq_entries = 1 };

	connect_ends(&a, &b);
	for (uint32_t number = 0; number < 200; number++) {
		post_numbered_recv(&b, number);
		send_numbered(&a, number, UMAP_SIGNALED);
		expect_completion(a.attr.send_cq, number, UMAP_SUCCESS);
		expect_numbered(&b, number);
	}
}

/* Records, doorbells and CQEs hold only 16 bits of a count. Tavor has no counts. */
static void counters_wrap(void)
{
	const uint32_t batch = 250;
	struct end a = { .attr.max_sends = batch + 1 }, b = { .attr.max_recvs = batch };
	uint32_t total;

	connect_ends(&a, &b);
	total = umap_family(a.device) == MLNX_UMAP_FAMILY_TAVOR ? 4 * batch : UINT16_MAX + batch;
	for (uint32_t number = 0; number < total; number += batch) {
		deliver(&a, &b, number, batch);
		for (uint32_t i = 0; i < batch; i++)
			expect_numbered(&b, number + i);
	}
}

#define THREADS		4
#define THREAD_ADDS	300

/* Any thread may take any completion, but each takes as many as it posts. */
static void *add_ones(void *ends)
{
	struct end *a = ends, *b = a + 1;
	struct umap_sge old = part_of(a, 0, sizeof(uint64_t));
	struct umap_send add = request_for(UMAP_FETCH_ADD, &old, b);

	add.operand = 1;
	for (int i = 0; i < THREAD_ADDS; i++)
		perform(a, &add);
	return NULL;
}

static void threads(void)
{
	struct end ends[2] = { { .attr.max_sends = THREADS } };
	pthread_t adders[THREADS];

	connect_ends(&ends[0], &ends[1]);
	for (int i = 0; i < THREADS; i++)
		expect_equal(pthread_create(&adders[i], NULL, add_ones, ends), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(adders[i], NULL);
	expect_equal(*(uint64_t *)ends[1].bytes, THREADS * THREAD_ADDS);
	expect_empty(ends[0].attr.send_cq);
}

const struct test_case transfer_cases[] = {
	{ "SEND", sends },
	{ "WRITE", writes },
	{ "READ", reads },
	{ "immediate values", immediates },
	{ "gather and scatter lists", lists },
	{ "inline data of each length", inline_data },
	{ "the most inline data", largest_inline },
	{ "atomics", atomics },
	{ "a fence", fence },
	{ "full rings wrap", full_rings },
	{ "the smallest rings wrap", smallest_rings },
	{ "16-bit counters wrap", counters_wrap },
	{ "threads share a QP and a CQ", threads },
	{}
};
