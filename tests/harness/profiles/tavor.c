// SPDX-License-Identifier: GPL-2.0
/* Mellanox InfiniHost with the mthca provider. */
#include "harness.h"

static struct profile tavor = {
	.name = "tavor",
	.provider = "mthca",
	.vendor_id = 0x02c9,
	.part_id = 0x5a44,
	.node_desc = "softhca",
	.features = F_UC | F_UD | F_MULTICAST | F_SRQ | F_ATOMIC | F_CQ_RESIZE,
	.bugs = BUG_ERRNO_UNSET,
	.quirks = Q_ROUNDS_READ_DEPTHS | Q_NO_MEM_MGT,
	.limits = {
		.max_msg_sz = 0x80000000,
		.max_qp = 64512,
		.max_qp_wr = 65535,
		.max_sge = 59,
		.max_sge_rd = 59,
		.max_cq = 65408,
		.max_cqe = 131071,
		.max_mr = 131056,
		.max_pd = 32768,
		.max_qp_rd_atom = 4,
		.max_qp_init_rd_atom = 128,
		.max_srq = 960,
		.max_srq_wr = 65535,
		.max_srq_sge = 31,
		.max_mcast_qp_attach = 56,
		.max_inline = 972,
		.max_mtu = 2048,
		.gid_tbl_len = 32,
	},
};

REGISTER_PROFILE(tavor)
