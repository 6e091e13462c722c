// SPDX-License-Identifier: GPL-2.0
/* QLogic FastLinQ in iWARP mode, with the qedr provider. */
#include "harness.h"

static struct profile qedr_iw = {
	.name = "qedr-iw",
	.provider = "qedr",
	.vendor_id = 0x1077,
	.part_id = 0x8070,
	.node_desc = "softhca",
	.features = F_IWARP | F_SRQ | F_SEND_INV,
	.bugs = BUG_NO_INV_FLAG | BUG_RECV_DEPTH_UNCHECKED | BUG_FLUSHES_SUCCESSES,
	.quirks = Q_SRQ_LIMIT_BELOW_DEPTH | Q_READ_SINK_IS_REMOTE,
	.limits = {
		.max_mr_size = 1ULL << 40,
		.max_msg_sz = 0x80000000,
		.max_qp_wr = 32767,
		.max_sge = 4,
		.max_sge_rd = 4,
		.max_cqe = 8388480,
		.max_qp_rd_atom = 32,
		.max_qp_init_rd_atom = 32,
		.max_srq_wr = 32767,
		.max_srq_sge = 4,
		.max_inline = 256,
		.max_mtu = 4096,
		.gid_tbl_len = 1,
	},
};

REGISTER_PROFILE(qedr_iw)
