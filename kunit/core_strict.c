// SPDX-License-Identifier: GPL-2.0
/* The rule of strict=on that only a kernel consumer can break. */
#include "base/device.h"
#include "fake.h"

#define SIZE	200

static void set_state(struct fake_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	KUNIT_ASSERT_EQ(qp->device->test, ib_modify_qp(qp->qp, &attr, IB_QP_STATE), 0);
}

/* In SQD a request is fetched, at the latest by the next change of state, but not started. */
static void send_once(struct fake_qp *near, struct fake_qp *far, u8 *bytes, bool wrong)
{
	struct ib_sge source = { (uintptr_t)bytes, SIZE, near->device->pd->local_dma_lkey };
	struct ib_sge sink = { (uintptr_t)bytes + SIZE, SIZE, far->device->pd->local_dma_lkey };
	struct kunit *test = near->device->test;

	fake_post_recv(far, 1, &sink, 1);
	set_state(near, IB_QPS_SQD);
	fake_post(near, &(struct ib_send_wr) {
		.sg_list = &source, .num_sge = 1, .opcode = IB_WR_SEND,
		.send_flags = IB_SEND_SIGNALED,
	});
	set_state(near, IB_QPS_SQD);
	bytes[SIZE - 1] += wrong;
	set_state(near, IB_QPS_RTS);
	KUNIT_ASSERT_EQ(test, fake_await(test, near->send_cq).status, IB_WC_SUCCESS);
	KUNIT_ASSERT_EQ(test, fake_await(test, far->recv_cq).status, IB_WC_SUCCESS);
	bytes[0]++;
}

static void a_changed_kernel_buffer_is_a_warning(struct kunit *test)
{
	struct fake_net *net = fake_net_new(test);
	struct softhca_device *dev = to_sdev(net->devices[0].ibdev);
	u8 *bytes = kunit_kzalloc(test, 2 * SIZE, GFP_KERNEL);
	struct fake_qp *near, *far;

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	WRITE_ONCE(dev->faults.strict, SOFTHCA_STRICT_ON);
	near = fake_qp_new(&net->devices[0], IB_QPT_RC);
	far = fake_qp_new(&net->devices[1], IB_QPT_RC);
	fake_connect(near, far, IB_MTU_1024, 0);

	for (int run = 1; run <= 100; run++) {
		send_once(near, far, bytes, true);
		send_once(near, far, bytes, false);
		KUNIT_ASSERT_EQ(test, softhca_counter_read(dev, SOFTHCA_MISUSES), run);
	}
	KUNIT_EXPECT_EQ(test, softhca_counter_read(dev, SOFTHCA_MISUSE_ERRORS), 0);
}

static struct kunit_case strict_cases[] = {
	KUNIT_CASE(a_changed_kernel_buffer_is_a_warning),
	{}
};

static struct kunit_suite strict_suite = {
	.name = "softhca_strict",
	.test_cases = strict_cases,
};

kunit_test_suite(strict_suite);
