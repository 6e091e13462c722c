// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving RoCEv2. Another software device may own the UDP port, so a netfilter hook
 * takes the packets that are for our addresses and leaves it the rest.
 */
#include <linux/if_vlan.h>
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <linux/udp.h>
#include <linux/unaligned.h>
#include <net/route.h>
#include <rdma/ib_addr.h>

#include "../transport/packet.h"
#include "../verbs.h"
#include "roce.h"

#define NO_VLAN	0xffff

struct roce_cb {
	u16 vlan_id;
};

#define ROCE_CB(skb)	((struct roce_cb *)(skb)->cb)

static void read_gids(const struct sk_buff *skb, union ib_gid *sgid, union ib_gid *dgid)
{
	if (skb->protocol == htons(ETH_P_IP)) {
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, (struct in6_addr *)sgid);
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, (struct in6_addr *)dgid);
	} else {
		memcpy(sgid, &ipv6_hdr(skb)->saddr, sizeof(*sgid));
		memcpy(dgid, &ipv6_hdr(skb)->daddr, sizeof(*dgid));
	}
}

void softhca_roce_origin(const struct softhca_device *dev, const struct sk_buff *skb,
			 struct softhca_origin *origin)
{
	*origin = (struct softhca_origin) {
		.wc_flags = IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE,
		.vlan_id = ROCE_CB(skb)->vlan_id,
	};
	if (origin->vlan_id != NO_VLAN)
		origin->wc_flags |= IB_WC_WITH_VLAN;
	read_gids(skb, &origin->sgid, &origin->dgid);
	if (skb->protocol == htons(ETH_P_IP)) {
		origin->network_type = RDMA_NETWORK_IPV4;
		origin->header.roce4grh = *ip_hdr(skb);
	} else {
		origin->network_type = RDMA_NETWORK_IPV6;
		memcpy(&origin->header.ibgrh, ipv6_hdr(skb), sizeof(origin->header.ibgrh));
	}
}

/* The ICRC makes a UDP checksum needless. It is still there, just past the end. */
bool softhca_roce_intact(const struct sk_buff *skb)
{
	enum softhca_network network = softhca_roce_network(skb);

	return softhca_icrc(network, skb->data - network, network + skb->len) ==
	       get_unaligned_le32(skb_tail_pointer(skb));
}

static const struct udphdr *udp_header(const struct sk_buff *skb)
{
	return (void *)skb->data + softhca_roce_network(skb) - sizeof(struct udphdr);
}

/* RoCEv2 has no IP options or extension headers. */
static bool is_roce(struct sk_buff *skb)
{
	bool plain_udp = skb->protocol == htons(ETH_P_IP) ?
			 ip_hdr(skb)->protocol == IPPROTO_UDP && ip_hdr(skb)->ihl == 5 :
			 ipv6_hdr(skb)->nexthdr == IPPROTO_UDP;

	return plain_udp && !skb_network_offset(skb) &&
	       pskb_may_pull(skb, softhca_roce_network(skb)) &&
	       udp_header(skb)->dest == htons(ROCE_V2_UDP_DPORT);
}

static struct softhca_device *find_member(struct net_device *netdev, const union ib_gid *group)
{
	struct softhca_roce_port *port;

	list_for_each_entry_rcu(port, &softhca_roce_ports, node)
		if ((port->dev->netdev == netdev ||
		     port->dev->netdev == rdma_vlan_dev_real_dev(netdev)) &&
		    softhca_multicast_wanted(port->dev, group))
			return port->dev;
	return NULL;
}

/* Return: why @skb is dropped, or SOFTHCA_COUNTERS. */
static enum softhca_counter check(const struct softhca_device *dev, struct sk_buff *skb)
{
	enum softhca_network network = softhca_roce_network(skb);

	if (!READ_ONCE(dev->port.active))
		return SOFTHCA_DROPPED_PORT_DOWN;
	if (skb->len < network + SOFTHCA_BTH_BYTES + SOFTHCA_ICRC_BYTES || skb->len > SZ_8K ||
	    ntohs(udp_header(skb)->len) != skb->len - network + sizeof(struct udphdr))
		return SOFTHCA_DROPPED_MALFORMED;
	if (skb_linearize(skb))
		return SOFTHCA_DROPPED_NO_MEMORY;
	return SOFTHCA_COUNTERS;
}

/* Under RCU. @skb starts at its IP header. Return: whether it was ours, and is consumed. */
bool softhca_roce_input(struct sk_buff *skb, int ifindex)
{
	struct net_device *netdev = skb->dev;
	struct softhca_roce_address *address;
	struct softhca_device *dev = NULL;
	enum softhca_counter reason;
	union ib_gid sgid, dgid;
	bool multicast;

	read_gids(skb, &sgid, &dgid);
	multicast = softhca_gid_is_multicast(&dgid);
	if (multicast) {
		dev = find_member(netdev, &dgid);
	} else {
		address = softhca_roce_find(dev_net(netdev), ifindex, &dgid);
		if (address) {
			dev = address->dev;
			netdev = address->netdev;
		}
	}
	if (!dev)
		return false;

	reason = check(dev, skb);
	if (reason != SOFTHCA_COUNTERS) {
		softhca_drop(dev, skb, reason);
		return true;
	}
	/* It may wait in a backlog, so it keeps no hold on the stack. */
	skb_orphan(skb);
	skb_dst_drop(skb);
	nf_reset_ct(skb);
	skb->dev = NULL;
	ROCE_CB(skb)->vlan_id = rdma_vlan_dev_vlan_id(netdev);
	skb_trim(skb, skb->len - SOFTHCA_ICRC_BYTES);
	skb_pull(skb, softhca_roce_network(skb));
	softhca_receive(dev, skb, multicast ? &dgid : NULL);
	return true;
}

static unsigned int hook(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	bool taken;

	if (!is_roce(skb))
		return NF_ACCEPT;
	taken = softhca_roce_input(skb, state->pf == NFPROTO_IPV4 ? inet_iif(skb) : inet6_iif(skb));
	return taken ? NF_STOLEN : NF_ACCEPT;
}

/* Last, so that firewall rules apply as they would to a socket. */
static const struct nf_hook_ops hooks[] = {
	{
		.hook = hook,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP_PRI_LAST,
	},
	{
		.hook = hook,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP6_PRI_LAST,
	},
};

static int __net_init init_namespace(struct net *net)
{
	return nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static void __net_exit exit_namespace(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

/* Every namespace, since a VLAN of a device's netdev can be in any. */
static struct pernet_operations namespace_ops = {
	.init = init_namespace,
	.exit = exit_namespace,
};

int softhca_roce_init(void)
{
	return register_pernet_subsys(&namespace_ops);
}

void softhca_roce_exit(void)
{
	unregister_pernet_subsys(&namespace_ops);
	/* A packet may still be in the hook. */
	synchronize_net();
}
