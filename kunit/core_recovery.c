// SPDX-License-Identifier: GPL-2.0
/* What loss, duplicates and overruns cost, as the specification and real drivers have it. */
#include <linux/unaligned.h>
#include <rdma/ib_hdrs.h>

#include "base/device.h"
#include "fake.h"
#include "proto/ib_hdr.h"

#define SIZE		1024
#define FIRST_PSN	100
#define RETH_RKEY	(SOFTHCA_BTH_BYTES + 8)
#define OPCODE_FLUSH	0x1c

struct scene {
	struct kunit *test;
	struct fake_net *net;
	struct fake_qp *near;
	struct fake_qp *far;
	u32 rkey;
	struct ib_sge sge;
	u8 local[SIZE];
	u8 region[SIZE];
};

static int set_scene(struct kunit *test)
{
	struct scene *s = kunit_kzalloc(test, sizeof(*s), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, s);
	s->test = test;
	s->net = fake_net_new(test);
	s->near = fake_qp_new(&s->net->devices[0], IB_QPT_RC);
	s->far = fake_qp_new(&s->net->devices[1], IB_QPT_RC);
	fake_connect(s->near, s->far, IB_MTU_256, FIRST_PSN);
	s->rkey = fake_register(s->far, s->region, SIZE);
	s->sge = (struct ib_sge) { (uintptr_t)s->local, 8, s->near->device->pd->local_dma_lkey };
	test->priv = s;
	return 0;
}

static struct ib_rdma_wr request(struct scene *s, enum ib_wr_opcode opcode)
{
	return (struct ib_rdma_wr) {
		.wr = { .opcode = opcode, .sg_list = &s->sge, .num_sge = 1 },
		.remote_addr = (uintptr_t)s->region,
		.rkey = s->rkey,
	};
}

static void execute(struct scene *s, enum ib_wr_opcode opcode)
{
	struct ib_rdma_wr wr = request(s, opcode);

	KUNIT_ASSERT_EQ(s->test, fake_execute(s->near, &wr.wr), IB_WC_SUCCESS);
}

static void modify_drained(struct fake_qp *qp, struct ib_qp_attr attr, int mask)
{
	struct kunit *test = qp->device->test;

	attr.qp_state = IB_QPS_SQD;
	KUNIT_ASSERT_EQ(test, ib_modify_qp(qp->qp, &attr, IB_QP_STATE), 0);
	KUNIT_ASSERT_EQ(test, ib_modify_qp(qp->qp, &attr, IB_QP_STATE | mask), 0);
	attr.qp_state = IB_QPS_RTS;
	KUNIT_ASSERT_EQ(test, ib_modify_qp(qp->qp, &attr, IB_QP_STATE), 0);
}

static u64 far_counter(struct scene *s, enum softhca_counter counter)
{
	return softhca_counter_read(to_sdev(s->far->device->ibdev), counter);
}

/* Return: how many packets the responder sends for the first one, as that is now. */
static u32 answers_to_repeat(struct scene *s)
{
	u64 received = far_counter(s, SOFTHCA_RECEIVED_PACKETS);
	u64 sent = far_counter(s, SOFTHCA_SENT_PACKETS);

	lossy_link_repeat_first(s->net->link);
	fake_wait_until(s->test, far_counter(s, SOFTHCA_RECEIVED_PACKETS) > received);
	msleep(30);
	return far_counter(s, SOFTHCA_SENT_PACKETS) - sent;
}

static void a_duplicate_read_is_answered(struct kunit *test)
{
	struct scene *s = test->priv;

	execute(s, IB_WR_RDMA_READ);
	lossy_link_repeat_first(s->net->link);
	fake_wait_until(test, far_counter(s, SOFTHCA_SENT_PACKETS) >= 2);
}

/* Neither data nor a NAK tells the peer whether the key was good. */
static void a_duplicate_read_cannot_try_another_key(struct kunit *test)
{
	struct scene *s = test->priv;
	u32 other = fake_register(s->far, s->region, SIZE);

	execute(s, IB_WR_RDMA_READ);
	put_unaligned_be32(other, lossy_link_first_bth(s->net->link) + RETH_RKEY);
	KUNIT_EXPECT_EQ(test, answers_to_repeat(s), 0);
	execute(s, IB_WR_RDMA_READ);
}

static void a_duplicate_read_needs_an_original(struct kunit *test)
{
	struct scene *s = test->priv;

	execute(s, IB_WR_RDMA_READ);
	lossy_link_first_bth(s->net->link)[11]--;
	KUNIT_EXPECT_EQ(test, answers_to_repeat(s), 0);
}

static void a_duplicate_is_acknowledged_with_the_latest_psn(struct kunit *test)
{
	struct scene *s = test->priv;
	struct lossy_link *link = s->net->link;
	u32 packets;

	for (int i = 0; i < 3; i++)
		execute(s, IB_WR_RDMA_WRITE);
	packets = link->packets;
	lossy_link_repeat_first(link);
	fake_wait_until(test, READ_ONCE(link->packets) > packets);
	KUNIT_EXPECT_EQ(test, softhca_bth_psn(link->last_bth), FIRST_PSN + 2);
}

static void an_unknown_opcode_is_an_invalid_request(struct kunit *test)
{
	struct scene *s = test->priv;
	u8 *bth;

	execute(s, IB_WR_RDMA_WRITE);
	bth = lossy_link_first_bth(s->net->link);
	bth[0] = OPCODE_FLUSH;
	bth[11]++;
	lossy_link_repeat_first(s->net->link);
	fake_wait_until(test, far_counter(s, SOFTHCA_SENT_INVALID_NAKS));
}

/* With no timeout, only the NAK for the second packet can tell of the first. */
static enum ib_wc_status write_losing_a_packet(struct scene *s, u8 retry_cnt)
{
	struct ib_rdma_wr write = request(s, IB_WR_RDMA_WRITE);

	modify_drained(s->near, (struct ib_qp_attr) { .retry_cnt = retry_cnt },
		       IB_QP_RETRY_CNT | IB_QP_TIMEOUT);
	s->sge.length = SIZE;
	s->net->link->drop_next = true;
	return fake_execute(s->near, &write.wr);
}

static void a_sequence_nak_uses_up_a_retry(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, write_losing_a_packet(test->priv, 1), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, write_losing_a_packet(test->priv, 1), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, write_losing_a_packet(test->priv, 0), IB_WC_RETRY_EXC_ERR);
}

/* Return: the first status that is not a success, of as many READs at once as may be sent. */
static enum ib_wc_status read_at_once(struct scene *s, u8 responder_resources)
{
	enum ib_wc_status status = IB_WC_SUCCESS;
	struct ib_rdma_wr reads[FAKE_RD_ATOMIC];

	modify_drained(s->far, (struct ib_qp_attr) { .max_dest_rd_atomic = responder_resources },
		       IB_QP_MAX_DEST_RD_ATOMIC);
	for (int i = 0; i < ARRAY_SIZE(reads); i++) {
		reads[i] = request(s, IB_WR_RDMA_READ);
		reads[i].wr.send_flags = IB_SEND_SIGNALED;
		reads[i].wr.next = i + 1 < ARRAY_SIZE(reads) ? &reads[i + 1].wr : NULL;
	}
	/* The requester's next pass is then sure to find all of them. */
	KUNIT_ASSERT_EQ(s->test, ib_modify_qp(s->near->qp, &(struct ib_qp_attr) {
		.qp_state = IB_QPS_SQD }, IB_QP_STATE), 0);
	fake_post(s->near, &reads[0].wr);
	KUNIT_ASSERT_EQ(s->test, ib_modify_qp(s->near->qp, &(struct ib_qp_attr) {
		.qp_state = IB_QPS_RTS }, IB_QP_STATE), 0);
	for (int i = 0; i < ARRAY_SIZE(reads); i++) {
		struct ib_wc wc = fake_await(s->test, s->near->send_cq);

		status = status ?: wc.status;
	}
	return status;
}

static void reads_need_responder_resources(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, read_at_once(test->priv, FAKE_RD_ATOMIC), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, read_at_once(test->priv, 1), IB_WC_REM_INV_REQ_ERR);
}

/* We ask for a long READ in several requests, which an adapter would not. */
static void a_long_read_needs_one_resource(struct kunit *test)
{
	u8 *bytes = kunit_kzalloc(test, 2 * SZ_32K, GFP_KERNEL);
	struct scene *s = test->priv;
	struct ib_rdma_wr read = request(s, IB_WR_RDMA_READ);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	get_random_bytes(bytes, SZ_32K);
	read.remote_addr = (uintptr_t)bytes;
	read.rkey = fake_register(s->far, bytes, SZ_32K);
	s->sge.addr = (uintptr_t)bytes + SZ_32K;
	s->sge.length = SZ_32K;
	modify_drained(s->far, (struct ib_qp_attr) { .max_dest_rd_atomic = 1 },
		       IB_QP_MAX_DEST_RD_ATOMIC);
	KUNIT_EXPECT_EQ(test, fake_execute(s->near, &read.wr), IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, bytes, bytes + SZ_32K, SZ_32K);
}

/* A slot is freed by polling, however long ago its request was carried out. */
static void a_kernel_send_queue_overruns(struct kunit *test)
{
	struct scene *s = test->priv;
	struct ib_rdma_wr write = request(s, IB_WR_RDMA_WRITE);

	for (int i = 1; i <= FAKE_DEPTH; i++) {
		write.wr.wr_id = i;
		write.wr.send_flags = i == FAKE_DEPTH / 2 ? IB_SEND_SIGNALED : 0;
		fake_post(s->near, &write.wr);
	}
	fake_wait_until(test, far_counter(s, SOFTHCA_RECEIVED_BYTES) >= FAKE_DEPTH * s->sge.length);
	KUNIT_EXPECT_EQ(test, ib_post_send(s->near->qp, &write.wr, NULL), -ENOMEM);

	KUNIT_EXPECT_EQ(test, fake_await(test, s->near->send_cq).wr_id, FAKE_DEPTH / 2);
	for (int i = 0; i < FAKE_DEPTH / 2; i++)
		fake_post(s->near, &write.wr);
	KUNIT_EXPECT_EQ(test, ib_post_send(s->near->qp, &write.wr, NULL), -ENOMEM);
}

/* Each packet is taken off the device's account again, whatever becomes of it. */
static void a_device_caps_waiting_packets(struct kunit *test)
{
	struct scene *s = test->priv;
	struct softhca_device *dev = to_sdev(s->far->device->ibdev);

	execute(s, IB_WR_RDMA_WRITE);
	fake_wait_until(test, !atomic_read(&dev->backlog_bytes));
	atomic_add(SZ_32M, &dev->backlog_bytes);
	KUNIT_EXPECT_EQ(test, answers_to_repeat(s), 0);
	KUNIT_EXPECT_EQ(test, far_counter(s, SOFTHCA_DROPPED_BACKLOG), 1);
	atomic_sub(SZ_32M, &dev->backlog_bytes);
	execute(s, IB_WR_RDMA_WRITE);
}

static struct kunit_case recovery_cases[] = {
	KUNIT_CASE(a_duplicate_read_is_answered),
	KUNIT_CASE(a_duplicate_read_cannot_try_another_key),
	KUNIT_CASE(a_duplicate_read_needs_an_original),
	KUNIT_CASE(a_duplicate_is_acknowledged_with_the_latest_psn),
	KUNIT_CASE(an_unknown_opcode_is_an_invalid_request),
	KUNIT_CASE(a_sequence_nak_uses_up_a_retry),
	KUNIT_CASE(reads_need_responder_resources),
	KUNIT_CASE(a_long_read_needs_one_resource),
	KUNIT_CASE(a_kernel_send_queue_overruns),
	KUNIT_CASE(a_device_caps_waiting_packets),
	{}
};

static struct kunit_suite recovery_suite = {
	.name = "softhca_recovery",
	.init = set_scene,
	.test_cases = recovery_cases,
};

kunit_test_suite(recovery_suite);
