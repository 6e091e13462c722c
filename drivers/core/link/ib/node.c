// SPDX-License-Identifier: GPL-2.0
/* A node's ports, the states of their links, and the traps that report changes. */
#include "link/ib/node.h"

static struct softhca_ib_choice up_to(u8 best)
{
	return (struct softhca_ib_choice) { 2 * best - 1, 2 * best - 1, best };
}

/* The caller has pointed @node to its ports, its P_Keys and, for a switch, its tables. */
void softhca_ib_node_init(struct softhca_ib_node *node, enum ib_mtu mtu, u8 width, u8 speed)
{
	struct softhca_ib_port *port = node->ports;

	node->prefix = cpu_to_be64(SOFTHCA_IB_DEFAULT_PREFIX);
	node->pkeys[0] = IB_DEFAULT_PKEY_FULL;
	node->capabilities |= IB_PORT_TRAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP;
	for (unsigned int number = !node->tables; number <= node->num_ports; number++, port++) {
		port->node = node;
		port->number = number;
		/* A switch's management port has no link to wait for. */
		port->state = number ? IB_PORT_DOWN : IB_PORT_ACTIVE;
		port->mtu_cap = mtu;
		port->mtu = mtu;
		port->width = up_to(width);
		port->speed = up_to(speed);
	}
	if (node->tables)
		memset(node->tables->unicast, SOFTHCA_IB_NO_PORT, sizeof(node->tables->unicast));
}

/* To an adapter, 0 means the port that the question came by. Return: NULL if there is none. */
struct softhca_ib_port *softhca_ib_find_port(struct softhca_ib_node *node, u8 number)
{
	if (number > node->num_ports)
		return NULL;
	return &node->ports[node->tables ? number : 0];
}

bool softhca_ib_has_gid(const struct softhca_ib_node *node, const union ib_gid *gid)
{
	if (!gid->global.interface_id ||
	    (gid->global.subnet_prefix != READ_ONCE(node->prefix) &&
	     gid->global.subnet_prefix != cpu_to_be64(SOFTHCA_IB_DEFAULT_PREFIX)))
		return false;
	for (unsigned int i = 0; i < node->num_guids; i++)
		if (gid->global.interface_id == READ_ONCE(node->guids[i]))
			return true;
	return false;
}

u8 softhca_ib_physical_state(const struct softhca_ib_port *port)
{
	if (port->state != IB_PORT_DOWN)
		return IB_PORT_PHYS_STATE_LINK_UP;
	return port->disabled ? IB_PORT_PHYS_STATE_DISABLED : IB_PORT_PHYS_STATE_POLLING;
}

void softhca_ib_set_state(struct softhca_ib_port *port, enum ib_port_state state)
{
	struct softhca_ib_node *node = port->node;

	if (port->state == state)
		return;
	WRITE_ONCE(port->state, state);
	if (state == IB_PORT_DOWN)
		softhca_ib_count(port, SOFTHCA_IB_LINK_DOWNED);
	/* A manager reads SwitchInfo before the ports, so one trap serves until then. */
	if (state <= IB_PORT_INIT && node->tables && !node->tables->change_unread) {
		node->tables->port_state_changed = true;
		node->tables->change_unread = true;
		softhca_ib_raise_trap(node, SOFTHCA_IB_TRAP_LINK_STATE);
	}
	node->changed(port);
}

void softhca_ib_link_down(struct softhca_ib_port *port)
{
	struct softhca_ib_port *peer = rcu_dereference_protected(port->peer, true);

	softhca_ib_set_state(port, IB_PORT_DOWN);
	if (peer)
		softhca_ib_set_state(peer, IB_PORT_DOWN);
}

static void link_up(struct softhca_ib_port *port, enum ib_mtu mtu, u8 widths, u8 speeds)
{
	WRITE_ONCE(port->mtu, mtu);
	port->width.active = rounddown_pow_of_two(widths);
	port->speed.active = rounddown_pow_of_two(speeds);
	softhca_ib_set_state(port, IB_PORT_INIT);
}

static bool is_polling(const struct softhca_ib_port *port)
{
	return port->state == IB_PORT_DOWN && port->present && !port->disabled;
}

/* Bring the link up, with the best that both ends allow, if both are ready. */
void softhca_ib_link_train(struct softhca_ib_port *port)
{
	struct softhca_ib_port *peer = rcu_dereference_protected(port->peer, true);
	enum ib_mtu mtu;
	u8 widths, speeds;

	if (!is_polling(port))
		return;
	/* The other end is a switch like this one, on another host. */
	if (!peer) {
		link_up(port, port->mtu_cap, port->width.supported, port->speed.supported);
		return;
	}
	mtu = min(port->mtu_cap, peer->mtu_cap);
	widths = port->width.enabled & peer->width.enabled;
	speeds = port->speed.enabled & peer->speed.enabled;
	if (!is_polling(peer) || !widths || !speeds)
		return;
	link_up(port, mtu, widths, speeds);
	link_up(peer, mtu, widths, speeds);
}

void softhca_ib_set_present(struct softhca_ib_port *port, bool present)
{
	port->present = present;
	if (present)
		softhca_ib_link_train(port);
	else
		softhca_ib_link_down(port);
}

/* A node has one kind of trap, which tells the present state, so a new one replaces the last. */
void softhca_ib_raise_trap(struct softhca_ib_node *node, u16 number)
{
	node->trap = number;
	node->trap_id++;
}

/* Return: whether there is a trap to send, and a manager to send it to. */
bool softhca_ib_build_trap(const struct softhca_ib_node *node, struct ib_smp *smp)
{
	struct ib_mad_notice_attr *notice = (void *)smp->data;

	if (!node->trap || !node->lid || !node->sm_lid)
		return false;
	*smp = (struct ib_smp) {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = IB_MGMT_METHOD_TRAP,
		.tid = cpu_to_be64(node->trap_id),
		.attr_id = IB_SMP_ATTR_NOTICE,
	};
	notice->trap_num = cpu_to_be16(node->trap);
	notice->issuer_lid = cpu_to_be16(node->lid);
	if (node->trap == SOFTHCA_IB_TRAP_LINK_STATE) {
		notice->generic_type = IB_NOTICE_TYPE_URGENT;
		notice->prod_type_lsb = IB_NOTICE_PROD_SWITCH;
		memcpy(notice->details.raw_data.details, &notice->issuer_lid, sizeof(__be16));
		return true;
	}
	notice->generic_type = IB_NOTICE_TYPE_INFO;
	notice->prod_type_lsb = IB_NOTICE_PROD_CA;
	notice->details.ntc_144.lid = notice->issuer_lid;
	notice->details.ntc_144.new_cap_mask = cpu_to_be32(node->capabilities);
	if (node->description_changed) {
		notice->details.ntc_144.local_changes = 1;
		notice->details.ntc_144.change_flags = IB_NOTICE_TRAP_NODE_DESC_CHG;
	}
	return true;
}
