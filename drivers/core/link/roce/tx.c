// SPDX-License-Identifier: GPL-2.0
/*
 * Sending RoCEv2. The ICRC covers the IPv4 id and flags, which the UDP tunnel helpers
 * choose after the payload is final, so the IP header is built here.
 */
#include <linux/udp.h>
#include <linux/unaligned.h>
#include <net/ip.h>

#include "link/capture.h"
#include "link/roce/batch.h"
#include "link/roce/gid.h"
#include "link/roce/rx.h"
#include "link/roce/tap.h"
#include "link/roce/tx.h"
#include "proto/ib_hdr.h"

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

/* A capture may have begun since a batch was built. */
static void capture(const struct softhca_device *dev, const struct sk_buff *skb)
{
	struct sk_buff *packet;

	if (!softhca_is_batch(skb)) {
		softhca_capture_packet(dev, skb, SOFTHCA_PCAPNG_IP, SOFTHCA_PCAPNG_OUTBOUND);
		return;
	}
	for (u32 i = 0; i < softhca_skb_packets(skb); i++) {
		packet = softhca_roce_extract(skb, softhca_batch_size(skb, 0), i);
		if (packet)
			softhca_capture_packet(dev, packet, SOFTHCA_PCAPNG_IP,
					       SOFTHCA_PCAPNG_OUTBOUND);
		consume_skb(packet);
	}
}

static void softhca_roce_output(struct softhca_device *dev, struct sk_buff *skb)
{
	struct net *net = dev_net(skb->dev);

	if (softhca_is_capturing())
		capture(dev, skb);
	if (softhca_roce_has_packet_sockets(skb->dev) && !softhca_is_batch(skb))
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
	u32 longest = skb->len;

	if (!READ_ONCE(dev->port.active)) {
		softhca_drop_all(dev, skb, SOFTHCA_DROPPED_PORT_DOWN);
		return;
	}
	if (softhca_is_batch(skb)) {
		softhca_roce_seal_batch(skb);
		longest = skb_headlen(skb) + softhca_batch_size(skb, 0);
	}
	rcu_read_lock();
	if (longest > READ_ONCE(skb->dev->mtu) || (skb_dst(skb) && longest > dst_mtu(skb_dst(skb))))
		softhca_drop_all(dev, skb, SOFTHCA_DROPPED_OVER_MTU);
	else
		softhca_roce_output(dev, skb);
	rcu_read_unlock();
}
