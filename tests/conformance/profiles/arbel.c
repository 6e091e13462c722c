// SPDX-License-Identifier: GPL-2.0
/* Mellanox InfiniHost III, in its mem-free mode, with the mthca provider. */
#include "conformance.h"

static struct profile arbel = {
	.name = "arbel",
	.vendor_id = 0x02c9,
	.part_id = 0x6282,
	.node_desc = "softhca",
	.features = F_UC | F_UD | F_MULTICAST | F_SRQ | F_ATOMIC | F_CQ_RESIZE,
	.bugs = BUG_ERRNO_UNSET,
	.limits = {
		.max_msg_sz = 0x80000000,
		.max_qp_wr = 16384,
		.max_cqe = 131071,
		.max_mtu = 2048,
		.gid_tbl_len = 32,
	},
};

REGISTER_PROFILE(arbel)
