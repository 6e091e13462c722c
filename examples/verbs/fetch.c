// SPDX-License-Identifier: GPL-2.0
/*
 * Copy a file by RDMA READ:
 *
 *   fetch serve HOST FILE   offer FILE to one client, at this host's name or address
 *   fetch from HOST         write that file to the standard output
 *
 * rdma_cm finds the device and connects the QPs. Its ids have no event channel
 * here, so each call waits for its event, and leaves it in id->event.
 */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#define PORT		"7471"
#define MAX_LENGTH	(1 << 30)

/* The server sends this when it accepts the connection. */
struct offer {
	__be64 address;
	__be32 rkey;
	__be32 length;
};

/* The id gets a PD, and its QP gets CQs with completion channels. */
static struct rdma_cm_id *create_endpoint(const char *host, int flags)
{
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *info;
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct rdma_cm_id *id;

	if (rdma_getaddrinfo(host, PORT, &hints, &info))
		errx(1, "cannot resolve %s", host);
	if (rdma_create_ep(&id, info, NULL, &attr))
		err(1, "cannot make an endpoint for %s", host);
	rdma_freeaddrinfo(info);
	return id;
}

/* Some adapters refuse a region of no bytes, so each has one to spare. */
static struct ibv_mr *create_buffer(struct ibv_pd *pd, size_t length, unsigned int access)
{
	void *bytes = calloc(length + 1, 1);
	struct ibv_mr *mr;

	if (!bytes)
		err(1, "calloc");
	mr = ibv_reg_mr(pd, bytes, length + 1, access);
	if (!mr)
		err(1, "ibv_reg_mr");
	return mr;
}

static void destroy_buffer(struct ibv_mr *mr)
{
	void *bytes = mr->addr;

	errno = ibv_dereg_mr(mr);
	if (errno)
		err(1, "ibv_dereg_mr");
	free(bytes);
}

static void await_disconnection(struct rdma_cm_id *id)
{
	struct rdma_cm_event *event;

	if (rdma_get_cm_event(id->channel, &event))
		err(1, "rdma_get_cm_event");
	if (event->event != RDMA_CM_EVENT_DISCONNECTED)
		errx(1, "unexpected %s", rdma_event_str(event->event));
	rdma_ack_cm_event(event);
}

static void serve(const char *host, const char *path)
{
	struct offer offer;
	struct rdma_conn_param param = {
		.private_data = &offer,
		.private_data_len = sizeof(offer),
		.responder_resources = 1,
	};
	struct rdma_cm_id *listener, *id;
	FILE *file = fopen(path, "rb");
	struct stat status;
	struct ibv_mr *mr;
	size_t length;

	if (!file || fstat(fileno(file), &status))
		err(1, "%s", path);
	if (!S_ISREG(status.st_mode) || status.st_size > MAX_LENGTH)
		errx(1, "%s is not a plain file of at most 1 GiB", path);
	length = status.st_size;

	listener = create_endpoint(host, RAI_PASSIVE);
	if (rdma_listen(listener, 1))
		err(1, "rdma_listen");
	puts("listening");
	fflush(stdout);
	if (rdma_get_request(listener, &id))
		err(1, "rdma_get_request");

	mr = create_buffer(id->pd, length, IBV_ACCESS_REMOTE_READ | IBV_ACCESS_LOCAL_WRITE);
	if (fread(mr->addr, 1, length, file) != length)
		errx(1, "cannot read all of %s", path);
	fclose(file);
	offer = (struct offer){ htobe64((uintptr_t)mr->addr), htobe32(mr->rkey), htobe32(length) };
	if (rdma_accept(id, &param))
		err(1, "rdma_accept");

	/* A READ has no completion at this end, so the region stays until the client leaves. */
	await_disconnection(id);
	destroy_buffer(mr);
	rdma_destroy_ep(id);
	rdma_destroy_ep(listener);
}

/* The CQ is armed before it is polled, or a completion between the two would be missed. */
static void await_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	void *context;
	int found;

	for (;;) {
		errno = ibv_req_notify_cq(cq, 0);
		if (errno)
			err(1, "ibv_req_notify_cq");
		found = ibv_poll_cq(cq, 1, &wc);
		if (found)
			break;
		if (ibv_get_cq_event(cq->channel, &cq, &context))
			err(1, "ibv_get_cq_event");
		ibv_ack_cq_events(cq, 1);
	}
	if (found < 0)
		errx(1, "ibv_poll_cq failed");
	if (wc.status != IBV_WC_SUCCESS)
		errx(1, "the READ failed: %s", ibv_wc_status_str(wc.status));
}

static void read_remote(struct rdma_cm_id *id, struct ibv_mr *mr, const struct offer *offer)
{
	struct ibv_sge sge = { (uintptr_t)mr->addr, be32toh(offer->length), mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_RDMA_READ,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.rdma = { be64toh(offer->address), be32toh(offer->rkey) },
	};

	errno = ibv_post_send(id->qp, &wr, &bad);
	if (errno)
		err(1, "ibv_post_send");
	/* Until its completion, the buffer is the adapter's. */
	await_completion(id->send_cq);
}

static void fetch(const char *host)
{
	struct rdma_conn_param param = { .initiator_depth = 1, .retry_count = 7 };
	struct rdma_cm_id *id = create_endpoint(host, 0);
	struct offer offer;
	struct ibv_mr *mr;
	size_t length;

	if (rdma_connect(id, &param))
		err(1, "cannot connect to %s", host);
	if (id->event->param.conn.private_data_len < sizeof(offer))
		errx(1, "%s offers no file", host);
	memcpy(&offer, id->event->param.conn.private_data, sizeof(offer));
	length = be32toh(offer.length);
	if (length > MAX_LENGTH)
		errx(1, "%s offers more than 1 GiB", host);

	mr = create_buffer(id->pd, length, IBV_ACCESS_LOCAL_WRITE);
	/* Some adapters take an SGE of no bytes for one of 2 GiB. */
	if (length)
		read_remote(id, mr, &offer);
	if (fwrite(mr->addr, 1, length, stdout) != length || fflush(stdout))
		err(1, "cannot write the copy");

	rdma_disconnect(id);
	destroy_buffer(mr);
	rdma_destroy_ep(id);
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "serve"))
		serve(argv[2], argv[3]);
	else if (argc == 3 && !strcmp(argv[1], "from"))
		fetch(argv[2]);
	else
		errx(2, "usage: fetch serve HOST FILE | fetch from HOST");
	return 0;
}
