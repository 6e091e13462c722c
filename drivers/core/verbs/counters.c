// SPDX-License-Identifier: GPL-2.0
/* The port's hw_counters/, which "rdma statistic" shows too, and its counters/ on RoCE. */
#include <rdma/ib_pma.h>

#include "verbs/verbs.h"

#define DESCRIPTION(counter, text)	{ .name = text },

static const struct rdma_stat_desc descriptions[] = { SOFTHCA_NAMED_COUNTERS(DESCRIPTION) };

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
