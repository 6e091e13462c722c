// SPDX-License-Identifier: GPL-2.0
/* Queues of an mlx5 device that are driven by hand through mlx5dv, much as UCX drives them. */
#include <infiniband/mlx5dv.h>

#include "harness.h"

#define UNIT 16
#define LARGEST_WQE 256
#define INDEX_MASK 0xffffff
#define SECOND_REGISTER 0x100

/* A local QP with one CQ, of which the provider sees no post and no poll, and its peer. */
struct raw {
	struct end *end, *remote;
	struct mlx5dv_qp qp;
	struct mlx5dv_cq cq;
	struct mlx5dv_srq srq;
	bool ignores_overrun;
	__u32 blocks, doorbells, received, polled, events;
	/* The next WQE, which is copied to the ring as it is posted. */
	__u8 wqe[LARGEST_WQE] __attribute__((aligned(UNIT)));
	size_t size;
};

enum { PLAIN = 0, WITH_SRQ = 1, LONG_CQES = 2, IGNORING_OVERRUN = 4, DATAGRAMS = 8 };

static struct ibv_cq *raw_cq(struct ibv_comp_channel *channel, int how)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = 31, .channel = channel, .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = how & IGNORING_OVERRUN ? IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN : 0,
	};
	struct mlx5dv_cq_init_attr size = {
		.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE, .cqe_size = how & LONG_CQES ? 128 : 64,
	};

	return OWN(CQ, ibv_cq_ex_to_cq(PROVIDER(mlx5dv_create_cq)(local->context, &init, &size)));
}

/* The QP asks for one SGE and no inline data, and gets whatever WQEs the case writes. */
static struct raw *raw_new(int how)
{
	struct qp_options options = qp_defaults(how & DATAGRAMS ? IBV_QPT_UD : IBV_QPT_RC);
	struct ibv_comp_channel *channel = OWN(CHANNEL, ibv_create_comp_channel(local->context));
	struct raw *raw = zalloc(sizeof(*raw));
	struct mlx5dv_obj objects = {
		.qp.out = &raw->qp, .cq.out = &raw->cq, .srq.out = &raw->srq,
	};

	raw->remote = end_new(peer, &options);
	options.cap.max_send_wr = 8;
	options.one_cq = true;
	options.send_cq = raw_cq(channel, how);
	options.srq = how & WITH_SRQ ? srq_new(local, 7, 1) : NULL;
	raw->end = end_new(local, &options);
	raw->end->channel = channel;
	pair_join(raw->end, raw->remote);

	objects.qp.in = raw->end->qp;
	objects.cq.in = raw->end->send_cq;
	objects.srq.in = options.srq;
	MUST(PROVIDER(mlx5dv_init_obj)(&objects, MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ |
						 (options.srq ? MLX5DV_OBJ_SRQ : 0)));
	CHECK(raw->qp.bf.size == 0 || raw->qp.bf.size == SECOND_REGISTER);
	raw->ignores_overrun = how & IGNORING_OVERRUN;
	raw->size = UNIT;
	return raw;
}

static void publish(__be32 *word, __u32 value)
{
	__atomic_store_n(word, htobe32(value), __ATOMIC_RELEASE);
}

static void *add_segment(struct raw *raw, size_t size)
{
	void *segment = raw->wqe + raw->size;

	raw->size += (size + UNIT - 1) / UNIT * UNIT;
	CHECK(raw->size <= LARGEST_WQE);
	return segment;
}

static void set_data(void *segment, struct ibv_sge sge)
{
	mlx5dv_set_data_seg(segment, sge.length, sge.lkey, sge.addr);
}

static void add_inline(struct raw *raw, const void *bytes, size_t length)
{
	__be32 *count = add_segment(raw, sizeof(*count) + length);

	*count = htobe32(MLX5_INLINE_SEG | length);
	memcpy(count + 1, bytes, length);
}

static void add_remote(struct raw *raw, const struct buffer *far)
{
	struct mlx5_wqe_raddr_seg *remote = add_segment(raw, sizeof(*remote));

	remote->raddr = htobe64((uintptr_t)far->data);
	remote->rkey = htobe32(far->mr->rkey);
}

static void set_control(struct raw *raw, __u8 opcode)
{
	mlx5dv_set_ctrl_seg((void *)raw->wqe, raw->blocks, opcode, 0, raw->end->qp->qp_num,
			    MLX5_WQE_CTRL_CQ_UPDATE, raw->size / UNIT, 0, 0);
}

/* Hands over the WQE, through each of two registers in turn. Returns its index. */
static __u16 raw_ring(struct raw *raw)
{
	void *doorbell = raw->qp.bf.reg + raw->doorbells++ % 2 * SECOND_REGISTER;
	__u16 index = raw->blocks;
	__u64 first_words;

	for (size_t at = 0; at < raw->size; at += MLX5_SEND_WQE_BB)
		memcpy(raw->qp.sq.buf + raw->blocks++ % raw->qp.sq.wqe_cnt * MLX5_SEND_WQE_BB,
		       raw->wqe + at, MLX5_SEND_WQE_BB);
	publish(&raw->qp.dbrec[MLX5_SND_DBR], raw->blocks & 0xffff);
	memcpy(&first_words, raw->wqe, sizeof(first_words));
	__atomic_store_n((__u64 *)doorbell, first_words, __ATOMIC_RELEASE);
	memset(raw->wqe, 0, sizeof(raw->wqe));
	raw->size = UNIT;
	return index;
}

static __u16 raw_send(struct raw *raw, __u8 opcode)
{
	set_control(raw, opcode);
	return raw_ring(raw);
}

static void raw_recv(struct raw *raw, const struct buffer *buffer)
{
	set_data(raw->qp.rq.buf + raw->received % raw->qp.rq.wqe_cnt * raw->qp.rq.stride,
		 buffer_sge(buffer, 0, buffer->size));
	publish(&raw->qp.dbrec[MLX5_RCV_DBR], ++raw->received & 0xffff);
}

static struct mlx5_cqe64 raw_poll(struct raw *raw, __u8 kind, __u16 index)
{
	void *next_slot = raw->cq.buf + (raw->polled % raw->cq.cqe_cnt + 1) * raw->cq.cqe_size;
	struct mlx5_cqe64 *slot = next_slot - sizeof(*slot);
	bool owner = raw->polled++ & raw->cq.cqe_cnt;
	struct patience patience = {};
	__u8 last;

	while (last = __atomic_load_n(&slot->op_own, __ATOMIC_ACQUIRE),
	       last >> 4 == MLX5_CQE_INVALID || (last & MLX5_CQE_OWNER_MASK) != owner)
		CHECK(keep_waiting(&patience));
	CHECK_EQ(last >> 4, kind);
	CHECK_EQ(be32toh(slot->sop_drop_qpn) & INDEX_MASK, raw->end->qp->qp_num);
	CHECK_EQ(be16toh(slot->wqe_counter), index);
	if (!raw->ignores_overrun)
		publish(raw->cq.dbrec, raw->polled & INDEX_MASK);
	return *slot;
}

static void raw_complete(struct raw *raw, __u8 opcode)
{
	CHECK_EQ(be32toh(raw_poll(raw, MLX5_CQE_REQ, raw_send(raw, opcode)).sop_drop_qpn) >> 24,
		 opcode);
}

static void raw_expect_error(struct raw *raw, __u8 kind, __u16 index, __u8 syndrome)
{
	struct mlx5_cqe64 cqe = raw_poll(raw, kind, index);
	struct mlx5_err_cqe error;

	memcpy(&error, &cqe, sizeof(error));
	CHECK_EQ(error.syndrome, syndrome);
}

static void remote_sends(struct raw *raw, struct buffer *far, size_t length, __u64 id)
{
	pattern_fill(far->data, length, id, 0);
	POST_SEND(raw->remote, wr_new(IBV_WR_SEND, id, buffer_sge(far, 0, length)));
}

/* Inline data, then pointers, or both, in WQEs of one to four blocks. */
static void add_message(struct raw *raw, const struct buffer *near, size_t *length)
{
	size_t header = random_below(4) ? random_below(LARGEST_WQE - raw->size - 4 + 1) : 0;

	if (header)
		add_inline(raw, near->data, header);
	for (*length = header; raw->size < LARGEST_WQE && random_below(8);) {
		size_t piece = 1 + random_below((near->size - *length) / 2);

		set_data(add_segment(raw, UNIT), buffer_sge(near, *length, piece));
		*length += piece;
	}
}

static void wrap_every_ring(long how)
{
	struct raw *raw = raw_new(how);
	struct buffer *near = buffer_new(local, 20000), *far = buffer_new(peer, 20000);

	for (__u32 i = 0; i < 100; i++) {
		size_t length = 1 + random_below(near->size);

		step("round %u", i);
		buffer_blank(near);
		raw_recv(raw, near);
		remote_sends(raw, far, length, i);
		CHECK_EQ(be32toh(raw_poll(raw, MLX5_CQE_RESP_SEND, i).byte_cnt), length);
		CHECK_ONLY(near, 0, length, i);
		EXPECT_SENT(raw->remote, i, IBV_WR_SEND);

		buffer_blank(far);
		pattern_fill(near->data, near->size, i, 0);
		if (i % 2)
			add_remote(raw, far);
		else
			POST_RECV(raw->remote, i, buffer_sge(far, 0, far->size));
		add_message(raw, near, &length);
		raw_complete(raw, i % 2 ? MLX5_OPCODE_RDMA_WRITE : MLX5_OPCODE_SEND);
		if (i % 2 == 0)
			EXPECT_RECEIVED(raw->remote, i, IBV_WR_SEND, length);
		CHECK_ONLY(far, 0, length, i);
	}
	EXPECT_NO_EVENT(local);
}

TEST_WITH(mlx5dv, messages_wrap_every_ring, 0, wrap_every_ring, PLAIN)
TEST_WITH(mlx5dv, messages_with_long_cqes, 0, wrap_every_ring, LONG_CQES)
TEST_WITH(mlx5dv, consumer_index_is_never_written, 0, wrap_every_ring, IGNORING_OVERRUN)

TEST(mlx5dv, datagram_with_a_header, F_UD)
{
	struct raw *raw = raw_new(DATAGRAMS);
	struct buffer *near = buffer_filled(local, 200, 1), *far = buffer_new(peer, GRH_BYTES + 200);
	struct mlx5dv_ah ah = {};
	struct mlx5dv_obj objects = { .ah = { raw->end->ah, &ah } };

	MUST(PROVIDER(mlx5dv_init_obj)(&objects, MLX5DV_OBJ_AH));
	for (__u32 i = 0; i < 20; i++) {
		struct mlx5_wqe_av *av = add_segment(raw, sizeof(*av));

		*av = *ah.av;
		av->key.qkey.qkey = htobe32(QKEY);
		av->dqp_dct = htobe32(MLX5_EXTENDED_UD_AV | raw->end->remote_qpn);
		add_inline(raw, near->data, 1 + 7 * i);
		set_data(add_segment(raw, UNIT), buffer_sge(near, 1 + 7 * i, 199 - 7 * i));
		buffer_blank(far);
		POST_RECV(raw->remote, i, buffer_sge(far, 0, far->size));
		raw_complete(raw, MLX5_OPCODE_SEND);
		EXPECT_RECEIVED(raw->remote, i, IBV_WR_SEND, far->size);
		CHECK_PATTERN(far->data + GRH_BYTES, 200, 1, 0);
	}
}

static void raw_arm(struct raw *raw, __u32 polled)
{
	__u32 request = raw->events % 4 << 28 | MLX5_CQ_DB_REQ_NOT | polled;

	publish(&raw->cq.dbrec[1], request);
	__atomic_store_n((__be64 *)(raw->cq.cq_uar + MLX5_CQ_DOORBELL),
			 htobe64((__u64)request << 32 | raw->cq.cqn), __ATOMIC_RELEASE);
}

static void raw_expect_event(struct raw *raw)
{
	struct ibv_cq *cq;
	void *context;

	await_readable(HERE, raw->end->channel->fd, "a completion event");
	MUST(ibv_get_cq_event(raw->end->channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
	raw->events++;
}

/* The sequence number has two bits, so this goes round. */
static void events(long how)
{
	struct raw *raw = raw_new(how);

	for (int i = 0; i < 3; i++) {
		step("round %d, a CQE that was polled before the arm", i);
		raw_complete(raw, MLX5_OPCODE_NOP);
		raw_arm(raw, raw->polled);
		settle();
		CHECK(!readable_now(raw->end->channel->fd));
		raw_complete(raw, MLX5_OPCODE_NOP);
		raw_expect_event(raw);

		step("round %d, a CQE that was not", i);
		raw_send(raw, MLX5_OPCODE_NOP);
		settle();
		CHECK(!readable_now(raw->end->channel->fd));
		raw_arm(raw, raw->polled);
		raw_expect_event(raw);
		raw_poll(raw, MLX5_CQE_REQ, raw->blocks - 1);
	}
}

TEST_WITH(mlx5dv, events, 0, events, PLAIN)
TEST_WITH(mlx5dv, events_without_a_consumer_index, 0, events, IGNORING_OVERRUN)

TEST(mlx5dv, srq_in_any_order, 0)
{
	static const __u16 slots[] = { 0, 5, 2, 7, 0, 1 };
	struct raw *raw = raw_new(WITH_SRQ);
	struct buffer *near = buffer_new(local, 100), *far = buffer_new(peer, 100);

	for (size_t i = 0; i + 1 < COUNT_OF(slots); i++) {
		struct mlx5_wqe_srq_next_seg *link = raw->srq.buf + slots[i] * raw->srq.stride;

		link->next_wqe_index = htobe16(slots[i + 1]);
		set_data(link + 1, buffer_sge(near, 0, near->size));
		publish(raw->srq.dbrec, i + 1);
		remote_sends(raw, far, 100, i);
		raw_poll(raw, MLX5_CQE_RESP_SEND, slots[i]);
		CHECK_ONLY(near, 0, 100, i);
		EXPECT_SENT(raw->remote, i, IBV_WR_SEND);
	}
}

enum flaw { MASKED_ATOMIC, NO_SIZE, NO_REMOTE_SEGMENT, WRONG_INDEX, HEADER_ON_A_READ };

static void malformed_send(long flaw)
{
	struct buffer *near = buffer_new(local, 8), *far = buffer_new(peer, 8);
	struct pair others = pair_new(IBV_QPT_RC);
	struct raw *raw = raw_new(PLAIN);
	struct mlx5_wqe_ctrl_seg *control = (void *)raw->wqe;
	__u8 opcode = flaw == HEADER_ON_A_READ ? MLX5_OPCODE_RDMA_READ : MLX5_OPCODE_RDMA_WRITE;

	if (flaw != NO_REMOTE_SEGMENT)
		add_remote(raw, far);
	if (flaw == HEADER_ON_A_READ) {
		add_inline(raw, "head", 4);
		set_data(add_segment(raw, UNIT), buffer_sge(near, 0, 4));
	}
	set_control(raw, flaw == MASKED_ATOMIC ? MLX5_OPCODE_ATOMIC_MASKED_CS : opcode);
	if (flaw == NO_SIZE)
		control->qpn_ds &= htobe32(~0xff);
	if (flaw == WRONG_INDEX)
		control->opmod_idx_opcode |= htobe32(1 << 8);
	raw_ring(raw);
	raw_send(raw, MLX5_OPCODE_NOP);
	raw_expect_error(raw, MLX5_CQE_REQ_ERR, 0, MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
	raw_expect_error(raw, MLX5_CQE_REQ_ERR, 1, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	EXPECT_STATE(raw->end, IBV_QPS_ERR);
	transfer(others.a, others.b, IBV_WR_SEND, 100);
}

TEST_WITH(mlx5dv, masked_atomic, 0, malformed_send, MASKED_ATOMIC)
TEST_WITH(mlx5dv, no_size, 0, malformed_send, NO_SIZE)
TEST_WITH(mlx5dv, missing_segment, 0, malformed_send, NO_REMOTE_SEGMENT)
TEST_WITH(mlx5dv, wrong_index, 0, malformed_send, WRONG_INDEX)
TEST_WITH(mlx5dv, header_on_a_read, 0, malformed_send, HEADER_ON_A_READ)

/* The ring holds four times the requests that were asked for, and each must be flushed. */
TEST(mlx5dv, full_ring_is_flushed, 0)
{
	struct raw *raw = raw_new(IGNORING_OVERRUN);

	/* The peer has no receive, so these stay. */
	while (raw->blocks < raw->cq.cqe_cnt)
		raw_send(raw, MLX5_OPCODE_SEND);
	MUST(end_set_state(raw->end, IBV_QPS_ERR));
	for (__u32 i = 0; i < raw->blocks; i++)
		raw_expect_error(raw, MLX5_CQE_REQ_ERR, i, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}
