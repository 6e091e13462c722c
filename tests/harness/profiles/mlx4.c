// SPDX-License-Identifier: GPL-2.0
/* Mellanox ConnectX with the mlx4 provider. */
#include "harness.h"

static struct profile mlx4 = {
	.name = "mlx4",
	.vendor_id = 0x02c9,
	.part_id = 0x1007,
	.node_desc = "softhca",
	.features = F_UC | F_UD | F_MULTICAST | F_SRQ | F_XRC | F_ATOMIC | F_MW_TYPE1 |
		    F_MW_TYPE2 | F_REREG | F_CQ_RESIZE | F_CQ_EX | F_TIMESTAMP | F_SEND_INV |
		    F_BLOCK_SELF | F_CQ_MODERATION,
	.quirks = Q_ROUNDS_READ_DEPTHS | Q_DEPTH_0_IS_1 | Q_NO_EMPTY_READ_SGE,
	.limits = {
		.max_msg_sz = 0x40000000,
		.max_qp = 262080,
		.max_qp_wr = 16351,
		.max_sge = 32,
		.max_sge_rd = 30,
		.max_cq = 65408,
		.max_cqe = 0x3fffff,
		.max_mr = 524272,
		.max_pd = 32764,
		.max_qp_rd_atom = 16,
		.max_qp_init_rd_atom = 128,
		.max_srq = 65472,
		.max_srq_wr = 16383,
		.max_srq_sge = 31,
		.max_mcast_qp_attach = 248,
		.max_inline = 928,
		.max_mtu = 4096,
		.gid_tbl_len = 128,
		.max_cq_period = 65535,
	},
};

REGISTER_PROFILE(mlx4)
