// SPDX-License-Identifier: GPL-2.0
/*
 * Whether anything between two netdevs would see, hold or drop a packet. The kernel announces
 * few such changes, so nothing is cached: each call reads what a packet would meet now.
 */
#include <linux/netfilter.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <net/sch_generic.h>

#include "link/capture.h"
#include "link/path.h"

/* The two ends of a veth, or two veths and the bridge that joins them. */
struct path_hops {
	struct net_device *netdevs[5];
	struct net_device *bridge;
	unsigned int count;
};

static struct net_device *veth_peer(struct net_device *netdev)
{
	const struct net_device_ops *ops = netdev->netdev_ops;

	/* A receive handler or a master, such as a VRF, may send a packet anywhere. */
	if (!ops->ndo_get_peer_dev || rcu_access_pointer(netdev->rx_handler) ||
	    netdev_master_upper_dev_get_rcu(netdev) ||
	    !netdev->rtnl_link_ops || strcmp(netdev->rtnl_link_ops->kind, "veth"))
		return NULL;
	return ops->ndo_get_peer_dev(netdev);
}

static bool find_hops(struct net_device *from, struct net_device *to, struct path_hops *hops)
{
	struct net_device *near = veth_peer(from), *far = near ? veth_peer(to) : NULL, *bridge;

	if (!far)
		return false;
	if (near == to) {
		*hops = (struct path_hops) { { from, to }, NULL, 2 };
		return true;
	}
	bridge = netdev_master_upper_dev_get_rcu(near);
	*hops = (struct path_hops) { { from, near, bridge, far, to }, bridge, 5 };
	/* A port with a smaller MTU would drop what both ends allow. */
	return bridge && netif_is_bridge_master(bridge) &&
	       netdev_master_upper_dev_get_rcu(far) == bridge &&
	       min(READ_ONCE(near->mtu), READ_ONCE(far->mtu)) >=
	       min(READ_ONCE(from->mtu), READ_ONCE(to->mtu));
}

static bool has_packet_sockets(const struct net *net)
{
	return !hlist_empty(&net->packet.sklist);
}

/* The taps of all netdevs are in one list, whatever their namespace. */
static bool is_tapped(struct net_device *netdev)
{
	return has_packet_sockets(dev_net(netdev)) && dev_nit_active(netdev);
}

static bool has_qdisc(const struct net_device *netdev)
{
	for (unsigned int i = 0; i < READ_ONCE(netdev->real_num_tx_queues); i++)
		if (rcu_dereference(netdev_get_tx_queue(netdev, i)->qdisc)->enqueue)
			return true;
	return false;
}

/* Of tc, of XDP, or of netfilter's netdev family. */
static bool has_filter(const struct net_device *netdev)
{
	bool found = rcu_access_pointer(netdev->xdp_prog);

	for (int mode = 0; mode < __MAX_XDP_MODE; mode++)
		found |= READ_ONCE(netdev->xdp_state[mode].prog) ||
			 READ_ONCE(netdev->xdp_state[mode].link);
#if defined(CONFIG_NET_XGRESS)
	found |= rcu_access_pointer(netdev->tcx_ingress) || rcu_access_pointer(netdev->tcx_egress);
#elif defined(CONFIG_NET_CLS_ACT)
	found |= rcu_access_pointer(netdev->miniq_ingress) ||
		 rcu_access_pointer(netdev->miniq_egress);
#endif
#ifdef CONFIG_NETFILTER_INGRESS
	found |= !!rcu_access_pointer(netdev->nf_hooks_ingress);
#endif
#ifdef CONFIG_NETFILTER_EGRESS
	found |= !!rcu_access_pointer(netdev->nf_hooks_egress);
#endif
	return found;
}

/* Return: whether @dst leaves by @netdev for a neighbour, and not for a router or a tunnel. */
bool softhca_route_is_on_link(const struct dst_entry *dst, const struct net_device *netdev)
{
	if (!dst || READ_ONCE(dst->dev) != netdev || dst_xfrm(dst) || dst->lwtstate)
		return false;
	if (dst->ops->family == AF_INET)
		return !container_of(dst, struct rtable, dst)->rt_gw_family;
	return !(container_of(dst, struct rt6_info, dst)->rt6i_flags & RTF_GATEWAY);
}

/* Return: whether @netdev is up, and has no qdisc, filter or capture. */
bool softhca_netdev_is_plain(struct net_device *netdev)
{
	bool plain;

	rcu_read_lock();
	plain = netif_running(netdev) && netif_carrier_ok(netdev) && !has_qdisc(netdev) &&
		!has_filter(netdev) && !is_tapped(netdev);
	rcu_read_unlock();
	return plain;
}

static bool hops_are_plain(const struct path_hops *hops)
{
	for (unsigned int i = 0; i < hops->count; i++)
		if (!softhca_netdev_is_plain(hops->netdevs[i]))
			return false;
	return true;
}

/* Return: whether a veth, or two and a bridge, join @from and @to, and all of them are plain. */
bool softhca_path_is_plain(struct net_device *from, struct net_device *to)
{
	struct path_hops hops;
	bool plain;

	rcu_read_lock();
	plain = find_hops(from, to, &hops) && hops_are_plain(&hops);
	rcu_read_unlock();
	return plain;
}

/*
 * A hook's private data is its chain, table or program. The hooks that a namespace has unasked
 * have none: ours, those of security modules, and those of connection tracking.
 */
static bool hooks_have_rules(struct nf_hook_entries __rcu *const *hooks, unsigned int count)
{
	while (count--) {
		const struct nf_hook_entries *entries = rcu_dereference(hooks[count]);

		for (unsigned int i = 0; entries && i < entries->num_hook_entries; i++)
			if (entries->hooks[i].priv)
				return true;
	}
	return false;
}

#define family_has_rules(hooks)	hooks_have_rules(hooks, ARRAY_SIZE(hooks))

static bool has_firewall(const struct net *net)
{
#ifdef CONFIG_XFRM
	for (int dir = XFRM_POLICY_IN; dir <= XFRM_POLICY_OUT; dir++)
		if (READ_ONCE(net->xfrm.policy_count[dir]) ||
		    READ_ONCE(net->xfrm.policy_default[dir]) == XFRM_USERPOLICY_BLOCK)
			return true;
#endif
#ifdef CONFIG_NETFILTER_FAMILY_ARP
	if (family_has_rules(net->nf.hooks_arp))
		return true;
#endif
#ifdef CONFIG_NETFILTER_FAMILY_BRIDGE
	if (family_has_rules(net->nf.hooks_bridge))
		return true;
#endif
	return family_has_rules(net->nf.hooks_ipv4) || family_has_rules(net->nf.hooks_ipv6);
}

static bool netns_is_clear(const struct net_device *netdev)
{
	return !has_packet_sockets(dev_net(netdev)) && !has_firewall(dev_net(netdev));
}

static bool allows_direct_path(const struct net_device *bridge)
{
	const struct dev_ifalias *alias = bridge ? rcu_dereference(bridge->ifalias) : NULL;

	return alias && !strcmp(alias->ifalias, SOFTHCA_SWITCH_ALIAS);
}

/**
 * softhca_path_is_clear() - whether a copy may stand in for the traffic between two netdevs
 * @from: has the source address
 * @to: has the destination address
 *
 * Within a namespace, only a capture forbids that. Between two, a bridge must join them that has
 * asked for it, and nothing on the way may see, hold or drop a packet in either direction.
 * The caller sees to the parameter "direct", to routes, and to its devices' ports and faults.
 *
 * Return: whether it may.
 */
bool softhca_path_is_clear(struct net_device *from, struct net_device *to)
{
	struct path_hops hops;
	bool clear;

	if (softhca_is_capturing())
		return false;
	rcu_read_lock();
	if (net_eq(dev_net(from), dev_net(to)))
		clear = !is_tapped(from) && !is_tapped(to);
	else
		clear = find_hops(from, to, &hops) && allows_direct_path(hops.bridge) &&
			hops_are_plain(&hops) && netns_is_clear(from) &&
			netns_is_clear(hops.bridge) && netns_is_clear(to);
	rcu_read_unlock();
	return clear;
}
