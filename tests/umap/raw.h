/* SPDX-License-Identifier: GPL-2.0 */
/* The interface with no library: uverbs commands, and queues that are not yet mapped. */
#ifndef UMAP_RAW_H
#define UMAP_RAW_H

/* It comes first to show that it stands alone. */
#include <softhca/mlnx_umap.h>

#include <rdma/ib_user_verbs.h>

#include "check.h"

struct open_request {
	uint64_t reply;
	struct mlnx_umap_context_in umap;
};

struct open_reply {
	struct ib_uverbs_get_context_resp verbs;
	struct mlnx_umap_context_out umap;
};

struct cq_reply {
	struct ib_uverbs_create_cq_resp verbs;
	mlnx_umap_cq_data_out_t umap;
};

struct srq_reply {
	struct ib_uverbs_create_srq_resp verbs;
	mlnx_umap_srq_data_out_t umap;
};

struct qp_reply {
	struct ib_uverbs_create_qp_resp verbs;
	mlnx_umap_qp_data_out_t umap;
};

struct pd_reply {
	struct ib_uverbs_alloc_pd_resp verbs;
	mlnx_umap_pd_data_out_t umap;
};

/* Arguments for mmap(). */
struct name {
	uint64_t offset;
	size_t length;
};

enum { CQ_RING, SRQ_RING, QP_RING, RINGS };

/* @names has the rings, and then every record page of these queues. */
struct raw {
	int fd;
	enum mlnx_umap_family family;
	struct pd_reply pd;
	struct cq_reply cq;
	struct srq_reply srq;
	struct qp_reply qp;
	struct name names[RINGS + 5];
	size_t num_names;
};

/* What the queues are asked to hold. None is a power of two, and each ring has several pages. */
#define RAW_DEPTH	300
#define RAW_SGES	3

int open_node(void);
/* Return: 0, or -1 with errno. The reply starts as all ones, to show what is left unset. */
int raw_command(int fd, uint32_t number, const void *request, size_t request_size, void *reply,
		size_t reply_size);

#define RAW_COMMAND(fd, name, request, reply) \
	raw_command(fd, IB_USER_VERBS_CMD_##name, request, sizeof(*(request)), reply, sizeof(*(reply)))

void raw_open(struct raw *raw);
struct qp_reply raw_create_qp(const struct raw *raw, bool on_srq);
void raw_create_queues(struct raw *raw);
void raw_destroy_queues(struct raw *raw);

struct name doorbell_page(pid_t pid);
/* Return: NULL with errno, if it is refused. */
uint8_t *raw_map(int fd, struct name name);
void raw_unmap(void *bytes, struct name name);
/* Stores a send doorbell that names the QP, and that Tavor takes for a malformed one. */
void ring_nonsense(void *doorbells, uint32_t qpn);

#endif
