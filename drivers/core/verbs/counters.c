// SPDX-License-Identifier: GPL-2.0
/* The port's hw_counters/, which "rdma statistic" shows too, and its counters/ on RoCE. */
#include <net/ipv6.h>
#include <rdma/ib_pack.h>
#include <rdma/ib_pma.h>

#include "base/device.h"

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
	[SOFTHCA_DROPPED_OVER_MTU].name = "dropped_over_mtu",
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

/* @direction is SOFTHCA_IN or SOFTHCA_OUT, and @bytes is the payload of all @packets. */
void softhca_count_traffic(const struct softhca_device *dev, enum softhca_traffic direction,
			   const union ib_gid *peer, u32 dest_qpn, u32 packets, u32 bytes)
{
	bool ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)peer);
	u32 headers = (ipv4 ? IB_IP4_BYTES : IB_GRH_BYTES) + IB_UDP_BYTES + IB_BTH_BYTES +
		      sizeof(__be32);
	unsigned int kind = direction | (ipv4 ? SOFTHCA_IPV4 : SOFTHCA_IPV6) |
			    (dest_qpn == IB_MULTICAST_QPN ? SOFTHCA_MULTICAST : SOFTHCA_UNICAST);

	softhca_count_many(dev, SOFTHCA_TRAFFIC(kind | SOFTHCA_PACKETS), packets);
	softhca_count_many(dev, SOFTHCA_TRAFFIC(kind | SOFTHCA_OCTETS), bytes + packets * headers);
}

u64 softhca_counter_read(const struct softhca_device *dev, enum softhca_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(dev->counters, cpu)->value[counter]);
	return sum;
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_counter_read);

static struct rdma_hw_stats *softhca_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	struct softhca_device *dev = to_sdev(ibdev);
	const struct softhca_model *model = dev->model;

	memcpy(dev->counter_names, descriptions, sizeof(descriptions));
	for (unsigned int i = 0; i < model->num_counters; i++)
		dev->counter_names[SOFTHCA_COUNTERS + i].name = model->counters[i].name;
	/* Reading is cheap, so nothing is cached. */
	return rdma_alloc_hw_stats_struct(dev->counter_names,
					  SOFTHCA_COUNTERS + model->num_counters, 0);
}

static u64 vendor_counter_read(const struct softhca_device *dev,
			       const struct softhca_vendor_counter *counter)
{
	u64 sum = 0;

	for (unsigned int i = 0; i < counter->num_terms; i++)
		sum += softhca_counter_read(dev, counter->terms[i]);
	return sum;
}

static int softhca_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
				int index)
{
	const struct softhca_device *dev = to_sdev(ibdev);

	for (int i = 0; i < SOFTHCA_COUNTERS; i++)
		stats->value[i] = softhca_counter_read(dev, i);
	for (unsigned int i = 0; i < dev->model->num_counters; i++)
		stats->value[SOFTHCA_COUNTERS + i] =
			vendor_counter_read(dev, &dev->model->counters[i]);
	return stats->num_counters;
}

const struct ib_device_ops softhca_counter_ops = {
	.alloc_hw_port_stats = softhca_alloc_hw_port_stats,
	.get_hw_stats = softhca_get_hw_stats,
};

/* @kind has a direction and a unit. The sum is over both IP versions, unicast and multicast. */
static u64 traffic_read(const struct softhca_device *dev, unsigned int kind)
{
	u64 sum = 0;

	for (unsigned int ip = SOFTHCA_IPV4; ip <= SOFTHCA_IPV6; ip += SOFTHCA_IPV6)
		sum += softhca_counter_read(dev, SOFTHCA_TRAFFIC(kind | ip | SOFTHCA_UNICAST)) +
		       softhca_counter_read(dev, SOFTHCA_TRAFFIC(kind | ip | SOFTHCA_MULTICAST));
	return sum;
}

static __be32 saturated(u64 count)
{
	return cpu_to_be32(min_t(u64, count, U32_MAX));
}

/* The real drivers fill in these four on Ethernet, and count data in words of four bytes. */
static void fill_port_counters(const struct softhca_device *dev, __be16 attribute, void *data)
{
	u64 sent_words = traffic_read(dev, SOFTHCA_OUT | SOFTHCA_OCTETS) / 4;
	u64 received_words = traffic_read(dev, SOFTHCA_IN | SOFTHCA_OCTETS) / 4;
	u64 sent_packets = traffic_read(dev, SOFTHCA_OUT | SOFTHCA_PACKETS);
	u64 received_packets = traffic_read(dev, SOFTHCA_IN | SOFTHCA_PACKETS);
	struct ib_pma_portcounters_ext *extended = data;
	struct ib_pma_portcounters *basic = data;

	if (attribute == IB_PMA_PORT_COUNTERS) {
		basic->port_xmit_data = saturated(sent_words);
		basic->port_rcv_data = saturated(received_words);
		basic->port_xmit_packets = saturated(sent_packets);
		basic->port_rcv_packets = saturated(received_packets);
	} else if (attribute == IB_PMA_PORT_COUNTERS_EXT) {
		extended->port_xmit_data = cpu_to_be64(sent_words);
		extended->port_rcv_data = cpu_to_be64(received_words);
		extended->port_xmit_packets = cpu_to_be64(sent_packets);
		extended->port_rcv_packets = cpu_to_be64(received_packets);
	}
}

/* The RDMA core reads counters/ with MADs that have no @wc. Those from a peer are passed on. */
static int softhca_pma_process_mad(struct ib_device *ibdev, int flags, u32 port,
				   const struct ib_wc *wc, const struct ib_grh *grh,
				   const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
				   u16 *out_pkey_index)
{
	const struct softhca_device *dev = to_sdev(ibdev);
	enum softhca_pma_counters kind = dev->model->port.pma_counters;
	struct ib_pma_mad *reply = (struct ib_pma_mad *)out;
	struct ib_class_port_info *info = (void *)reply->data;

	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    kind == SOFTHCA_PMA_UNREADABLE)
		return IB_MAD_RESULT_SUCCESS;

	if (in->mad_hdr.attr_id != IB_PMA_CLASS_PORT_INFO)
		fill_port_counters(dev, in->mad_hdr.attr_id, reply->data);
	else if (kind == SOFTHCA_PMA_64_BITS)
		info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops softhca_pma_ops = {
	.process_mad = softhca_pma_process_mad,
};
