// SPDX-License-Identifier: GPL-2.0
/* The table of qedr's queue hooks. */
#include "qedr.h"

const struct softhca_format qedr_format = {
	.context_size = sizeof(struct qedr_context),
	.cq_size = sizeof(struct qedr_cq),
	.qp_size = sizeof(struct qedr_qp),
	.srq_size = sizeof(struct qedr_srq),
	/* A flush covers every request before it that no CQE has covered. */
	.flush = SOFTHCA_FLUSH_QUEUE,

	.sq_push = qedr_take_push,
	.fetch_send = qedr_fetch_send,
	.fetch_recv = qedr_fetch_recv,
	.reset = qedr_reset,

	.fetch_srq = qedr_fetch_srq,
	.srq_posted = qedr_srq_posted,

	.write_cqe = qedr_write_cqe,
	.armed = qedr_armed,
	.cq_empty = qedr_cq_empty,
};
