// SPDX-License-Identifier: GPL-2.0
/* What "rdma statistic" shows. */
#include "device.h"

static const struct rdma_stat_desc descriptions[SOFTHCA_COUNTERS] = {
	[SOFTHCA_SENT_PACKETS].name = "sent_packets",
	[SOFTHCA_SENT_BYTES].name = "sent_bytes",
	[SOFTHCA_RECEIVED_PACKETS].name = "received_packets",
	[SOFTHCA_RECEIVED_BYTES].name = "received_bytes",
	[SOFTHCA_DIRECT_BYTES].name = "direct_bytes",
	[SOFTHCA_RETRANSMITTED_PACKETS].name = "retransmitted_packets",
	[SOFTHCA_DUPLICATE_REQUESTS].name = "duplicate_requests",
	[SOFTHCA_ACK_TIMEOUTS].name = "ack_timeouts",
	[SOFTHCA_SENT_RNR_NAKS].name = "sent_rnr_naks",
	[SOFTHCA_RECEIVED_RNR_NAKS].name = "received_rnr_naks",
	[SOFTHCA_SENT_SEQUENCE_NAKS].name = "sent_sequence_naks",
	[SOFTHCA_SENT_INVALID_NAKS].name = "sent_invalid_naks",
	[SOFTHCA_SENT_ACCESS_NAKS].name = "sent_access_naks",
	[SOFTHCA_SENT_OPERATION_NAKS].name = "sent_operation_naks",
	[SOFTHCA_RECEIVED_SEQUENCE_NAKS].name = "received_sequence_naks",
	[SOFTHCA_RECEIVED_INVALID_NAKS].name = "received_invalid_naks",
	[SOFTHCA_RECEIVED_ACCESS_NAKS].name = "received_access_naks",
	[SOFTHCA_RECEIVED_OPERATION_NAKS].name = "received_operation_naks",
	[SOFTHCA_ICRC_ERRORS].name = "icrc_errors",
	[SOFTHCA_DROPPED_MALFORMED].name = "dropped_malformed",
	[SOFTHCA_DROPPED_NO_QP].name = "dropped_no_qp",
	[SOFTHCA_DROPPED_WRONG_SOURCE].name = "dropped_wrong_source",
	[SOFTHCA_DROPPED_BAD_PKEY].name = "dropped_bad_pkey",
	[SOFTHCA_DROPPED_BAD_QKEY].name = "dropped_bad_qkey",
	[SOFTHCA_DROPPED_UNDELIVERABLE].name = "dropped_undeliverable",
	[SOFTHCA_DROPPED_BACKLOG].name = "dropped_backlog",
	[SOFTHCA_DROPPED_NO_ROUTE].name = "dropped_no_route",
	[SOFTHCA_DROPPED_NO_MEMORY].name = "dropped_no_memory",
	[SOFTHCA_DROPPED_PORT_DOWN].name = "dropped_port_down",
	[SOFTHCA_INJECTED_DROPS].name = "injected_drops",
	[SOFTHCA_INJECTED_DUPLICATES].name = "injected_duplicates",
	[SOFTHCA_INJECTED_REORDERS].name = "injected_reorders",
	[SOFTHCA_INJECTED_CORRUPTIONS].name = "injected_corruptions",
	[SOFTHCA_INJECTED_DELAYS].name = "injected_delays",
	[SOFTHCA_INJECTED_QP_FAILURES].name = "injected_qp_failures",
	[SOFTHCA_INJECTED_VERB_FAILURES].name = "injected_verb_failures",
	[SOFTHCA_INJECTED_FATAL_EVENTS].name = "injected_fatal_events",
};

u64 softhca_counter_read(const struct softhca_device *dev, enum softhca_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(dev->counters, cpu)->value[counter]);
	return sum;
}

static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	/* Reading is cheap, so nothing is cached. */
	return rdma_alloc_hw_stats_struct(descriptions, SOFTHCA_COUNTERS, 0);
}

static int get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	int counter;

	for (counter = 0; counter < SOFTHCA_COUNTERS; counter++)
		stats->value[counter] = softhca_counter_read(to_device(ibdev), counter);
	return SOFTHCA_COUNTERS;
}

const struct ib_device_ops softhca_counter_ops = {
	.alloc_hw_port_stats = alloc_hw_port_stats,
	.get_hw_stats = get_hw_stats,
};
