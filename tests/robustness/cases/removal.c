// SPDX-License-Identifier: GPL-2.0
/* The device goes under traffic, by the shell command in $REMOVE. It takes one case with it. */
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/syscall.h>

#include "robustness.h"

#define STORES 1000
#define TIMEOUT_67_MS 14

static pid_t spawn(char *command)
{
	pid_t child;

	MUST(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){ "sh", "-c", command, NULL }, environ));
	return child;
}

static void remove_under(struct load *load)
{
	char *command = getenv("REMOVE");
	__u64 start = now_us();
	pid_t remover;

	if (!command)
		skip("REMOVE names no command");
	MUST(ibv_req_notify_cq(load->pair.b->recv_cq, 0));
	remover = spawn(command);
	AWAIT(!load_advance(load));
	/* A QP of this process may be the peer's, and fail first. */
	while (NEXT_EVENT(local).event_type != IBV_EVENT_DEVICE_FATAL)
		;
	AWAIT(side_is_gone(local));
	CHECK_EQ(child_wait(remover), 0);
	printf("gone after %llu ms\n", (now_us() - start) / 1000);
}

static void store_all_over(struct mapping doorbell)
{
	for (int i = 0; i < STORES; i++)
		((volatile __u32 *)doorbell.start)[random_below(doorbell.length / 4)] = mrand48();
}

/* Destroying succeeds without the device if RDMAV_ALLOW_DISASSOC_DESTROY is set. */
TEST(removal, program_is_told, ON_REQUEST)
{
	struct mapping doorbell = reopen_for_doorbell();
	struct pair idle = pair_new(IBV_QPT_RC);
	struct load *load = load_new();
	struct ibv_port_attr port;
	struct ibv_cq *cq;
	void *unused;

	remove_under(load);
	CHECK_EQ(error_of(ibv_query_port(local->context, PORT, &port)), EIO);
	CHECK(!ibv_alloc_pd(local->context));
	step("a thread that sleeps on a completion channel");
	CHECK(ibv_get_cq_event(load->pair.a->channel, &cq, &unused));

	step("ringing doorbells");
	for (int i = 0; i < 8; i++) {
		try_send(idle.a, load->write);
		try_recv(idle.a, i, *load->write->sg_list);
		ibv_req_notify_cq(idle.a->send_cq, 0);
	}
	store_all_over(doorbell);
}

/* $REMOVE must leave the vendor's module loaded. */
TEST(removal, later_posts_are_flushed, ON_REQUEST)
{
	struct pair idle = pair_new(IBV_QPT_RC);
	struct load *load = load_new();

	remove_under(load);
	POST_RECV(idle.a, 1, *load->write->sg_list);
	load->write->wr_id = 2;
	load->write->send_flags = IBV_SEND_SIGNALED;
	POST_SEND(idle.a, load->write);
	EXPECT_FLUSHED(idle.a, idle.a->send_cq, 2, 1);
	EXPECT_FLUSHED(idle.a, idle.a->recv_cq, 1, 1);
	/* These providers keep rings on the heap, so receives are flushed only along with a send. */
	if (!strcmp(provider_of(local->profile), "irdma") || !strcmp(local->profile->name, "mlx5"))
		return;
	POST_RECV(idle.b, 3, *load->write->sg_list);
	EXPECT_FLUSHED(idle.b, idle.b->recv_cq, 3, 1);
}

/* The device of the DCT goes, with connections open. That of the DCI may be the same. */
TEST(removal, dc_requests_end, F_DC | ON_REQUEST)
{
	struct buffer *source = buffer_filled(peer, MIB, 1), *target = buffer_new(local, MIB);
	struct qp_options options = dc_defaults();
	struct load load = {};
	struct end *idle;

	options.timeout = TIMEOUT_67_MS;
	load.write = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, MIB), target, 0);
	load.pair.b = dct_new(local, &options);
	load.pair.a = dci_new(peer, &options, load.pair.b);
	idle = dci_new(peer, &options, load.pair.b);
	transfer(idle, load.pair.b, IBV_WR_SEND, MIB);
	AWAIT(load_advance(&load) && load.completed);

	remove_under(&load);
	POST_SEND(idle, load.write);
	EXPECT_WC(idle->send_cq, 1, one_device() ? IBV_WC_WR_FLUSH_ERR : IBV_WC_RETRY_EXC_ERR);
}

static int unload(const char *module)
{
	return syscall(SYS_delete_module, module, O_NONBLOCK) ? errno : 0;
}

/* $REMOVE must unload the vendor's module, and no other may be loaded. */
TEST(removal, last_mapping_holds_the_core, ON_REQUEST)
{
	struct mapping doorbell = reopen_for_doorbell();

	/* Every provider maps its doorbells from offset 0. */
	doorbell.start = mmap(NULL, doorbell.length, PROT_WRITE, MAP_SHARED, local->context->cmd_fd, 0);
	CHECK(doorbell.start != MAP_FAILED);
	remove_under(load_new());
	release_since(0);
	/* Not every provider unmaps all that it has mapped. */
	for (const struct mapping *each = mappings(); each->length; each++)
		if (each->of_device && each->start != doorbell.start)
			MUST(munmap(each->start, each->length));

	CHECK_EQ(unload("softhca"), EWOULDBLOCK);
	store_all_over(doorbell);
	MUST(munmap(doorbell.start, doorbell.length));
	AWAIT(!unload("softhca"));
}
