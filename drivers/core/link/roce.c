// SPDX-License-Identifier: GPL-2.0
/* A RoCE port, which follows its netdev. */
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>

#include "../parent.h"
#include "roce.h"

LIST_HEAD(softhca_roce_ports);
static DEFINE_MUTEX(ports_lock);

static void follow_netdev(struct softhca_device *dev)
{
	enum ib_mtu mtu = iboe_get_mtu(READ_ONCE(dev->netdev->mtu)) ?: IB_MTU_256;

	WRITE_ONCE(dev->port.netdev_mtu, mtu);
	WRITE_ONCE(dev->port.mtu, min(mtu, dev->model->port.max_mtu));
	softhca_port_set_active(dev, netif_running(dev->netdev) && netif_carrier_ok(dev->netdev) &&
				     !softhca_port_forced_down(dev));
}

static int attach(struct softhca_device *dev)
{
	struct softhca_roce_port *port;
	int err;

	err = softhca_parent_link_netdev(dev);
	if (err)
		return err;
	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return -ENOMEM;
	port->dev = dev;
	xa_init(&port->addresses);
	dev->link_state = port;

	addrconf_addr_eui48((u8 *)&dev->ibdev.node_guid, dev->netdev->dev_addr);
	dev->port.num_pkeys = 1;
	dev->port.pkeys[0] = IB_DEFAULT_PKEY_FULL;
	follow_netdev(dev);

	mutex_lock(&ports_lock);
	list_add_tail_rcu(&port->node, &softhca_roce_ports);
	mutex_unlock(&ports_lock);
	return 0;
}

/* The RDMA core has deleted the addresses. Packets and peers that found one finish first. */
static void detach(struct softhca_device *dev)
{
	struct softhca_roce_port *port = dev->link_state;

	mutex_lock(&ports_lock);
	list_del_rcu(&port->node);
	mutex_unlock(&ports_lock);
	synchronize_rcu();
	kfree(port);
}

static void netdev_changed(struct softhca_device *dev, unsigned long event)
{
	/* A move to another namespace can rename it too. */
	if (event == NETDEV_CHANGENAME || event == NETDEV_REGISTER)
		softhca_parent_link_netdev(dev);
	follow_netdev(dev);
}

static void query_port(struct softhca_device *dev, struct ib_port_attr *attr)
{
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;
	attr->lid = dev->model->port.ethernet_lid;
	if (READ_ONCE(dev->port.active)) {
		attr->state = IB_PORT_ACTIVE;
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	} else {
		attr->state = IB_PORT_DOWN;
		attr->phys_state = netif_running(dev->netdev) ? IB_PORT_PHYS_STATE_POLLING :
								IB_PORT_PHYS_STATE_DISABLED;
	}
}

/* The IP stack lets a group's packets in, and tells routers, once its netdev has joined. */
static int set_membership(struct net_device *netdev, const union ib_gid *group, bool member)
{
	struct in_device *ipv4;
	int err = 0;

	rtnl_lock();
	ipv4 = __in_dev_get_rtnl(netdev);
	if (!softhca_gid_is_ipv4(group))
		err = member ? ipv6_dev_mc_inc(netdev, softhca_gid_ip(group)) :
			       ipv6_dev_mc_dec(netdev, softhca_gid_ip(group));
	else if (!ipv4)
		err = -ENODEV;
	else if (member)
		ip_mc_inc_group(ipv4, softhca_gid_ipv4(group));
	else
		ip_mc_dec_group(ipv4, softhca_gid_ipv4(group));
	rtnl_unlock();
	return err;
}

static int join(struct softhca_device *dev, const union ib_gid *group)
{
	return set_membership(dev->netdev, group, true);
}

static void leave(struct softhca_device *dev, const union ib_gid *group)
{
	set_membership(dev->netdev, group, false);
}

static struct net_device *get_netdev(struct ib_device *ibdev, u32 port)
{
	struct net_device *netdev = to_device(ibdev)->netdev;

	dev_hold(netdev);
	return netdev;
}

static const struct ib_device_ops roce_ops = {
	.add_gid = softhca_roce_add_gid,
	.del_gid = softhca_roce_del_gid,
	.get_netdev = get_netdev,
};

const struct softhca_link softhca_roce_link = {
	.core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
	.ops = &roce_ops,
	.attach = attach,
	.detach = detach,
	.netdev_changed = netdev_changed,
	.query_port = query_port,
	.resolve = softhca_roce_resolve,
	.frame = softhca_roce_frame,
	.seal = softhca_roce_seal,
	.transmit = softhca_roce_transmit,
	.intact = softhca_roce_intact,
	.origin = softhca_roce_origin,
	.join = join,
	.leave = leave,
};
