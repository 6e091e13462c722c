// SPDX-License-Identifier: GPL-2.0
/* What only the ocrdma provider asks of a device. */
#include "harness.h"

#define CQ_SLOTS 8192
#define HANDLES 24

static void only_ocrdma(void)
{
	if (strcmp(local->profile->name, "ocrdma"))
		skip("the device is not an ocrdma");
}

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

TEST(ocrdma, ah_table, F_UD)
{
	struct ibv_ah *handles[HANDLES];
	struct buffer *source, *target;
	int marks[HANDLES];
	struct pair pair;

	only_ocrdma();
	pair = pair_new(IBV_QPT_UD);
	source = buffer_new(local, 8);
	target = buffer_new(peer, GRH_BYTES + 8);
	for (int i = 0; i < HANDLES; i++) {
		marks[i] = 1 + i;
		handles[i] = marked_handle(marks[i]);
	}
	/* Words in the middle of the table are freed and taken again. */
	for (int i = 0; i < HANDLES; i += 3)
		release(handles[i]);
	for (int i = 0; i < HANDLES; i += 3) {
		marks[i] += HANDLES;
		handles[i] = marked_handle(marks[i]);
	}

	for (int i = 0; i < HANDLES; i++) {
		step("handle %d", i);
		pair.a->ah = handles[i];
		POST_RECV(pair.b, i, buffer_sge(target, 0, target->size));
		POST_SEND(pair.a, wr_new(IBV_WR_SEND, i, buffer_sge(source, 0, 8)));
		EXPECT_SENT(pair.a, i, IBV_WR_SEND);
		EXPECT_RECEIVED(pair.b, i, IBV_WR_SEND, target->size);
		CHECK_EQ(mark_received(target->data), marks[i]);
	}
}

/* The provider goes back to the start of its rings only from ERR. */
TEST(ocrdma, reset_with_and_without_error, 0)
{
	struct pair pair;

	only_ocrdma();
	pair = pair_new(IBV_QPT_RC);
	for (int round = 0; round < 6; round++) {
		for (int i = 0; i <= round; i++) {
			transfer(pair.a, pair.b, IBV_WR_SEND, 100 + round);
			transfer(pair.b, pair.a, IBV_WR_SEND, 200 + round);
		}
		if (round % 3 == 2)
			MUST(end_set_state(pair.a, IBV_QPS_ERR));
		MUST(end_set_state(pair.a, IBV_QPS_RESET));
		MUST(end_set_state(pair.b, IBV_QPS_ERR));
		MUST(end_set_state(pair.b, IBV_QPS_RESET));
		pair_join(pair.a, pair.b);
	}
}

TEST(ocrdma, smallest_cq_has_the_largest_ring, 0)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct buffer *source, *target;
	struct ibv_send_wr *write;
	struct pair pair;

	only_ocrdma();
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
