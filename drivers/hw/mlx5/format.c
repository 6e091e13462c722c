// SPDX-License-Identifier: GPL-2.0
/* The table of queue hooks. */
#include "mlx5.h"

const struct softhca_format mlx5_format = {
	.context_size = sizeof(struct mlx5_context),
	.cq_size = sizeof(struct mlx5_cq),
	.qp_size = sizeof(struct mlx5_qp),
	.srq_size = sizeof(struct mlx5_srq),
	.rings_on_heap = true,

	.fetch_send = mlx5_fetch_send,
	.fetch_recv = mlx5_fetch_recv,
	.reset = mlx5_reset_qp,

	.fetch_srq = mlnx_fetch_srq,
	.srq_posted = mlnx_srq_posted,

	.write_cqe = mlx5_write_cqe,
	.armed = mlx5_cq_armed,
	.disarm = mlx5_disarm_cq,
	.cq_empty = mlx5_cq_empty,
	.switch_ring = mlx5_switch_ring,
};
