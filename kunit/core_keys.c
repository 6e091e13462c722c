// SPDX-License-Identifier: GPL-2.0
/* Memory keys: what regions and windows grant, and to whom. */
#include "fake.h"
#include "mem/mkey.h"
#include "verbs/verbs.h"

#define MAPPED		(4 * PAGE_SIZE)
#define START		100
#define LENGTH		(2 * PAGE_SIZE)
#define IOVA		0x70000064
#define CAN_READ	IB_ACCESS_REMOTE_READ
#define CAN_WRITE	IB_ACCESS_REMOTE_WRITE

/* A QP's pass calls the functions under test with softirqs off. */
DEFINE_LOCK_GUARD_0(softirqs_off, local_bh_disable(), local_bh_enable())

struct scene {
	struct fake_device *device;
	struct fake_qp *fake;
	struct softhca_qp *qp;
	struct softhca_qp *other_qp;
	u8 __user *user;
	u8 pattern[MAPPED];
	u8 bytes[MAPPED];
};

static int set_scene(struct kunit *test)
{
	struct scene *s = kunit_kzalloc(test, sizeof(*s), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, s);
	for (size_t i = 0; i < MAPPED; i++)
		s->pattern[i] = 1 + i % 251;
	s->user = (u8 __user *)fake_user_memory(test, MAPPED);
	KUNIT_ASSERT_EQ(test, copy_to_user(s->user, s->pattern, MAPPED), 0);
	s->device = &fake_net_new(test)->devices[0];
	s->fake = fake_qp_new(s->device, IB_QPT_RC);
	s->qp = &to_sqp(s->fake->qp)->qp;
	s->other_qp = &to_sqp(fake_qp_new(s->device, IB_QPT_RC)->qp)->qp;
	test->priv = s;
	return 0;
}

static struct ib_mr *try_region(struct scene *s, struct ib_pd *pd, u64 iova, int access)
{
	return ib_reg_user_mr(pd, (uintptr_t)s->user + START, LENGTH, iova, access);
}

static struct ib_mr *region(struct scene *s, int access)
{
	return fake_keep_mr(s->device->test, try_region(s, s->device->pd, IOVA, access));
}

static struct ib_mw *window(struct scene *s, enum ib_mw_type type)
{
	struct ib_mw *mw = fake_mw_alloc(s->device->pd, type);

	fake_defer(s->device->test, fake_mw_free, mw);
	return mw;
}

/* Return: whether @qp has @access to the range, which is then copied to s->bytes. */
static bool reaches_as(struct scene *s, struct softhca_qp *qp, u32 key, u64 address, u32 length,
		       int access)
{
	struct ib_sge sge = { address, length, key };
	struct softhca_sgl to = { .bytes = s->bytes };
	struct softhca_sgl from = {
		.sge = &sge, .num_sge = 1, .access = access, .qp = qp, .pd = qp->pd,
	};

	guard(softirqs_off)();
	return softhca_copy(&to, &from, min_t(u32, length, MAPPED)) == SOFTHCA_COPIED;
}

static bool reaches(struct scene *s, u32 key, u64 address, u32 length, int access)
{
	return reaches_as(s, s->qp, key, address, length, access);
}

static bool bind(struct scene *s, struct ib_mw *mw, struct ib_mr *mr, u64 address, u64 length,
		 int access)
{
	struct softhca_send wr = {
		.bind = { address, length, ib_inc_rkey(mw->rkey), mr->lkey, access, mw->type },
	};

	guard(softirqs_off)();
	if (!softhca_mw_bind(s->qp, &wr))
		return false;
	mw->rkey = wr.bind.rkey;
	return true;
}

static bool invalidate(struct softhca_qp *qp, u32 key)
{
	guard(softirqs_off)();
	return softhca_mkey_invalidate(qp, qp->pd, key);
}

static void a_region_grants_its_range(struct kunit *test)
{
	struct scene *s = test->priv;
	u32 key = region(s, CAN_READ)->rkey;

	KUNIT_EXPECT_TRUE(test, reaches(s, key, IOVA, LENGTH, CAN_READ));
	KUNIT_EXPECT_MEMEQ(test, s->bytes, s->pattern + START, LENGTH);
	KUNIT_EXPECT_TRUE(test, reaches(s, key, IOVA + LENGTH - 1, 1, 0));
	KUNIT_EXPECT_EQ(test, s->bytes[0], s->pattern[START + LENGTH - 1]);

	KUNIT_EXPECT_FALSE(test, reaches(s, key, IOVA - 1, 1, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, key, IOVA + 1, LENGTH, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, key, IOVA + 8, U32_MAX, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, key, U64_MAX, IOVA + 2, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, key ^ 1, IOVA, 1, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, key, IOVA, 1, CAN_WRITE));
	KUNIT_EXPECT_FALSE(test, reaches(s, key, IOVA, 1, IB_ACCESS_LOCAL_WRITE));
	KUNIT_EXPECT_FALSE(test, invalidate(s->qp, key));
	KUNIT_EXPECT_EQ(test, PTR_ERR(try_region(s, s->device->pd, U64_MAX - 8, 0)), -EINVAL);
}

static void keys_belong_to_their_pd(struct kunit *test)
{
	struct scene *s = test->priv;
	struct ib_pd *other = fake_pd_new(s->device);
	struct ib_mr *mr = fake_keep_mr(test, try_region(s, other, IOVA, IB_ACCESS_MW_BIND));
	u64 kernel = (uintptr_t)s->pattern;

	KUNIT_EXPECT_FALSE(test, reaches(s, mr->lkey, IOVA, 1, 0));
	KUNIT_EXPECT_FALSE(test, bind(s, window(s, IB_MW_TYPE_1), mr, IOVA, 1, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, other->local_dma_lkey, kernel, 1, 0));
	KUNIT_EXPECT_TRUE(test, reaches(s, s->device->pd->local_dma_lkey, kernel, 1, 0));
	KUNIT_EXPECT_FALSE(test, reaches(s, s->device->pd->local_dma_lkey, kernel, 1, CAN_READ));
}

static void a_deregistered_key_is_dead(struct kunit *test)
{
	struct scene *s = test->priv;
	struct ib_mr *mr = try_region(s, s->device->pd, IOVA, CAN_READ);
	u32 key;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	key = mr->rkey;
	KUNIT_ASSERT_EQ(test, ib_dereg_mr(mr), 0);
	KUNIT_EXPECT_FALSE(test, reaches(s, key, IOVA, 1, CAN_READ));
	KUNIT_EXPECT_NE(test, region(s, CAN_READ)->rkey, key);
}

static void a_window_of_type_1(struct kunit *test)
{
	struct scene *s = test->priv;
	struct ib_mr *mr = region(s, IB_ACCESS_MW_BIND);
	struct ib_mw *mw = window(s, IB_MW_TYPE_1);
	u32 first;

	KUNIT_EXPECT_FALSE(test, reaches(s, mw->rkey, IOVA, 1, CAN_READ));
	KUNIT_EXPECT_FALSE(test, bind(s, mw, region(s, CAN_READ), IOVA, 1, CAN_READ));
	KUNIT_EXPECT_FALSE(test, bind(s, mw, mr, IOVA + 1, LENGTH, CAN_READ));
	KUNIT_EXPECT_FALSE(test, bind(s, mw, mr, IOVA, 1, CAN_WRITE));

	KUNIT_ASSERT_TRUE(test, bind(s, mw, mr, IOVA + 4000, 200, CAN_READ));
	first = mw->rkey;
	KUNIT_EXPECT_TRUE(test, reaches_as(s, s->other_qp, first, IOVA + 4000, 200, CAN_READ));
	KUNIT_EXPECT_MEMEQ(test, s->bytes, s->pattern + START + 4000, 200);
	KUNIT_EXPECT_FALSE(test, reaches(s, first, IOVA + 4000, 201, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, first, IOVA + 4000, 1, 0));
	KUNIT_EXPECT_FALSE(test, invalidate(s->qp, first));
	KUNIT_ASSERT_EQ(test, ib_dereg_mr(mr), -EBUSY);

	KUNIT_ASSERT_TRUE(test, bind(s, mw, mr, IOVA, LENGTH, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, first, IOVA + 4000, 1, CAN_READ));
	KUNIT_ASSERT_TRUE(test, bind(s, mw, mr, IOVA, 0, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, mw->rkey, IOVA, 1, CAN_READ));
}

static void a_window_of_type_2(struct kunit *test)
{
	struct scene *s = test->priv;
	struct ib_mr *mr = region(s, IB_ACCESS_MW_BIND | IB_ACCESS_LOCAL_WRITE);
	struct ib_mw *mw = window(s, IB_MW_TYPE_2);

	KUNIT_EXPECT_FALSE(test, bind(s, mw, mr, IOVA, 0, CAN_WRITE));
	KUNIT_ASSERT_TRUE(test, bind(s, mw, mr, IOVA + 8, 5000, CAN_WRITE | IB_ZERO_BASED));
	KUNIT_EXPECT_TRUE(test, reaches(s, mw->rkey, 0, 5000, CAN_WRITE));
	KUNIT_EXPECT_MEMEQ(test, s->bytes, s->pattern + START + 8, 5000);
	KUNIT_EXPECT_FALSE(test, reaches(s, mw->rkey, 0, 1, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches_as(s, s->other_qp, mw->rkey, 0, 1, CAN_WRITE));
	KUNIT_EXPECT_FALSE(test, bind(s, mw, mr, IOVA, 1, CAN_WRITE));

	KUNIT_EXPECT_FALSE(test, invalidate(s->other_qp, mw->rkey));
	KUNIT_EXPECT_FALSE(test, invalidate(s->qp, mw->rkey ^ 1));
	KUNIT_EXPECT_TRUE(test, invalidate(s->qp, mw->rkey));
	KUNIT_EXPECT_FALSE(test, reaches(s, mw->rkey, 0, 1, CAN_WRITE));
	KUNIT_EXPECT_TRUE(test, bind(s, mw, mr, IOVA, 1, CAN_WRITE));
}

static void fast_registration(struct kunit *test)
{
	struct scene *s = test->priv;
	struct ib_mr *mr = fake_keep_mr(test, ib_alloc_mr(s->device->pd, IB_MR_TYPE_MEM_REG, 3));
	struct ib_reg_wr reg = { { .opcode = IB_WR_REG_MR }, mr, ib_inc_rkey(mr->rkey), CAN_READ };
	struct scatterlist sg;

	fake_connect(s->fake, s->fake, IB_MTU_1024, 0);
	sg_init_one(&sg, s->pattern + START, LENGTH);
	KUNIT_ASSERT_EQ(test, ib_dma_map_sg(mr->device, &sg, 1, DMA_TO_DEVICE), 1);
	KUNIT_ASSERT_EQ(test, ib_map_mr_sg(mr, &sg, 1, NULL, PAGE_SIZE), 1);
	KUNIT_EXPECT_FALSE(test, reaches(s, mr->rkey, mr->iova, 1, 0));

	KUNIT_ASSERT_EQ(test, fake_execute(s->fake, &reg.wr), IB_WC_SUCCESS);
	KUNIT_EXPECT_TRUE(test, reaches(s, reg.key, mr->iova, LENGTH, CAN_READ));
	KUNIT_EXPECT_MEMEQ(test, s->bytes, s->pattern + START, LENGTH);
	KUNIT_EXPECT_FALSE(test, reaches(s, reg.key, mr->iova + 1, LENGTH, CAN_READ));
	KUNIT_EXPECT_FALSE(test, reaches(s, mr->rkey, mr->iova, 1, CAN_READ));

	KUNIT_EXPECT_TRUE(test, invalidate(s->other_qp, reg.key));
	KUNIT_EXPECT_FALSE(test, reaches(s, reg.key, mr->iova, 1, CAN_READ));
	KUNIT_ASSERT_EQ(test, fake_execute(s->fake, &reg.wr), IB_WC_SUCCESS);
	KUNIT_EXPECT_NE(test, fake_execute(s->fake, &reg.wr), IB_WC_SUCCESS);
}

static struct kunit_case keys_cases[] = {
	KUNIT_CASE(a_region_grants_its_range),
	KUNIT_CASE(keys_belong_to_their_pd),
	KUNIT_CASE(a_deregistered_key_is_dead),
	KUNIT_CASE(a_window_of_type_1),
	KUNIT_CASE(a_window_of_type_2),
	KUNIT_CASE(fast_registration),
	{}
};

static struct kunit_suite keys_suite = {
	.name = "softhca_keys",
	.init = set_scene,
	.test_cases = keys_cases,
};

kunit_test_suite(keys_suite);
