// SPDX-License-Identifier: GPL-2.0
/* The IP stack lets a multicast group's packets in, and tells routers, once a netdev has joined. */
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "link/roce/gid.h"
#include "link/roce/mcast.h"

/* The stack reports each to routers, and searches IPv6's one by one for every packet. */
#define MAX_GROUPS	4096

struct roce_group {
	struct list_head node;
	union ib_gid gid;
	/* The stack charges nobody for its records of a group, so the member pays for as much. */
	u8 ballast[sizeof(struct ifmcaddr6) + sizeof(struct netdev_hw_addr)];
};

static int set_membership(struct net_device *netdev, const union ib_gid *gid, bool member)
{
	struct in_device *ipv4 = __in_dev_get_rtnl(netdev);

	/* These fail if the netdev, or the whole kernel, is without IPv6. */
	if (!softhca_gid_is_ipv4(gid))
		return member ? ipv6_dev_mc_inc(netdev, softhca_gid_ip(gid)) :
				ipv6_dev_mc_dec(netdev, softhca_gid_ip(gid));
	if (!ipv4)
		return -ENODEV;
	if (member)
		ip_mc_inc_group(ipv4, softhca_gid_ipv4(gid));
	else
		ip_mc_dec_group(ipv4, softhca_gid_ipv4(gid));
	return 0;
}

int softhca_roce_join(struct softhca_device *dev, const union ib_gid *gid)
{
	struct roce_group *group = kmalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	struct softhca_roce_port *port = dev->link_state;
	int err;

	if (!group)
		return -ENOMEM;
	group->gid = *gid;
	rtnl_lock();
	err = port->num_groups < MAX_GROUPS ? set_membership(dev->netdev, gid, true) : -ENOMEM;
	if (err) {
		kfree(group);
	} else {
		list_add(&group->node, &port->groups);
		port->num_groups++;
	}
	rtnl_unlock();
	return err;
}

void softhca_roce_leave(struct softhca_device *dev, const union ib_gid *gid)
{
	struct softhca_roce_port *port = dev->link_state;
	struct roce_group *group;

	rtnl_lock();
	list_for_each_entry(group, &port->groups, node) {
		if (!softhca_gid_equal(&group->gid, gid))
			continue;
		set_membership(dev->netdev, gid, false);
		list_del(&group->node);
		port->num_groups--;
		kfree(group);
		break;
	}
	rtnl_unlock();
}

/* A netdev loses its groups when it moves to another namespace. */
void softhca_roce_rejoin(struct softhca_roce_port *port)
{
	struct roce_group *group;

	ASSERT_RTNL();

	list_for_each_entry(group, &port->groups, node)
		set_membership(port->dev->netdev, &group->gid, true);
}
