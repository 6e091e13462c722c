// SPDX-License-Identifier: GPL-2.0
/* The attributes that only a switch has: SwitchInfo and the forwarding tables. */
#include <linux/bitfield.h>

#include "link/ib/mad/sma_switch.h"

#define LIFE_TIME		GENMASK(7, 3)
#define PORT_STATE_CHANGED	BIT(2)

#define LIDS_PER_BLOCK		IB_SMP_DATA_SIZE
#define MLIDS_PER_BLOCK		(IB_SMP_DATA_SIZE / sizeof(__be16))
#define MULTICAST_BLOCK		GENMASK(8, 0)
#define MULTICAST_MASK		GENMASK(31, 28)

/* The rest of it describes options that this switch lacks, and reads as zeroes. */
struct switch_info {
	__be16 unicast_capacity;
	__be16 random_capacity;
	__be16 multicast_capacity;
	__be16 top_lid;
	u8 default_ports[3];
	u8 life_and_change;
};

u16 softhca_ib_switch_info(struct softhca_ib_node *node, struct ib_smp *smp)
{
	struct softhca_ib_tables *tables = node->tables;
	struct switch_info *info = (void *)smp->data;

	if (smp->method == IB_MGMT_METHOD_SET) {
		if (be16_to_cpu(info->top_lid) >= SOFTHCA_IB_FIRST_MLID)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		WRITE_ONCE(tables->top_lid, be16_to_cpu(info->top_lid));
		tables->life_time = FIELD_GET(LIFE_TIME, info->life_and_change);
		/*
		 * A one clears the flag. OpenSM writes it at the end of a sweep, so a change
		 * during the sweep counts as coming after, and is not lost.
		 */
		if (info->life_and_change & PORT_STATE_CHANGED && !tables->change_unread) {
			tables->port_state_changed = false;
			node->trap = 0;
		}
	} else {
		tables->change_unread = false;
	}
	memset(smp->data, 0, sizeof(smp->data));
	info->unicast_capacity = cpu_to_be16(SOFTHCA_IB_FIRST_MLID);
	info->multicast_capacity = cpu_to_be16(SOFTHCA_IB_MLIDS);
	info->top_lid = cpu_to_be16(tables->top_lid);
	info->life_and_change = FIELD_PREP(LIFE_TIME, tables->life_time) |
				(tables->port_state_changed ? PORT_STATE_CHANGED : 0);
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

/* An entry that names no port of the switch discards its packets. */
u16 softhca_ib_unicast_table(struct softhca_ib_tables *tables, struct ib_smp *smp)
{
	u32 block = be32_to_cpu(smp->attr_mod);
	u8 *entries;

	if (block >= SOFTHCA_IB_FIRST_MLID / LIDS_PER_BLOCK)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	entries = &tables->unicast[block * LIDS_PER_BLOCK];
	for (unsigned int i = 0; i < LIDS_PER_BLOCK; i++) {
		if (smp->method == IB_MGMT_METHOD_SET)
			WRITE_ONCE(entries[i], smp->data[i]);
		smp->data[i] = entries[i];
	}
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

u16 softhca_ib_multicast_table(struct softhca_ib_tables *tables, struct ib_smp *smp)
{
	unsigned int first = be32_get_bits(smp->attr_mod, MULTICAST_BLOCK) * MLIDS_PER_BLOCK;
	unsigned int mask = be32_get_bits(smp->attr_mod, MULTICAST_MASK), i;
	__be16 *block = (void *)smp->data;

	if (first >= SOFTHCA_IB_MLIDS || mask >= SOFTHCA_IB_MASKS)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	for (i = 0; i < MLIDS_PER_BLOCK; i++) {
		if (smp->method == IB_MGMT_METHOD_SET)
			WRITE_ONCE(tables->multicast[first + i][mask], be16_to_cpu(block[i]));
		block[i] = cpu_to_be16(tables->multicast[first + i][mask]);
	}
	return IB_MGMT_MAD_STATUS_SUCCESS;
}
