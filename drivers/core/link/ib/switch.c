// SPDX-License-Identifier: GPL-2.0
/* A switch comes with its netdev's first adapter, and goes with the last. */
#include <linux/utsname.h>
#include <net/addrconf.h>

#include "link/ib/mad/switch.h"
#include "link/ib/switch.h"
#include "link/ib/trunk.h"

#define UPKEEP_PERIOD	HZ

static LIST_HEAD(switches);
static DEFINE_MUTEX(switches_lock);	/* packets read the list under RCU */

static void softhca_ib_switch_upkeep(struct work_struct *work)
{
	struct softhca_ib_switch *sw = container_of(work, struct softhca_ib_switch, upkeep.work);
	struct softhca_ib_port *peer;

	queue_delayed_work(softhca_wq[SOFTHCA_WQ_EVENT], &sw->upkeep, UPKEEP_PERIOD);
	rcu_read_lock();
	local_bh_disable();
	softhca_ib_trunks_keepalive(sw);
	softhca_ib_send_trap(sw, &sw->node);
	for (unsigned int number = 1; number <= SOFTHCA_IB_SWITCH_PORTS; number++) {
		peer = rcu_dereference(sw->ports[number].peer);
		if (peer)
			softhca_ib_send_trap(sw, peer->node);
	}
	local_bh_enable();
	rcu_read_unlock();
}

static void softhca_ib_switch_port_changed(struct softhca_ib_port *port)
{
	if (!port->number || port->state > IB_PORT_INIT)
		return;
	if (port->state == IB_PORT_DOWN && softhca_ib_is_trunk(port))
		softhca_ib_trunk_went_down(port);
	softhca_ib_switch_kick(to_switch(port->node));
}

/*
 * The netdev's EUI-64, with its two filler bytes put to use. One tells apart netdevs that
 * share an address, and models that follow each other on a port. The other is the port.
 * So an adapter that comes back has its old GUID, by which managers remember LIDs.
 */
static __be64 make_guid(const struct net_device *netdev, u16 model, u8 port)
{
	__be64 guid;
	u8 *bytes = (u8 *)&guid;

	addrconf_addr_eui48(bytes, netdev->dev_addr);
	bytes[3] = netdev->ifindex + model;
	bytes[4] = port;
	return guid;
}

static struct softhca_ib_switch *create_switch(struct net_device *netdev)
{
	struct softhca_ib_switch *sw = kvzalloc(sizeof(*sw), GFP_KERNEL);
	struct softhca_ib_node *node;

	if (!sw)
		return NULL;
	spin_lock_init(&sw->lock);
	INIT_DELAYED_WORK(&sw->upkeep, softhca_ib_switch_upkeep);
	sw->netdev = netdev;
	snprintf(sw->description, sizeof(sw->description), "softhca switch %.32s %s",
		 init_utsname()->nodename, netdev->name);

	node = &sw->node;
	node->changed = softhca_ib_switch_port_changed;
	node->ports = sw->ports;
	node->num_ports = SOFTHCA_IB_SWITCH_PORTS;
	node->tables = &sw->tables;
	node->description = sw->description;
	node->guids[0] = make_guid(netdev, 0, 0);
	node->num_guids = 1;
	node->pkeys = sw->pkeys;
	node->num_pkeys = ARRAY_SIZE(sw->pkeys);
	softhca_ib_node_init(node, IB_MTU_4096, IB_WIDTH_4X, IB_SPEED_QDR);

	list_add_rcu(&sw->entry, &switches);
	softhca_ib_trunks_start(sw);
	softhca_ib_switch_kick(sw);
	return sw;
}

static void destroy_switch(struct softhca_ib_switch *sw)
{
	list_del_rcu(&sw->entry);
	/* This waits for a grace period. */
	dev_remove_pack(&sw->frames);
	cancel_delayed_work_sync(&sw->upkeep);
	softhca_ib_trunks_stop(sw);
	kvfree(sw);
}

static struct softhca_ib_switch *find_switch(const struct net_device *netdev)
{
	struct softhca_ib_switch *sw;

	lockdep_assert_held(&switches_lock);

	list_for_each_entry(sw, &switches, entry)
		if (sw->netdev == netdev)
			return sw;
	return NULL;
}

/* Under RCU. Return: whether a switch of this machine, in any namespace, has @guid. */
bool softhca_ib_is_local_switch(__be64 guid)
{
	struct softhca_ib_switch *sw;

	list_for_each_entry_rcu(sw, &switches, entry)
		if (sw->node.guids[0] == guid)
			return true;
	return false;
}

static int connect_adapter(struct softhca_ib_switch *sw, struct softhca_ib_adapter *adapter)
{
	struct softhca_ib_port *port;

	lockdep_assert_held(&sw->lock);

	for (port = &sw->ports[1]; port <= &sw->ports[SOFTHCA_IB_SWITCH_PORTS]; port++) {
		if (rcu_access_pointer(port->peer) || softhca_ib_is_trunk(port))
			continue;
		adapter->sw = sw;
		adapter->node.guids[0] = make_guid(sw->netdev, adapter->node.device_id,
						   port->number);
		rcu_assign_pointer(adapter->port.peer, port);
		rcu_assign_pointer(port->peer, &adapter->port);
		port->present = true;
		sw->adapters++;
		return 0;
	}
	return -EXFULL;
}

/* Give the adapter a cable and a GUID. The link stays down until the adapter is present. */
int softhca_ib_plug(struct softhca_ib_adapter *adapter)
{
	struct softhca_ib_switch *sw;
	int err = -ENOMEM;

	mutex_lock(&switches_lock);
	sw = find_switch(adapter->dev->netdev) ?: create_switch(adapter->dev->netdev);
	if (sw) {
		spin_lock_irq(&sw->lock);
		err = connect_adapter(sw, adapter);
		spin_unlock_irq(&sw->lock);
	}
	mutex_unlock(&switches_lock);
	return err;
}

/* Packets and copies that have found the adapter finish before this returns. */
void softhca_ib_unplug(struct softhca_ib_adapter *adapter)
{
	struct softhca_ib_port *port = rcu_dereference_protected(adapter->port.peer, true);
	struct softhca_ib_switch *sw = adapter->sw;

	spin_lock_irq(&sw->lock);
	softhca_ib_set_present(port, false);
	RCU_INIT_POINTER(port->peer, NULL);
	spin_unlock_irq(&sw->lock);
	synchronize_net();

	mutex_lock(&switches_lock);
	if (!--sw->adapters)
		destroy_switch(sw);
	mutex_unlock(&switches_lock);
}
