// SPDX-License-Identifier: GPL-2.0
/* An iWARP port, and the streams that depend on it. */
#include <linux/wait_bit.h>
#include <net/addrconf.h>
#include <rdma/iw_cm.h>

#include "base/pci_sysfs.h"
#include "link/ethernet.h"
#include "link/iwarp/stream.h"

void softhca_iwarp_port_add(struct softhca_stream *stream)
{
	struct softhca_iwarp_port *port = stream->dev->link_state;

	spin_lock(&port->lock);
	list_add_tail(&stream->node, &port->streams);
	spin_unlock(&port->lock);
}

/* The device may be gone once this returns. */
void softhca_iwarp_port_remove(struct softhca_stream *stream)
{
	struct softhca_iwarp_port *port = stream->dev->link_state;

	spin_lock(&port->lock);
	list_del(&stream->node);
	spin_unlock(&port->lock);
	/* Orders the removal before the test for a waiter, as wake_up_var() needs. */
	smp_mb();
	wake_up_var(port);
}

static void wake_streams(struct softhca_iwarp_port *port)
{
	struct softhca_stream *stream;

	spin_lock(&port->lock);
	list_for_each_entry(stream, &port->streams, node)
		softhca_job_queue(&stream->socket.job);
	spin_unlock(&port->lock);
}

static bool has_streams(struct softhca_iwarp_port *port)
{
	bool any;

	spin_lock(&port->lock);
	any = !list_empty(&port->streams);
	spin_unlock(&port->lock);
	return any;
}

static void follow_netdev(struct softhca_device *dev)
{
	bool was_active = dev->port.active;

	softhca_ethernet_follow(dev, ib_mtu_int_to_enum(READ_ONCE(dev->netdev->mtu)));
	if (dev->port.active && !was_active)
		wake_streams(dev->link_state);
}

static int softhca_iwarp_attach(struct softhca_device *dev)
{
	struct softhca_iwarp_port *port;
	int err;

	if (softhca_ethernet_has_rival(dev->netdev))
		return -EBUSY;
	err = softhca_pci_sysfs_set_netdev(dev);
	if (err)
		return err;
	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return -ENOMEM;
	spin_lock_init(&port->lock);
	INIT_LIST_HEAD(&port->streams);
	dev->link_state = port;

	addrconf_addr_eui48((u8 *)&dev->ibdev.node_guid, dev->netdev->dev_addr);
	strscpy(dev->ibdev.iw_ifname, dev->netdev->name, sizeof(dev->ibdev.iw_ifname));
	/* Our sockets reserve their ports themselves. */
	dev->ibdev.iw_driver_flags = IW_F_NO_PORT_MAP;
	follow_netdev(dev);
	return 0;
}

/* Listeners and QPs have gone. What is left is handshakes, and connections that are closing. */
static void softhca_iwarp_detach(struct softhca_device *dev)
{
	struct softhca_iwarp_port *port = dev->link_state;

	WRITE_ONCE(port->detaching, true);
	wake_streams(port);
	wait_var_event(port, !has_streams(port));
	/* A direct peer may still be looking at the device. */
	synchronize_rcu();
	kfree(port);
}

static void softhca_iwarp_netdev_changed(struct softhca_device *dev, unsigned long event)
{
	if (event == NETDEV_CHANGENAME || event == NETDEV_REGISTER)
		softhca_pci_sysfs_set_netdev(dev);
	if (event == NETDEV_CHANGEADDR)
		softhca_device_event(dev, IB_EVENT_GID_CHANGE);
	follow_netdev(dev);
}

static int softhca_iwarp_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	memset(gid, 0, sizeof(*gid));
	memcpy(gid->raw, to_sdev(ibdev)->netdev->dev_addr, ETH_ALEN);
	return 0;
}

static const struct ib_device_ops iwarp_ops = {
	.get_netdev = softhca_ethernet_get_netdev,
	.query_gid = softhca_iwarp_query_gid,
};

const struct softhca_link_ops softhca_iwarp_link_ops = {
	.layer = IB_LINK_LAYER_ETHERNET,
	.pci_class = PCI_CLASS_NETWORK_ETHERNET,
	.core_cap_flags = RDMA_CORE_PORT_IWARP,
	.ops = &iwarp_ops,
	.attach = softhca_iwarp_attach,
	.detach = softhca_iwarp_detach,
	.netdev_changed = softhca_iwarp_netdev_changed,
	.query_port = softhca_ethernet_query_port,
};
