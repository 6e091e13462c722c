// SPDX-License-Identifier: GPL-2.0
/* The Dynamically Connected transport of mlx5: what one DCI or DCT does, and what they refuse. */
#include "harness.h"

#define TIMEOUT_17_MS 12
#define TARGETS 5
#define ROUNDS 6

static void each_size(long opcode)
{
	struct pair pair = dc_pair_new();
	size_t mtu = mtu_bytes(pair.a->options.mtu);
	size_t sizes[] = { 0, 1, mtu, mtu + 1, 33 * mtu, 256 * KIB, 256 * KIB + 1, 100, 700 * KIB };

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		transfer(pair.a, pair.b, opcode, sizes[i]);
}

TEST_WITH(mlx5dc, send, F_DC, each_size, IBV_WR_SEND)
TEST_WITH(mlx5dc, send_with_imm, F_DC, each_size, IBV_WR_SEND_WITH_IMM)
TEST_WITH(mlx5dc, write, F_DC, each_size, IBV_WR_RDMA_WRITE)
TEST_WITH(mlx5dc, write_with_imm, F_DC, each_size, IBV_WR_RDMA_WRITE_WITH_IMM)
TEST_WITH(mlx5dc, read, F_DC, each_size, IBV_WR_RDMA_READ)

TEST(mlx5dc, atomics, F_DC)
{
	struct buffer *word = buffer_in(peer->pd, 8, ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC);
	struct buffer *result = buffer_new(local, 16);
	struct ibv_send_wr *add, *swap;
	struct pair pair = dc_pair_new();
	__u64 *before = (__u64 *)result->data;

	*(__u64 *)word->data = 0x0102030405060708;
	add = wr_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, buffer_sge(result, 0, 8), word, 0);
	add->wr.atomic.compare_add = 0x1000000000000001;
	swap = wr_atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 2, buffer_sge(result, 8, 8), word, 0);
	swap->wr.atomic.compare_add = 0x1102030405060709;
	swap->wr.atomic.swap = 77;
	add->next = swap;
	POST_SEND(pair.a, add);
	EXPECT_SENT(pair.a, 1, IBV_WR_ATOMIC_FETCH_AND_ADD);
	EXPECT_SENT(pair.a, 2, IBV_WR_ATOMIC_CMP_AND_SWP);
	CHECK_EQ(before[0], 0x0102030405060708);
	CHECK_EQ(before[1], 0x1102030405060709);
	CHECK_EQ(*(__u64 *)word->data, 77);
}

/* UCX's flow control answers to the LID in a completion. */
TEST(mlx5dc, inline_send_names_its_source, F_DC)
{
	struct buffer *source = buffer_filled(local, 200, 1), *target = buffer_new(peer, 200);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 200));
	struct qp_options options = dc_defaults();
	struct ibv_wc wc;
	struct pair pair;

	options.cap.max_inline_data = 200;
	pair = dc_pair_with(&options);
	wr->send_flags |= IBV_SEND_INLINE;
	POST_RECV(pair.b, 2, buffer_sge(target, 0, 200));
	POST_SEND(pair.a, wr);
	buffer_blank(source);
	EXPECT_SENT(pair.a, 1, IBV_WR_SEND);
	wc = EXPECT_RECEIVED(pair.b, 2, IBV_WR_SEND, 200);
	CHECK_ONLY(target, 0, 200, 1);
	CHECK_EQ(wc.src_qp, pair.a->qp->qp_num);
	CHECK(side_is_ethernet(local) || wc.slid == local->port.lid);
}

/* Each request is for another DCT than the one before, and all are posted before any is polled. */
TEST(mlx5dc, one_dci_to_several_targets, F_DC)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
	};
	struct buffer *sinks[TARGETS * ROUNDS];
	struct qp_options options = dc_defaults();
	struct end *dcts[TARGETS], *dci;

	for (int i = 0; i < TARGETS; i++)
		dcts[i] = dct_new(i == 2 ? local : peer, &options);
	dci = dci_new(local, &options, dcts[0]);
	for (int id = 0; id < TARGETS * ROUNDS; id++) {
		enum ibv_wr_opcode opcode = opcodes[id % COUNT_OF(opcodes)];
		size_t length = 1 + random_below(id % 4 ? 10 * KIB : 500 * KIB);
		struct end *dct = dcts[id % TARGETS];
		struct buffer *near = buffer_new(local, length), *far = buffer_new(dct->side, length);
		bool read = opcode == IBV_WR_RDMA_READ;

		pattern_fill(read ? far->data : near->data, length, id, 0);
		sinks[id] = read ? near : far;
		if (opcode == IBV_WR_SEND)
			POST_RECV(dct, id, buffer_sge(far, 0, length));
		dci_aim(dci, dct);
		POST_SEND(dci, wr_rdma(opcode, id, buffer_sge(near, 0, length), far, 0));
	}
	for (int id = 0; id < TARGETS * ROUNDS; id++) {
		enum ibv_wr_opcode opcode = opcodes[id % COUNT_OF(opcodes)];

		step("request %d", id);
		EXPECT_SENT(dci, id, opcode);
		if (opcode == IBV_WR_SEND)
			EXPECT_RECEIVED(dcts[id % TARGETS], id, opcode, sinks[id]->size);
		CHECK_ONLY(sinks[id], 0, sinks[id]->size, id);
	}
}

enum mistake { WRONG_KEY, WRONG_NUMBER, WRONG_RKEY, READ_BEYOND, NO_RIGHT, SHORT_RECEIVE };

static enum ibv_wc_status spoil(enum mistake mistake, struct pair pair, struct ibv_send_wr *wr,
				const struct buffer *far)
{
	switch (mistake) {
	case WRONG_KEY:
		pair.a->dc_key ^= 1ULL << 63;
		return IBV_WC_REM_ACCESS_ERR;
	case WRONG_NUMBER:
		pair.a->remote_qpn += 5000;
		return IBV_WC_RETRY_EXC_ERR;
	case WRONG_RKEY:
		wr->wr.rdma.rkey ^= 1;
		return IBV_WC_REM_ACCESS_ERR;
	case READ_BEYOND:
		wr->opcode = IBV_WR_RDMA_READ;
		wr->wr.rdma.remote_addr += far->size;
		return IBV_WC_REM_ACCESS_ERR;
	case NO_RIGHT:
		*wr = *wr_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, *wr->sg_list, far, 0);
		wr->sg_list->length = 8;
		return IBV_WC_REM_INV_REQ_ERR;
	default:
		wr->opcode = IBV_WR_SEND;
		POST_RECV(pair.b, 3, buffer_sge(far, 0, 1));
		return IBV_WC_REM_INV_REQ_ERR;
	}
}

/* The DCI fails. The DCT goes on serving another, and then this one, once it has been reset. */
static void only_the_dci_fails(long mistake)
{
	struct buffer *near = buffer_filled(local, 5000, 1), *far = buffer_new(peer, 5000);
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(near, 0, 5000), far, 0);
	struct qp_options options = dc_defaults();
	enum ibv_wc_status status;
	struct end *bystander;
	struct pair pair;

	options.access &= ~IBV_ACCESS_REMOTE_ATOMIC;
	if (mistake == WRONG_NUMBER && !settings.lossy)
		options.timeout = TIMEOUT_17_MS;
	pair = dc_pair_with(&options);
	bystander = dci_new(local, &options, pair.b);
	transfer(bystander, pair.b, IBV_WR_SEND, 300 * KIB);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);

	status = spoil(mistake, pair, wr, far);
	wr->next = wr_rdma(IBV_WR_RDMA_WRITE, 2, buffer_sge(near, 0, 5000), far, 0);
	/* It may send what the first has read. */
	wr->next->send_flags |= IBV_SEND_FENCE;
	POST_SEND(pair.a, wr);
	EXPECT_WC(pair.a->send_cq, 1, status);
	EXPECT_FLUSHED(pair.a, pair.a->send_cq, 2, 1);
	EXPECT_STATE(pair.a, IBV_QPS_ERR);
	if (mistake == SHORT_RECEIVE)
		EXPECT_WC(pair.b->recv_cq, 3, IBV_WC_LOC_LEN_ERR);
	CHECK_UNTOUCHED(far);
	CHECK_ONLY(near, 0, 5000, 1);

	CHECK_EQ(end_state(pair.b), IBV_QPS_RTR);
	transfer(bystander, pair.b, IBV_WR_SEND, 5000);
	MUST(end_set_state(pair.a, IBV_QPS_RESET));
	dc_start(pair.a);
	dci_aim(pair.a, pair.b);
	transfer(pair.a, pair.b, IBV_WR_SEND, 5000);
	transfer(pair.a, pair.b, IBV_WR_RDMA_READ, 5000);
	EXPECT_NO_EVENT(peer);
}

TEST_WITH(mlx5dc, wrong_key, F_DC, only_the_dci_fails, WRONG_KEY)
TEST_WITH(mlx5dc, wrong_number, F_DC, only_the_dci_fails, WRONG_NUMBER)
TEST_WITH(mlx5dc, wrong_rkey, F_DC, only_the_dci_fails, WRONG_RKEY)
TEST_WITH(mlx5dc, read_beyond_the_region, F_DC, only_the_dci_fails, READ_BEYOND)
TEST_WITH(mlx5dc, dct_lacks_the_right, F_DC, only_the_dci_fails, NO_RIGHT)
TEST_WITH(mlx5dc, short_receive, F_DC, only_the_dci_fails, SHORT_RECEIVE)

/* The DCI starts from the same PSN each time, and the DCT must not take that for a duplicate. */
TEST(mlx5dc, reset_while_connected, F_DC)
{
	struct pair pair = dc_pair_new();

	for (int i = 0; i < 4; i++) {
		transfer(pair.a, pair.b, IBV_WR_SEND, i % 2 ? 100 : 300 * KIB);
		MUST(end_set_state(pair.a, IBV_QPS_RESET));
		dc_start(pair.a);
	}
}

TEST(mlx5dc, receiver_not_ready, F_DC)
{
	struct buffer *source = buffer_filled(local, 5000, 1), *target = buffer_new(peer, 5000);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 5000));
	struct qp_options options = dc_defaults();
	struct pair pair = dc_pair_with(&options);
	struct end *impatient;

	POST_SEND(pair.a, wr);
	options.rnr_retries = 2;
	impatient = dci_new(local, &options, pair.b);
	POST_SEND(impatient, wr);
	EXPECT_WC(impatient->send_cq, 1, IBV_WC_RNR_RETRY_EXC_ERR);
	EXPECT_EMPTY(pair.a->send_cq);
	/* A late copy of the failed request could take the receive. */
	settle();
	POST_RECV(pair.b, 2, buffer_sge(target, 0, 5000));
	EXPECT_SENT(pair.a, 1, IBV_WR_SEND);
	EXPECT_RECEIVED(pair.b, 2, IBV_WR_SEND, 5000);
	CHECK_ONLY(target, 0, 5000, 1);
}

TEST(mlx5dc, destroyed_target, F_DC)
{
	struct buffer *near = buffer_filled(local, 100, 1), *far = buffer_new(peer, 100);
	struct qp_options options = dc_defaults();
	struct pair pair;

	if (!settings.lossy)
		options.timeout = TIMEOUT_17_MS;
	pair = dc_pair_with(&options);
	transfer(pair.a, pair.b, IBV_WR_SEND, 300 * KIB);
	release(pair.b->qp);
	POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(near, 0, 100), far, 0));
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_RETRY_EXC_ERR);
	CHECK_UNTOUCHED(far);
}

/* The driver takes exactly these attributes, but for a few that are optional on a DCI. */
static void advance_exactly(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr;
	int mask = dc_transition(end, state, &attr);

	step("moving a %s to state %d", end->dci ? "DCI" : "DCT", state);
	for (int bit = IBV_QP_STATE; bit <= IBV_QP_DEST_QPN; bit <<= 1)
		if (mask & bit)
			CHECK_EQ(error_of(ibv_modify_qp(end->qp, &attr, mask & ~bit)), EINVAL);
	CHECK_EQ(error_of(ibv_modify_qp(end->qp, &attr, mask | IBV_QP_DEST_QPN)), EINVAL);
	MUST(ibv_modify_qp(end->qp, &attr, mask));
}

TEST(mlx5dc, states, F_DC)
{
	struct qp_options options = dc_defaults();
	struct end *dct = dc_end_new(peer, &options, true), *dci = dc_end_new(local, &options, false);
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK_EQ(end_set_state(dci, IBV_QPS_ERR), EINVAL);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		advance_exactly(dci, state);
		if (state != IBV_QPS_RTS)
			advance_exactly(dct, state);
	}
	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_ERR; state++)
		CHECK_EQ(end_set_state(dct, state), EINVAL);
	dci_aim(dci, dct);
	transfer(dci, dct, IBV_WR_SEND, 100);

	MUST(ibv_query_qp(dct->qp, &attr, IBV_QP_STATE | IBV_QP_PATH_MTU | IBV_QP_AV, &init));
	CHECK_EQ(attr.qp_state, IBV_QPS_RTR);
	CHECK_EQ(attr.path_mtu, options.mtu);
	CHECK(peer->gid_index < 0 || attr.ah_attr.grh.sgid_index == peer->gid_index);
	MUST(end_set_state(dci, IBV_QPS_ERR));
}

TEST(mlx5dc, dct_needs_an_srq_and_dci_no_receives, F_DC)
{
	struct ibv_cq *cq = cq_new(local, 8);
	struct end end = { .side = local, .options = dc_defaults(), .send_cq = cq, .recv_cq = cq };

	CHECK_EQ(REFUSAL(dc_try_create(&end, true)), EINVAL);
	end.options.cap.max_recv_wr = 1;
	end.options.cap.max_recv_sge = 1;
	CHECK_EQ(REFUSAL(dc_try_create(&end, false)), EINVAL);
}
