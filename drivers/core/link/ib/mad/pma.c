// SPDX-License-Identifier: GPL-2.0
/* The performance management agent. Counters that it leaves at zero cannot move in software. */
#include <rdma/ib_pma.h>

#include "link/ib/mad/pma.h"

#define SELECT_RELAY_ERRORS	cpu_to_be16(0x0020)

#define OF(counter)		BIT(SOFTHCA_IB_##counter)
#define SENT_PACKETS		(OF(SENT_UNICAST) | OF(SENT_MULTICAST))
#define RECEIVED_PACKETS	(OF(RECEIVED_UNICAST) | OF(RECEIVED_MULTICAST))

#define FIELD(attribute, type, member, bit, counters) \
	{ attribute, bit, offsetof(type, member), sizeof_field(type, member), counters }
#define SHORT(member, bit, counters) \
	FIELD(IB_PMA_PORT_COUNTERS, struct ib_pma_portcounters, member, bit, counters)
#define LONG(member, bit, counters) \
	FIELD(IB_PMA_PORT_COUNTERS_EXT, struct ib_pma_portcounters_ext, member, bit, counters)

/* A field is the sum of some counters, less what that was at the field's last reset. */
static const struct field {
	__be16 attribute;
	__be16 select;
	u8 offset;
	u8 size;
	u16 counters;
} fields[SOFTHCA_IB_PMA_FIELDS] = {
	SHORT(link_downed_counter, IB_PMA_SEL_LINK_DOWNED, OF(LINK_DOWNED)),
	SHORT(port_rcv_errors, IB_PMA_SEL_PORT_RCV_ERRORS, OF(RECEIVE_ERRORS)),
	SHORT(port_rcv_switch_relay_errors, SELECT_RELAY_ERRORS, OF(RELAY_ERRORS)),
	SHORT(port_xmit_discards, IB_PMA_SEL_PORT_XMIT_DISCARDS, OF(SEND_DISCARDS)),
	SHORT(port_xmit_data, IB_PMA_SEL_PORT_XMIT_DATA, OF(SENT_WORDS)),
	SHORT(port_rcv_data, IB_PMA_SEL_PORT_RCV_DATA, OF(RECEIVED_WORDS)),
	SHORT(port_xmit_packets, IB_PMA_SEL_PORT_XMIT_PACKETS, SENT_PACKETS),
	SHORT(port_rcv_packets, IB_PMA_SEL_PORT_RCV_PACKETS, RECEIVED_PACKETS),
	LONG(port_xmit_data, IB_PMA_SELX_PORT_XMIT_DATA, OF(SENT_WORDS)),
	LONG(port_rcv_data, IB_PMA_SELX_PORT_RCV_DATA, OF(RECEIVED_WORDS)),
	LONG(port_xmit_packets, IB_PMA_SELX_PORT_XMIT_PACKETS, SENT_PACKETS),
	LONG(port_rcv_packets, IB_PMA_SELX_PORT_RCV_PACKETS, RECEIVED_PACKETS),
	LONG(port_unicast_xmit_packets, IB_PMA_SELX_PORT_UNI_XMIT_PACKETS, OF(SENT_UNICAST)),
	LONG(port_unicast_rcv_packets, IB_PMA_SELX_PORT_UNI_RCV_PACKETS, OF(RECEIVED_UNICAST)),
	LONG(port_multicast_xmit_packets, IB_PMA_SELX_PORT_MULTI_XMIT_PACKETS, OF(SENT_MULTICAST)),
	LONG(port_multicast_rcv_packets, IB_PMA_SELX_PORT_MULTI_RCV_PACKETS,
	     OF(RECEIVED_MULTICAST)),
};

static u64 field_total(const struct softhca_ib_port *port, const struct field *field)
{
	unsigned int counter;
	u64 sum = 0;

	for (counter = 0; counter < SOFTHCA_IB_COUNTERS; counter++)
		if (field->counters & BIT(counter))
			sum += atomic64_read(&port->counters[counter]);
	return sum;
}

/* A counter stops at its largest value. */
static void put_field(u8 *data, const struct field *field, u64 value)
{
	__be64 bytes = cpu_to_be64(min(value, GENMASK_ULL(field->size * BITS_PER_BYTE - 1, 0)));

	memcpy(data + field->offset, (u8 *)&bytes + sizeof(bytes) - field->size, field->size);
}

/* Both attributes start with the same selectors. A Set resets the fields that it selects. */
static u16 port_counters(struct softhca_ib_node *node, struct ib_pma_mad *mad)
{
	struct ib_pma_portcounters *request = (void *)mad->data;
	struct softhca_ib_port *port = softhca_ib_find_port(node, request->port_select);
	size_t selectors = offsetofend(struct ib_pma_portcounters, counter_select);
	u64 value;

	if (!port)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	memset(mad->data + selectors, 0, sizeof(mad->data) - selectors);
	for (unsigned int i = 0; i < ARRAY_SIZE(fields); i++) {
		if (fields[i].attribute != mad->mad_hdr.attr_id)
			continue;
		value = field_total(port, &fields[i]);
		if (mad->mad_hdr.method == IB_MGMT_METHOD_SET &&
		    request->counter_select & fields[i].select)
			port->cleared[i] = value;
		put_field(mad->data, &fields[i], value - port->cleared[i]);
	}
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

static u16 class_port_info(struct ib_pma_mad *mad)
{
	struct ib_class_port_info *info = (void *)mad->data;

	memset(mad->data, 0, sizeof(mad->data));
	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = 1;
	info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH;
	ib_set_cpi_resp_time(info, SOFTHCA_IB_RESPONSE_TIME);
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

/* @mad is a Get or a Set. */
u16 softhca_ib_pma(struct softhca_ib_node *node, struct ib_mad *mad)
{
	const struct ib_mad_hdr *header = &mad->mad_hdr;

	if (header->attr_id == IB_PMA_PORT_COUNTERS || header->attr_id == IB_PMA_PORT_COUNTERS_EXT)
		return port_counters(node, (struct ib_pma_mad *)mad);
	if (header->attr_id == IB_PMA_CLASS_PORT_INFO && header->method == IB_MGMT_METHOD_GET)
		return class_port_info((struct ib_pma_mad *)mad);
	return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}
