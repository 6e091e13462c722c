// SPDX-License-Identifier: GPL-2.0
/* Mellanox ConnectX-5 with the mlx5 provider. */
#include "harness.h"

static struct profile mlx5 = {
	.name = "mlx5",
	.vendor_id = 0x02c9,
	.part_id = 0x1017,
	.node_desc = "softhca",
	.features = F_UC | F_UD | F_MULTICAST | F_SRQ | F_XRC | F_ATOMIC | F_MW_TYPE1 |
		    F_MW_TYPE2 | F_REREG | F_CQ_RESIZE | F_CQ_EX | F_TIMESTAMP | F_SEND_INV |
		    F_BLOCK_SELF | F_CQ_MODERATION | F_WR_API | F_ODP | F_DM | F_DC,
	.bugs = BUG_WR_OVERFLOW_OVERWRITES,
	.quirks = Q_ROUNDS_READ_DEPTHS | Q_DEPTH_0_IS_1 | Q_REREG_ADDS_NO_WRITE | Q_AH_OF_ANY_PD |
		  Q_SL_IS_IP_VERSION,
	.recv_sges = 32,
	.recv_depth = 32768,
	.limits = {
		.max_msg_sz = 0x40000000,
		.max_qp = 262144,
		.max_qp_wr = 8192,
		.max_sge = 30,
		.max_sge_rd = 30,
		.max_cq = 16777088,
		.max_cqe = 0x3fffff,
		.max_mr = 16777088,
		.max_pd = 16777088,
		.max_qp_rd_atom = 16,
		.max_qp_init_rd_atom = 16,
		.max_srq = 8388608,
		.max_srq_wr = 32767,
		.max_srq_sge = 31,
		.max_mcast_qp_attach = 240,
		.max_inline = 828,
		.max_mtu = 4096,
		.gid_tbl_len = 255,
		.max_cq_period = 4095,
	},
};

REGISTER_PROFILE(mlx5)
