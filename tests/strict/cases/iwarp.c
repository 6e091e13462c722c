// SPDX-License-Identifier: GPL-2.0
/* On iWARP a fault often shows only as a connection that ends, so the log must say why it did. */
#include "strict.h"

#define EXPECT_FAILURE(format, ...) EXPECT_LOG("failure - " format, ##__VA_ARGS__)

static struct ibv_send_wr *request(enum ibv_wr_opcode opcode)
{
	struct buffer *near = buffer_filled(local, BYTES, 1), *far = buffer_new(peer, BYTES);

	log_forget();
	return wr_rdma(opcode, 1, buffer_sge(near, 0, BYTES), far, 0);
}

TEST(reason, terminated_for_a_receive, F_IWARP)
{
	POST_SEND(pair_new(IBV_QPT_RC).a, request(IBV_WR_SEND));
	EXPECT_FAILURE("refused a SEND*the receive queue is empty*");
	EXPECT_FAILURE("*terminated by the peer*no receive*(layer 1, type 2, code 2)");
}

TEST(reason, terminated_for_an_rkey, F_IWARP)
{
	struct ibv_send_wr *wr = request(IBV_WR_RDMA_WRITE);

	wr->wr.rdma.rkey ^= 1;
	POST_SEND(pair_new(IBV_QPT_RC).a, wr);
	EXPECT_FAILURE("refused a WRITE*rkey %#x, which is not registered*", wr->wr.rdma.rkey);
	EXPECT_FAILURE("*terminated by the peer*rkey*(layer 1, type 1, code 0)");
}

TEST(reason, read_without_a_depth, F_IWARP)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.reads = 0;
	expect_rejected(pair_with(&options).a, request(IBV_WR_RDMA_READ));
	EXPECT_FAILURE("READ #1 failed*initiator_depth*0*");
}

TEST(reason, reset_by_the_peer, F_IWARP)
{
	struct pair pair = pair_new(IBV_QPT_RC);

	log_forget();
	release(pair.b->qp);
	EXPECT_FAILURE("the connection with * has ended: the peer has reset it*");
}

TEST(reason, nobody_listens, F_IWARP)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct rdma_conn_param param = cm_prepare(end_new(local, &options), peer);

	log_forget();
	MUST(rdma_connect(cm_resolve(local, peer, rdma_get_src_port(cm_bind(peer, 0))), &param));
	EXPECT_FAILURE("*nothing listens there*");
}

TEST(reason, connecting_by_hand, F_IWARP)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *end = end_new(local, &options);

	log_forget();
	cm_prepare(end, peer);
	CHECK(end_set_state(end, IBV_QPS_RTS));
	EXPECT_FAILURE("modify_qp refused, EINVAL: *rdma_*");
}

TEST(reason, lawful_close_is_no_failure, F_IWARP)
{
	struct pair pair;

	log_forget();
	pair = pair_new(IBV_QPT_RC);
	transfer(pair.a, pair.b, IBV_WR_SEND, BYTES);
	MUST(rdma_disconnect(pair.a->id));
	EXPECT_CM_EVENT(pair.a->id, DISCONNECTED);
	EXPECT_CM_EVENT(pair.b->id, DISCONNECTED);
	EXPECT_NO_LOG();
}
