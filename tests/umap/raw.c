// SPDX-License-Identifier: GPL-2.0
#include "raw.h"

#include <endian.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include <rdma/ib_user_ioctl_verbs.h>

#define SEND_DOORBELL	0x10

int open_node(void)
{
	char path[PATH_MAX];
	glob_t nodes;
	int fd;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/device/infiniband_verbs/*",
		 device_name);
	expect_equal(glob(path, 0, NULL, &nodes), 0);
	snprintf(path, sizeof(path), "/dev/infiniband%s", strrchr(nodes.gl_pathv[0], '/'));
	globfree(&nodes);
	fd = open(path, O_RDWR);
	expect(fd >= 0);
	return fd;
}

int raw_command(int fd, uint32_t number, const void *request, size_t request_size, void *reply,
		size_t reply_size)
{
	size_t size = sizeof(struct ib_uverbs_cmd_hdr) + request_size;
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t body[16];
	} message = { .header = { number, size / sizeof(uint32_t), reply_size / sizeof(uint32_t) } };

	memcpy(message.body, request, request_size);
	message.body[0] = (uintptr_t)reply;
	memset(reply, 0xff, reply_size);
	return write(fd, &message, size) < 0 ? -1 : 0;
}

void raw_open(struct raw *raw)
{
	struct open_request request = { .umap = { MLNX_UMAP_MAGIC, MLNX_UMAP_IF_VERSION } };
	struct ib_uverbs_alloc_pd pd = {};
	struct open_reply reply;

	raw->fd = open_node();
	expect_done(RAW_COMMAND(raw->fd, GET_CONTEXT, &request, &reply));
	expect_equal(reply.umap.rev, 2);
	raw->family = reply.umap.family;
	expect_done(RAW_COMMAND(raw->fd, ALLOC_PD, &pd, &raw->pd));
}

struct qp_reply raw_create_qp(const struct raw *raw, bool on_srq)
{
	struct ib_uverbs_create_qp request = {
		.pd_handle = raw->pd.verbs.pd_handle,
		.send_cq_handle = raw->cq.verbs.cq_handle,
		.recv_cq_handle = raw->cq.verbs.cq_handle,
		.srq_handle = raw->srq.verbs.srq_handle,
		.max_send_wr = RAW_DEPTH,
		.max_recv_wr = RAW_DEPTH,
		.max_send_sge = RAW_SGES,
		.max_recv_sge = RAW_SGES,
		.qp_type = IB_UVERBS_QPT_RC,
		.is_srq = on_srq,
	};
	struct qp_reply reply;

	expect_done(RAW_COMMAND(raw->fd, CREATE_QP, &request, &reply));
	return reply;
}

static void add_name(struct raw *raw, uint64_t offset, size_t length)
{
	if (length)
		raw->names[raw->num_names++] = (struct name) { offset, length };
}

static void list_names(struct raw *raw)
{
	const mlnx_umap_srq_data_out_t *srq = &raw->srq.umap;
	const mlnx_umap_cq_data_out_t *cq = &raw->cq.umap;
	const mlnx_umap_qp_data_out_t *qp = &raw->qp.umap;

	raw->num_names = 0;
	add_name(raw, cq->mcq_mapoffset, cq->mcq_maplen);
	add_name(raw, srq->msrq_mapoffset, srq->msrq_maplen);
	add_name(raw, qp->mqp_mapoffset, qp->mqp_maplen);
	expect_equal(raw->num_names, RINGS);
	add_name(raw, cq->mcq_polldbr_mapoffset, cq->mcq_polldbr_maplen);
	add_name(raw, cq->mcq_armdbr_mapoffset, cq->mcq_armdbr_maplen);
	add_name(raw, srq->msrq_rdbr_mapoffset, srq->msrq_rdbr_maplen);
	add_name(raw, qp->mqp_sdbr_mapoffset, qp->mqp_sdbr_maplen);
	add_name(raw, qp->mqp_rdbr_mapoffset, qp->mqp_rdbr_maplen);
}

void raw_create_queues(struct raw *raw)
{
	struct ib_uverbs_create_cq cq = { .cqe = RAW_DEPTH, .comp_channel = -1 };
	struct ib_uverbs_create_srq srq = {
		.pd_handle = raw->pd.verbs.pd_handle,
		.max_wr = RAW_DEPTH,
		.max_sge = RAW_SGES,
	};

	expect_done(RAW_COMMAND(raw->fd, CREATE_CQ, &cq, &raw->cq));
	expect_done(RAW_COMMAND(raw->fd, CREATE_SRQ, &srq, &raw->srq));
	raw->qp = raw_create_qp(raw, false);
	list_names(raw);
}

void raw_destroy_queues(struct raw *raw)
{
	struct ib_uverbs_destroy_qp qp = { .qp_handle = raw->qp.verbs.qp_handle };
	struct ib_uverbs_destroy_srq srq = { .srq_handle = raw->srq.verbs.srq_handle };
	struct ib_uverbs_destroy_cq cq = { .cq_handle = raw->cq.verbs.cq_handle };
	struct ib_uverbs_destroy_cq_resp largest_reply;

	expect_done(RAW_COMMAND(raw->fd, DESTROY_QP, &qp, &largest_reply));
	expect_done(RAW_COMMAND(raw->fd, DESTROY_SRQ, &srq, &largest_reply));
	expect_done(RAW_COMMAND(raw->fd, DESTROY_CQ, &cq, &largest_reply));
}

struct name doorbell_page(pid_t pid)
{
	return (struct name) { MLNX_UMAP_OFFSET(pid, MLNX_UMAP_UARPG_RSRC, PAGE), PAGE };
}

uint8_t *raw_map(int fd, struct name name)
{
	void *bytes = mmap(NULL, name.length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, name.offset);

	return bytes == MAP_FAILED ? NULL : bytes;
}

void raw_unmap(void *bytes, struct name name)
{
	expect(bytes);
	expect_done(munmap(bytes, name.length));
}

void ring_nonsense(void *doorbells, uint32_t qpn)
{
	*(volatile uint64_t *)(doorbells + SEND_DOORBELL) = htobe64(UINT64_MAX << 32 | qpn << 8 | 1);
}
