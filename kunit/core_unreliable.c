// SPDX-License-Identifier: GPL-2.0
/*
 * UC and UD against a model: a message arrives whole or not at all, and over a
 * faultless link each arrives once, in order.
 */
#include "fake.h"

#define ROUNDS		40
#define BATCH		16
#define RECEIVES	(2 * BATCH)	/* the link may duplicate each message */
#define MTU		256
#define MAX_MESSAGE	(4 * MTU)
#define GRH_SIZE	sizeof(struct ib_grh)

struct scenario {
	const char *name;
	enum ib_qp_type type;
	bool lossy;
};

/* A message's immediate data is its index. The last of a batch is never lost. */
struct stream {
	struct kunit *test;
	const struct scenario *scenario;
	struct rnd_state random;
	struct fake_net *net;
	struct fake_qp *sender;
	struct fake_qp *receiver;
	struct ib_ah *ah;
	u32 delivered;
	u32 lengths[BATCH];
	u8 messages[BATCH][MAX_MESSAGE];
	u8 written[BATCH][MAX_MESSAGE];
	u8 received[RECEIVES][GRH_SIZE + MAX_MESSAGE];
};

static void post_receive(struct stream *stream, u64 index)
{
	struct ib_sge sge = {
		.addr = (uintptr_t)stream->received[index],
		.length = sizeof(stream->received[index]),
		.lkey = stream->receiver->device->pd->local_dma_lkey,
	};

	fake_post_recv(stream->receiver, index, &sge, 1);
}

static void send_message(struct stream *stream, u32 index, u32 rkey)
{
	struct ib_sge sge = {
		.addr = (uintptr_t)stream->messages[index],
		.length = seeded_below(&stream->random, MAX_MESSAGE + 1),
		.lkey = stream->sender->device->pd->local_dma_lkey,
	};
	struct ib_send_wr common = {
		.opcode = IB_WR_SEND_WITH_IMM,
		.sg_list = &sge,
		.num_sge = 1,
		.ex.imm_data = cpu_to_be32(index),
	};
	struct ib_rdma_wr connected = { common, (uintptr_t)stream->written[index], rkey };
	struct ib_ud_wr datagram = {
		.wr = common,
		.ah = stream->ah,
		.remote_qpn = stream->receiver->qp->qp_num,
		.remote_qkey = FAKE_QKEY,
	};
	struct ib_send_wr *wr = stream->ah ? &datagram.wr : &connected.wr;

	if (!stream->ah && seeded_one_in(&stream->random, 2))
		wr->opcode = IB_WR_RDMA_WRITE_WITH_IMM;
	stream->lengths[index] = sge.length;
	KUNIT_ASSERT_EQ(stream->test, fake_execute(stream->sender, wr), IB_WC_SUCCESS);
}

/* Return: the index of the next message to arrive. */
static u32 check_arrival(struct stream *stream)
{
	struct ib_wc wc = fake_await(stream->test, stream->receiver->recv_cq);
	u32 index = be32_to_cpu(wc.ex.imm_data), header = stream->ah ? GRH_SIZE : 0;
	const u8 *bytes;

	KUNIT_ASSERT_EQ(stream->test, wc.status, IB_WC_SUCCESS);
	KUNIT_ASSERT_LT(stream->test, index, BATCH);
	KUNIT_ASSERT_EQ(stream->test, wc.byte_len, header + stream->lengths[index]);
	bytes = wc.opcode == IB_WC_RECV ? stream->received[wc.wr_id] : stream->written[index];
	KUNIT_ASSERT_EQ(stream->test,
			memcmp(bytes + header, stream->messages[index], stream->lengths[index]), 0);
	if (stream->ah) {
		KUNIT_ASSERT_EQ(stream->test, wc.src_qp, stream->sender->qp->qp_num);
		KUNIT_EXPECT_MEMEQ(stream->test, bytes + offsetof(struct ib_grh, sgid),
				   &stream->sender->device->gid, sizeof(union ib_gid));
	}
	post_receive(stream, wc.wr_id);
	stream->delivered++;
	return index;
}

static void run_round(struct stream *stream, u32 rkey)
{
	u32 index, expected = 0;

	prandom_bytes_state(&stream->random, stream->messages, sizeof(stream->messages));
	for (index = 0; index < BATCH; index++) {
		if (index == 0 || index == BATCH - 1)
			lossy_link_set(stream->net->link, stream->scenario->lossy && !index);
		send_message(stream, index, rkey);
	}
	do {
		index = check_arrival(stream);
		if (!stream->scenario->lossy)
			KUNIT_ASSERT_EQ(stream->test, index, expected++);
	} while (index < BATCH - 1);
}

static void dereg_dma_mr(void *mr)
{
	((struct ib_mr *)mr)->device->ops.dereg_mr(mr, NULL);
}

static void arrives_whole_or_not_at_all(struct kunit *test)
{
	struct stream *stream = kunit_kzalloc(test, sizeof(*stream), GFP_KERNEL);
	const struct scenario *scenario = test->param_value;
	struct fake_device *from, *to;
	struct rdma_ah_attr path;
	struct ib_mr *mr;

	KUNIT_ASSERT_NOT_NULL(test, stream);
	stream->test = test;
	stream->scenario = scenario;
	seeded_init(test, &stream->random);
	stream->net = fake_net_new(test);
	from = &stream->net->devices[0];
	to = &stream->net->devices[1];

	mr = to->ibdev->ops.get_dma_mr(to->pd, FAKE_ALL_ACCESS);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	mr->device = to->ibdev;
	fake_defer(test, dereg_dma_mr, mr);
	if (scenario->type == IB_QPT_UD) {
		path = fake_path(from, to);
		stream->ah = rdma_create_ah(from->pd, &path, RDMA_CREATE_AH_SLEEPABLE);
		fake_defer(test, fake_ah_free, stream->ah);
	}
	stream->sender = fake_qp_new(from, scenario->type);
	stream->receiver = fake_qp_new(to, scenario->type);
	fake_connect(stream->sender, stream->receiver, IB_MTU_256, BIT(24) - 50);
	for (int i = 0; i < RECEIVES; i++)
		post_receive(stream, i);

	for (int round = 0; round < ROUNDS; round++)
		run_round(stream, mr->rkey);
	KUNIT_EXPECT_GT(test, stream->delivered, ROUNDS * BATCH / 2);
	KUNIT_EXPECT_EQ(test, !!stream->net->link->committed[LINK_DROP], scenario->lossy);
}

static const struct scenario scenarios[] = {
	{ "UC, faultless link", IB_QPT_UC },
	{ "UC, lossy link", IB_QPT_UC, true },
	{ "UD, faultless link", IB_QPT_UD },
	{ "UD, lossy link", IB_QPT_UD, true },
};

KUNIT_ARRAY_PARAM_DESC(scenario, scenarios, name);

static struct kunit_case unreliable_cases[] = {
	KUNIT_CASE_PARAM_ATTR(arrives_whole_or_not_at_all, scenario_gen_params,
			      { KUNIT_SPEED_SLOW }),
	{}
};

static struct kunit_suite unreliable_suite = {
	.name = "softhca_unreliable",
	.test_cases = unreliable_cases,
};

kunit_test_suite(unreliable_suite);
