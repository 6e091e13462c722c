// SPDX-License-Identifier: GPL-2.0
/*
 * Sending RoCEv2. The ICRC covers the IPv4 id and flags, which the UDP tunnel helpers
 * choose after the payload is final, so the IP header is built here.
 */
#include <linux/udp.h>
#include <linux/unaligned.h>
#include <net/ip.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <rdma/ib_addr.h>

#include "link/capture.h"
#include "link/roce/gid.h"
#include "link/roce/rx.h"
#include "link/roce/tap.h"
#include "link/roce/tx.h"
#include "proto/ib_hdr.h"

static struct dst_entry *route_ipv4(const struct softhca_route *route, int ifindex)
{
	struct flowi4 flow = {
		.flowi4_oif = ifindex,
		.flowi4_proto = IPPROTO_UDP,
		.saddr = softhca_gid_ipv4(&route->sgid),
		.daddr = softhca_gid_ipv4(&route->av.dgid),
		.fl4_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct rtable *table = ip_route_output_key(dev_net(route->netdev), &flow);

	return IS_ERR(table) ? NULL : &table->dst;
}

static struct dst_entry *route_ipv6(struct softhca_route *route, int ifindex)
{
	struct flowi6 flow = {
		.flowi6_oif = ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.saddr = *softhca_gid_ip(&route->sgid),
		.daddr = *softhca_gid_ip(&route->av.dgid),
		.fl6_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct dst_entry *dst;

	/* With ipv6.disable=1 there are no routing tables, but GID 0 is still there. */
	if (!ipv6_mod_enabled())
		return NULL;
	dst = ip6_route_output(dev_net(route->netdev), NULL, &flow);
	if (dst->error) {
		dst_release(dst);
		return NULL;
	}
	route->dst_cookie = rt6_get_cookie(container_of(dst, struct rt6_info, dst));
	return dst;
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
	route->dst = softhca_gid_is_ipv4(dgid) ? route_ipv4(route, ifindex) :
						 route_ipv6(route, ifindex);
	return route->dst ? 0 : -ENETUNREACH;
}

int softhca_roce_resolve(struct softhca_device *dev, struct softhca_route *route)
{
	/* Pairs with the release after each change of address. */
	u32 generation = smp_load_acquire(&softhca_roce_generation);
	int err;

	if (!route_is_current(route, generation)) {
		softhca_route_forget(route);
		rcu_read_lock();
		err = look_up_route(dev, route);
		rcu_read_unlock();
		if (err)
			return err;
		route->generation = generation;
	}
	if (!route->peer)
		return 0;
	route->mtu = iboe_get_mtu(min(READ_ONCE(route->netdev->mtu),
				      READ_ONCE(route->peer_netdev->mtu)));
	route->tapped = !route->dst && softhca_roce_has_packet_sockets(route->netdev) &&
			softhca_roce_is_tapped(dev, route);
	return 0;
}

static void put_ipv4(struct sk_buff *skb, const struct softhca_route *route, u16 udp_length)
{
	struct iphdr *ip = skb_put(skb, sizeof(*ip));

	*ip = (struct iphdr) {
		.version = IPVERSION,
		.ihl = sizeof(*ip) / 4,
		.tos = route->av.traffic_class,
		.tot_len = htons(sizeof(*ip) + udp_length),
		.frag_off = htons(IP_DF),
		.ttl = route->av.hop_limit ?: IPDEFTTL,
		.protocol = IPPROTO_UDP,
		.saddr = softhca_gid_ipv4(&route->sgid),
		.daddr = softhca_gid_ipv4(&route->av.dgid),
	};
	ip_send_check(ip);
	skb->protocol = htons(ETH_P_IP);
}

static void put_ipv6(struct sk_buff *skb, const struct softhca_route *route, u16 udp_length)
{
	struct ipv6hdr *ip = skb_put(skb, sizeof(*ip));

	ip6_flow_hdr(ip, route->av.traffic_class,
		     htonl(route->av.flow_label & IB_GRH_FLOWLABEL_MASK));
	ip->payload_len = htons(udp_length);
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = route->av.hop_limit ?: IPV6_DEFAULT_HOPLIMIT;
	ip->saddr = *softhca_gid_ip(&route->sgid);
	ip->daddr = *softhca_gid_ip(&route->av.dgid);
	skb->protocol = htons(ETH_P_IPV6);
}

struct sk_buff *softhca_roce_alloc_skb(const struct softhca_route *route, u32 src_qpn, u32 dest_qpn,
				       size_t size)
{
	u16 udp_length = sizeof(struct udphdr) + size + SOFTHCA_ICRC_BYTES;
	unsigned int headroom = LL_RESERVED_SPACE(route->netdev);
	struct sk_buff *skb;
	struct udphdr *udp;

	skb = alloc_skb(headroom + sizeof(struct ipv6hdr) + udp_length, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return NULL;
	skb_reserve(skb, headroom);
	skb->dev = route->netdev;
	skb_dst_set(skb, dst_clone(route->dst));
	if (route->peer)
		softhca_roce_tag(skb, hash_32(src_qpn, 32), route->peer);

	skb_reset_network_header(skb);
	if (softhca_gid_is_ipv4(&route->sgid))
		put_ipv4(skb, route, udp_length);
	else
		put_ipv6(skb, route, udp_length);
	skb_set_transport_header(skb, skb->len);
	udp = skb_put(skb, sizeof(*udp));
	/* The ICRC does a checksum's work, and none keeps UDP GRO from merging packets. */
	*udp = (struct udphdr) {
		.source = htons(rdma_get_udp_sport(route->av.flow_label, src_qpn, dest_qpn)),
		.dest = htons(ROCE_V2_UDP_DPORT),
		.len = htons(udp_length),
	};
	__skb_pull(skb, skb->len);
	skb_put(skb, size);
	return skb;
}

void softhca_roce_set_crc(struct sk_buff *skb)
{
	enum softhca_network network = softhca_roce_network(skb);
	u32 icrc;

	skb_push(skb, network);
	icrc = softhca_icrc(network, skb->data, skb->len);
	put_unaligned_le32(icrc, skb_put(skb, SOFTHCA_ICRC_BYTES));
}

static void softhca_roce_output(struct softhca_device *dev, struct sk_buff *skb)
{
	struct net *net = dev_net(skb->dev);

	if (softhca_is_capturing())
		softhca_capture_packet(dev, skb, SOFTHCA_PCAPNG_IP, SOFTHCA_PCAPNG_OUTBOUND);
	if (softhca_roce_has_packet_sockets(skb->dev))
		softhca_roce_show_to_taps(dev, skb);
	if (!skb_dst(skb)) {
		/* It must keep its place among the direct path's copies, so it skips the stack. */
		if (!softhca_roce_input(skb, skb->dev->ifindex, false))
			softhca_drop(dev, skb, SOFTHCA_DROPPED_NO_ROUTE);
	} else if (skb->protocol == htons(ETH_P_IP)) {
		ip_local_out(net, NULL, skb);
	} else {
		ip6_local_out(net, NULL, skb);
	}
}

void softhca_roce_transmit(struct softhca_device *dev, struct sk_buff *skb)
{
	if (!READ_ONCE(dev->port.active)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_PORT_DOWN);
		return;
	}
	rcu_read_lock();
	if (skb->len > READ_ONCE(skb->dev->mtu) ||
	    (skb_dst(skb) && skb->len > dst_mtu(skb_dst(skb))))
		softhca_drop(dev, skb, SOFTHCA_DROPPED_OVER_MTU);
	else
		softhca_roce_output(dev, skb);
	rcu_read_unlock();
}
