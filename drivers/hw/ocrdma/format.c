// SPDX-License-Identifier: GPL-2.0
/* The table of ocrdma's queue hooks. */
#include "ocrdma.h"

const struct softhca_format ocrdma_format = {
	.context_size = sizeof(struct ocrdma_context),
	.cq_size = sizeof(struct ocrdma_cq),
	.qp_size = sizeof(struct ocrdma_qp),
	.srq_size = sizeof(struct ocrdma_queue),
	/* The provider pins an error on its oldest request, and makes up the flushes. */
	.flush = SOFTHCA_FLUSH_QUEUE,

	.sq_doorbell = ocrdma_ring_send,
	.fetch_send = ocrdma_fetch_send,
	.rq_doorbell = ocrdma_ring_recv,
	.fetch_recv = ocrdma_fetch_recv,
	.reset = ocrdma_reset,

	.srq_doorbell = ocrdma_ring_srq,
	.fetch_srq = ocrdma_fetch_srq,
	.srq_posted = ocrdma_srq_posted,

	.cq_doorbell = ocrdma_ring_cq,
	.write_cqe = ocrdma_write_cqe,
	.cq_empty = ocrdma_cq_empty,
};
