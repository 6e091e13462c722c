// SPDX-License-Identifier: GPL-2.0
/*
 * What may not be mapped or used. A ring can be mapped only once, so these cases leave
 * theirs unmapped, and show at the end that the owner is not refused.
 */
#include "raw.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "end.h"

/* A child reaches these by inheriting them. */
static struct raw owner;
static struct end left, right;

static void create_owner(void)
{
	raw_open(&owner);
	raw_create_queues(&owner);
}

static void expect_owner_maps(void)
{
	for (size_t i = 0; i < owner.num_names; i++)
		raw_unmap(raw_map(owner.fd, owner.names[i]), owner.names[i]);
	raw_unmap(raw_map(owner.fd, doorbell_page(getpid())), doorbell_page(getpid()));
}

static void expect_queues_refused(int fd)
{
	for (size_t i = 0; i < owner.num_names; i++)
		expect_null(raw_map(fd, owner.names[i]), EINVAL);
}

static void wrong_opening(void)
{
	static const struct mlnx_umap_context_in wrong[] = {
		{ MLNX_UMAP_MAGIC, 0 }, { MLNX_UMAP_MAGIC, 1 }, { MLNX_UMAP_MAGIC, 3 },
		{ 0, MLNX_UMAP_IF_VERSION },
	};
	const uint32_t command = IB_USER_VERBS_CMD_GET_CONTEXT;
	struct open_request request[2] = {};
	struct open_reply reply;
	int fd = open_node();

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		request->umap = wrong[i];
		expect_error(RAW_COMMAND(fd, GET_CONTEXT, request, &reply), EINVAL);
	}
	request->umap = (struct mlnx_umap_context_in) { MLNX_UMAP_MAGIC, MLNX_UMAP_IF_VERSION };
	expect_error(raw_command(fd, command, request, sizeof(*request) - 4, &reply, sizeof(reply)),
		     EINVAL);
	expect_error(raw_command(fd, command, request, sizeof(*request) + 4, &reply, sizeof(reply)),
		     EINVAL);
	expect_error(raw_command(fd, command, request, sizeof(*request), &reply, sizeof(reply) - 4),
		     EINVAL);
	expect_null(raw_map(fd, doorbell_page(getpid())), EINVAL);
	expect_done(RAW_COMMAND(fd, GET_CONTEXT, request, &reply));
}

static void wrong_creation(void)
{
	struct ib_uverbs_create_cq request[2] = { { .cqe = 1, .comp_channel = -1 } };
	const uint32_t command = IB_USER_VERBS_CMD_CREATE_CQ;
	struct cq_reply reply;

	raw_open(&owner);
	expect_error(RAW_COMMAND(owner.fd, CREATE_CQ, &request, &reply), EINVAL);
	expect_error(raw_command(owner.fd, command, request, sizeof(*request), &reply,
				 sizeof(reply) - 4), EINVAL);
	expect_done(RAW_COMMAND(owner.fd, CREATE_CQ, request, &reply));
}

static bool is_same(struct name a, struct name b)
{
	return a.offset == b.offset && howmany(a.length, PAGE) == howmany(b.length, PAGE);
}

static void expect_only_known_maps(struct name name)
{
	struct name blueflame = { MLNX_UMAP_OFFSET(getpid(), MLNX_UMAP_BLUEFLAMEPG_RSRC, PAGE), PAGE };
	bool known = is_same(name, doorbell_page(getpid()));

	/* That page depends on the push parameter, and tests/e2e/push.sh tries it both ways. */
	if (owner.family == MLNX_UMAP_FAMILY_HERMON && is_same(name, blueflame))
		return;
	for (size_t i = 0; i < owner.num_names; i++)
		known |= is_same(name, owner.names[i]);
	if (known)
		raw_unmap(raw_map(owner.fd, name), name);
	else
		expect_null(raw_map(owner.fd, name), EINVAL);
}

/* All 256 types, with the key and the length of @name, and with the keys beside it. */
static void try_around(struct name name)
{
	uint64_t key = name.offset / PAGE >> MLNX_UMAP_RSRC_TYPE_SHIFT;
	const uint64_t keys[] = { key, 0, key - 1, key + 1, key + (1ULL << 24), key + (1ULL << 32) };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		for (unsigned int type = 0; type <= MLNX_UMAP_RSRC_TYPE_MASK; type++)
			if (!i || type == (name.offset / PAGE & MLNX_UMAP_RSRC_TYPE_MASK) || !type)
				expect_only_known_maps((struct name) {
					MLNX_UMAP_OFFSET(keys[i], type, PAGE), name.length });
}

static void wrong_offsets(void)
{
	create_owner();
	try_around(doorbell_page(getpid()));
	for (size_t i = 0; i < owner.num_names; i++)
		try_around(owner.names[i]);
	expect_owner_maps();
}

static void try_wrong_shapes(struct name name)
{
	expect_null(raw_map(owner.fd, (struct name) { name.offset, name.length + PAGE }), EINVAL);
	if (name.length > PAGE) {
		expect_null(raw_map(owner.fd, (struct name) { name.offset, PAGE }), EINVAL);
		expect_null(raw_map(owner.fd, (struct name) { name.offset + PAGE, name.length - PAGE }),
			    EINVAL);
	}
	expect_null(mmap(NULL, name.length, PROT_READ | PROT_WRITE, MAP_PRIVATE, owner.fd,
			 name.offset) != MAP_FAILED, EINVAL);
}

static void wrong_shapes(void)
{
	create_owner();
	try_wrong_shapes(doorbell_page(getpid()));
	for (size_t i = 0; i < owner.num_names; i++)
		try_wrong_shapes(owner.names[i]);
	expect_owner_maps();
}

/* Even one page of a ring keeps it from being mapped again. */
static void second_mapping(void)
{
	create_owner();
	for (size_t i = 0; i < RINGS; i++) {
		struct name name = owner.names[i];
		uint8_t *bytes = raw_map(owner.fd, name);

		expect(bytes);
		expect_null(mremap(bytes, name.length, name.length + PAGE, MREMAP_MAYMOVE) !=
			    MAP_FAILED, EFAULT);
		expect_null(raw_map(owner.fd, name), EINVAL);
		expect_done(munmap(bytes + PAGE, name.length - PAGE));
		expect_null(raw_map(owner.fd, name), EINVAL);
		expect_done(munmap(bytes, PAGE));
	}
	expect_owner_maps();
}

static void destroyed_queues(void)
{
	create_owner();
	expect_owner_maps();
	raw_destroy_queues(&owner);
	expect_queues_refused(owner.fd);
}

static void map_as_stranger(void)
{
	struct raw stranger;

	raw_open(&stranger);
	expect_queues_refused(stranger.fd);
	expect_null(raw_map(stranger.fd, doorbell_page(getppid())), EINVAL);
	expect(raw_map(stranger.fd, doorbell_page(getpid())));
}

static void other_process(void)
{
	create_owner();
	expect_equal(run_in_child(map_as_stranger), 0);
	expect_owner_maps();
}

static void other_context(void)
{
	struct ib_uverbs_get_context request = {};
	uint64_t reply[8];
	struct raw second;
	int stock = open_node();

	create_owner();
	raw_open(&second);
	expect_queues_refused(second.fd);
	expect_done(RAW_COMMAND(stock, GET_CONTEXT, &request, &reply));
	expect_queues_refused(stock);
	expect_null(raw_map(stock, doorbell_page(getpid())), EINVAL);
	expect_owner_maps();
}

/* Over a connection of our own, with the parent's region as the source or the target. */
static void write_with_foreign_region(bool as_source, enum umap_status status)
{
	struct end a = {}, b = {};
	struct umap_send send;
	struct umap_sge sge;

	connect_ends(&a, &b);
	sge = part_of(as_source ? &left : &a, 0, NUMBERED_SIZE);
	send = request_for(UMAP_WRITE, &sge, as_source ? &b : &left);
	expect_done(umap_post_send(a.qp, &send));
	expect_completion(a.attr.send_cq, send.id, status);
}

static void use_as_stranger(void)
{
	struct raw stranger;
	void *doorbells;

	write_with_foreign_region(true, UMAP_LOCAL_PROTECTION_ERROR);
	write_with_foreign_region(false, UMAP_REMOTE_ACCESS_ERROR);
	raw_open(&stranger);
	doorbells = raw_map(stranger.fd, doorbell_page(getpid()));
	expect(doorbells);
	ring_nonsense(doorbells, umap_qp_data(left.qp)->mqp_qpnum);
}

static void other_keys(void)
{
	connect_ends(&left, &right);
	fill(left.bytes, BUFFER_SIZE, 1);
	expect_equal(run_in_child(use_as_stranger), 0);
	expect(is_filled(left.bytes, BUFFER_SIZE, 1));
	deliver(&left, &right, 0, 1);
	expect_numbered(&right, 0);
}

static void map_as_child(void)
{
	expect_queues_refused(owner.fd);
	expect_null(raw_map(owner.fd, doorbell_page(getppid())), EINVAL);
	expect_null(raw_map(owner.fd, doorbell_page(getpid())), EINVAL);
}

static void *inherited[ARRAY_SIZE(owner.names) + 1];

static void use_as_child(void)
{
	for (size_t i = 0; i <= owner.num_names; i++)
		expect_error(madvise(inherited[i], PAGE, MADV_NORMAL), ENOMEM);
	expect_error(umap_disconnect(left.qp), EACCES);
}

static void forked_child(void)
{
	create_owner();
	expect_equal(run_in_child(map_as_child), 0);

	for (size_t i = 0; i <= owner.num_names; i++) {
		inherited[i] = raw_map(owner.fd,
				       i < owner.num_names ? owner.names[i] : doorbell_page(getpid()));
		expect_done(madvise(inherited[i], PAGE, MADV_NORMAL));
	}
	connect_ends(&left, &right);
	expect_equal(run_in_child(use_as_child), 0);
	deliver(&left, &right, 0, 1);
	expect_numbered(&right, 0);
}

const struct test_case refusal_cases[] = {
	{ "a wrong revision, magic number or length", wrong_opening },
	{ "driver input, or no room for the reply", wrong_creation },
	{ "each wrong type and key", wrong_offsets },
	{ "a wrong length, a part, or a private mapping", wrong_shapes },
	{ "a second mapping of a ring", second_mapping },
	{ "the offsets of destroyed queues", destroyed_queues },
	{ "another process's offsets", other_process },
	{ "another context's offsets", other_context },
	{ "another process's memory keys and QP number", other_keys },
	{ "a forked child", forked_child },
	{}
};
