// SPDX-License-Identifier: GPL-2.0
/* The kernel's Soft-RoCE, as of Linux 6.12. */
#include "conformance.h"

static struct profile rxe = {
	.name = "rxe",
	.vendor_id = 0xffffff,
	.part_id = 0,
	.features = F_UC | F_UD | F_MULTICAST | F_SRQ | F_SRQ_RESIZE | F_ATOMIC | F_MW_TYPE1 |
		    F_MW_TYPE2 | F_CQ_RESIZE | F_CQ_EX | F_SEND_INV,
};

REGISTER_PROFILE(rxe)
