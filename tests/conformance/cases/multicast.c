// SPDX-License-Identifier: GPL-2.0
/* Multicast groups, joined with verbs alone. */
#include "harness.h"

#define MULTICAST_QPN 0xffffff
#define MULTICAST_LID 0xc07f
#define PAYLOAD 100
#define NEEDS (F_UD | F_MULTICAST)

struct group {
	union ibv_gid gid;
	__u16 lid;
	struct end *sender;
	struct buffer *source;
};

static void aim(struct end *sender, const struct group *group)
{
	struct ibv_ah_attr path = side_path(sender->side, sender->side);

	path.grh.dgid = group->gid;
	path.grh.hop_limit = 1;
	path.dlid = group->lid;
	sender->ah = ah_new(sender->side, path);
	sender->remote_qpn = MULTICAST_QPN;
}

/* An InfiniBand switch forwards only groups that were joined through the subnet manager. */
static bool groups_reach_peer(void)
{
	return side_is_ethernet(local) || !strcmp(local->name, peer->name);
}

/* The group has the family of the GID in use: 239.1.2.n, or a link-local IPv6 or IB one. */
static struct group group_new(__u8 n)
{
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct group group = { .gid.raw = { 0xff, 0x12, [12] = 239, 1, 2, n } };

	if (!side_is_ethernet(local)) {
		sides_use_gid(0);
		group.lid = MULTICAST_LID + n;
	}
	if (!local->gid.global.subnet_prefix)
		memcpy(group.gid.raw, local->gid.raw, 12);

	group.source = buffer_filled(local, PAYLOAD, 1);
	group.sender = end_new(local, &options);
	end_connect(group.sender, group.sender);
	aim(group.sender, &group);
	return group;
}

struct member {
	struct end *end;
	struct buffer *target;
};

static struct member member_with(__u32 create_flags)
{
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct member member = { .target = buffer_new(peer, GRH_BYTES + PAYLOAD) };

	options.create_flags = create_flags;
	member.end = end_new(peer, &options);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		end_advance(member.end, member.end, state);
	for (int i = 0; i < 4; i++)
		POST_RECV(member.end, 1, buffer_sge(member.target, 0, member.target->size));
	return member;
}

static struct member member_new(void)
{
	return member_with(0);
}

static int attach(struct member member, const struct group *group)
{
	return ibv_attach_mcast(member.end->qp, &group->gid, group->lid);
}

static int detach(struct member member, const struct group *group)
{
	return ibv_detach_mcast(member.end->qp, &group->gid, group->lid);
}

static void publish(const struct group *group, size_t length)
{
	POST_SEND(group->sender, wr_new(IBV_WR_SEND, 1, buffer_sge(group->source, 0, length)));
	EXPECT_SENT(group->sender, 1, IBV_WR_SEND);
}

/* Lengths tell the datagrams apart. */
static void expect_copy(struct member member, size_t length)
{
	struct ibv_wc wc = EXPECT_RECEIVED(member.end, 1, IBV_WR_SEND, GRH_BYTES + length);

	CHECK(wc.wc_flags & IBV_WC_GRH);
	CHECK_PATTERN(member.target->data + GRH_BYTES, length, 1, 0);
	buffer_blank(member.target);
}

TEST(multicast, each_member_gets_one_copy, NEEDS, .applies = groups_reach_peer)
{
	struct group group = group_new(1), other = group_new(2);
	struct member first = member_new(), second = member_new(), outsider = member_new();

	MUST(attach(first, &group));
	MUST(attach(second, &group));
	MUST(attach(second, &group));
	MUST(attach(outsider, &other));
	publish(&group, 10);
	expect_copy(first, 10);
	expect_copy(second, 10);

	step("after one has left");
	MUST(detach(first, &group));
	publish(&group, 20);
	expect_copy(second, 20);
	publish(&other, 30);
	expect_copy(outsider, 30);
	settle();
	EXPECT_EMPTY(first.end->recv_cq);
	EXPECT_EMPTY(second.end->recv_cq);
	MUST(detach(second, &group));
	MUST(detach(outsider, &other));
}

TEST(multicast, own_datagrams_can_be_blocked, NEEDS | F_BLOCK_SELF, .applies = groups_reach_peer)
{
	struct group group = group_new(6);
	struct member blocking = member_with(IBV_QP_CREATE_BLOCK_SELF_MCAST_LB);
	struct member plain = member_new();

	MUST(attach(blocking, &group));
	MUST(attach(plain, &group));
	group.source = buffer_filled(peer, PAYLOAD, 1);
	group.sender = blocking.end;
	aim(group.sender, &group);
	publish(&group, 10);
	expect_copy(plain, 10);

	group.sender = plain.end;
	aim(group.sender, &group);
	publish(&group, 20);
	expect_copy(plain, 20);
	expect_copy(blocking, 20);
	MUST(detach(blocking, &group));
	MUST(detach(plain, &group));
}

TEST(multicast, misuse, NEEDS, .applies = groups_reach_peer)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct group group = group_new(3);
	struct member member = member_new();

	CHECK(detach(member, &group));
	CHECK(ibv_attach_mcast(member.end->qp, &peer->gid, group.lid));
	CHECK(ibv_attach_mcast(end_new(peer, &options)->qp, &group.gid, group.lid));
	MUST(attach(member, &group));
	CHECK_EQ(error_of(ibv_destroy_qp(member.end->qp)), EBUSY);
	MUST(detach(member, &group));
}

TEST(multicast, most_members, NEEDS | SLOW, .applies = groups_reach_peer)
{
	int most = peer->attr.max_mcast_qp_attach;
	struct member *members = zalloc(most * sizeof(*members));
	struct group group = group_new(4);

	for (int i = 0; i < most; i++) {
		members[i] = member_new();
		MUST(attach(members[i], &group));
	}
	CHECK(attach(member_new(), &group));
	publish(&group, PAYLOAD);
	for (int i = 0; i < most; i++) {
		expect_copy(members[i], PAYLOAD);
		MUST(detach(members[i], &group));
	}
}

static void post_unsignalled(const struct group *group)
{
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(group->source, 0, PAYLOAD));

	wr->send_flags = 0;
	POST_SEND(group->sender, wr);
}

/* As mckey does. */
TEST(field, multicast_send_then_teardown, NEEDS, .applies = groups_reach_peer)
{
	struct group group = group_new(5);
	struct member member = member_new();

	MUST(attach(member, &group));
	post_unsignalled(&group);
	release(group.sender->ah);
	release(group.sender->qp);
	release(group.source->mr);
	expect_copy(member, PAYLOAD);
	MUST(detach(member, &group));
}

/* A subnet manager may take the group's routes away as soon as the sender has left. */
TEST(field, multicast_send_then_leave, NEEDS, .applies = groups_reach_peer)
{
	struct group group = group_new(7);
	struct member member = member_new(), sender = { .end = group.sender };

	MUST(attach(member, &group));
	MUST(attach(sender, &group));
	post_unsignalled(&group);
	MUST(detach(sender, &group));
	expect_copy(member, PAYLOAD);
	MUST(detach(member, &group));
}
