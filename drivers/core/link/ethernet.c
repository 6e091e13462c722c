// SPDX-License-Identifier: GPL-2.0
/* The state of an Ethernet port, for RoCE and iWARP alike. */
#include <rdma/ib_mad.h>

#include "link/ethernet.h"

/* @mtu is the largest that the netdev has room for. */
void softhca_ethernet_follow(struct softhca_device *dev, enum ib_mtu mtu)
{
	WRITE_ONCE(dev->port.netdev_mtu, mtu);
	WRITE_ONCE(dev->port.mtu, min(mtu, dev->model->port.max_mtu));
	softhca_port_set_active(dev, netif_running(dev->netdev) && netif_carrier_ok(dev->netdev) &&
				     !READ_ONCE(dev->faults.port_down));
}

/* Return: whether another driver has an RDMA device on @netdev. */
bool softhca_ethernet_has_rival(struct net_device *netdev)
{
	struct ib_device *other = ib_device_get_by_netdev(netdev, RDMA_DRIVER_UNKNOWN);

	if (other)
		ib_device_put(other);
	return other;
}

void softhca_ethernet_query_port(struct softhca_device *dev, struct ib_port_attr *attr)
{
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = !softhca_is_iwarp(dev);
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

struct net_device *softhca_ethernet_get_netdev(struct ib_device *ibdev, u32 port)
{
	struct net_device *netdev = to_sdev(ibdev)->netdev;

	dev_hold(netdev);
	return netdev;
}
