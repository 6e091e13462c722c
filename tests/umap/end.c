// SPDX-License-Identifier: GPL-2.0
#include "end.h"

#define DEFAULT_DEPTH	16
#define NAP_US		50

void open_end(struct end *end)
{
	end->device = umap_open(device_name);
	expect(end->device);
	end->bytes = calloc(1, BUFFER_SIZE);
	expect(end->bytes);
	end->region = umap_register(end->device, end->bytes, BUFFER_SIZE, ALL_ACCESS);
	expect(end->region);
	end->attr.send_cq = umap_create_cq(end->device, CQ_ENTRIES, UMAP_CQ_EVENTS);
	end->attr.recv_cq = umap_create_cq(end->device, end->cq_entries ?: CQ_ENTRIES,
					   UMAP_CQ_EVENTS);
	expect(end->attr.send_cq && end->attr.recv_cq);
}

void add_qp(struct end *end)
{
	end->attr.max_sends = end->attr.max_sends ?: DEFAULT_DEPTH;
	end->attr.max_recvs = end->attr.max_recvs ?: DEFAULT_DEPTH;
	end->attr.gid_index = gid_index;
	end->attr.context = end;
	end->qp = umap_create_qp(end->device, &end->attr);
	expect(end->qp);
}

void join(struct end *a, struct end *b, const struct umap_path *path)
{
	struct umap_address of_a, of_b;

	expect_done(umap_qp_address(a->qp, &of_a));
	expect_done(umap_qp_address(b->qp, &of_b));
	expect_done(umap_connect(a->qp, &of_b, path));
	expect_done(umap_connect(b->qp, &of_a, path));
}

void connect_ends(struct end *a, struct end *b)
{
	if (!a->device)
		open_end(a);
	if (!b->device)
		open_end(b);
	add_qp(a);
	add_qp(b);
	join(a, b, NULL);
}

struct umap_sge part_of(const struct end *end, size_t offset, uint32_t length)
{
	return (struct umap_sge) { end->bytes + offset, length, umap_lkey(end->region) };
}

struct umap_send request_for(enum umap_opcode opcode, const struct umap_sge *sge,
			     const struct end *peer)
{
	return (struct umap_send) {
		.id = UINT64_MAX - opcode,
		.opcode = opcode,
		.flags = UMAP_SIGNALED,
		.sges = sge,
		.num_sges = !!sge,
		.remote_address = (uintptr_t)peer->bytes,
		.rkey = umap_rkey(peer->region),
	};
}

struct umap_completion await(struct umap_cq *cq)
{
	struct umap_completion completion;
	int taken;

	while (!(taken = umap_poll_cq(cq, &completion, 1)))
		usleep(NAP_US);
	expect_equal(taken, 1);
	return completion;
}

struct umap_completion expect_completion(struct umap_cq *cq, uint64_t id, enum umap_status status)
{
	struct umap_completion completion = await(cq);

	expect_equal(completion.status, status);
	expect_equal(completion.id, id);
	return completion;
}

void expect_empty(struct umap_cq *cq)
{
	struct umap_completion completion;

	expect_equal(umap_poll_cq(cq, &completion, 1), 0);
}

struct umap_event expect_event(const struct end *end, enum umap_event_type type)
{
	struct umap_event event;

	expect_equal(umap_wait_event(end->device, &event, -1), 1);
	expect_equal(event.type, type);
	return event;
}

struct umap_completion perform(const struct end *end, const struct umap_send *send)
{
	struct umap_completion completion;

	expect_done(umap_post_send(end->qp, send));
	completion = expect_completion(end->attr.send_cq, send->id, UMAP_SUCCESS);
	expect_equal(completion.opcode, send->opcode);
	expect(completion.qp == end->qp);
	return completion;
}

void settle(const struct end *end, const struct end *peer)
{
	struct umap_send nothing = request_for(UMAP_WRITE, NULL, peer);

	perform(end, &nothing);
}

struct umap_sge numbered_place(const struct end *end, uint32_t number)
{
	return part_of(end, number % NUMBERED_PLACES * NUMBERED_SIZE, NUMBERED_SIZE);
}

void post_numbered_recv(const struct end *end, uint32_t number)
{
	struct umap_sge sge = numbered_place(end, number);

	if (end->attr.srq)
		expect_done(umap_post_srq_recv(end->attr.srq, number, &sge, 1));
	else
		expect_done(umap_post_recv(end->qp, number, &sge, 1));
}

void send_numbered(const struct end *end, uint32_t number, uint32_t flags)
{
	struct umap_sge sge = numbered_place(end, number);
	struct umap_send send = { .id = number, .flags = flags, .sges = &sge, .num_sges = 1 };

	fill(sge.address, sge.length, number);
	expect_done(umap_post_send(end->qp, &send));
}

void expect_numbered(const struct end *end, uint32_t number)
{
	struct umap_completion got = expect_completion(end->attr.recv_cq, number, UMAP_SUCCESS);

	expect(got.qp == end->qp);
	expect_equal(got.opcode, UMAP_RECV);
	expect_equal(got.length, NUMBERED_SIZE);
	expect(is_filled(numbered_place(end, number).address, NUMBERED_SIZE, number));
}

void deliver(const struct end *from, const struct end *to, uint32_t first, uint32_t count)
{
	for (uint32_t number = first; number < first + count; number++) {
		post_numbered_recv(to, number);
		send_numbered(from, number, 0);
	}
	settle(from, to);
}
