// SPDX-License-Identifier: GPL-2.0
/* Fails each allocation of a call in turn, with the kernel's own fault injection. */
#include <fcntl.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <sys/socket.h>

#include "robustness.h"

/* Registering a device makes thousands of allocations. The first are ours; the rest are sampled. */
#define ALL_UP_TO 80
#define STRIDE 97

static int countdown = -1;

static void fail_allocation(unsigned int nth)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%u", nth);

	if (countdown < 0)
		countdown = open("/proc/thread-self/fail-nth", O_RDWR);
	if (countdown < 0)
		skip("this kernel has no fault injection");
	CHECK_EQ(pwrite(countdown, text, length, 0), length);
}

/* Returns whether an allocation has failed since fail_allocation(). */
static bool stop_failing(void)
{
	char text[16] = "";
	/* Copying the answer out can be the very thing that fails. */
	bool failed = pread(countdown, text, sizeof(text) - 1, 0) > 0 && !atoi(text);

	while (pwrite(countdown, "0", 1, 0) != 1)
		;
	return failed;
}

static unsigned int refusals;

static void walk(const struct verb *verb)
{
	unsigned int nth = 0;
	bool injected;
	int err;

	/* This provider asks only rtnetlink, and would wait for ever for an answer that was lost. */
	if (!strcmp(verb->name, "create_ah") && !strcmp(local->profile->name, "mlx4"))
		return;
	do {
		size_t mark = owned_mark();

		step("%s, allocation %u", verb->name, ++nth);
		fail_allocation(nth);
		err = verb->call();
		injected = stop_failing();
		refusals += !!err;
		release_since(mark);
	} while (injected);
	MUST(verb->call());
	printf("%s: %u\n", verb->name, nth - 1);
}

TEST(allocation, in_each_verb, ON_REQUEST)
{
	visit_verbs(walk);
	CHECK(refusals > 30);
	transfer_each(pair_new(IBV_QPT_RC), 10000);
}

/* A doorbell's first page, a route and packets are allocated on the way of a request. */
TEST(allocation, in_a_transfer, ON_REQUEST)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	unsigned int nth = 0;
	bool injected;

	options.timeout = 14;
	do {
		size_t mark = owned_mark();
		struct batch *batch;

		side_open(local);
		batch = batch_new(pair_with(&options), 2);
		batch_post_receives(batch, 2);
		step("allocation %u", ++nth);
		fail_allocation(nth);
		batch_post_sends(batch, 2, true);
		injected = stop_failing();
		batch_expect_sent(batch, 2);
		batch_expect_received(batch, 2);
		release_since(mark);
	} while (injected);
	printf("%u\n", nth - 1);
}

struct name_attribute {
	struct nlattr header;
	char text[16];
};

static struct name_attribute name_attribute(__u16 type, const char *text)
{
	struct name_attribute attribute = { .header = { sizeof(attribute), type } };

	snprintf(attribute.text, sizeof(attribute.text), "%s", text);
	return attribute;
}

/* The rdma program would spend the countdown on starting up. Returns whether one failed. */
static bool add_link(unsigned int nth, const char *type, const char *netdev)
{
	struct {
		struct nlmsghdr header;
		struct name_attribute names[3];
	} request = {
		{ sizeof(request), RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_NEWLINK),
		  NLM_F_REQUEST, 0, 0 },
		{ name_attribute(RDMA_NLDEV_ATTR_DEV_NAME, "walked0"),
		  name_attribute(RDMA_NLDEV_ATTR_LINK_TYPE, type),
		  name_attribute(RDMA_NLDEV_ATTR_NDEV_NAME, netdev) },
	};
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	bool injected;

	CHECK(fd >= 0);
	fail_allocation(nth);
	send(fd, &request, sizeof(request), 0);
	injected = stop_failing();
	close(fd);
	return injected;
}

/* Adds a device of $TYPE on $SPARE_NETDEV. */
TEST(allocation, in_link_add, ON_REQUEST)
{
	const char *type = getenv("TYPE"), *netdev = getenv("SPARE_NETDEV");
	bool injected = true, added = false;
	unsigned int nth;

	if (!type || !netdev)
		skip("TYPE or SPARE_NETDEV is not set");
	for (nth = 1; injected; nth += nth < ALL_UP_TO ? 1 : STRIDE) {
		step("allocation %u", nth);
		injected = add_link(nth, type, netdev);
		added = !access("/sys/class/infiniband/walked0", F_OK);
		refusals += !added;
		if (added)
			MUST(system("rdma link del walked0"));
	}
	CHECK(added && refusals > 20);
	printf("about %u, of which %u were refused\n", nth, refusals);
}
