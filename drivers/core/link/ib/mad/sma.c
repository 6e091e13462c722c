// SPDX-License-Identifier: GPL-2.0
/* The subnet management agent: the attributes that every node has. */
#include <linux/unaligned.h>

#include "link/ib/mad/sma.h"
#include "link/ib/mad/sma_port.h"
#include "link/ib/mad/sma_switch.h"

#define PKEYS_PER_BLOCK	(IB_SMP_DATA_SIZE / sizeof(__be16))
#define GUIDS_PER_BLOCK	(IB_SMP_DATA_SIZE / sizeof(__be64))

static u16 node_info(const struct softhca_ib_port *arrival, struct ib_smp *smp)
{
	const struct softhca_ib_node *node = arrival->node;
	struct ib_node_info *info = (void *)smp->data;

	*info = (struct ib_node_info) {
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = node->tables ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA,
		.num_ports = node->num_ports,
		.sys_guid = node->guids[0],
		.node_guid = node->guids[0],
		.port_guid = node->guids[0],
		.partition_cap = cpu_to_be16(node->num_pkeys),
		.device_id = cpu_to_be16(node->device_id),
		.revision = cpu_to_be32(node->revision),
		.local_port_num = arrival->number,
	};
	put_unaligned_be24(node->vendor_id, info->vendor_id);
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

/* A switch has P_Keys for its management port only, and leaves the checks to the adapters. */
static u16 pkey_table(struct softhca_ib_node *node, struct ib_smp *smp)
{
	u32 modifier = be32_to_cpu(smp->attr_mod);
	unsigned int first = lower_16_bits(modifier) * PKEYS_PER_BLOCK, i;
	__be16 *block = (void *)smp->data;

	if (first >= node->num_pkeys || (node->tables && upper_16_bits(modifier)))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	for (i = 0; i < PKEYS_PER_BLOCK; i++) {
		if (first + i >= node->num_pkeys) {
			block[i] = 0;
		} else if (smp->method == IB_MGMT_METHOD_GET) {
			block[i] = cpu_to_be16(node->pkeys[first + i]);
		} else if (node->pkeys[first + i] != be16_to_cpu(block[i])) {
			WRITE_ONCE(node->pkeys[first + i], be16_to_cpu(block[i]));
			node->events |= BIT(IB_EVENT_PKEY_CHANGE);
		}
	}
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

static u16 guid_info(struct softhca_ib_node *node, struct ib_smp *smp)
{
	u64 first = (u64)be32_to_cpu(smp->attr_mod) * GUIDS_PER_BLOCK;
	__be64 *block = (void *)smp->data;

	if (first >= node->num_guids)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	for (unsigned int i = 0; i < GUIDS_PER_BLOCK; i++) {
		if (first + i >= node->num_guids) {
			block[i] = 0;
		} else if (smp->method == IB_MGMT_METHOD_GET || first + i == 0) {
			block[i] = node->guids[first + i];
		} else if (node->guids[first + i] != block[i]) {
			WRITE_ONCE(node->guids[first + i], block[i]);
			node->events |= BIT(IB_EVENT_GID_CHANGE);
		}
	}
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

static u16 read_only_attribute(const struct softhca_ib_port *arrival, struct ib_smp *smp)
{
	const struct softhca_ib_node *node = arrival->node;

	if (smp->method != IB_MGMT_METHOD_GET)
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	if (smp->attr_id == IB_SMP_ATTR_NODE_INFO)
		return node_info(arrival, smp);
	if (smp->attr_id == IB_SMP_ATTR_NODE_DESC)
		memcpy(smp->data, node->description, IB_DEVICE_NODE_DESC_MAX);
	else if (!node->blank_attribute || be16_to_cpu(smp->attr_id) != node->blank_attribute)
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

static u16 process_attribute(struct softhca_ib_port *arrival, struct ib_smp *smp)
{
	struct softhca_ib_node *node = arrival->node;

	if (smp->attr_id == IB_SMP_ATTR_PORT_INFO)
		return softhca_ib_port_info(arrival, smp);
	if (smp->attr_id == IB_SMP_ATTR_PKEY_TABLE)
		return pkey_table(node, smp);
	if (smp->attr_id == IB_SMP_ATTR_GUID_INFO)
		return guid_info(node, smp);
	if (node->tables && smp->attr_id == IB_SMP_ATTR_SWITCH_INFO)
		return softhca_ib_switch_info(node, smp);
	if (node->tables && smp->attr_id == IB_SMP_ATTR_LINEAR_FORWARD_TABLE)
		return softhca_ib_unicast_table(node->tables, smp);
	if (node->tables && smp->attr_id == IB_SMP_ATTR_MCAST_FORWARD_TABLE)
		return softhca_ib_multicast_table(node->tables, smp);
	return read_only_attribute(arrival, smp);
}

/* @smp is a Get or a Set. */
u16 softhca_ib_sma(struct softhca_ib_port *arrival, struct ib_smp *smp)
{
	u16 status;

	if (smp->method == IB_MGMT_METHOD_GET)
		memset(smp->data, 0, sizeof(smp->data));
	status = process_attribute(arrival, smp);
	if (smp->method == IB_MGMT_METHOD_SET && status == IB_MGMT_MAD_STATUS_SUCCESS)
		arrival->node->changed(arrival->node->ports);
	return status;
}
