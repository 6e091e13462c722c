// SPDX-License-Identifier: GPL-2.0
/* Queues of an mlx4 device that are driven by hand through mlx4dv, and what it refuses. */
#include <infiniband/mlx4dv.h>

#include "harness.h"

#define SEGMENT 16
#define OWNER 0x80000000
#define INDEX_MASK 0xffffff

/* A local QP with one CQ, of which the provider sees no post and no poll, and its peer. */
struct raw {
	struct end *end, *remote;
	struct mlx4dv_qp qp;
	struct mlx4dv_cq cq;
	struct mlx4dv_srq srq;
	__u32 sent, received, polled;
};

static struct raw *raw_new(bool with_srq)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct raw *raw = zalloc(sizeof(*raw));
	struct mlx4dv_obj objects = {
		.qp.out = &raw->qp, .cq.out = &raw->cq, .srq.out = &raw->srq,
	};

	raw->remote = end_new(peer, &options);
	options.one_cq = true;
	options.channel = true;
	options.srq = with_srq ? srq_new(local, 7, 1) : NULL;
	raw->end = end_new(local, &options);
	pair_join(raw->end, raw->remote);

	objects.qp.in = raw->end->qp;
	objects.cq.in = raw->end->send_cq;
	objects.srq.in = options.srq;
	raw->cq.comp_mask = MLX4DV_CQ_MASK_UAR;
	MUST(PROVIDER(mlx4dv_init_obj)(&objects, MLX4DV_OBJ_QP | MLX4DV_OBJ_CQ |
						 (with_srq ? MLX4DV_OBJ_SRQ : 0)));
	return raw;
}

static void publish(__be32 *word, __u32 value)
{
	__atomic_store_n(word, htobe32(value), __ATOMIC_RELEASE);
}

static void set_data(void *segment, const struct buffer *buffer, size_t length)
{
	mlx4dv_set_data_seg(segment, length, buffer->mr->lkey, (uintptr_t)buffer->data);
}

static void *send_slot(const struct raw *raw)
{
	return raw->qp.buf.buf + raw->qp.sq.offset +
	       (raw->sent % raw->qp.sq.wqe_cnt << raw->qp.sq.wqe_shift);
}

/* Hands over the WQE in send_slot(), signalled. */
static void raw_send(struct raw *raw, __u8 opcode, __u8 segments)
{
	struct mlx4_wqe_ctrl_seg *control = send_slot(raw);

	control->fence_size = segments;
	control->srcrb_flags = htobe32(MLX4_WQE_CTRL_CQ_UPDATE);
	publish(&control->owner_opcode, opcode | (raw->sent++ & raw->qp.sq.wqe_cnt ? OWNER : 0));
	publish(raw->qp.sdb, be32toh(raw->qp.doorbell_qpn));
}

static void raw_recv(struct raw *raw, const struct buffer *buffer)
{
	struct mlx4_wqe_data_seg *list = raw->qp.buf.buf + raw->qp.rq.offset +
		(raw->received % raw->qp.rq.wqe_cnt << raw->qp.rq.wqe_shift);

	set_data(list, buffer, buffer->size);
	if (1 << raw->qp.rq.wqe_shift > SEGMENT)
		mlx4dv_set_data_seg(list + 1, 0, MLX4_INVALID_LKEY, 0);
	publish(raw->qp.rdb, ++raw->received & 0xffff);
}

static struct mlx4_cqe raw_poll(struct raw *raw, __u8 kind, __u16 index)
{
	struct mlx4_cqe *slot = (struct mlx4_cqe *)raw->cq.buf.buf + raw->polled % raw->cq.cqe_cnt;
	__u8 owner = raw->polled & raw->cq.cqe_cnt ? MLX4_CQE_OWNER_MASK : 0;
	struct patience patience = {};
	struct mlx4_cqe cqe;

	while ((__atomic_load_n(&slot->owner_sr_opcode, __ATOMIC_ACQUIRE) ^ owner) &
	       MLX4_CQE_OWNER_MASK)
		CHECK(keep_waiting(&patience));
	cqe = *slot;
	publish(raw->cq.set_ci_db, ++raw->polled & INDEX_MASK);

	CHECK_EQ(cqe.owner_sr_opcode & ~MLX4_CQE_OWNER_MASK, kind);
	CHECK_EQ(be32toh(cqe.vlan_my_qpn), raw->end->qp->qp_num);
	CHECK_EQ(be16toh(cqe.wqe_index), index);
	return cqe;
}

static void raw_expect_error(struct raw *raw, __u8 queue, __u16 index, __u8 syndrome)
{
	struct mlx4_cqe cqe = raw_poll(raw, queue | MLX4_CQE_OPCODE_ERROR, index);
	struct mlx4_err_cqe error;

	memcpy(&error, &cqe, sizeof(error));
	CHECK_EQ(error.syndrome, syndrome);
}

static void remote_sends(struct raw *raw, struct buffer *far, size_t length, __u64 id)
{
	pattern_fill(far->data, length, id, 0);
	POST_SEND(raw->remote, wr_new(IBV_WR_SEND, id, buffer_sge(far, 0, length)));
}

TEST(mlx4dv, messages_wrap_every_ring, 0)
{
	struct raw *raw = raw_new(false);
	struct buffer *near = buffer_new(local, 600), *far = buffer_new(peer, 600);

	for (__u32 i = 0; i <= raw->qp.sq.wqe_cnt || i <= raw->cq.cqe_cnt; i++) {
		size_t length = 1 + random_below(near->size);

		step("round %u", i);
		buffer_blank(near);
		raw_recv(raw, near);
		remote_sends(raw, far, length, i);
		CHECK_EQ(be32toh(raw_poll(raw, MLX4_RECV_OPCODE_SEND, i).byte_cnt), length);
		CHECK_ONLY(near, 0, length, i);
		EXPECT_SENT(raw->remote, i, IBV_WR_SEND);

		buffer_blank(far);
		POST_RECV(raw->remote, i, buffer_sge(far, 0, far->size));
		set_data(send_slot(raw) + SEGMENT, near, length);
		raw_send(raw, MLX4_OPCODE_SEND, 2);
		raw_poll(raw, MLX4_CQE_IS_SEND_MASK | MLX4_OPCODE_SEND, i);
		EXPECT_RECEIVED(raw->remote, i, IBV_WR_SEND, length);
		CHECK_ONLY(far, 0, length, i);
	}
}

static void raw_rdma(struct raw *raw, __u8 opcode, const struct buffer *near,
		     const struct buffer *far)
{
	struct mlx4_wqe_raddr_seg *remote = send_slot(raw) + SEGMENT;

	remote->raddr = htobe64((uintptr_t)far->data);
	remote->rkey = htobe32(far->mr->rkey);
	set_data(remote + 1, near, near->size);
	raw_send(raw, opcode, 3);
}

TEST(mlx4dv, write_nop_read, 0)
{
	struct raw *raw = raw_new(false);
	struct buffer *source = buffer_filled(local, 9000, 1), *copy = buffer_new(local, 9000);
	struct buffer *far = buffer_new(peer, 9000);

	raw_rdma(raw, MLX4_OPCODE_RDMA_WRITE, source, far);
	raw_send(raw, MLX4_OPCODE_NOP, 1);
	raw_rdma(raw, MLX4_OPCODE_RDMA_READ, copy, far);
	raw_poll(raw, MLX4_CQE_IS_SEND_MASK | MLX4_OPCODE_RDMA_WRITE, 0);
	raw_poll(raw, MLX4_CQE_IS_SEND_MASK | MLX4_OPCODE_NOP, 1);
	CHECK_EQ(be32toh(raw_poll(raw, MLX4_CQE_IS_SEND_MASK | MLX4_OPCODE_RDMA_READ, 2).byte_cnt),
		 9000);
	CHECK_ONLY(far, 0, 9000, 1);
	CHECK_ONLY(copy, 0, 9000, 1);
}

TEST(mlx4dv, events, 0)
{
	struct raw *raw = raw_new(false);

	/* The sequence number has two bits, so this goes round. */
	for (__u32 i = 0; i < 6; i++) {
		__u32 request = (raw->cq.arm_sn + i) % 4 << 28 | MLX4_CQ_DB_REQ_NOT;
		__u64 doorbell = (__u64)(request | raw->cq.cqn) << 32 | raw->polled;
		struct ibv_cq *cq;
		void *context;

		publish(raw->cq.arm_db, request | raw->polled);
		__atomic_store_n((__be64 *)(raw->cq.cq_uar + MLX4_CQ_DOORBELL), htobe64(doorbell),
				 __ATOMIC_RELEASE);
		CHECK(!readable_now(raw->end->channel->fd));
		raw_send(raw, MLX4_OPCODE_NOP, 1);
		await_readable(HERE, raw->end->channel->fd, "a completion event");
		MUST(ibv_get_cq_event(raw->end->channel, &cq, &context));
		ibv_ack_cq_events(cq, 1);
		raw_poll(raw, MLX4_CQE_IS_SEND_MASK | MLX4_OPCODE_NOP, i);
	}
}

static void raw_srq_recv(struct raw *raw, __u16 slot, __u16 next, const struct buffer *buffer)
{
	struct mlx4_wqe_srq_next_seg *link = raw->srq.buf.buf + (slot << raw->srq.wqe_shift);

	link->next_wqe_index = htobe16(next);
	set_data(link + 1, buffer, buffer->size);
	publish(raw->srq.db, ++raw->received);
}

TEST(mlx4dv, srq_in_any_order, 0)
{
	static const __u16 slots[] = { 0, 5, 2, 7, 0, 1 };
	struct raw *raw = raw_new(true);
	struct buffer *near = buffer_new(local, 100), *far = buffer_new(peer, 100);

	for (size_t i = 0; i + 1 < COUNT_OF(slots); i++) {
		raw_srq_recv(raw, slots[i], slots[i + 1], near);
		remote_sends(raw, far, 100, i);
		raw_poll(raw, MLX4_RECV_OPCODE_SEND, slots[i]);
		CHECK_ONLY(near, 0, 100, i);
		EXPECT_SENT(raw->remote, i, IBV_WR_SEND);
	}
}

static void expect_only_this_qp_failed(struct raw *raw)
{
	struct pair others = pair_new(IBV_QPT_RC);

	EXPECT_STATE(raw->end, IBV_QPS_ERR);
	transfer(others.a, others.b, IBV_WR_SEND, 100);
}

static void malformed_send(long opcode_and_size)
{
	struct raw *raw = raw_new(false);

	raw_send(raw, opcode_and_size >> 8, opcode_and_size);
	raw_send(raw, MLX4_OPCODE_NOP, 1);
	raw_expect_error(raw, MLX4_CQE_IS_SEND_MASK, 0, MLX4_CQE_SYNDROME_LOCAL_QP_OP_ERR);
	raw_expect_error(raw, MLX4_CQE_IS_SEND_MASK, 1, MLX4_CQE_SYNDROME_WR_FLUSH_ERR);
	expect_only_this_qp_failed(raw);
}

TEST_WITH(mlx4dv, unknown_opcode, 0, malformed_send, MLX4_OPCODE_MASKED_ATOMIC_CS << 8 | 4)
TEST_WITH(mlx4dv, no_size, 0, malformed_send, MLX4_OPCODE_SEND << 8)
TEST_WITH(mlx4dv, missing_segment, 0, malformed_send, MLX4_OPCODE_RDMA_WRITE << 8 | 1)

TEST(mlx4dv, srq_link_out_of_range, 0)
{
	struct raw *raw = raw_new(true);
	struct buffer *near = buffer_new(local, 100), *far = buffer_new(peer, 100);

	raw_srq_recv(raw, 0, 8, near);
	remote_sends(raw, far, 100, 1);
	raw_expect_error(raw, 0, 0, MLX4_CQE_SYNDROME_LOCAL_QP_OP_ERR);
	CHECK_UNTOUCHED(near);
	expect_only_this_qp_failed(raw);
}

/* The card ignores a doorbell before RTS. */
TEST(mlx4, early_send_waits_for_the_next_post, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *source = buffer_filled(local, 8, 1), *target = buffer_new(peer, 8);
	struct end *end = end_new(local, &options), *remote = end_new(peer, &options);

	end_connect(remote, end);
	end_advance(end, remote, IBV_QPS_INIT);
	end_advance(end, remote, IBV_QPS_RTR);
	POST_SEND(end, wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 8), target, 0));
	end_advance(end, remote, IBV_QPS_RTS);
	settle();
	EXPECT_EMPTY(end->send_cq);
	CHECK_UNTOUCHED(target);

	POST_SEND(end, wr_rdma(IBV_WR_RDMA_WRITE, 2, buffer_sge(source, 0, 0), target, 0));
	EXPECT_SENT(end, 1, IBV_WR_RDMA_WRITE);
	EXPECT_SENT(end, 2, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(target, 0, 8, 1);
}

TEST(mlx4, offloads_are_refused, 0)
{
	struct ibv_cq *cq = cq_new(local, 8);
	struct ibv_qp_init_attr_ex qp = {
		.qp_type = IBV_QPT_RC, .send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1 },
		.comp_mask = IBV_QP_INIT_ATTR_PD, .pd = local->pd,
	};
	struct mlx4dv_qp_init_attr inline_receive = { MLX4DV_QP_INIT_ATTR_MASK_INL_RECV, 64 };
	struct ibv_wq_init_attr wq = { .max_wr = 1, .max_sge = 1, .pd = local->pd, .cq = cq };
	struct ibv_flow_attr flow = { .size = sizeof(flow), .port = PORT };
	struct ibv_values_ex clock = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	struct ibv_device_attr_ex attr;

	MUST(ibv_query_device_ex(local->context, NULL, &attr));
	CHECK_EQ(attr.rss_caps.supported_qpts | attr.rss_caps.rx_hash_fields_mask, 0);
	CHECK_EQ(attr.tso_caps.max_tso | attr.max_wq_type_rq, 0);

	CHECK_EQ(REFUSAL(PROVIDER(mlx4dv_create_qp)(local->context, &qp, &inline_receive)),
		 EOPNOTSUPP);
	CHECK_EQ(REFUSAL(ibv_create_wq(local->context, &wq)), EOPNOTSUPP);
	CHECK_EQ(REFUSAL(ibv_create_flow(pair_new(IBV_QPT_RC).a->qp, &flow)), EOPNOTSUPP);
	CHECK_EQ(ibv_query_rt_values_ex(local->context, &clock), EOPNOTSUPP);
	qp.qp_type = IBV_QPT_RAW_PACKET;
	CHECK_EQ(REFUSAL(ibv_create_qp_ex(local->context, &qp)), EOPNOTSUPP);
}
