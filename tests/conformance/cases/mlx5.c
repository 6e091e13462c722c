// SPDX-License-Identifier: GPL-2.0
/* What only the mlx5 provider offers through verbs, and what the device refuses it. */
#include <infiniband/mlx5dv.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

#define THREADS 3
#define MESSAGES 200
/* The context's own is the first of these. */
#define UARS 1024

static void *run_batch(void *argument)
{
	struct batch *batch = argument;
	struct ibv_recv_wr receive = { .num_sge = 1 }, *bad;

	for (__u64 id = 0; id < MESSAGES; id++) {
		struct ibv_sge from = buffer_sge(batch->source, id * BATCH_BYTES, BATCH_BYTES);
		struct ibv_sge to = buffer_sge(batch->target, id * BATCH_BYTES, BATCH_BYTES);
		struct ibv_send_wr send = {
			.wr_id = id, .sg_list = &from, .num_sge = 1, .opcode = IBV_WR_SEND,
			.send_flags = IBV_SEND_SIGNALED,
		};

		receive.wr_id = id;
		receive.sg_list = &to;
		MUST(ibv_post_recv(batch->to->qp, &receive, &bad));
		POST_SEND(batch->from, &send);
		batch_expect_sent(batch, 1);
		batch_expect_received(batch, 1);
	}
	return NULL;
}

static struct ibv_td *try_td(void)
{
	return ibv_alloc_td(local->context, &(struct ibv_td_init_attr){});
}

/* A QP in a thread domain rings a UAR of that domain's, and takes no lock. */
TEST(mlx5, a_thread_domain_for_each_thread, 0)
{
	struct ibv_parent_domain_init_attr init = { .pd = local->pd };
	struct batch *batches[THREADS];
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		init.td = OWN(TD, try_td());
		local->pd = OWN(PD, ibv_alloc_parent_domain(local->context, &init));
		batches[i] = batch_new(pair_new(IBV_QPT_RC), MESSAGES);
	}
	for (int i = 0; i < THREADS; i++)
		MUST(pthread_create(&threads[i], NULL, run_batch, batches[i]));
	for (int i = 0; i < THREADS; i++)
		MUST(pthread_join(threads[i], NULL));
}

/* The provider puts two thread domains on each UAR, and frees none before it closes. */
TEST(mlx5, uars_run_out, SLOW)
{
	struct ibv_parent_domain_init_attr init = { .pd = local->pd };
	struct ibv_td *td;
	struct pair pair;
	int count = 0;

	while ((td = try_td())) {
		init.td = own(OWN_TD, td);
		CHECK(++count < 2 * UARS);
	}
	CHECK_EQ(errno, ENOMEM);
	CHECK_EQ(count, 2 * (UARS - 1));
	/* With BlueFlame, a QP outside a thread domain would need one more. */
	local->pd = OWN(PD, ibv_alloc_parent_domain(local->context, &init));
	pair = pair_new(IBV_QPT_RC);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
}

TEST(mlx5, imported_context_shares_a_region, 0)
{
	struct buffer *source = buffer_filled(peer, 5000, 1), *target = buffer_new(local, 5000);
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 5000), target, 0);
	struct ibv_context *imported = OWN(CONTEXT, ibv_import_device(dup(local->context->cmd_fd)));
	struct ibv_pd *pd = MADE(ibv_import_pd(imported, local->pd->handle));
	size_t mark = owned_mark();
	struct pair pair;

	local->context = imported;
	local->pd = pd;
	pair = pair_new(IBV_QPT_RC);
	POST_SEND(pair.b, wr);
	EXPECT_SENT(pair.b, 1, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(target, 0, 5000, 1);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
	release_since(mark);
	ibv_unimport_pd(pd);
}

static __u64 date_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

TEST(mlx5, wallclock_timestamps, 0)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = 8, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK
	};
	struct ibv_cq_ex *cq = MADE(ibv_create_cq_ex(local->context, &init));
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *sender = end_new(peer, &options);
	/* The two clocks are read one after the other as the device is opened. */
	__u64 slack = 500000000, before = date_ns(), stamp;
	struct patience patience = {};

	options.recv_cq = own(OWN_CQ, ibv_cq_ex_to_cq(cq));
	batch_deliver(batch_new(pair_join(sender, end_new(local, &options)), 1), 1);
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
		CHECK(keep_waiting(&patience));
	stamp = ibv_wc_read_completion_wallclock_ns(cq);
	ibv_end_poll(cq);
	CHECK(stamp > before - slack && stamp < date_ns() + slack);
}

TEST(mlx5, long_cqes_move_to_a_resized_ring, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *sender = end_new(peer, &options);
	struct batch *batch;

	MUST(setenv("MLX5_CQE_SIZE", "128", true));
	options.recv_cq = cq_new(local, 7);
	batch = batch_new(pair_join(sender, end_new(local, &options)), 100);
	for (int round = 0; round < 12; round++) {
		batch_deliver(batch, 4);
		MUST(ibv_resize_cq(options.recv_cq, round % 2 ? 7 : 200));
		batch_deliver(batch, 3);
		batch_expect_received(batch, 7);
		EXPECT_EMPTY(options.recv_cq);
	}
}

/* A program must not learn of the room that the device keeps for WQEs written by hand. */
TEST(mlx5, caps_are_the_providers, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *end = end_new(local, &options);

	CHECK_EQ(end->cap.max_send_wr, 32);
	CHECK_EQ(end->cap.max_send_sge, 1);
	CHECK_EQ(end->cap.max_inline_data, 60);
}

TEST(mlx5, qp_without_send_sges, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *sender = end_new(peer, &options);
	struct pair pair;

	options.cap.max_send_sge = 0;
	options.cap.max_inline_data = 0;
	pair = pair_join(sender, end_new(local, &options));
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
}

TEST(mlx5, qp_without_rings, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *sender = end_new(peer, &options);
	struct pair pair;

	options.cap = (struct ibv_qp_cap){};
	options.srq = srq_new(local, 4, 1);
	pair = pair_join(sender, end_new(local, &options));
	transfer(pair.a, pair.b, IBV_WR_SEND, 5000);
}

TEST(mlx5, zero_based_window, 0)
{
	struct buffer *source = buffer_filled(peer, 8, 1);
	struct buffer *target = buffer_in(local->pd, 64, ACCESS_RW | IBV_ACCESS_MW_BIND);
	struct ibv_send_wr *bind = wr_new(IBV_WR_BIND_MW, 1, (struct ibv_sge){});
	struct ibv_send_wr *write = wr_new(IBV_WR_RDMA_WRITE, 2, buffer_sge(source, 0, 8));
	struct pair pair = pair_new(IBV_QPT_RC);

	bind->num_sge = 0;
	bind->bind_mw.mw = OWN(MW, ibv_alloc_mw(local->pd, IBV_MW_TYPE_2));
	bind->bind_mw.rkey = ibv_inc_rkey(bind->bind_mw.mw->rkey);
	bind->bind_mw.bind_info = (struct ibv_mw_bind_info){
		target->mr, (uintptr_t)target->data + 16, 32,
		IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_ZERO_BASED
	};
	POST_SEND(pair.a, bind);
	EXPECT_SENT(pair.a, 1, IBV_WR_BIND_MW);
	write->wr.rdma.remote_addr = 4;
	write->wr.rdma.rkey = bind->bind_mw.rkey;
	POST_SEND(pair.b, write);
	EXPECT_SENT(pair.b, 2, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(target, 20, 8, 1);
}

TEST(mlx5, sqd_is_refused, 0)
{
	struct pair pair = pair_new(IBV_QPT_RC);

	CHECK_EQ(end_set_state(pair.a, IBV_QPS_SQD), EINVAL);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
}

TEST(mlx5, devx_is_refused, 0)
{
	struct mlx5dv_context_attr devx = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };
	struct mlx5dv_mkey_init_attr mkey = { local->pd, MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT, 1 };
	struct mlx5dv_context attr = { .comp_mask = MLX5DV_CONTEXT_MASK_CRYPTO_OFFLOAD };

	CHECK_EQ(REFUSAL(PROVIDER(mlx5dv_open_device)(local->device, &devx)), EOPNOTSUPP);
	CHECK_EQ(REFUSAL(PROVIDER(mlx5dv_create_mkey)(&mkey)), EPROTONOSUPPORT);
	MUST(PROVIDER(mlx5dv_query_device)(local->context, &attr));
	CHECK_EQ(attr.crypto_caps.flags, 0);
}

TEST(mlx5, offloads_are_refused, 0)
{
	struct ibv_flow_attr flow = { .size = sizeof(flow), .port = PORT };
	struct ibv_values_ex clock = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	struct ibv_device_attr_ex attr;

	MUST(ibv_query_device_ex(local->context, NULL, &attr));
	CHECK_EQ(attr.tm_caps.max_num_tags, 0);
	CHECK_EQ(attr.rss_caps.supported_qpts | attr.tso_caps.max_tso | attr.raw_packet_caps, 0);

	CHECK_EQ(REFUSAL(ibv_create_flow(pair_new(IBV_QPT_RC).a->qp, &flow)), EOPNOTSUPP);
	CHECK_EQ(REFUSAL(ibv_alloc_null_mr(local->pd)), EOPNOTSUPP);
	CHECK_EQ(ibv_query_rt_values_ex(local->context, &clock), EOPNOTSUPP);
}
