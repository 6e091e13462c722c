// SPDX-License-Identifier: GPL-2.0
/* The table of queue hooks. */
#include "irdma.h"

const struct softhca_format irdma_format = {
	.context_size = sizeof(struct irdma_context),
	.cq_size = sizeof(struct irdma_cq),
	.qp_size = sizeof(struct irdma_qp),
	.flush = SOFTHCA_FLUSH_QUEUE,
	.rings_on_heap = true,
	.fetch_send = irdma_fetch_send,
	.fetch_recv = irdma_fetch_recv,
	.write_cqe = irdma_write_cqe,
	.armed = irdma_armed,
	.disarm = irdma_disarm,
	.switch_ring = irdma_switch_ring,
};
