// SPDX-License-Identifier: GPL-2.0
/* Destroying a QP the way that kernel consumers do. */
#include "fake.h"

struct scene {
	struct work_struct work;
	struct ib_qp *qp;
	struct completion event_began;
	bool event_ended;
	bool ended_first;
};

KUNIT_DEFINE_ACTION_WRAPPER(destroy_srq, ib_destroy_srq, struct ib_srq *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_queue, destroy_workqueue, struct workqueue_struct *);

static void slow_handler(struct ib_event *event, void *context)
{
	struct scene *s = context;

	complete(&s->event_began);
	msleep(50);
	WRITE_ONCE(s->event_ended, true);
}

static void fail_and_destroy(struct work_struct *work)
{
	struct scene *s = container_of(work, struct scene, work);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };

	ib_modify_qp(s->qp, &attr,
		     IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS);
	attr.qp_state = IB_QPS_ERR;
	ib_modify_qp(s->qp, &attr, IB_QP_STATE);
	wait_for_completion_timeout(&s->event_began, FAKE_PATIENCE);
	ib_destroy_qp(s->qp);
	s->ended_first = READ_ONCE(s->event_ended);
}

/* The kernel warns if work that frees memory waits for work that may need some. */
static void destroy_waits_for_events_even_in_reclaim(struct kunit *test)
{
	struct scene *s = kunit_kzalloc(test, sizeof(*s), GFP_KERNEL);
	struct fake_device *device = &fake_net_new(test)->devices[0];
	struct ib_srq_init_attr srq = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ib_qp_init_attr init = {
		.event_handler = slow_handler,
		.qp_context = s,
		.send_cq = fake_cq_new(device),
		.recv_cq = fake_cq_new(device),
		.srq = ib_create_srq(device->pd, &srq),
		.qp_type = IB_QPT_RC,
	};
	bool warned = test_taint(TAINT_WARN);
	struct workqueue_struct *queue;

	fake_defer(test, destroy_srq, init.srq);
	queue = alloc_workqueue("fake-storage", WQ_MEM_RECLAIM, 1);
	KUNIT_ASSERT_TRUE(test, s && queue);
	fake_defer(test, destroy_queue, queue);
	s->qp = ib_create_qp(device->pd, &init);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, s->qp);
	init_completion(&s->event_began);
	INIT_WORK(&s->work, fail_and_destroy);
	queue_work(queue, &s->work);
	flush_workqueue(queue);

	KUNIT_EXPECT_TRUE(test, s->ended_first);
	KUNIT_EXPECT_EQ(test, test_taint(TAINT_WARN), warned);
}

static struct kunit_case teardown_cases[] = {
	KUNIT_CASE(destroy_waits_for_events_even_in_reclaim),
	{}
};

static struct kunit_suite teardown_suite = {
	.name = "softhca_teardown",
	.test_cases = teardown_cases,
};

kunit_test_suite(teardown_suite);
