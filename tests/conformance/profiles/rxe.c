// SPDX-License-Identifier: GPL-2.0
/* The kernel's Soft-RoCE, as of Linux 6.12. */
#include "conformance.h"

static const struct exemption exemptions[] = {
	{ "errors/local_*", "a local error is reported on the wrong request, or too late" },
	{ "errors/bad_last_sge", "a bad local key is reported as a flush" },
	{ "errors/*receive*", "every receive error is reported as LOC_QP_OP_ERR" },
	{ "retry/peer_destroyed", "a retry count of 7 means for ever" },
	{ "state/values_out_of_range", "any P_Key index is accepted" },
	{ "state/first_packet_*", "COMM_EST is never raised" },
	{}
};

static struct profile rxe = {
	.name = "rxe",
	.vendor_id = 0xffffff,
	.part_id = 0,
	.features = F_UC | F_UD | F_MULTICAST | F_SRQ | F_SRQ_RESIZE | F_ATOMIC | F_MW_TYPE1 |
		    F_MW_TYPE2 | F_CQ_RESIZE | F_CQ_EX | F_SEND_INV,
	.bugs = BUG_SILENT_RESPONDER,
	.exemptions = exemptions,
};

REGISTER_PROFILE(rxe)
