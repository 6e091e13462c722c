// SPDX-License-Identifier: GPL-2.0
/* The counters that programs read under the real drivers' names. */
#include <limits.h>
#include <stdarg.h>
#include <unistd.h>

#include "harness.h"

struct counter {
	const struct side *side;
	char file[64];
	long long before;
};

static bool is_type(const char *name)
{
	return !strcmp(local->profile->name, name);
}

/* Returns the value, or a negative errno. */
static long long port_value(const struct side *side, const char *file)
{
	char path[PATH_MAX];
	long long value;
	FILE *stream;

	/* The RDMA core keeps hw_counters for a tick, which is at most 10 ms. */
	usleep(11000);
	snprintf(path, sizeof(path), "%s/ports/%d/%s", side->device->ibdev_path, PORT, file);
	stream = fopen(path, "r");
	if (!stream)
		return -errno;
	if (fscanf(stream, "%lld", &value) != 1)
		value = -errno;
	fclose(stream);
	return value;
}

static __printf(2, 3) struct counter counter_of(const struct side *side, const char *format, ...)
{
	struct counter counter = { .side = side };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(counter.file, sizeof(counter.file), format, arguments);
	va_end(arguments);
	counter.before = port_value(side, counter.file);
	if (counter.before < 0)
		FAIL("%s: %s", counter.file, strerror(-counter.before));
	return counter;
}

static long long growth(struct counter counter)
{
	step("%s", counter.file);
	return port_value(counter.side, counter.file) - counter.before;
}

#define HW_COUNTER(side, ...) counter_of(side, "hw_counters/" __VA_ARGS__)

static void port_counts_a_write(void)
{
	struct counter words = counter_of(local, "counters/port_xmit_data");
	struct counter packets = counter_of(local, "counters/port_xmit_packets");
	struct counter words_in = counter_of(local, "counters/port_rcv_data");
	struct counter packets_in = counter_of(local, "counters/port_rcv_packets");
	size_t length = 8 * mtu_bytes(common_mtu());
	struct pair pair = pair_new(IBV_QPT_RC);

	transfer(pair.a, pair.b, IBV_WR_RDMA_WRITE, length);
	transfer(pair.b, pair.a, IBV_WR_RDMA_WRITE, length);
	CHECK(growth(words) > length / 4 && growth(words) < length);
	CHECK(growth(words_in) > length / 4 && growth(words_in) < length);
	CHECK(growth(packets) >= 8 && growth(packets_in) >= 8);
}

TEST(statistics, port_counters, 0)
{
	if (is_type("irdma") || is_type("rxe"))
		CHECK_EQ(port_value(local, "counters/port_xmit_data"), -ENOENT);
	else if (is_type("qedr"))
		CHECK_EQ(port_value(local, "counters/port_xmit_data"), -EINVAL);
	else
		port_counts_a_write();
}

/* @wr fails, and the send behind it is flushed. */
static void mlx4_counts_error(struct pair pair, struct ibv_send_wr *wr, const char *send_name,
			      const char *responder_name)
{
	struct counter sends = HW_COUNTER(local, "sq_num_%s", send_name);
	struct counter responder = HW_COUNTER(peer, "rq_num_%s", responder_name);
	struct counter flushes = HW_COUNTER(local, "sq_num_wrfe");

	wr->next = wr_new(IBV_WR_SEND, 2, *wr->sg_list);
	POST_SEND(pair.a, wr);
	CHECK(NEXT_WC(pair.a->send_cq).status != IBV_WC_SUCCESS);
	EXPECT_FLUSHED(pair.a, pair.a->send_cq, 2, 1);
	CHECK_EQ(growth(sends), 1);
	CHECK_EQ(growth(responder), 1);
	CHECK_EQ(growth(flushes), 1);
}

static void mlx4_counts_errors(void)
{
	static const char *const names[] = { "bre", "lle", "lpe", "lqpoe", "mwbe", "oos", "rae",
					     "rire", "rnr", "roe", "rree", "to", "tree", "wrfe" };
	struct buffer *source = buffer_new(local, 100), *target = buffer_new(peer, 100);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct ibv_sge all = buffer_sge(source, 0, 100);
	struct pair pair;

	for (size_t i = 0; i < COUNT_OF(names); i++)
		HW_COUNTER(local, "sq_num_%s", names[i]);
	mlx4_counts_error(pair_new(IBV_QPT_RC), wr_rdma(IBV_WR_RDMA_WRITE, 1, all, target, 1),
			  "rae", "rae");
	options.rnr_retries = 0;
	mlx4_counts_error(pair_with(&options), wr_new(IBV_WR_SEND, 1, all), "rree", "rnr");
	pair = pair_new(IBV_QPT_RC);
	POST_RECV(pair.b, 1, buffer_sge(target, 0, 99));
	mlx4_counts_error(pair, wr_new(IBV_WR_SEND, 1, all), "rire", "lle");
	pair = pair_new(IBV_QPT_RC);
	POST_RECV(pair.b, 1, buffer_sge(target, 1, 100));
	mlx4_counts_error(pair, wr_new(IBV_WR_SEND, 1, all), "roe", "lpe");
}

static void irdma_counts_message(enum ibv_wr_opcode opcode, const char *name)
{
	bool ipv4 = !memcmp(local->gid.raw, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
	struct counter out = HW_COUNTER(local, "iwOutRdma%s", name);
	struct counter in = HW_COUNTER(peer, "iwInRdma%s", name);
	struct counter octets = HW_COUNTER(local, "ip%dOutOctets", ipv4 ? 4 : 6);
	struct counter packets = HW_COUNTER(peer, "ip%dInPkts", ipv4 ? 4 : 6);
	struct counter other_version = HW_COUNTER(local, "ip%dOutPkts", ipv4 ? 6 : 4);
	struct pair pair = pair_new(IBV_QPT_RC);

	transfer(pair.a, pair.b, opcode, 2 * mtu_bytes(common_mtu()));
	CHECK_EQ(growth(out), 1);
	CHECK_EQ(growth(in), 1);
	CHECK(growth(octets) > (opcode == IBV_WR_RDMA_READ ? 0 : 2 * mtu_bytes(common_mtu())));
	CHECK(growth(packets) > 0);
	CHECK_EQ(growth(other_version), 0);
}

static bool sides_are_alike(void)
{
	return local->profile == peer->profile;
}

/* The other drivers have no hw_counters/. */
TEST(statistics, vendor_names, 0, .applies = sides_are_alike)
{
	if (is_type("mlx4")) {
		mlx4_counts_errors();
	} else if (is_type("irdma")) {
		irdma_counts_message(IBV_WR_SEND, "Sends");
		irdma_counts_message(IBV_WR_RDMA_WRITE, "Writes");
		irdma_counts_message(IBV_WR_RDMA_READ, "Reads");
	} else {
		CHECK_EQ(port_value(local, "hw_counters/sq_num_rae"), -ENOENT);
		CHECK_EQ(port_value(local, "hw_counters/iwInRdmaSends"), -ENOENT);
	}
}
