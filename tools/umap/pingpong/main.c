// SPDX-License-Identifier: GPL-2.0
/* umap_pingpong: a peer for ibv_rc_pingpong that drives the adapter's queues itself. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "handshake.h"

#define EXIT_USAGE	2
#define NO_GID_INDEX	-1

static const char usage[] =
	"usage: umap_pingpong [OPTION...]        wait for a client\n"
	"       umap_pingpong [OPTION...] HOST   connect to the server at HOST\n"
	"\n"
	"The peer is another umap_pingpong, or ibv_rc_pingpong.\n"
	"\n"
	"  -d, --ib-dev=NAME     a tavor, arbel or mlx4 device (the first one)\n"
	"  -g, --gid-idx=INDEX   the local address (0; on InfiniBand, the LID alone)\n"
	"  -p, --port=PORT       the TCP port of the handshake (18515)\n"
	"  -s, --size=BYTES      of each message (4096)\n"
	"  -n, --iters=COUNT     round trips (1000)\n"
	"  -m, --mtu=BYTES       the path's MTU, the same at both ends (1024)\n"
	"  -c, --chk             check the data\n"
	"  -e, --events          sleep on completion events instead of polling\n"
	"  -h, --help\n";

struct options {
	const char *device;
	const char *server;
	int gid_index;
	uint16_t port;
	uint16_t mtu;
	uint32_t size;
	uint32_t rounds;
	bool check;
	bool events;
};

/* A server sends back what it has received, so its two buffers are one. */
struct session {
	struct options options;
	struct umap_device *device;
	struct umap_cq *cq;
	struct umap_qp *qp;
	struct umap_sge out;
	struct umap_sge in;
	uint32_t sent;
	uint32_t received;
};

static unsigned long parse_number(const char *what, unsigned long min, unsigned long max)
{
	char *end;
	long long value = strtoll(optarg, &end, 0);

	if (end == optarg || *end || value < (long long)min || value > (long long)max)
		errx(EXIT_USAGE, "the %s must be a number from %lu to %lu, not '%s'", what, min, max,
		     optarg);
	return value;
}

static void take_option(struct options *options, int letter)
{
	switch (letter) {
	case 'd':
		options->device = optarg;
		break;
	case 'g':
		options->gid_index = parse_number("GID index", 0, UINT8_MAX);
		break;
	case 'p':
		options->port = parse_number("port", 1, UINT16_MAX);
		break;
	case 's':
		options->size = parse_number("size", 1, INT32_MAX);
		break;
	case 'n':
		options->rounds = parse_number("count", 1, UINT32_MAX);
		break;
	case 'm':
		options->mtu = parse_number("MTU", 256, 4096);
		if (!powerof2(options->mtu))
			errx(EXIT_USAGE, "the MTU must be a power of two, not '%s'", optarg);
		break;
	case 'c':
		options->check = true;
		break;
	case 'e':
		options->events = true;
		break;
	default:
		fputs(usage, letter == 'h' ? stdout : stderr);
		exit(letter == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
	}
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option names[] = {
		{ "ib-dev", required_argument, NULL, 'd' },
		{ "gid-idx", required_argument, NULL, 'g' },
		{ "port", required_argument, NULL, 'p' },
		{ "size", required_argument, NULL, 's' },
		{ "iters", required_argument, NULL, 'n' },
		{ "mtu", required_argument, NULL, 'm' },
		{ "chk", no_argument, NULL, 'c' },
		{ "events", no_argument, NULL, 'e' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct options options = {
		.gid_index = NO_GID_INDEX, .port = 18515, .mtu = 1024, .size = 4096, .rounds = 1000,
	};
	int letter;

	while ((letter = getopt_long(argc, argv, "d:g:p:s:n:m:ceh", names, NULL)) != -1)
		take_option(&options, letter);
	if (argc - optind > 1)
		errx(EXIT_USAGE, "there is one server, so '%s' is too much", argv[optind + 1]);
	options.server = argv[optind];
	return options;
}

static struct umap_device *open_device(const char *name)
{
	struct umap_device *device = umap_open(name);

	if (device)
		return device;
	if (errno == ENODEV && !name)
		errx(EXIT_FAILURE, "there is no softhca device of type tavor, arbel or mlx4");
	if (errno == EOPNOTSUPP && name)
		errx(EXIT_FAILURE, "%s does not offer mlnx_umap", name);
	err(EXIT_FAILURE, "cannot open %s", name ?: "the device");
}

static struct umap_sge make_buffer(struct umap_device *device, uint32_t size)
{
	void *bytes = calloc(1, size);
	struct umap_region *region;

	region = bytes ? umap_register(device, bytes, size, UMAP_LOCAL_WRITE) : NULL;
	if (!region)
		err(EXIT_FAILURE, "cannot register %u bytes (see ulimit -l)", size);
	return (struct umap_sge) { bytes, size, umap_lkey(region) };
}

static void create_queues(struct session *session)
{
	const struct options *options = &session->options;
	struct umap_qp_attr attr = { .gid_index = MAX(options->gid_index, 0) };

	session->cq = umap_create_cq(session->device, 2, options->events ? UMAP_CQ_EVENTS : 0);
	if (!session->cq)
		err(EXIT_FAILURE, "cannot create a CQ");
	attr.send_cq = session->cq;
	attr.recv_cq = session->cq;
	session->qp = umap_create_qp(session->device, &attr);
	if (!session->qp)
		err(EXIT_FAILURE, "cannot create a QP");
}

static void print_address(const char *whose, const struct umap_address *address)
{
	char gid[INET6_ADDRSTRLEN];

	printf("  %-15s LID 0x%04x, QPN 0x%06x, PSN 0x%06x, GID %s\n", whose, address->lid,
	       address->qpn, address->psn, inet_ntop(AF_INET6, address->gid, gid, sizeof(gid)));
	fflush(stdout);
}

static struct umap_address local_address(const struct session *session)
{
	const struct options *options = &session->options;
	struct umap_address address;

	if (umap_qp_address(session->qp, &address))
		err(EXIT_FAILURE, "cannot use GID index %d", MAX(options->gid_index, 0));
	if (options->mtu > address.mtu)
		errx(EXIT_FAILURE, "the port's MTU is only %u; see -m", address.mtu);
	if (options->gid_index == NO_GID_INDEX && address.lid)
		memset(address.gid, 0, sizeof(address.gid));
	print_address("local address:", &address);
	return address;
}

static void connect_qp(struct session *session, int fd)
{
	struct umap_address peer;

	receive_address(fd, &peer);
	print_address("remote address:", &peer);
	peer.mtu = session->options.mtu;
	if (umap_connect(session->qp, &peer, NULL))
		err(EXIT_FAILURE, "cannot reach that address (see -g at both ends)");
}

static void shake_hands(struct session *session)
{
	const struct options *options = &session->options;
	struct umap_address self = local_address(session);
	int fd;

	if (options->server) {
		fd = connect_to_server(options->server, options->port);
		send_address(fd, &self);
		connect_qp(session, fd);
		send_confirmation(fd);
	} else {
		fd = accept_client(options->port);
		connect_qp(session, fd);
		send_address(fd, &self);
		receive_confirmation(fd);
	}
	close(fd);
}

static void post_receive(struct session *session)
{
	if (umap_post_recv(session->qp, 0, &session->in, 1))
		err(EXIT_FAILURE, "cannot post a receive");
}

static void post_send(struct session *session)
{
	struct umap_send send = { .flags = UMAP_SIGNALED, .sges = &session->out, .num_sges = 1 };

	if (umap_post_send(session->qp, &send))
		err(EXIT_FAILURE, "cannot post a send");
}

static void take_completion(struct session *session)
{
	struct umap_completion completion;
	int taken;

	while (!(taken = umap_poll_cq(session->cq, &completion, 1)))
		if (session->options.events &&
		    (umap_arm_cq(session->cq, UMAP_ARM_ANY) || umap_wait_cq(session->cq, -1) < 0))
			err(EXIT_FAILURE, "cannot wait for a completion");
	if (taken < 0)
		err(EXIT_FAILURE, "cannot poll");
	if (completion.status != UMAP_SUCCESS)
		errx(EXIT_FAILURE, "a %s failed: %s", completion.opcode == UMAP_SEND ? "send" : "receive",
		     umap_status_string(completion.status));

	if (completion.opcode == UMAP_SEND) {
		session->sent++;
		return;
	}
	if (session->options.check && completion.length != session->in.length)
		errx(EXIT_FAILURE, "a message has %u bytes, not %u", completion.length,
		     session->in.length);
	session->received++;
}

static void await(struct session *session, uint32_t sent, uint32_t received)
{
	while (session->sent < sent || session->received < received)
		take_completion(session);
}

/* Each byte depends on its place and the round, but ibv_rc_pingpong wants pages to start with 0. */
static void fill(const struct umap_sge *buffer, uint32_t round)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	uint8_t *bytes = buffer->address;

	for (size_t i = 0; i < buffer->length; i++)
		bytes[i] = (uint32_t)(i + round) * 2654435761U >> 24;
	for (size_t i = 0; i < buffer->length; i += page_size)
		bytes[i] = 0;
}

static void check_pages(const struct umap_sge *buffer)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	const uint8_t *bytes = buffer->address;

	for (size_t i = 0; i < buffer->length; i += page_size)
		if (bytes[i])
			errx(EXIT_FAILURE, "invalid data in page %zu; has the client -c too?",
			     i / page_size);
}

static void run_client(struct session *session)
{
	const struct options *options = &session->options;

	for (uint32_t round = 0; round < options->rounds; round++) {
		if (options->check)
			fill(&session->out, round);
		if (round)
			post_receive(session);
		post_send(session);
		await(session, round + 1, round + 1);
		if (options->check && memcmp(session->in.address, session->out.address, options->size))
			errx(EXIT_FAILURE, "invalid data in the reply to message %u", round);
	}
}

static void run_server(struct session *session)
{
	const struct options *options = &session->options;

	for (uint32_t round = 0; round < options->rounds; round++) {
		await(session, round, round + 1);
		if (options->check)
			check_pages(&session->in);
		post_receive(session);
		post_send(session);
	}
	await(session, options->rounds, options->rounds);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void report(const struct options *options, double seconds)
{
	unsigned long long bytes = 2ULL * options->size * options->rounds;

	printf("%llu bytes in %.2f seconds = %.2f Mbit/sec\n", bytes, seconds, bytes * 8e-6 / seconds);
	printf("%u iters in %.2f seconds = %.2f usec/iter\n", options->rounds, seconds,
	       seconds * 1e6 / options->rounds);
}

int main(int argc, char **argv)
{
	struct session session = { .options = parse_options(argc, argv) };
	const struct options *options = &session.options;
	double start;

	session.device = open_device(options->device);
	session.in = make_buffer(session.device, options->size);
	session.out = options->server ? make_buffer(session.device, options->size) : session.in;
	create_queues(&session);
	post_receive(&session);
	shake_hands(&session);

	start = now();
	if (options->server)
		run_client(&session);
	else
		run_server(&session);
	report(options, now() - start);
	umap_close(session.device);
	return EXIT_SUCCESS;
}
