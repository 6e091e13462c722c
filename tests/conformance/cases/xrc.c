// SPDX-License-Identifier: GPL-2.0
/* Extended reliable connections: each request names the SRQ that receives it. */
#include <fcntl.h>

#include "harness.h"

#define LENGTH 9000

/* An SRQ with a CQ and a PD of its own. */
struct inbox {
	struct end end;
	__u32 number;
	struct buffer *buffer;
};

static struct ibv_xrcd *xrcd_new(void)
{
	struct ibv_xrcd_init_attr init = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	return OWN(XRCD, ibv_open_xrcd(peer->context, &init));
}

static struct inbox *inbox_with(struct ibv_xrcd *xrcd, const struct end *target, unsigned int access)
{
	struct inbox *inbox = zalloc(sizeof(*inbox));
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = 8, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_XRCD |
			     IBV_SRQ_INIT_ATTR_CQ | IBV_SRQ_INIT_ATTR_PD,
		.srq_type = IBV_SRQT_XRC,
		.xrcd = xrcd,
		.pd = OWN(PD, ibv_alloc_pd(peer->context)),
		.cq = cq_new(peer, 16),
	};

	inbox->end = *target;
	inbox->end.recv_cq = init.cq;
	inbox->end.options.srq = OWN(SRQ, ibv_create_srq_ex(peer->context, &init));
	MUST(ibv_get_srq_num(inbox->end.options.srq, &inbox->number));
	inbox->buffer = buffer_in(init.pd, LENGTH, ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC | access);
	return inbox;
}

static struct inbox *inbox_new(struct ibv_xrcd *xrcd, const struct end *target)
{
	return inbox_with(xrcd, target, 0);
}

static struct end *xrc_end(struct side *side, struct ibv_qp_init_attr_ex *init)
{
	struct end *end = zalloc(sizeof(*end));

	end->side = side;
	end->options = qp_defaults(init->qp_type);
	end->options.access |= IBV_ACCESS_REMOTE_ATOMIC;
	end->send_cq = init->send_cq;
	wr_api_request(side, init);
	end->qp = OWN(QP, ibv_create_qp_ex(side->context, init));
	return end;
}

static struct pair xrc_pair(struct ibv_xrcd *xrcd)
{
	struct ibv_qp_init_attr_ex initiator = {
		.qp_type = IBV_QPT_XRC_SEND,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = local->pd,
		.send_cq = cq_new(local, 32),
		.cap = { .max_send_wr = 8, .max_send_sge = 1 },
	};
	struct ibv_qp_init_attr_ex target = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = xrcd,
	};
	struct end *a = xrc_end(local, &initiator);

	return pair_join(a, xrc_end(peer, &target));
}

static struct ibv_send_wr *wr_to(const struct inbox *inbox, enum ibv_wr_opcode opcode, __u64 id,
				 struct ibv_sge sge)
{
	struct ibv_send_wr *wr = wr_rdma(opcode, id, sge, inbox->buffer, 0);

	wr->qp_type.xrc.remote_srqn = inbox->number;
	return wr;
}

static void use_two_srqs(long access)
{
	struct ibv_xrcd *xrcd = xrcd_new();
	struct pair pair = xrc_pair(xrcd);
	struct inbox *inboxes[] = {
		inbox_with(xrcd, pair.b, access), inbox_with(xrcd, pair.b, access)
	};
	struct buffer *near = buffer_in(local->pd, LENGTH, ACCESS_RW | access);

	for (int id = 0; id < 40; id++) {
		enum ibv_wr_opcode opcode = id % (IBV_WR_RDMA_READ + 1);
		struct inbox *inbox = inboxes[id % 2];
		bool read = opcode == IBV_WR_RDMA_READ;
		size_t length = random_below(LENGTH);

		step("%s of %zu bytes", opcode_name(opcode), length);
		buffer_blank(near);
		buffer_blank(inbox->buffer);
		pattern_fill(read ? inbox->buffer->data : near->data, length, id, 0);
		if (opcode_takes_receive(opcode))
			POST_RECV(&inbox->end, id, buffer_sge(inbox->buffer, 0, LENGTH));
		POST_SEND(pair.a, wr_to(inbox, opcode, id, buffer_sge(near, 0, length)));
		EXPECT_SENT(pair.a, id, opcode);
		if (opcode_takes_receive(opcode))
			EXPECT_RECEIVED(&inbox->end, id, opcode, length);
		CHECK_ONLY(read ? near : inbox->buffer, 0, length, id);
	}
}

TEST_WITH(xrc, one_connection_many_srqs, F_XRC, use_two_srqs, 0)
TEST_WITH(odp, xrc, F_XRC | F_ODP, use_two_srqs, IBV_ACCESS_ON_DEMAND)

static void add_through_srq(long access)
{
	struct ibv_xrcd *xrcd = xrcd_new();
	struct pair pair = xrc_pair(xrcd);
	struct inbox *inbox = inbox_with(xrcd, pair.b, access);
	struct buffer *near = buffer_in(local->pd, 8, ACCESS_RW | access);
	struct ibv_send_wr *wr = wr_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, buffer_sge(near, 0, 8),
					   inbox->buffer, 0);
	__u64 *word = (__u64 *)inbox->buffer->data;

	*word = 40;
	wr->wr.atomic.compare_add = 2;
	wr->qp_type.xrc.remote_srqn = inbox->number;
	POST_SEND(pair.a, wr);
	EXPECT_SENT(pair.a, 1, wr->opcode);
	CHECK_EQ(*(__u64 *)near->data, 40);
	CHECK_EQ(*word, 42);
}

TEST_WITH(xrc, atomic, F_XRC | F_ATOMIC, add_through_srq, 0)
TEST_WITH(odp, xrc_atomic, F_XRC | F_ATOMIC | F_ODP, add_through_srq, IBV_ACCESS_ON_DEMAND)

TEST(xrc, empty_srq_means_not_ready, F_XRC)
{
	struct ibv_xrcd *xrcd = xrcd_new();
	struct pair pair = xrc_pair(xrcd);
	struct inbox *inbox = inbox_new(xrcd, pair.b);
	struct buffer *near = buffer_filled(local, LENGTH, 1);

	POST_SEND(pair.a, wr_to(inbox, IBV_WR_SEND, 1, buffer_sge(near, 0, LENGTH)));
	settle();
	EXPECT_EMPTY(pair.a->send_cq);
	POST_RECV(&inbox->end, 1, buffer_sge(inbox->buffer, 0, LENGTH));
	EXPECT_RECEIVED(&inbox->end, 1, IBV_WR_SEND, LENGTH);
	EXPECT_SENT(pair.a, 1, IBV_WR_SEND);
	CHECK_ONLY(inbox->buffer, 0, LENGTH, 1);
}

TEST(xrc, srq_of_another_domain, F_XRC)
{
	struct pair pair = xrc_pair(xrcd_new());
	struct inbox *stranger = inbox_new(xrcd_new(), pair.b);
	struct buffer *near = buffer_filled(local, 8, 1);

	POST_RECV(&stranger->end, 1, buffer_sge(stranger->buffer, 0, LENGTH));
	POST_SEND(pair.a, wr_to(stranger, IBV_WR_SEND, 1, buffer_sge(near, 0, 8)));
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_REM_INV_REQ_ERR);
	EXPECT_EMPTY(stranger->end.recv_cq);
	CHECK_UNTOUCHED(stranger->buffer);
}

TEST(xrc, keys_belong_to_the_pd_of_the_srq, F_XRC)
{
	struct ibv_xrcd *xrcd = xrcd_new();
	struct pair pair = xrc_pair(xrcd);
	struct inbox *owner = inbox_new(xrcd, pair.b), *other = inbox_new(xrcd, pair.b);
	struct buffer *near = buffer_filled(local, 8, 1);
	struct ibv_send_wr *wr = wr_to(owner, IBV_WR_RDMA_WRITE, 1, buffer_sge(near, 0, 8));

	wr->qp_type.xrc.remote_srqn = other->number;
	POST_SEND(pair.a, wr);
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_REM_ACCESS_ERR);
	CHECK_UNTOUCHED(owner->buffer);
}
