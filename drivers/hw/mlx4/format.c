// SPDX-License-Identifier: GPL-2.0
/* The table of queue hooks, which both ABIs use. */
#include "../mellanox/umap.h"
#include "mlx4.h"

const struct softhca_format mlx4_format = {
	.context_size = sizeof(struct mlnx_umap_context),
	.cq_size = sizeof(struct mlx4_cq),
	.qp_size = sizeof(struct mlx4_qp),
	.srq_size = sizeof(struct mlnx_srq),

	.fetch_send = mlx4_fetch_send,
	.fetch_recv = mlx4_fetch_recv,
	.reset = mlx4_reset_qp,

	.fetch_srq = mlnx_fetch_srq,
	.srq_posted = mlnx_srq_posted,

	.write_cqe = mlx4_write_cqe,
	.armed = mlx4_cq_armed,
	.disarm = mlx4_disarm_cq,
	.cq_empty = mlx4_cq_empty,
	.switch_ring = mlx4_switch_ring,
};
