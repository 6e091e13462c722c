// SPDX-License-Identifier: GPL-2.0
/* What a device owes to its network. The tests of tests/e2e/ prepare that for each case. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "robustness.h"

#define CGROUP "/sys/fs/cgroup/groups"
#define NOBODY 65534
#define USER_MEMBERSHIPS 1024
#define PORT_GROUPS 4096
/* What the IP stack and the netdev keep for one group, at least. */
#define GROUP_BYTES 300

static bool gid_has_moved(const struct side *side)
{
	union ibv_gid gid;

	for (int index = 0; index < 16; index++)
		if (index != side->gid_index && !ibv_query_gid(side->context, PORT, index, &gid) &&
		    !memcmp(&gid, &side->gid, sizeof(gid)))
			return true;
	return false;
}

/* $DISTURBANCE is a shell command that takes the local address away, and brings it back. */
TEST(network, address_returns, ON_REQUEST | F_UD)
{
	struct pair connected = pair_new(IBV_QPT_RC), datagrams = pair_new(IBV_QPT_UD);

	transfer_each(connected, 10000);
	transfer(datagrams.a, datagrams.b, IBV_WR_SEND, 100);
	side_enter(local);
	CHECK_EQ(system(MADE(getenv("DISTURBANCE"))), 0);
	AWAIT(gid_has_moved(local));
	transfer_each(connected, 10000);
	transfer(datagrams.a, datagrams.b, IBV_WR_SEND, 100);
	transfer(datagrams.b, datagrams.a, IBV_WR_SEND, 100);
}

/* One port's MTU is less than 2048. Only packets that are too long for it are lost. */
static void exceed_mtu(long opcode)
{
	struct side *narrow = local->port.active_mtu < peer->port.active_mtu ? local : peer;
	struct buffer *near = buffer_new(local, 4 * KIB), *far = buffer_new(peer, 4 * KIB);
	struct watch too_long = watch(narrow, "dropped_over_mtu");
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct pair pair;

	options.mtu = IBV_MTU_2048;
	pair = pair_with(&options);
	transfer_each(pair, 200);
	options.timeout = 10;
	options.retries = 1;
	pair = pair_with(&options);
	POST_SEND(pair.a, wr_rdma(opcode, 1, buffer_sge(near, 0, near->size), far, 0));
	EXPECT_WC(pair.a->send_cq, 1, IBV_WC_RETRY_EXC_ERR);
	AWAIT(moved(too_long));
}

TEST_WITH(network, write_above_mtu, ON_REQUEST, exceed_mtu, IBV_WR_RDMA_WRITE)
TEST_WITH(network, read_above_mtu, ON_REQUEST, exceed_mtu, IBV_WR_RDMA_READ)

static union ibv_gid nth_group(unsigned int n)
{
	return (union ibv_gid){ .raw = { [10] = 0xff, 0xff, 239, 1, n >> 8, n } };
}

/* Joins @count groups from number @first on, and is refused the next. */
static void join_until_refused(unsigned int first, unsigned int count)
{
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct ibv_qp *qp = end_new(local, &options)->qp;
	union ibv_gid group;

	for (unsigned int n = first; n <= first + count; n++) {
		group = nth_group(n);
		CHECK_EQ(error_of(ibv_attach_mcast(qp, &group, 0)), n < first + count ? 0 : ENOMEM);
	}
	/* It stays in its groups until the process ends. */
	disown(qp);
}

static long long kernel_bytes(void)
{
	return file_number(CGROUP "/memory.stat", "\nkernel ");
}

static void join_as_user(long first)
{
	long long before;

	file_write(CGROUP "/cgroup.procs", "0");
	MUST(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	MUST(setresuid(NOBODY, NOBODY, NOBODY));
	side_open(local);
	before = kernel_bytes();
	join_until_refused(first, USER_MEMBERSHIPS);
	AWAIT(kernel_bytes() - before > USER_MEMBERSHIPS * GROUP_BYTES);
	_exit(0);
}

TEST(network, groups_of_a_user, ON_REQUEST | F_UD | F_MULTICAST)
{
	file_write("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	CHECK(!mkdir(CGROUP, 0755) || errno == EEXIST);
	/* The second process has the share that the first gave back. */
	CHECK_EQ(child_wait(child_start(join_as_user, 0)), 0);
	CHECK_EQ(child_wait(child_start(join_as_user, USER_MEMBERSHIPS)), 0);
	MUST(rmdir(CGROUP));
}

static void join_as_root(long count)
{
	join_until_refused(0, count);
	_exit(0);
}

TEST(network, groups_of_a_port, ON_REQUEST | F_UD | F_MULTICAST)
{
	CHECK_EQ(child_wait(child_start(join_as_root, PORT_GROUPS)), 0);
}

/* No route is looked up for the address handle of a group, nor by mthca's provider for any. */
TEST(network, without_ipv6, ON_REQUEST | F_UD | F_MULTICAST)
{
	const union ibv_gid targets[] = {
		{ .raw = { 0xfe, 0x80, [15] = 9 } },
		{ .raw = { 0xff, 0x0e, [15] = 9 } },
	};
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct watch lost = watch(local, "dropped_no_route");
	struct ibv_ah_attr path = side_path(local, local);
	struct buffer *source = buffer_new(local, 8);
	struct end *end = end_new(local, &options);
	__u64 sent = 0;

	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		end_advance(end, end, state);
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		path.grh.dgid = targets[i];
		end->ah = ibv_create_ah(local->pd, &path);
		if (!end->ah)
			continue;
		own(OWN_AH, end->ah);
		POST_SEND(end, wr_new(IBV_WR_SEND, i, buffer_sge(source, 0, 8)));
		EXPECT_SENT(end, i, IBV_WR_SEND);
		sent++;
	}
	CHECK(sent);
	CHECK_EQ(moved(lost), sent);
	CHECK(ibv_attach_mcast(end->qp, &targets[1], 0));
}
