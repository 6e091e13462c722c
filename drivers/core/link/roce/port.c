// SPDX-License-Identifier: GPL-2.0
/* A RoCE port, which follows its netdev. */
#include <linux/rtnetlink.h>
#include <net/addrconf.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>

#include "base/pci_sysfs.h"
#include "link/ethernet.h"
#include "link/impair.h"
#include "link/roce/batch.h"
#include "link/roce/gid.h"
#include "link/roce/mcast.h"
#include "link/roce/port.h"
#include "link/roce/route.h"
#include "link/roce/rx.h"
#include "link/roce/tx.h"

LIST_HEAD(softhca_roce_ports);
static DEFINE_MUTEX(ports_lock);

static void follow_netdev(struct softhca_device *dev)
{
	softhca_ethernet_follow(dev, iboe_get_mtu(READ_ONCE(dev->netdev->mtu)) ?: IB_MTU_256);
}

/* A device has the addresses of the netdevs above its own, such as VLANs, as well. */
static bool share_addresses(struct net_device *a, struct net_device *b)
{
	bool stacked;

	rcu_read_lock();
	stacked = netdev_has_upper_dev_all_rcu(a, b) || netdev_has_upper_dev_all_rcu(b, a);
	rcu_read_unlock();
	return a == b || stacked;
}

/* Two RoCE devices on one netdev would share their GIDs and QP1. */
static bool has_roce_device(struct net_device *netdev)
{
	struct softhca_roce_port *port;

	lockdep_assert_held(&ports_lock);

	list_for_each_entry(port, &softhca_roce_ports, node)
		if (share_addresses(port->dev->netdev, netdev))
			return true;
	return softhca_ethernet_has_rival(netdev);
}

static void softhca_roce_rescan(struct work_struct *work)
{
	struct ib_device *ibdev = &container_of(work, struct softhca_roce_port, rescan)->dev->ibdev;

	if (!ib_device_try_get(ibdev))
		return;
	rdma_roce_rescan_device(ibdev);
	ib_device_put(ibdev);
}

static int softhca_roce_attach(struct softhca_device *dev)
{
	struct softhca_roce_port *port;
	int err;

	err = softhca_pci_sysfs_set_netdev(dev);
	if (err)
		return err;
	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return -ENOMEM;
	port->dev = dev;
	xa_init(&port->addresses);
	INIT_LIST_HEAD(&port->groups);
	INIT_WORK(&port->rescan, softhca_roce_rescan);

	addrconf_addr_eui48((u8 *)&dev->ibdev.node_guid, dev->netdev->dev_addr);
	dev->port.num_pkeys = 1;
	dev->port.pkeys[0] = IB_DEFAULT_PKEY_FULL;
	follow_netdev(dev);

	mutex_lock(&ports_lock);
	if (has_roce_device(dev->netdev)) {
		err = -EBUSY;
		kfree(port);
	} else {
		dev->link_state = port;
		list_add_tail_rcu(&port->node, &softhca_roce_ports);
	}
	mutex_unlock(&ports_lock);
	return err;
}

/* The RDMA core has deleted the addresses. Packets and peers that found one finish first. */
static void softhca_roce_detach(struct softhca_device *dev)
{
	struct softhca_roce_port *port = dev->link_state;

	cancel_work_sync(&port->rescan);
	rtnl_lock();
	softhca_roce_set_tap(port, false);
	rtnl_unlock();
	mutex_lock(&ports_lock);
	list_del_rcu(&port->node);
	mutex_unlock(&ports_lock);
	synchronize_rcu();
	softhca_roce_free_addresses(port);
	kfree(port);
}

static void softhca_roce_netdev_changed(struct softhca_device *dev, unsigned long event)
{
	struct softhca_roce_port *port = dev->link_state;

	/* The netdev registers again when it arrives in another namespace, perhaps renamed. */
	if (event == NETDEV_CHANGENAME || event == NETDEV_REGISTER)
		softhca_pci_sysfs_set_netdev(dev);
	if (event == NETDEV_REGISTER)
		softhca_roce_rejoin(port);
	/* The RDMA core ignores the events of lo, which gets its addresses as it comes up. */
	if (event == NETDEV_UP && dev->netdev->flags & IFF_LOOPBACK)
		schedule_work(&port->rescan);
	softhca_roce_set_tap(port, netdev_has_any_upper_dev(dev->netdev));
	follow_netdev(dev);
}

static const struct ib_device_ops roce_ops = {
	.add_gid = softhca_roce_add_gid,
	.del_gid = softhca_roce_del_gid,
	.get_netdev = softhca_ethernet_get_netdev,
};

static bool softhca_roce_is_source(const struct softhca_av *av, const union ib_gid *sgid, u16 slid)
{
	return softhca_gid_equal(sgid, &av->dgid);
}

const struct softhca_link_ops softhca_roce_link_ops = {
	.layer = IB_LINK_LAYER_ETHERNET,
	.pci_class = PCI_CLASS_NETWORK_ETHERNET,
	.core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
	.ops = &roce_ops,
	.attach = softhca_roce_attach,
	.detach = softhca_roce_detach,
	.netdev_changed = softhca_roce_netdev_changed,
	.query_port = softhca_ethernet_query_port,
	.resolve = softhca_roce_resolve,
	.direct_peer = softhca_roce_direct_peer,
	.alloc_skb = softhca_roce_alloc_skb,
	.set_crc = softhca_roce_set_crc,
	.may_batch = softhca_roce_may_batch,
	.transmit = softhca_roce_transmit,
	.crc_ok = softhca_roce_crc_ok,
	.rx_info = softhca_roce_rx_info,
	.is_source = softhca_roce_is_source,
	.find_peer = softhca_roce_find_peer,
	.join = softhca_roce_join,
	.leave = softhca_roce_leave,
};

/* rxe looks only for its own devices on a netdev, and no driver can refuse another's. */
static int softhca_roce_rival_added(struct ib_device *ibdev)
{
	struct softhca_roce_port *port;
	struct ib_device *other;

	if (!rdma_protocol_roce(ibdev, rdma_start_port(ibdev)))
		return -EOPNOTSUPP;
	mutex_lock(&ports_lock);
	list_for_each_entry(port, &softhca_roce_ports, node) {
		other = ib_device_get_by_netdev(port->dev->netdev, ibdev->ops.driver_id);
		if (!other)
			continue;
		if (other == ibdev) {
			WRITE_ONCE(port->rival, ibdev);
			pr_warn("softhca: %s shares %s with %s, which takes the packets for QP numbers that both have; delete one of them\n",
				dev_name(&ibdev->dev), port->dev->netdev->name,
				dev_name(&port->dev->ibdev.dev));
		}
		ib_device_put(other);
	}
	mutex_unlock(&ports_lock);
	return 0;
}

static void softhca_roce_rival_removed(struct ib_device *ibdev, void *unused)
{
	struct softhca_roce_port *port;

	mutex_lock(&ports_lock);
	list_for_each_entry(port, &softhca_roce_ports, node)
		if (port->rival == ibdev)
			WRITE_ONCE(port->rival, NULL);
	mutex_unlock(&ports_lock);
}

static struct ib_client rival_client = {
	.name = "softhca_roce",
	.add = softhca_roce_rival_added,
	.remove = softhca_roce_rival_removed,
};

/*
 * An IPv6 route points into its namespace. That waits for the netdevs that it destroys,
 * but not for one that has moved out, whose addresses the RDMA core deletes only later.
 */
static void __net_exit softhca_roce_release_routes(struct list_head *namespaces)
{
	struct softhca_roce_port *port;
	struct net *net;

	mutex_lock(&ports_lock);
	list_for_each_entry(port, &softhca_roce_ports, node) {
		softhca_forget_routes(port->dev);
		list_for_each_entry(net, namespaces, exit_list)
			softhca_impair_forget_netns(port->dev, net);
	}
	mutex_unlock(&ports_lock);
}

/* Every namespace, since a VLAN of a device's netdev can be in any. */
static struct pernet_operations namespace_ops = {
	.init = softhca_roce_hook,
	.exit = softhca_roce_unhook,
	.exit_batch = softhca_roce_release_routes,
};

int softhca_roce_init(void)
{
	int err = ib_register_client(&rival_client);

	if (err)
		return err;
	softhca_roce_batch_init();
	err = register_pernet_subsys(&namespace_ops);
	if (err)
		ib_unregister_client(&rival_client);
	return err;
}

void softhca_roce_exit(void)
{
	unregister_pernet_subsys(&namespace_ops);
	/* A packet may still be in a hook. */
	synchronize_net();
	ib_unregister_client(&rival_client);
	softhca_batch_exit();
}
