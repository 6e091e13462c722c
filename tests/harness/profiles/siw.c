// SPDX-License-Identifier: GPL-2.0
/* The kernel's software iWARP, as of Linux 6.12. */
#include "harness.h"

static const char other_status[] = "a bad key is reported as a general or an operation error";
static const char no_event[] = "a responder that refuses a request raises no event";
static const char no_late_flush[] = "a request that is posted in ERR never flushes";
static const char stays_in_sqd[] = "a QP that has closed its connection goes on reporting SQD";
static const char no_empty_receive[] = "the provider refuses a receive without SGEs";
static const char disorder[] = "requests behind a READ complete before it";

static const struct exemption exemptions[] = {
	{ "cm/nobody_listens", "rdma_connect() itself fails" },
	{ "cq/overflow", "CQ_ERR is raised again for each lost completion" },
	{ "device/advertised_limits", "the active MTU can exceed the largest" },
	{ "device/objects_in_use_stay", "the provider unmaps a CQ that it fails to destroy" },
	{ "driver/*", "these are the choices of the cards' drivers" },
	{ "errors/*_read", disorder },
	{ "errors/local_*", other_status },
	{ "errors/bad_*", other_status },
	{ "errors/remote_write", no_event },
	{ "errors/later_work_flushes", no_event },
	{ "errors/receive_without_*", no_empty_receive },
	{ "field/disconnect_*", stays_in_sqd },
	{ "field/last_wqe_event", "the event is never raised" },
	{ "field/post_to_a_qp_in_error", no_late_flush },
	{ "field/server_killed_*", no_late_flush },
	{ "fork/*", "its doorbell is a write(), which the kernel refuses after a fork" },
	{ "iwarp/*_foreign_qp", "any QP is taken" },
	{ "iwarp/*_connected_qp", "any QP is taken" },
	{ "iwarp/*_closes", "a close flushes what has not been sent" },
	{ "iwarp/both_close_*", stays_in_sqd },
	{ "iwarp/id_destroyed_while_closing", stays_in_sqd },
	{ "iwarp/bad_rkey_*", no_event },
	{ "iwarp/send_without_*", no_event },
	{ "iwarp/port_of_*", "nobody can take a port from TCP" },
	{ "iwarp/posts_after_*", no_late_flush },
	{ "iwarp/private_data*", "private data has at most 252 bytes" },
	{ "message/empty_sge_*", "the kernel crashes" },
	{ "message/without_sges", no_empty_receive },
	{ "missing/queues", "resizing an SRQ is refused with another errno" },
	{ "notify/*solicited*", "a CQ that is armed for solicited events raises none" },
	{ "precedence/rc_receive_*", other_status },
	{ "precedence/read_*", "a READ that is refused is flushed" },
	{ "queue/full_receive_queue", "the queue is deeper than creation reports" },
	{ "queue/refusal_*", "the provider posts any number of SGEs" },
	{ "queue/write_lands_*", disorder },
	{ "region/chosen_address", "a region's address is always its own" },
	{ "region/deregister_*", other_status },
	{ "srq/limit", "an SRQ cannot be queried" },
	{}
};

static struct profile siw = {
	.name = "siw",
	.vendor_id = 0x626d74,
	.part_id = ANY_PART,
	.features = F_IWARP | F_SRQ,
	.bugs = BUG_OVERTAKES_READS,
	.limits = { .max_inline = 80 },
	.exemptions = exemptions,
};

REGISTER_PROFILE(siw)
