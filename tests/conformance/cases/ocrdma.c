// SPDX-License-Identifier: GPL-2.0
/* What only the ocrdma provider asks of a device. */
#include "harness.h"

#define CQ_SLOTS 8192
#define HANDLES 4

/* Each handle has a traffic class of its own, which the receiver finds in the IP header. */
static struct ibv_ah *marked_handle(int mark)
{
	struct ibv_ah_attr path = side_path(local, peer);

	path.grh.traffic_class = mark << 2;
	return ah_new(local, path);
}

static int mark_received(const __u8 *header)
{
	bool ipv4 = !memcmp(peer->gid.raw, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);

	return (ipv4 ? header[21] : (__u8)(header[0] << 4 | header[1] >> 4)) >> 2;
}

/* The driver gives only the first handle its id, and the others read theirs as 0. */
TEST(ocrdma, every_handle_is_the_first, F_UD)
{
	struct buffer *source, *target;
	struct pair pair;

	pair = pair_new(IBV_QPT_UD);
	source = buffer_new(local, 8);
	target = buffer_new(peer, GRH_BYTES + 8);
	release(pair.a->ah);
	for (int i = 0; i < HANDLES; i++) {
		step("handle %d", i);
		pair.a->ah = marked_handle(1 + i);
		POST_RECV(pair.b, i, buffer_sge(target, 0, target->size));
		POST_SEND(pair.a, wr_new(IBV_WR_SEND, i, buffer_sge(source, 0, 8)));
		EXPECT_SENT(pair.a, i, IBV_WR_SEND);
		EXPECT_RECEIVED(pair.b, i, IBV_WR_SEND, target->size);
		CHECK_EQ(mark_received(target->data), 1);
	}
}

/* The card goes back to the start of its ring, but the provider does so only from ERR. */
TEST(ocrdma, reset_without_error_repeats_old_work, 0)
{
	struct buffer *source, *first, *second;
	struct pair pair;

	pair = pair_new(IBV_QPT_RC);
	source = buffer_filled(local, 8, 1);
	first = buffer_new(peer, 8);
	second = buffer_new(peer, 8);
	POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, 8), first, 0));
	EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_WRITE);
	buffer_blank(first);

	MUST(end_set_state(pair.a, IBV_QPS_RESET));
	MUST(end_set_state(pair.b, IBV_QPS_ERR));
	MUST(end_set_state(pair.b, IBV_QPS_RESET));
	pair_join(pair.a, pair.b);
	POST_SEND(pair.a, wr_rdma(IBV_WR_RDMA_WRITE, 2, buffer_sge(source, 0, 8), second, 0));
	EXPECT_SENT(pair.a, 2, IBV_WR_RDMA_WRITE);
	CHECK_ONLY(first, 0, 8, 1);
	CHECK_UNTOUCHED(second);
}

TEST(ocrdma, smallest_cq_has_the_largest_ring, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *source, *target;
	struct ibv_send_wr *write;
	struct pair pair;

	options.send_cq = cq_new(local, 1);
	options.cap.max_send_wr = CQ_SLOTS;
	pair.a = end_new(local, &options);
	options = qp_defaults(IBV_QPT_RC);
	pair = pair_join(pair.a, end_new(peer, &options));
	source = buffer_filled(local, 8, 1);
	target = buffer_new(peer, 8);

	write = wr_rdma(IBV_WR_RDMA_WRITE, 0, buffer_sge(source, 0, 8), target, 0);
	for (write->wr_id = 0; write->wr_id < CQ_SLOTS; write->wr_id++)
		POST_SEND(pair.a, write);
	settle();
	for (int id = 0; id < CQ_SLOTS; id++)
		EXPECT_SENT(pair.a, id, IBV_WR_RDMA_WRITE);
	EXPECT_NO_EVENT(local);
	CHECK_ONLY(target, 0, 8, 1);
}
