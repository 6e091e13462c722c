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
	return !strcmp(provider_of(local->profile), name);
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
	if (is_type("irdma") || is_type("rxe") || is_type("siw"))
		CHECK_EQ(port_value(local, "counters/port_xmit_data"), -ENOENT);
	else if (is_type("qedr"))
		CHECK_EQ(port_value(local, "counters/port_xmit_data"), -EINVAL);
	else
		port_counts_a_write();
}

/* What a ConnectX driver calls the counts of a flushed send, and of each error at both ends. */
struct error_names {
	const char *flush, *denied[2], *not_ready[2], *too_long[2], *bad_receive[2];
};

static const struct error_names mlx4_errors = {
	"sq_num_wrfe", { "sq_num_rae", "rq_num_rae" }, { "sq_num_rree", "rq_num_rnr" },
	{ "sq_num_rire", "rq_num_lle" }, { "sq_num_roe", "rq_num_lpe" },
};

/* A remote operation error has no counter of its own here. */
static const struct error_names mlx5_errors = {
	"req_cqe_flush_error", { "req_remote_access_errors", "resp_remote_access_errors" },
	{ "req_rnr_retries_exceeded", "out_of_buffer" },
	{ "req_remote_invalid_request", "resp_local_length_error" },
	{ "req_cqe_flush_error", "resp_cqe_error" },
};

/* @wr fails, and the send behind it is flushed. */
static void counts_error(struct pair pair, struct ibv_send_wr *wr, const char *flush,
			 const char *const names[2])
{
	struct counter sends = HW_COUNTER(local, "%s", names[0]);
	struct counter responder = HW_COUNTER(peer, "%s", names[1]);
	struct counter flushes = HW_COUNTER(local, "%s", flush);

	wr->next = wr_new(IBV_WR_SEND, 2, *wr->sg_list);
	POST_SEND(pair.a, wr);
	CHECK(NEXT_WC(pair.a->send_cq).status != IBV_WC_SUCCESS);
	EXPECT_FLUSHED(pair.a, pair.a->send_cq, 2, 1);
	CHECK_EQ(growth(sends), 1);
	CHECK_EQ(growth(responder), 1);
	CHECK_EQ(growth(flushes), 1);
}

static void counts_errors(const struct error_names *names)
{
	struct buffer *source = buffer_new(local, 100), *target = buffer_new(peer, 100);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct ibv_sge all = buffer_sge(source, 0, 100);
	struct pair pair;

	counts_error(pair_new(IBV_QPT_RC), wr_rdma(IBV_WR_RDMA_WRITE, 1, all, target, 1),
		     names->flush, names->denied);
	options.rnr_retries = 0;
	counts_error(pair_with(&options), wr_new(IBV_WR_SEND, 1, all), names->flush,
		     names->not_ready);
	pair = pair_new(IBV_QPT_RC);
	POST_RECV(pair.b, 1, buffer_sge(target, 0, 99));
	counts_error(pair, wr_new(IBV_WR_SEND, 1, all), names->flush, names->too_long);
	pair = pair_new(IBV_QPT_RC);
	POST_RECV(pair.b, 1, buffer_sge(target, 1, 100));
	counts_error(pair, wr_new(IBV_WR_SEND, 1, all), names->flush, names->bad_receive);
}

static void mlx4_counts(void)
{
	static const char *const names[] = { "bre", "lle", "lpe", "lqpoe", "mwbe", "oos", "rae",
					     "rire", "rnr", "roe", "rree", "to", "tree", "wrfe" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		HW_COUNTER(local, "sq_num_%s", names[i]);
	counts_errors(&mlx4_errors);
}

static void mlx5_counts(void)
{
	struct buffer *word = buffer_in(peer->pd, 8, ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC);
	struct counter writes = HW_COUNTER(peer, "rx_write_requests");
	struct counter reads = HW_COUNTER(peer, "rx_read_requests");
	struct counter atomics = HW_COUNTER(peer, "rx_atomic_requests");
	struct counter failures = HW_COUNTER(local, "req_cqe_error");
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct ibv_sge result = buffer_sge(buffer_new(local, 8), 0, 8);
	struct pair pair;

	options.access |= IBV_ACCESS_REMOTE_ATOMIC;
	pair = pair_with(&options);
	for (int i = 0; i < 5; i++)
		transfer(pair.a, pair.b, i < 3 ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ, 10000);
	POST_SEND(pair.a, wr_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, result, word, 0));
	EXPECT_SENT(pair.a, 1, IBV_WR_ATOMIC_FETCH_AND_ADD);
	CHECK_EQ(growth(writes), 3);
	CHECK_EQ(growth(reads), 2);
	CHECK_EQ(growth(atomics), 1);
	counts_errors(&mlx5_errors);
	/* Each of the four errors is followed by a flush. */
	CHECK_EQ(growth(failures), 8);
}

static void irdma_counts_message(enum ibv_wr_opcode opcode, const char *name)
{
	bool ipv4 = side_address(local, 0).any.sa_family == AF_INET;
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
		mlx4_counts();
	} else if (is_type("mlx5")) {
		mlx5_counts();
	} else if (is_type("irdma")) {
		irdma_counts_message(IBV_WR_SEND, "Sends");
		irdma_counts_message(IBV_WR_RDMA_WRITE, "Writes");
		irdma_counts_message(IBV_WR_RDMA_READ, "Reads");
	} else {
		CHECK_EQ(port_value(local, "hw_counters/sq_num_rae"), -ENOENT);
		CHECK_EQ(port_value(local, "hw_counters/iwInRdmaSends"), -ENOENT);
	}
}
