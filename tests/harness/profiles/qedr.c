// SPDX-License-Identifier: GPL-2.0
/* QLogic FastLinQ with the qedr provider. */
#include "harness.h"

static struct profile qedr = {
	.name = "qedr",
	.vendor_id = 0x1077,
	.part_id = 0x8070,
	.node_desc = "softhca",
	.features = F_SRQ | F_XRC | F_ATOMIC | F_SEND_INV,
	.bugs = BUG_RESET_ONLY_FROM_ERR | BUG_NO_INV_FLAG | BUG_RECV_DEPTH_UNCHECKED |
		BUG_FLUSHES_SUCCESSES,
	.quirks = Q_LOWERS_PATH_MTU | Q_SRQ_LIMIT_BELOW_DEPTH,
	.limits = {
		.max_mr_size = 1ULL << 40,
		.max_msg_sz = 0x80000000,
		.max_qp = 32768,
		.max_qp_wr = 32767,
		.max_sge = 4,
		.max_sge_rd = 4,
		.max_cq = 65536,
		.max_cqe = 8388480,
		.max_mr = 131071,
		.max_pd = 65536,
		.max_qp_rd_atom = 32,
		.max_qp_init_rd_atom = 32,
		.max_srq = 32768,
		.max_srq_wr = 32767,
		.max_srq_sge = 4,
		.max_inline = 256,
		.max_mtu = 4096,
		.gid_tbl_len = 128,
	},
};

REGISTER_PROFILE(qedr)
