// SPDX-License-Identifier: GPL-2.0
/* The PortInfo attribute. A Set is checked in full before any of it is carried out. */
#include <linux/bitfield.h>

#include "link/ib/mad/sma_port.h"

/* In the attribute modifier. */
#define PORT_NUMBER		GENMASK(7, 0)
/* Most bytes of the attribute hold two fields. */
#define HIGH			GENMASK(7, 4)
#define LOW			GENMASK(3, 0)
#define MKEY_PROTECTION		GENMASK(7, 6)
#define LMC			GENMASK(2, 0)
#define CLIENT_REREGISTER	BIT(7)
#define SUBNET_TIMEOUT		GENMASK(4, 0)

#define NO_CHANGE		0
#define ALL_WIDTHS		0xff
#define ALL_SPEEDS		0xf
#define ONE_DATA_LANE		1

static bool has_address(const struct softhca_ib_port *port)
{
	return port == port->node->ports;
}

static bool has_link(const struct softhca_ib_port *port)
{
	return port->number;
}

static void get_address(const struct softhca_ib_node *node, struct ib_port_info *info)
{
	info->mkey = node->mkey;
	info->gid_prefix = node->prefix;
	info->lid = cpu_to_be16(node->lid);
	info->sm_lid = cpu_to_be16(node->sm_lid);
	info->cap_mask = cpu_to_be32(node->capabilities);
	info->mkey_lease_period = cpu_to_be16(node->mkey_lease);
	info->mkeyprot_resv_lmc = FIELD_PREP(MKEY_PROTECTION, node->mkey_protection) | node->lmc;
	info->neighbormtu_mastersmsl |= node->sm_sl;
	info->mkey_violations = cpu_to_be16(node->mkey_violations);
	info->pkey_violations = cpu_to_be16(node->pkey_violations);
	info->qkey_violations = cpu_to_be16(node->qkey_violations);
	info->guid_cap = node->num_guids;
	info->clientrereg_resv_subnetto = node->subnet_timeout;
	info->resv_resptimevalue = SOFTHCA_IB_RESPONSE_TIME;
}

static void get_port_info(const struct softhca_ib_port *port, struct ib_port_info *info)
{
	*info = (struct ib_port_info) {
		.link_width_enabled = port->width.enabled,
		.link_width_supported = port->width.supported,
		.link_width_active = port->width.active,
		.linkspeed_portstate = FIELD_PREP(HIGH, port->speed.supported) | port->state,
		.portphysstate_linkdown = FIELD_PREP(HIGH, softhca_ib_physical_state(port)) |
					  IB_PORT_PHYS_STATE_POLLING,
		.linkspeedactive_enabled = FIELD_PREP(HIGH, port->speed.active) |
					   port->speed.enabled,
		.neighbormtu_mastersmsl = FIELD_PREP(HIGH, port->mtu),
		.vlcap_inittype = FIELD_PREP(HIGH, ONE_DATA_LANE),
		.inittypereply_mtucap = port->mtu_cap,
		.vlstallcnt_hoqlife = port->queue_life,
		.operationalvl_pei_peo_fpi_fpo = FIELD_PREP(HIGH, ONE_DATA_LANE),
		.localphyerrors_overrunerrors = port->error_limits,
	};
	if (has_address(port))
		get_address(port->node, info);
}

static bool address_is_valid(const struct ib_port_info *info)
{
	return be16_to_cpu(info->lid) < SOFTHCA_IB_FIRST_MLID &&
	       be16_to_cpu(info->sm_lid) < SOFTHCA_IB_FIRST_MLID;
}

/* The present state is allowed too, since a manager repeats a Set whose answer was lost. */
static bool can_enter(const struct softhca_ib_port *port, u8 state)
{
	switch (state) {
	case NO_CHANGE:
	case IB_PORT_DOWN:
		return true;
	case IB_PORT_ARMED:
	case IB_PORT_ACTIVE:
		return port->state == state || port->state == state - 1;
	default:
		return false;
	}
}

static bool can_enable(const struct softhca_ib_choice *choice, u8 wanted, u8 all)
{
	return wanted == all || !(wanted & ~choice->supported);
}

static bool link_is_valid(const struct softhca_ib_port *port, const struct ib_port_info *info)
{
	u8 physical = FIELD_GET(HIGH, info->portphysstate_linkdown);
	u8 when_down = FIELD_GET(LOW, info->portphysstate_linkdown);
	u8 state = FIELD_GET(LOW, info->linkspeed_portstate);

	if (physical != NO_CHANGE &&
	    (state > IB_PORT_DOWN || (physical != IB_PORT_PHYS_STATE_POLLING &&
				      physical != IB_PORT_PHYS_STATE_DISABLED)))
		return false;
	return can_enter(port, state) &&
	       (when_down == NO_CHANGE || when_down == IB_PORT_PHYS_STATE_POLLING) &&
	       can_enable(&port->width, info->link_width_enabled, ALL_WIDTHS) &&
	       can_enable(&port->speed, FIELD_GET(LOW, info->linkspeedactive_enabled),
			  ALL_SPEEDS) &&
	       FIELD_GET(HIGH, info->neighbormtu_mastersmsl) <= port->mtu_cap &&
	       FIELD_GET(HIGH, info->operationalvl_pei_peo_fpi_fpo) <= ONE_DATA_LANE;
}

static void note_events(struct softhca_ib_node *node, const struct ib_port_info *info)
{
	if (node->prefix != info->gid_prefix)
		node->events |= BIT(IB_EVENT_GID_CHANGE);
	if (node->lid != be16_to_cpu(info->lid) ||
	    node->lmc != FIELD_GET(LMC, info->mkeyprot_resv_lmc))
		node->events |= BIT(IB_EVENT_LID_CHANGE);
	if (node->sm_lid != be16_to_cpu(info->sm_lid) ||
	    node->sm_sl != FIELD_GET(LOW, info->neighbormtu_mastersmsl))
		node->events |= BIT(IB_EVENT_SM_CHANGE);
	if (info->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		node->events |= BIT(IB_EVENT_CLIENT_REREGISTER);
}

static void set_address(struct softhca_ib_node *node, const struct ib_port_info *info)
{
	note_events(node, info);
	WRITE_ONCE(node->prefix, info->gid_prefix);
	WRITE_ONCE(node->lid, be16_to_cpu(info->lid));
	WRITE_ONCE(node->lmc, FIELD_GET(LMC, info->mkeyprot_resv_lmc));
	node->sm_lid = be16_to_cpu(info->sm_lid);
	node->sm_sl = FIELD_GET(LOW, info->neighbormtu_mastersmsl);
	node->subnet_timeout = FIELD_GET(SUBNET_TIMEOUT, info->clientrereg_resv_subnetto);
	node->mkey = info->mkey;
	node->mkey_lease = be16_to_cpu(info->mkey_lease_period);
	node->mkey_protection = FIELD_GET(MKEY_PROTECTION, info->mkeyprot_resv_lmc);
	if (!info->mkey_violations)
		node->mkey_violations = 0;
	if (!info->pkey_violations)
		node->pkey_violations = 0;
	if (!info->qkey_violations)
		node->qkey_violations = 0;
}

/* It takes effect when the link next comes up. */
static void enable_choice(struct softhca_ib_choice *choice, u8 wanted)
{
	if (wanted != NO_CHANGE)
		choice->enabled = wanted & choice->supported;
}

static void set_link(struct softhca_ib_port *port, const struct ib_port_info *info)
{
	u8 physical = FIELD_GET(HIGH, info->portphysstate_linkdown);
	u8 mtu = FIELD_GET(HIGH, info->neighbormtu_mastersmsl);
	u8 state = FIELD_GET(LOW, info->linkspeed_portstate);

	enable_choice(&port->width, info->link_width_enabled);
	enable_choice(&port->speed, FIELD_GET(LOW, info->linkspeedactive_enabled));
	port->queue_life = info->vlstallcnt_hoqlife;
	port->error_limits = info->localphyerrors_overrunerrors;
	if (physical != NO_CHANGE)
		port->disabled = physical == IB_PORT_PHYS_STATE_DISABLED;
	if (physical != NO_CHANGE || state == IB_PORT_DOWN)
		softhca_ib_link_down(port);
	else if (state != NO_CHANGE)
		softhca_ib_set_state(port, state);
	softhca_ib_link_train(port);
	if (mtu != NO_CHANGE && port->state != IB_PORT_DOWN)
		WRITE_ONCE(port->mtu, mtu);
}

static u16 set_port_info(struct softhca_ib_port *port, const struct ib_port_info *info)
{
	if ((has_address(port) && !address_is_valid(info)) ||
	    (has_link(port) && !link_is_valid(port, info)))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	if (has_address(port))
		set_address(port->node, info);
	if (has_link(port))
		set_link(port, info);
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

u16 softhca_ib_port_info(struct softhca_ib_port *arrival, struct ib_smp *smp)
{
	struct softhca_ib_node *node = arrival->node;
	u8 number = be32_get_bits(smp->attr_mod, PORT_NUMBER);
	struct softhca_ib_port *port = softhca_ib_find_port(node, number);
	struct ib_port_info *info = (void *)smp->data;
	u16 status = IB_MGMT_MAD_STATUS_SUCCESS;

	if (!port)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	if (smp->method == IB_MGMT_METHOD_SET)
		status = set_port_info(port, info);
	memset(smp->data, 0, sizeof(smp->data));
	get_port_info(port, info);
	info->local_port_num = arrival->number;
	if (smp->method == IB_MGMT_METHOD_GET && node->mkey_protection && smp->mkey != node->mkey)
		info->mkey = 0;
	return status;
}
