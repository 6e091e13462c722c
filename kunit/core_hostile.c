// SPDX-License-Identifier: GPL-2.0
/* Packets that an honest peer on a good network would never send. */
#include <linux/rtnetlink.h>

#include "fake.h"

#define CONNECTIONS	300
#define REQUESTS	8
#define SIZE		1024
#define GUARD		0xa5

/* Only @inside is ever named by a key or a request. */
struct guarded {
	u8 before[2 * PAGE_SIZE];
	u8 inside[SIZE];
	u8 after[2 * PAGE_SIZE];
};

struct scene {
	struct kunit *test;
	struct fake_net *net;
	struct fake_qp *near;
	struct fake_qp *far;
	struct rnd_state random;
	u32 rkey;
	struct guarded local, landing, region;
};

static struct scene *new_scene(struct kunit *test, enum ib_qp_type type)
{
	struct scene *s = kunit_kmalloc(test, sizeof(*s), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, s);
	memset(s, GUARD, sizeof(*s));
	s->test = test;
	s->net = fake_net_new(test);
	s->near = fake_qp_new(&s->net->devices[0], type);
	s->far = fake_qp_new(&s->net->devices[1], type);
	fake_connect(s->near, s->far, IB_MTU_256, 0);
	if (type == IB_QPT_RC)
		s->rkey = fake_register(s->far, s->region.inside, SIZE);
	memset(s->local.inside, 0, SIZE);
	memset(s->region.inside, 1, SIZE);
	return s;
}

static struct ib_sge list_of(const struct fake_qp *qp, void *bytes, u32 length)
{
	return (struct ib_sge) { (uintptr_t)bytes, length, qp->device->pd->local_dma_lkey };
}

static void a_late_duplicate_read_is_harmless(struct kunit *test)
{
	struct scene *s = new_scene(test, IB_QPT_RC);
	struct ib_send_wr invalidate = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = s->rkey };
	struct ib_sge sge = list_of(s->near, s->local.inside, SIZE);
	struct ib_rdma_wr read = {
		.wr = { .opcode = IB_WR_RDMA_READ, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = (uintptr_t)s->region.inside,
		.rkey = s->rkey,
	};

	KUNIT_ASSERT_EQ(test, fake_execute(s->near, &read.wr), IB_WC_SUCCESS);
	KUNIT_ASSERT_EQ(test, fake_execute(s->far, &invalidate), IB_WC_SUCCESS);
	lossy_link_repeat_first(s->net->link);
	sge.length = 0;
	KUNIT_EXPECT_EQ(test, fake_execute(s->near, &read.wr), IB_WC_SUCCESS);
}

static void a_datagram_beyond_the_mtu_is_dropped(struct kunit *test)
{
	struct scene *s = new_scene(test, IB_QPT_UD);
	struct rdma_ah_attr path = fake_path(s->near->device, s->far->device);
	struct ib_sge to = list_of(s->far, s->landing.inside, sizeof(struct ib_grh) + SIZE);
	struct ib_sge from = list_of(s->near, s->local.inside, SIZE + 1);
	struct ib_ud_wr send = {
		.wr = { .opcode = IB_WR_SEND, .sg_list = &from, .num_sge = 1 },
		.ah = rdma_create_ah(s->near->device->pd, &path, RDMA_CREATE_AH_SLEEPABLE),
		.remote_qpn = s->far->qp->qp_num,
		.remote_qkey = FAKE_QKEY,
	};
	struct ib_wc wc;

	fake_defer(test, fake_ah_free, send.ah);
	rtnl_lock();
	KUNIT_EXPECT_EQ(test, dev_set_mtu(s->net->link->ends[1], ETH_DATA_LEN), 0);
	rtnl_unlock();
	fake_post_recv(s->far, 0, &to, 1);
	KUNIT_ASSERT_EQ(test, fake_execute(s->near, &send.wr), IB_WC_SUCCESS);
	from.length--;
	KUNIT_ASSERT_EQ(test, fake_execute(s->near, &send.wr), IB_WC_SUCCESS);
	wc = fake_await(test, s->far->recv_cq);
	KUNIT_EXPECT_EQ(test, wc.status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.byte_len, to.length);
}

static void post_random_request(struct scene *s, u64 id)
{
	static const enum ib_wr_opcode opcodes[] = {
		IB_WR_SEND, IB_WR_RDMA_WRITE, IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_RDMA_READ,
		IB_WR_ATOMIC_FETCH_AND_ADD,
	};
	enum ib_wr_opcode opcode = opcodes[seeded_below(&s->random, ARRAY_SIZE(opcodes))];
	bool is_atomic = opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
	u32 length = is_atomic ? sizeof(u64) : seeded_below(&s->random, SIZE + 1);
	/* Each ends at a guard. */
	struct ib_sge sge = list_of(s->near, s->local.after - length, length);
	u64 address = (uintptr_t)s->region.after - length;
	struct ib_send_wr wr = {
		.wr_id = id,
		.opcode = opcode,
		.sg_list = &sge,
		.num_sge = 1,
		.send_flags = IB_SEND_SIGNALED,
	};
	struct ib_atomic_wr atomic = { wr, address, .compare_add = 1, .rkey = s->rkey };
	struct ib_rdma_wr rdma = { wr, address, s->rkey };

	fake_post(s->near, is_atomic ? &atomic.wr : &rdma.wr);
}

/* Return: whether all succeeded. */
static bool expect_each_once(struct scene *s, struct ib_cq *cq)
{
	bool failed = false;
	struct ib_wc wc;

	for (int id = 0; id < REQUESTS; id++) {
		wc = fake_await(s->test, cq);
		KUNIT_ASSERT_EQ(s->test, wc.wr_id, id);
		if (failed)
			KUNIT_ASSERT_EQ(s->test, wc.status, IB_WC_WR_FLUSH_ERR);
		failed |= wc.status != IB_WC_SUCCESS;
	}
	KUNIT_ASSERT_EQ(s->test, ib_poll_cq(cq, 1, &wc), 0);
	return !failed;
}

static void expect_guards(struct kunit *test, const struct guarded *buffer)
{
	KUNIT_ASSERT_NULL(test, memchr_inv(buffer->before, GUARD, sizeof(buffer->before)));
	KUNIT_ASSERT_NULL(test, memchr_inv(buffer->after, GUARD, sizeof(buffer->after)));
}

/* Forged opcodes can use up the receives, so waiting for one must end too. */
static void connect_impatiently(struct scene *s, u32 psn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_SQD, .rnr_retry = 1, .retry_cnt = 1 };

	fake_connect(s->near, s->far, IB_MTU_256, psn);
	KUNIT_ASSERT_EQ(s->test, ib_modify_qp(s->near->qp, &attr, IB_QP_STATE), 0);
	KUNIT_ASSERT_EQ(s->test, ib_modify_qp(s->near->qp, &attr, IB_QP_STATE | IB_QP_RNR_RETRY |
					      IB_QP_RETRY_CNT), 0);
	attr.qp_state = IB_QPS_RTS;
	KUNIT_ASSERT_EQ(s->test, ib_modify_qp(s->near->qp, &attr, IB_QP_STATE), 0);
}

/* Whatever the headers say, each request completes once and nothing else is written. */
static void forged_headers(struct kunit *test)
{
	struct scene *s = new_scene(test, IB_QPT_RC);
	struct ib_sge landing = list_of(s->far, s->landing.inside, SIZE);
	struct ib_qp_attr error = { .qp_state = IB_QPS_ERR };
	u32 survivors = 0;

	seeded_init(test, &s->random);
	s->net->link->forges = true;
	for (int i = 0; i < CONNECTIONS; i++) {
		connect_impatiently(s, seeded_below(&s->random, BIT(24)));
		for (int id = 0; id < REQUESTS; id++)
			fake_post_recv(s->far, id, &landing, 1);
		for (int id = 0; id < REQUESTS; id++)
			post_random_request(s, id);
		survivors += expect_each_once(s, s->near->send_cq);
		KUNIT_ASSERT_EQ(test, ib_modify_qp(s->far->qp, &error, IB_QP_STATE), 0);
		expect_each_once(s, s->far->recv_cq);
		expect_guards(test, &s->local);
		expect_guards(test, &s->landing);
		expect_guards(test, &s->region);
	}
	kunit_info(test, "%u of %u connections survived\n", survivors, CONNECTIONS);
	KUNIT_EXPECT_TRUE(test, survivors && survivors < CONNECTIONS);
}

static struct kunit_case hostile_cases[] = {
	KUNIT_CASE(a_late_duplicate_read_is_harmless),
	KUNIT_CASE(a_datagram_beyond_the_mtu_is_dropped),
	KUNIT_CASE_SLOW(forged_headers),
	{}
};

static struct kunit_suite hostile_suite = {
	.name = "softhca_hostile",
	.test_cases = hostile_cases,
};

kunit_test_suite(hostile_suite);
