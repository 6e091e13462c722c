// SPDX-License-Identifier: GPL-2.0
/* Counts and sizes. Real adapters allow more than a guest can reach; the fake one does not. */
#include "fake.h"
#include "verbs/verbs.h"

struct scene {
	struct fake_device *device;
	struct ib_cq *cq;
	struct uverbs_attr_bundle command;
};

/* @used: how many the RDMA core and the scene have taken for themselves */
struct kind {
	const char *name;
	void *(*create)(struct scene *scene);
	void (*destroy)(void *object);
	int limit;
	size_t used;
};

static void *create_pd(struct scene *scene)
{
	struct ib_pd *pd = rdma_zalloc_drv_obj(scene->device->ibdev, ib_pd);
	int err;

	/* ib_alloc_pd() would take a key too, and run out of those first. */
	KUNIT_ASSERT_NOT_NULL(scene->device->test, pd);
	pd->device = scene->device->ibdev;
	err = pd->device->ops.alloc_pd(pd, NULL);
	if (err)
		kfree(pd);
	return err ? ERR_PTR(err) : pd;
}

static void destroy_pd(void *pd)
{
	((struct ib_pd *)pd)->device->ops.dealloc_pd(pd, NULL);
	kfree(pd);
}

static void *create_xrcd(struct scene *scene)
{
	return ib_alloc_xrcd_user(scene->device->ibdev, NULL, NULL);
}

static void destroy_xrcd(void *xrcd)
{
	ib_dealloc_xrcd_user(xrcd, NULL);
}

static void *create_mr(struct scene *scene)
{
	return ib_alloc_mr(scene->device->pd, IB_MR_TYPE_MEM_REG, 1);
}

static void *create_mw(struct scene *scene)
{
	return fake_mw_alloc(scene->device->pd, IB_MW_TYPE_1);
}

static void *create_cq(struct scene *scene)
{
	struct ib_cq_init_attr attr = { .cqe = 1 };

	return ib_create_cq(scene->device->ibdev, NULL, NULL, NULL, &attr);
}

static void *create_srq(struct scene *scene)
{
	struct ib_srq_init_attr init = { .attr = { .max_wr = 1, .max_sge = 1 } };

	return ib_create_srq(scene->device->pd, &init);
}

static void *create_qp(struct scene *scene)
{
	struct ib_qp_init_attr init = {
		.send_cq = scene->cq,
		.recv_cq = scene->cq,
		.qp_type = IB_QPT_RC,
	};

	return ib_create_qp(scene->device->pd, &init);
}

static void *create_ah(struct scene *scene)
{
	struct rdma_ah_attr path = fake_path(scene->device, scene->device);

	return rdma_create_user_ah(scene->device->pd, &path, &scene->command.driver_udata);
}

KUNIT_DEFINE_ACTION_WRAPPER(destroy_mr, ib_dereg_mr, struct ib_mr *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_cq, ib_destroy_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_srq, ib_destroy_srq, struct ib_srq *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_qp, ib_destroy_qp, struct ib_qp *);

#define KIND(name, object, limit, used) \
	{ name, create_##object, destroy_##object, limit, offsetof(struct softhca_device, used) }

static const struct kind kinds[] = {
	KIND("PDs", pd, FAKE_MAX_OBJECTS, pds.used),
	KIND("XRC domains", xrcd, FAKE_MAX_OBJECTS, pds.used),
	KIND("regions", mr, FAKE_MAX_OBJECTS, keys.used),
	KIND("CQs", cq, FAKE_MAX_OBJECTS, cqs.used),
	KIND("SRQs", srq, FAKE_MAX_OBJECTS, srqs.used),
	KIND("QPs", qp, FAKE_MAX_OBJECTS, qps.used),
	{ "windows", create_mw, fake_mw_free, FAKE_MAX_OBJECTS / 2,
	  offsetof(struct softhca_device, windows) },
	{ "address handles", create_ah, fake_ah_free, FAKE_MAX_OBJECTS,
	  offsetof(struct softhca_device, user_ahs) },
};

KUNIT_ARRAY_PARAM_DESC(kind, kinds, name);

static void one_more_is_refused(struct kunit *test)
{
	struct fake_device *device = &fake_net_new(test)->devices[0];
	struct scene scene = { device, fake_cq_new(device) };
	const struct kind *kind = test->param_value;
	void *object = NULL;
	int room;

	fake_user_memory(test, PAGE_SIZE);
	scene.command.context = fake_open(device);
	room = kind->limit - atomic_read((void *)to_sdev(device->ibdev) + kind->used);
	KUNIT_ASSERT_GT(test, room, kind->limit / 2);

	while (room--) {
		object = kind->create(&scene);
		fake_defer(test, kind->destroy, object);
	}
	/* Enough times for the numbers to go round. */
	for (int i = 0; i < 3 * FAKE_MAX_OBJECTS; i++) {
		KUNIT_ASSERT_EQ(test, PTR_ERR_OR_ZERO(kind->create(&scene)), -ENOMEM);
		kunit_release_action(test, kind->destroy, object);
		object = kind->create(&scene);
		fake_defer(test, kind->destroy, object);
	}
}

/* The model allows 3 groups, 2 QPs in each, and 5 attachments in all. */
static void multicast_attachments(struct kunit *test)
{
	static const struct { u8 qp, group; int result; } attempts[] = {
		{ 0, 1 }, { 1, 1 }, { 2, 1, -ENOMEM },
		{ 0, 2 }, { 0, 3 }, { 0, 4, -ENOMEM },
		{ 1, 2 }, { 1, 3, -ENOMEM },
	};
	struct fake_device *device = &fake_net_new(test)->devices[0];
	union ib_gid group = { .raw = { 0xff, 0x0e } };
	struct ib_qp *qps[3];

	for (int i = 0; i < ARRAY_SIZE(qps); i++)
		qps[i] = fake_qp_new(device, IB_QPT_UD)->qp;
	for (int i = 0; i < ARRAY_SIZE(attempts); i++) {
		group.raw[15] = attempts[i].group;
		KUNIT_EXPECT_EQ(test, ib_attach_mcast(qps[attempts[i].qp], &group, 0),
				attempts[i].result);
	}
	for (int i = 0; i < ARRAY_SIZE(attempts); i++) {
		group.raw[15] = attempts[i].group;
		KUNIT_EXPECT_EQ(test, ib_detach_mcast(qps[attempts[i].qp], &group, 0),
				attempts[i].result ? -EINVAL : 0);
	}
}

/* A detach that failed would leave the QP in use, and so impossible to destroy. */
static void multicast_under_many_lids(struct kunit *test)
{
	struct ib_qp *qp = fake_qp_new(&fake_net_new(test)->devices[0], IB_QPT_UD)->qp;
	u16 most = fake_model.attrs.max_total_mcast_qp_attach;
	union ib_gid group = { .raw = { 0xff, 0x0e } };

	for (u16 lid = 0; lid <= most; lid++)
		KUNIT_EXPECT_EQ(test, ib_attach_mcast(qp, &group, lid), lid < most ? 0 : -ENOMEM);
	for (u16 lid = 0; lid <= most; lid++)
		KUNIT_EXPECT_EQ(test, ib_detach_mcast(qp, &group, lid), lid < most ? 0 : -EINVAL);
	KUNIT_EXPECT_EQ(test, atomic_read(&qp->usecnt), 0);
}

static void cq_depth(struct kunit *test)
{
	struct fake_device *device = &fake_net_new(test)->devices[0];
	struct ib_cq_init_attr attr = { .cqe = fake_model.attrs.max_cqe };

	fake_defer(test, destroy_cq, ib_create_cq(device->ibdev, NULL, NULL, NULL, &attr));
	attr.cqe++;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_cq(device->ibdev, NULL, NULL, NULL, &attr)),
			-EINVAL);
}

static void queue_sizes(struct kunit *test)
{
	struct fake_device *device = &fake_net_new(test)->devices[0];
	u32 depth = fake_model.attrs.max_qp_wr;
	struct ib_srq_init_attr srq = { .attr = { fake_model.attrs.max_srq_wr, FAKE_SGES } };
	struct ib_qp_init_attr qp = {
		.send_cq = fake_cq_new(device),
		.recv_cq = fake_cq_new(device),
		.cap = { depth, depth, FAKE_SGES, FAKE_SGES, FAKE_INLINE },
		.qp_type = IB_QPT_RC,
	};
	u32 *const qp_sizes[] = {
		&qp.cap.max_send_wr, &qp.cap.max_recv_wr, &qp.cap.max_send_sge,
		&qp.cap.max_recv_sge, &qp.cap.max_inline_data,
	};
	u32 *const srq_sizes[] = { &srq.attr.max_wr, &srq.attr.max_sge };

	for (int i = 0; i < ARRAY_SIZE(qp_sizes); i++) {
		++*qp_sizes[i];
		KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(device->pd, &qp)), -EINVAL);
		--*qp_sizes[i];
	}
	for (int i = 0; i < ARRAY_SIZE(srq_sizes); i++) {
		++*srq_sizes[i];
		KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_srq(device->pd, &srq)), -EINVAL);
		--*srq_sizes[i];
	}
	fake_defer(test, destroy_qp, ib_create_qp(device->pd, &qp));
	fake_defer(test, destroy_srq, ib_create_srq(device->pd, &srq));
}

static void region_size(struct kunit *test)
{
	unsigned long user = fake_user_memory(test, FAKE_MAX_BYTES + PAGE_SIZE);
	struct ib_pd *pd = fake_net_new(test)->devices[0].pd;

	fake_keep_mr(test, ib_reg_user_mr(pd, user, FAKE_MAX_BYTES, user, 0));
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_reg_user_mr(pd, user, FAKE_MAX_BYTES + 1, user, 0)),
			-EINVAL);
}

static void message_size(struct kunit *test)
{
	u8 *bytes = kunit_kzalloc(test, 2 * FAKE_MAX_BYTES + 2, GFP_KERNEL);
	struct fake_device *device = &fake_net_new(test)->devices[0];
	struct ib_sge sge = { (uintptr_t)bytes, FAKE_MAX_BYTES, device->pd->local_dma_lkey };
	struct ib_rdma_wr write = {
		.wr = { .opcode = IB_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = sge.addr + FAKE_MAX_BYTES + 1,
	};
	struct fake_qp *qp = fake_qp_new(device, IB_QPT_RC);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	fake_connect(qp, qp, IB_MTU_1024, 0);
	write.rkey = fake_register(qp, bytes + FAKE_MAX_BYTES + 1, FAKE_MAX_BYTES + 1);
	KUNIT_EXPECT_EQ(test, fake_execute(qp, &write.wr), IB_WC_SUCCESS);
	sge.length++;
	KUNIT_EXPECT_EQ(test, fake_execute(qp, &write.wr), IB_WC_LOC_LEN_ERR);
}

static struct kunit_case limits_cases[] = {
	KUNIT_CASE_PARAM_ATTR(one_more_is_refused, kind_gen_params, { KUNIT_SPEED_SLOW }),
	KUNIT_CASE(multicast_attachments),
	KUNIT_CASE(multicast_under_many_lids),
	KUNIT_CASE(cq_depth),
	KUNIT_CASE(queue_sizes),
	KUNIT_CASE(region_size),
	KUNIT_CASE(message_size),
	{}
};

static struct kunit_suite limits_suite = {
	.name = "softhca_limits",
	.test_cases = limits_cases,
};

kunit_test_suite(limits_suite);
