// SPDX-License-Identifier: GPL-2.0
/* Intel X722, the first generation that the irdma provider serves. */
#include "harness.h"

static struct profile x722 = {
	.name = "x722",
	.provider = "irdma",
	.vendor_id = 0x8086,
	.part_id = 0x37d0,
	.node_desc = "softhca",
	.ethernet_lid = 1,
	.features = F_IWARP | F_MW_TYPE1 | F_SEND_INV,
	.late_features = F_MW_TYPE2 | F_REREG,
	.late_release = 65,
	.bugs = BUG_ERROR_ON_OLDEST | BUG_EMPTY_RECV_INHERITS | BUG_SEND_DEPTH_UNCHECKED |
		BUG_RECV_DEPTH_UNCHECKED | BUG_DEPTH_HIDDEN | BUG_FLUSHES_SUCCESSES,
	.quirks = Q_ZERO_BASED_MR | Q_NO_EMPTY_MR | Q_REREG_ADDS_NO_WRITE | Q_READ_SINK_IS_REMOTE,
	.recv_depth = 4095,
	.limits = {
		.max_mr_size = 1ULL << 45,
		.max_msg_sz = 0x7fffffff,
		.max_qp_wr = 895,
		.max_sge = 3,
		.max_sge_rd = 1,
		.max_cqe = 1048574,
		.max_qp_rd_atom = 63,
		.max_qp_init_rd_atom = 127,
		.max_inline = 48,
		.max_mtu = 4096,
		.gid_tbl_len = 1,
	},
};

REGISTER_PROFILE(x722)
