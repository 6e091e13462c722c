// SPDX-License-Identifier: GPL-2.0
/* The kernel's Soft-RoCE, as of Linux 6.12. */
#include "harness.h"

static const char as_flush[] = "a local error is reported as a flush, or too late";
static const char receive_status[] = "every receive error is reported as LOC_QP_OP_ERR";
static const char no_late_flush[] = "a receive posted in ERR never flushes";
static const char no_loop[] = "multicast does not loop back to the sending device";
static const char too_deep[] = "queues of a million entries take too long to fill";

static const struct exemption exemptions[] = {
	{ "atomic/misaligned", "the provider refuses to post it" },
	{ "cq/overflow", "CQ_ERR is raised again for each lost completion" },
	{ "driver/*", "these are the choices of the cards' drivers" },
	{ "errors/local_*", as_flush },
	{ "errors/bad_last_sge", as_flush },
	{ "errors/*receive*", receive_status },
	{ "errors/later_work_flushes", no_late_flush },
	{ "field/post_to_a_qp_in_error", no_late_flush },
	{ "field/last_wqe_event", "the event is raised more than once" },
	{ "field/multicast_*", no_loop },
	{ "limits/queue_depth", too_deep },
	{ "limits/srq_depth", too_deep },
	{ "limits/read_depth", "any inbound depth is accepted" },
	{ "multicast/*member*", no_loop },
	{ "notify/flush_counts_as_solicited", "an error raises no solicited event" },
	{ "region/deregister_write_source", as_flush },
	{ "retry/peer_destroyed", "a retry count of 7 means for ever" },
	{ "srq/short_receive_*", receive_status },
	{ "state/values_out_of_range", "any P_Key index is accepted" },
	{ "state/first_packet_*", "COMM_EST is never raised" },
	{ "u[cd]/*_is_rejected", as_flush },
	{ "ud/bad_local_key", as_flush },
	{ "ud/address_of_another_pd", as_flush },
	{ "ud/qkey", "the high bit of a Q_Key is taken literally" },
	{ "ud/short_receive", "the receive does not complete" },
	{ "ud/longer_than_the_mtu", "the datagram is dropped and reported as sent" },
	{ "window/*_bounds", "only the region's bounds are checked" },
	{ "window/*_bad_binds", as_flush },
	{ "window/key_is_not_local", as_flush },
	{ "window/type2_cannot_be_bound_twice", as_flush },
	{ "window/ordinary_region_*", "the sender is not told of the error" },
	{}
};

static struct profile rxe = {
	.name = "rxe",
	.vendor_id = 0xffffff,
	.part_id = 0,
	.features = F_UC | F_UD | F_MULTICAST | F_SRQ | F_SRQ_RESIZE | F_ATOMIC | F_MW_TYPE1 |
		    F_MW_TYPE2 | F_CQ_RESIZE | F_CQ_EX | F_SEND_INV,
	.bugs = BUG_SILENT_RESPONDER | BUG_NO_INV_FLAG | BUG_LATE_ACK_ENDS_READ |
		BUG_EMPTY_READ_ONCE,
	.exemptions = exemptions,
};

REGISTER_PROFILE(rxe)
