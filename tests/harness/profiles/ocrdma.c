// SPDX-License-Identifier: GPL-2.0
/* Emulex OneConnect with the ocrdma provider. */
#include "harness.h"

static struct profile ocrdma = {
	.name = "ocrdma",
	.vendor_id = 0x10df,
	.part_id = 0x0720,
	.node_desc = "softhca",
	.features = F_UD | F_SRQ | F_CQ_RESIZE,
	.bugs = BUG_NO_POST_IN_ERR | BUG_FLUSH_WITHOUT_QP_NUM | BUG_SRQ_ERROR_LOST |
		BUG_RESET_ONLY_FROM_ERR | BUG_ARM_DEFERRED | BUG_NO_UD_INLINE |
		BUG_ERROR_ON_OLDEST | BUG_FLUSHES_SUCCESSES | BUG_ONE_AH,
	.send_sges = 14,
	.cq_slots = 8192,
	.quirks = Q_NO_MTU_256 | Q_UC_IS_EINVAL,
	.limits = {
		.max_mr_size = 1ULL << 40,
		.max_msg_sz = 0x80000000,
		.max_qp = 2046,
		.max_qp_wr = 16383,
		.max_sge = 7,
		.max_sge_rd = 14,
		.max_cq = 2048,
		.max_cqe = 8191,
		.max_mr = 16384,
		.max_pd = 2048,
		.max_qp_rd_atom = 16,
		.max_qp_init_rd_atom = 16,
		.max_srq = 2048,
		.max_srq_wr = 16383,
		.max_srq_sge = 7,
		.max_inline = 224,
		.max_mtu = 4096,
		.gid_tbl_len = 16,
	},
};

REGISTER_PROFILE(ocrdma)
