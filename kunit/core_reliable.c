// SPDX-License-Identifier: GPL-2.0
/*
 * RC against a model. In each round both sides register a region afresh, send each
 * other a batch of random requests, and have the region invalidated. The model applies
 * each request once, in order, with memcpy(); the link must make no difference.
 */
#include <linux/scatterlist.h>

#include "fake.h"

#define ROUNDS		60
#define BATCH		16
#define MAX_MESSAGE	SZ_8K
#define REGION_PAGES	4
#define REGION_SIZE	(REGION_PAGES * PAGE_SIZE)
#define GAP		8	/* between the parts of a scatter list */
#define SLOT_SIZE	(MAX_MESSAGE + FAKE_SGES * GAP)

struct scenario {
	const char *name;
	bool lossy;
	bool one_device;
	enum ib_mtu mtu;
};

struct request {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
	};
	u32 length;
	u32 offset;			/* into the peer's region */
	struct ib_sge local[FAKE_SGES];
	struct ib_sge landing[FAKE_SGES];
	int num_landing;
};

/* All that a side's requests may change, but for the region: one slot for each. */
struct slots {
	u8 local[BATCH][SLOT_SIZE];
	u8 landing[BATCH][SLOT_SIZE];
};

/* A requester, with the region at its peer that it alone uses. */
struct side {
	struct kunit *test;
	struct rnd_state *random;
	u32 mtu;
	struct fake_qp *qp;
	struct fake_qp *peer;
	struct ib_mr *mr;
	u8 *pages[REGION_PAGES];	/* in the region's order */
	u32 region_start;		/* into the first of them */
	u8 *region_model;
	struct slots *slots;
	struct slots *slots_model;
	struct request batch[BATCH];
	int count;
};

static bool is_atomic(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_ATOMIC_CMP_AND_SWP || opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
}

static bool is_send(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_SEND || opcode == IB_WR_SEND_WITH_IMM ||
	       opcode == IB_WR_SEND_WITH_INV;
}

static bool needs_receive(enum ib_wr_opcode opcode)
{
	return is_send(opcode) || opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

static u32 random_length(struct side *side)
{
	u32 packets = seeded_below(side->random, MAX_MESSAGE / side->mtu);

	switch (seeded_below(side->random, 4)) {
	case 0:
		return seeded_below(side->random, 8);
	case 1:
		return seeded_below(side->random, FAKE_INLINE + 1);
	case 2:
		return max_t(int, packets * side->mtu + seeded_below(side->random, 3) - 1, 0);
	default:
		return seeded_below(side->random, MAX_MESSAGE + 1);
	}
}

/* Return: into how many parts, some perhaps empty, it has cut @length bytes of @slot. */
static int random_list(struct side *side, struct ib_sge *list, u8 *slot, u32 length, u32 lkey)
{
	int count = 1 + seeded_below(side->random, FAKE_SGES);

	for (int i = 0; i < count; i++) {
		u32 part = i == count - 1 ? length : seeded_below(side->random, length + 1);

		list[i] = (struct ib_sge) { (uintptr_t)slot, part, lkey };
		slot += part + GAP;
		length -= part;
	}
	return count;
}

/* Copy between @bytes and the model of what @list names. */
static void model_copy(struct side *side, const struct ib_sge *list, u8 *bytes, u32 length,
		       bool scatter)
{
	for (; length; list++) {
		u8 *slot = (u8 *)side->slots_model + (list->addr - (uintptr_t)side->slots);
		u32 part = min(length, list->length);

		memcpy(scatter ? slot : bytes, scatter ? bytes : slot, part);
		bytes += part;
		length -= part;
	}
}

static void model_apply(struct side *side, struct request *request)
{
	u8 *target = side->region_model + side->region_start + request->offset;
	enum ib_wr_opcode opcode = request->wr.opcode;
	u8 *message = side->region_model + REGION_SIZE;

	if (is_send(opcode)) {
		model_copy(side, request->local, message, request->length, false);
		model_copy(side, request->landing, message, request->length, true);
		return;
	}
	model_copy(side, request->local, target, request->length,
		   opcode == IB_WR_RDMA_READ || is_atomic(opcode));
	if (opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
		*(u64 *)target += request->atomic.compare_add;
	else if (is_atomic(opcode) && *(u64 *)target == request->atomic.compare_add)
		*(u64 *)target = request->atomic.swap;
}

/* A READ may be replayed, so without a fence it may see what a later request has done. */
static bool needs_fence(const struct side *side, const struct request *request)
{
	for (const struct request *read = side->batch; read < request; read++) {
		if (read->wr.opcode != IB_WR_RDMA_READ || request->wr.opcode == IB_WR_RDMA_READ)
			continue;
		if (request->wr.opcode == IB_WR_SEND_WITH_INV ||
		    (request->offset < read->offset + read->length &&
		     read->offset < request->offset + request->length))
			return true;
	}
	return false;
}

static void aim(struct side *side, struct request *request)
{
	u32 room = side->mr->length - request->length;
	u64 *word;

	if (!is_atomic(request->wr.opcode)) {
		request->offset = seeded_below(side->random, room + 1);
		request->rdma.remote_addr = side->mr->iova + request->offset;
		request->rdma.rkey = side->mr->rkey;
		return;
	}
	/* Few words, so that atomics meet each other. */
	request->offset = sizeof(u64) * seeded_below(side->random, 4);
	word = (u64 *)(side->region_model + side->region_start + request->offset);
	request->atomic.remote_addr = side->mr->iova + request->offset;
	request->atomic.rkey = side->mr->rkey;
	request->atomic.compare_add = *word + seeded_below(side->random, 2);
	request->atomic.swap = seeded_u64(side->random);
}

static void plan_request(struct side *side, int index, enum ib_wr_opcode opcode)
{
	struct request *request = &side->batch[index];
	struct ib_send_wr *wr = &request->wr;

	memset(request, 0, sizeof(*request));
	request->length = is_atomic(opcode) ? sizeof(u64) : random_length(side);
	wr->wr_id = index;
	wr->opcode = opcode;
	wr->sg_list = request->local;
	wr->num_sge = random_list(side, request->local, side->slots->local[index], request->length,
				  side->qp->device->pd->local_dma_lkey);
	if (opcode == IB_WR_SEND_WITH_INV)
		wr->ex.invalidate_rkey = side->mr->rkey;
	else
		wr->ex.imm_data = cpu_to_be32(prandom_u32_state(side->random));
	if (is_send(opcode))
		request->num_landing =
			random_list(side, request->landing, side->slots->landing[index],
				    request->length +
				    seeded_below(side->random, MAX_MESSAGE - request->length + 1),
				    side->peer->device->pd->local_dma_lkey);
	else
		aim(side, request);

	if (index == side->count - 1 || seeded_one_in(side->random, 2))
		wr->send_flags |= IB_SEND_SIGNALED;
	if (needs_fence(side, request))
		wr->send_flags |= IB_SEND_FENCE;
	if (request->length <= FAKE_INLINE && opcode != IB_WR_RDMA_READ && !is_atomic(opcode) &&
	    seeded_one_in(side->random, 2))
		wr->send_flags |= IB_SEND_INLINE;
	model_apply(side, request);
}

static void plan_batch(struct side *side)
{
	static const enum ib_wr_opcode opcodes[] = {
		IB_WR_SEND, IB_WR_SEND_WITH_IMM, IB_WR_RDMA_WRITE, IB_WR_RDMA_WRITE_WITH_IMM,
		IB_WR_RDMA_READ, IB_WR_RDMA_READ, IB_WR_ATOMIC_CMP_AND_SWP,
		IB_WR_ATOMIC_FETCH_AND_ADD,
	};

	prandom_bytes_state(side->random, side->slots, sizeof(*side->slots));
	memcpy(side->slots_model, side->slots, sizeof(*side->slots));
	side->count = 1 + seeded_below(side->random, BATCH);
	for (int i = 0; i < side->count; i++) {
		enum ib_wr_opcode opcode = opcodes[seeded_below(side->random, ARRAY_SIZE(opcodes))];

		if (i == side->count - 1 && seeded_one_in(side->random, 2))
			opcode = IB_WR_SEND_WITH_INV;
		plan_request(side, i, opcode);
	}
}

/* The same pages in another order, at another address, under another key. */
static void register_region(struct side *side)
{
	struct ib_reg_wr reg = { .wr.opcode = IB_WR_REG_MR, .access = FAKE_ALL_ACCESS };
	u32 other = seeded_below(side->random, REGION_PAGES);
	struct scatterlist sg[REGION_PAGES];

	swap(side->pages[0], side->pages[other]);
	side->region_start = sizeof(u64) * seeded_below(side->random, PAGE_SIZE / sizeof(u64));
	sg_init_table(sg, REGION_PAGES);
	for (int i = 0; i < REGION_PAGES; i++) {
		u32 skipped = i ? 0 : side->region_start;

		prandom_bytes_state(side->random, side->pages[i], PAGE_SIZE);
		memcpy(side->region_model + i * PAGE_SIZE, side->pages[i], PAGE_SIZE);
		sg_set_buf(&sg[i], side->pages[i] + skipped, PAGE_SIZE - skipped);
	}
	KUNIT_ASSERT_EQ(side->test, ib_dma_map_sg(side->mr->device, sg, REGION_PAGES,
						  DMA_BIDIRECTIONAL), REGION_PAGES);
	KUNIT_ASSERT_EQ(side->test, ib_map_mr_sg(side->mr, sg, REGION_PAGES, NULL, PAGE_SIZE),
			REGION_PAGES);
	side->mr->iova = (u64)prandom_u32_state(side->random) << 31 | side->region_start;
	ib_update_fast_reg_key(side->mr, ib_inc_rkey(side->mr->rkey));
	reg.mr = side->mr;
	reg.key = side->mr->rkey;
	KUNIT_ASSERT_EQ(side->test, fake_execute(side->peer, &reg.wr), IB_WC_SUCCESS);
}

static void post_receives(struct side *side)
{
	for (int i = 0; i < side->count; i++)
		if (needs_receive(side->batch[i].wr.opcode))
			fake_post_recv(side->peer, i, side->batch[i].landing,
				       side->batch[i].num_landing);
}

static void post_batch(struct side *side)
{
	bool receiver_is_late = seeded_one_in(side->random, 4);

	if (!receiver_is_late)
		post_receives(side);
	for (int i = 0; i < side->count; i++)
		fake_post(side->qp, &side->batch[i].wr);
	if (receiver_is_late) {
		usleep_range(500, 1000);
		post_receives(side);
	}
}

static void check_send(struct side *side, const struct request *request)
{
	static const enum ib_wc_opcode completions[] = {
		[IB_WR_RDMA_WRITE] = IB_WC_RDMA_WRITE,
		[IB_WR_RDMA_WRITE_WITH_IMM] = IB_WC_RDMA_WRITE,
		[IB_WR_RDMA_READ] = IB_WC_RDMA_READ,
		[IB_WR_ATOMIC_CMP_AND_SWP] = IB_WC_COMP_SWAP,
		[IB_WR_ATOMIC_FETCH_AND_ADD] = IB_WC_FETCH_ADD,
		[IB_WR_SEND] = IB_WC_SEND,
		[IB_WR_SEND_WITH_IMM] = IB_WC_SEND,
		[IB_WR_SEND_WITH_INV] = IB_WC_SEND,
	};
	struct ib_wc wc = fake_await(side->test, side->qp->send_cq);

	KUNIT_ASSERT_EQ(side->test, wc.status, IB_WC_SUCCESS);
	KUNIT_ASSERT_EQ(side->test, wc.wr_id, request->wr.wr_id);
	KUNIT_ASSERT_EQ(side->test, wc.opcode, completions[request->wr.opcode]);
	if (wc.opcode != IB_WC_SEND && wc.opcode != IB_WC_RDMA_WRITE)
		KUNIT_ASSERT_EQ(side->test, wc.byte_len, request->length);
}

static void check_receive(struct side *side, const struct request *request)
{
	struct ib_wc wc = fake_await(side->test, side->peer->recv_cq);
	enum ib_wr_opcode opcode = request->wr.opcode;
	int flags = opcode == IB_WR_SEND ? 0 :
		    opcode == IB_WR_SEND_WITH_INV ? IB_WC_WITH_INVALIDATE : IB_WC_WITH_IMM;

	KUNIT_ASSERT_EQ(side->test, wc.status, IB_WC_SUCCESS);
	KUNIT_ASSERT_EQ(side->test, wc.wr_id, request->wr.wr_id);
	KUNIT_ASSERT_EQ(side->test, wc.opcode,
			is_send(opcode) ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM);
	KUNIT_ASSERT_EQ(side->test, wc.byte_len, request->length);
	KUNIT_ASSERT_EQ(side->test, wc.wc_flags & (IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE), flags);
	if (flags)
		KUNIT_ASSERT_EQ(side->test, wc.ex.invalidate_rkey, request->wr.ex.invalidate_rkey);
}

static void check_batch(struct side *side)
{
	struct ib_wc wc;

	for (int i = 0; i < side->count; i++)
		if (side->batch[i].wr.send_flags & IB_SEND_SIGNALED)
			check_send(side, &side->batch[i]);
	for (int i = 0; i < side->count; i++)
		if (needs_receive(side->batch[i].wr.opcode))
			check_receive(side, &side->batch[i]);
	KUNIT_ASSERT_EQ(side->test, ib_poll_cq(side->qp->send_cq, 1, &wc), 0);
	KUNIT_ASSERT_EQ(side->test, ib_poll_cq(side->peer->recv_cq, 1, &wc), 0);

	KUNIT_ASSERT_EQ(side->test, memcmp(side->slots, side->slots_model, sizeof(*side->slots)),
			0);
	for (int i = 0; i < REGION_PAGES; i++)
		KUNIT_ASSERT_EQ(
			side->test,
			memcmp(side->pages[i], side->region_model + i * PAGE_SIZE, PAGE_SIZE), 0);
}

/* If this or the peer's SEND_WITH_INV did nothing, the next registration would fail. */
static void invalidate_region(struct side *side)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = side->mr->rkey };

	if (side->batch[side->count - 1].wr.opcode != IB_WR_SEND_WITH_INV)
		KUNIT_ASSERT_EQ(side->test, fake_execute(side->peer, &wr), IB_WC_SUCCESS);
}

static void *allocate(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

static struct side *new_side(struct kunit *test, struct fake_device *device,
			     struct fake_device *peer)
{
	struct side *side = allocate(test, sizeof(*side));

	side->test = test;
	side->slots = allocate(test, sizeof(*side->slots));
	side->slots_model = allocate(test, sizeof(*side->slots));
	/* A message in transit is kept after the region. */
	side->region_model = allocate(test, REGION_SIZE + MAX_MESSAGE);
	for (int i = 0; i < REGION_PAGES; i++)
		side->pages[i] = allocate(test, PAGE_SIZE);
	side->mr = fake_keep_mr(test, ib_alloc_mr(peer->pd, IB_MR_TYPE_MEM_REG, REGION_PAGES));
	return side;
}

static void check_stale_key(struct side *side)
{
	struct ib_sge sge = { (uintptr_t)side->slots, 8, side->qp->device->pd->local_dma_lkey };
	struct ib_rdma_wr read = {
		.wr = { .opcode = IB_WR_RDMA_READ, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = side->mr->iova,
		.rkey = side->mr->rkey,
	};

	KUNIT_EXPECT_EQ(side->test, fake_execute(side->qp, &read.wr), IB_WC_REM_ACCESS_ERR);
}

static void run_round(struct side *const *sides)
{
	static void (*const phases[])(struct side *side) = {
		register_region, plan_batch, post_batch, check_batch, invalidate_region,
	};

	for (int i = 0; i < ARRAY_SIZE(phases); i++) {
		phases[i](sides[0]);
		phases[i](sides[1]);
	}
}

static void matches_the_model(struct kunit *test)
{
	const struct scenario *scenario = test->param_value;
	struct fake_net *net = fake_net_new(test);
	struct fake_device *a = &net->devices[0], *b = &net->devices[!scenario->one_device];
	struct side *const sides[] = { new_side(test, a, b), new_side(test, b, a) };
	struct rnd_state random;

	seeded_init(test, &random);
	sides[0]->qp = fake_qp_new(a, IB_QPT_RC);
	sides[1]->qp = fake_qp_new(b, IB_QPT_RC);
	for (int i = 0; i < 2; i++) {
		sides[i]->random = &random;
		sides[i]->mtu = ib_mtu_enum_to_int(scenario->mtu);
		sides[i]->peer = sides[!i]->qp;
	}
	/* The sequence numbers wrap within the first rounds. */
	fake_connect(sides[0]->qp, sides[1]->qp, scenario->mtu,
		     BIT(24) - 1 - seeded_below(&random, 100));

	lossy_link_set(net->link, scenario->lossy);
	for (int round = 0; round < ROUNDS; round++)
		run_round(sides);
	lossy_link_set(net->link, false);
	check_stale_key(sides[0]);

	KUNIT_EXPECT_EQ(test, !net->link->packets, scenario->one_device);
	for (int fault = 0; fault < LINK_FAULTS; fault++)
		KUNIT_EXPECT_EQ(test, !!net->link->committed[fault], scenario->lossy);
}

static const struct scenario scenarios[] = {
	{ "one device", .one_device = true, .mtu = IB_MTU_1024 },
	{ "faultless link", .mtu = IB_MTU_512 },
	{ "lossy link, MTU 256", .lossy = true, .mtu = IB_MTU_256 },
	{ "lossy link, MTU 4096", .lossy = true, .mtu = IB_MTU_4096 },
};

KUNIT_ARRAY_PARAM_DESC(scenario, scenarios, name);

static struct kunit_case reliable_cases[] = {
	KUNIT_CASE_PARAM_ATTR(matches_the_model, scenario_gen_params, { KUNIT_SPEED_SLOW }),
	{}
};

static struct kunit_suite reliable_suite = {
	.name = "softhca_reliable",
	.test_cases = reliable_cases,
};

kunit_test_suite(reliable_suite);
