// SPDX-License-Identifier: GPL-2.0
/* Where a GID leads, and whether a copy may go there in place of packets. */
#include <net/ip6_route.h>
#include <net/route.h>
#include <rdma/ib_addr.h>

#include "link/path.h"
#include "link/roce/gid.h"
#include "link/roce/route.h"
#include "link/roce/tap.h"

static struct dst_entry *route_ipv4(struct net *net, int ifindex, const union ib_gid *sgid,
				    const union ib_gid *dgid)
{
	struct flowi4 flow = {
		.flowi4_oif = ifindex,
		.flowi4_proto = IPPROTO_UDP,
		.saddr = softhca_gid_ipv4(sgid),
		.daddr = softhca_gid_ipv4(dgid),
		.fl4_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct rtable *table = ip_route_output_key(net, &flow);

	return IS_ERR(table) ? NULL : &table->dst;
}

static struct dst_entry *route_ipv6(struct net *net, int ifindex, const union ib_gid *sgid,
				    const union ib_gid *dgid)
{
	struct flowi6 flow = {
		.flowi6_oif = ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.saddr = *softhca_gid_ip(sgid),
		.daddr = *softhca_gid_ip(dgid),
		.fl6_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct dst_entry *dst;

	/* With ipv6.disable=1 there are no routing tables, but GID 0 is still there. */
	if (!ipv6_mod_enabled())
		return NULL;
	dst = ip6_route_output(net, NULL, &flow);
	if (dst->error) {
		dst_release(dst);
		return NULL;
	}
	return dst;
}

static struct dst_entry *find_dst(struct net *net, int ifindex, const union ib_gid *sgid,
				  const union ib_gid *dgid)
{
	return softhca_gid_is_ipv4(dgid) ? route_ipv4(net, ifindex, sgid, dgid) :
					   route_ipv6(net, ifindex, sgid, dgid);
}

static bool route_is_current(struct softhca_route *route, u32 generation)
{
	/* With no dst it is a route within the direct path's reach. */
	if (route->generation != generation ||
	    (route->peer && READ_ONCE(softhca_direct)) != !route->dst)
		return false;
	/* Whether a group's packets loop back depends on who has joined since. */
	return !route->dst || (!softhca_gid_is_multicast(&route->av.dgid) &&
			       dst_check(route->dst, route->dst_cookie));
}

static int look_up_route(struct softhca_device *dev, struct softhca_route *route)
{
	struct softhca_roce_port *port = dev->link_state;
	const struct softhca_roce_address *source, *local;
	const union ib_gid *dgid = &route->av.dgid;
	int ifindex;

	source = xa_load(&port->addresses, route->av.sgid_index);
	if (!source || !route->av.global)
		return -EINVAL;
	if (READ_ONCE(source->deleted))
		source = softhca_roce_find_again(source);
	if (!source || softhca_gid_is_ipv4(&source->gid) != softhca_gid_is_ipv4(dgid))
		return -ENETUNREACH;
	route->sgid = source->gid;
	route->netdev = source->netdev;

	local = softhca_roce_find(dev_net(source->netdev), source->netdev->ifindex, false,
				  dev->ibdev.index, dgid);
	route->peer = local ? local->dev : NULL;
	route->peer_netdev = local ? local->netdev : NULL;
	if (local && READ_ONCE(softhca_direct))
		return 0;
	/* A local address is reached through its own link, which means the loopback device. */
	ifindex = (local ?: source)->netdev->ifindex;
	route->dst = find_dst(dev_net(route->netdev), ifindex, &route->sgid, dgid);
	if (!route->dst)
		return -ENETUNREACH;
	if (!softhca_gid_is_ipv4(dgid))
		route->dst_cookie = rt6_get_cookie(container_of(route->dst, struct rt6_info, dst));
	return 0;
}

int softhca_roce_resolve(struct softhca_device *dev, struct softhca_route *route)
{
	/* Pairs with the release after each change of address. */
	u32 generation = smp_load_acquire(&softhca_roce_generation);
	int err;

	if (route_is_current(route, generation))
		return 0;
	softhca_route_forget(route);
	rcu_read_lock();
	err = look_up_route(dev, route);
	rcu_read_unlock();
	if (!err)
		route->generation = generation;
	return err;
}

static struct softhca_device *peer_on_switch(struct softhca_route *route)
{
	const struct softhca_roce_address *to;
	struct softhca_device *peer = NULL;
	struct dst_entry *back;

	to = softhca_roce_find_across(route, softhca_path_is_clear);
	if (!to || !softhca_route_is_on_link(route->dst, route->netdev))
		return NULL;
	/* A copy stands in for the answers too. */
	back = find_dst(dev_net(to->netdev), to->netdev->ifindex, &route->av.dgid, &route->sgid);
	if (softhca_route_is_on_link(back, to->netdev)) {
		route->mtu = iboe_get_mtu(min(dst_mtu(route->dst), dst_mtu(back)));
		route->peer_gid_index = to->index;
		peer = to->dev;
	}
	dst_release(back);
	return peer;
}

struct softhca_device *softhca_roce_direct_peer(struct softhca_device *dev,
						struct softhca_route *route)
{
	struct softhca_device *peer;

	if (route->peer) {
		route->mtu = iboe_get_mtu(min(READ_ONCE(route->netdev->mtu),
					      READ_ONCE(route->peer_netdev->mtu)));
		return softhca_roce_has_packet_sockets(route->netdev) &&
		       softhca_roce_is_tapped(dev, route) ? NULL : route->peer;
	}
	rcu_read_lock();
	peer = peer_on_switch(route);
	rcu_read_unlock();
	return peer;
}
