// SPDX-License-Identifier: GPL-2.0
/*
 * Showing tcpdump the traffic within a namespace, which crosses none of its devices' netdevs.
 * The packets keep their way and the taps get copies, so a capture brings in no firewall.
 */
#include <linux/filter.h>
#include <linux/if_packet.h>
#include <linux/udp.h>
#include <net/ip.h>

#include "link/roce/gid.h"
#include "link/roce/tap.h"

/* A load from a frame that gives the same value for each of our packets. */
struct fixed_field {
	u8 offset;
	u8 size;
	u16 value;
};

#define IN_IPV4(member)	(ETH_HLEN + offsetof(struct iphdr, member))
#define IN_IPV6(member)	(ETH_HLEN + offsetof(struct ipv6hdr, member))
#define DEST_PORT(ip)	(ETH_HLEN + sizeof(ip) + offsetof(struct udphdr, dest))

static const struct fixed_field ipv4_fields[] = {
	{ offsetof(struct ethhdr, h_proto), BPF_H, ETH_P_IP },
	{ ETH_HLEN, BPF_B, IPVERSION << 4 | sizeof(struct iphdr) / 4 },
	{ IN_IPV4(frag_off), BPF_H, IP_DF },
	{ IN_IPV4(protocol), BPF_B, IPPROTO_UDP },
	{ DEST_PORT(struct iphdr), BPF_H, ROCE_V2_UDP_DPORT },
	{}
};

static const struct fixed_field ipv6_fields[] = {
	{ offsetof(struct ethhdr, h_proto), BPF_H, ETH_P_IPV6 },
	{ IN_IPV6(nexthdr), BPF_B, IPPROTO_UDP },
	{ DEST_PORT(struct ipv6hdr), BPF_H, ROCE_V2_UDP_DPORT },
	{}
};

static bool load_fixed(const struct fixed_field *field, u64 offset, u16 code, u32 *value)
{
	while (field->offset && (field->offset != offset || field->size != BPF_SIZE(code)))
		field++;
	*value = field->value;
	return field->offset;
}

/*
 * Follow a classic filter, whose offsets count from @base, for as long as it looks only at
 * @fields. The kernel has checked that it jumps forwards and ends in a return.
 * Return: whether it refuses the packet by then, and so refuses all of ours.
 */
static bool filter_refuses(const struct sock_filter *insn, const struct fixed_field *fields,
			   u64 base)
{
	u32 a = 0, x = 0;

	for (;; insn++) {
		switch (insn->code) {
		case BPF_LD | BPF_B | BPF_ABS:
		case BPF_LD | BPF_H | BPF_ABS:
			if (!load_fixed(fields, base + insn->k, insn->code, &a))
				return false;
			break;
		case BPF_LD | BPF_B | BPF_IND:
		case BPF_LD | BPF_H | BPF_IND:
			if (!load_fixed(fields, base + x + insn->k, insn->code, &a))
				return false;
			break;
		case BPF_LDX | BPF_B | BPF_MSH:
			if (!load_fixed(fields, base + insn->k, insn->code, &x))
				return false;
			x = (x & 0xf) * 4;
			break;
		case BPF_JMP | BPF_JEQ | BPF_K:
			insn += a == insn->k ? insn->jt : insn->jf;
			break;
		case BPF_JMP | BPF_JSET | BPF_K:
			insn += a & insn->k ? insn->jt : insn->jf;
			break;
		default:
			return insn->code == (BPF_RET | BPF_K) && !insn->k;
		}
	}
}

/* A DHCP client listens to every protocol, as tcpdump does, and differs only in its filter. */
static bool wants_roce(const struct sock *sk, const union ib_gid *gid)
{
	const struct sk_filter *filter = rcu_dereference(sk->sk_filter);

	return !filter || !filter->prog->orig_prog ||
	       !filter_refuses(filter->prog->orig_prog->filter,
			       softhca_gid_is_ipv4(gid) ? ipv4_fields : ipv6_fields,
			       sk->sk_type == SOCK_DGRAM ? ETH_HLEN : 0);
}

/*
 * Of the netdevs that a packet would cross on a wire, those with any tap. Each end has the
 * netdev of its address, and its device's, which may lie below that. The sender's come first.
 */
struct tap_path {
	struct net_device *netdevs[4];
	unsigned int count;
};

static void add_netdev(struct tap_path *path, const struct net *net, struct net_device *netdev)
{
	for (unsigned int i = 0; i < path->count; i++)
		if (path->netdevs[i] == netdev)
			return;
	if (net_eq(dev_net(netdev), net) && dev_nit_active(netdev))
		path->netdevs[path->count++] = netdev;
}

static void add_end(struct tap_path *path, const struct softhca_device *dev,
		    struct net_device *netdev)
{
	add_netdev(path, dev_net(netdev), netdev);
	if (dev->netdev != netdev)
		add_netdev(path, dev_net(netdev), dev->netdev);
}

/* A packet socket keeps its struct socket for a grace period after it has left the list. */
static bool listens_on(const struct sock *sk, const struct tap_path *path)
{
	union {
		struct sockaddr any;
		struct sockaddr_ll link;
		struct sockaddr_storage room;
	} name;

	if (sk->sk_type == SOCK_PACKET || kernel_getsockname(sk->sk_socket, &name.any) < 0 ||
	    name.link.sll_protocol != htons(ETH_P_ALL))
		return false;
	for (unsigned int i = 0; i < path->count; i++)
		if (path->netdevs[i]->ifindex == name.link.sll_ifindex)
			return true;
	return !name.link.sll_ifindex;
}

/* This runs for each pass. Beyond so many sockets, one is taken to be listening. */
#define MAX_EXAMINED_SOCKETS	64

/* @route has a peer. Return: whether a packet socket may want the packets between the two. */
bool softhca_roce_is_tapped(const struct softhca_device *dev, const struct softhca_route *route)
{
	unsigned int left = MAX_EXAMINED_SOCKETS;
	struct tap_path path = {};
	struct sock *sk;

	add_end(&path, dev, route->netdev);
	add_end(&path, route->peer, route->peer_netdev);
	if (!path.count)
		return false;
	rcu_read_lock();
	sk_for_each_rcu(sk, &dev_net(route->netdev)->packet.sklist)
		if (!left-- || (listens_on(sk, &path) && wants_roce(sk, &route->sgid)))
			break;
	rcu_read_unlock();
	return sk;
}

static struct sk_buff *make_frame(const struct sk_buff *skb, const struct net_device *to)
{
	struct sk_buff *frame = skb_copy_expand(skb, NET_SKB_PAD + NET_IP_ALIGN, 0,
						GFP_ATOMIC | __GFP_NOWARN);
	struct ethhdr *eth;

	if (!frame)
		return NULL;
	skb_dst_drop(frame);
	eth = skb_push(frame, ETH_HLEN);
	memcpy(eth->h_dest, to->dev_addr, ETH_ALEN);
	memcpy(eth->h_source, skb->dev->dev_addr, ETH_ALEN);
	eth->h_proto = skb->protocol;
	skb_reset_mac_header(frame);
	skb_reset_mac_len(frame);
	return frame;
}

/* A frame that leaves starts at its Ethernet header, and one that arrives after it. */
static struct sk_buff *clone_frame(struct sk_buff *frame, struct net_device *netdev, u8 type)
{
	struct sk_buff *clone = skb_clone(frame, GFP_ATOMIC | __GFP_NOWARN);

	if (!clone)
		return NULL;
	clone->dev = netdev;
	clone->pkt_type = type;
	if (type != PACKET_OUTGOING)
		__skb_pull(clone, ETH_HLEN);
	return clone;
}

/* To the taps of the frame's netdev, and to those of all netdevs. */
static void show_to_all(struct sk_buff *frame)
{
	struct sk_buff *clone;

	if (!(frame->dev->flags & IFF_LOOPBACK)) {
		dev_queue_xmit_nit(frame, frame->dev);
		return;
	}
	/* libpcap ignores what leaves by lo. So it arrives, and IP ignores it as another host's. */
	clone = clone_frame(frame, frame->dev, PACKET_OTHERHOST);
	if (clone)
		netif_receive_skb(clone);
}

/* To the packet sockets that are bound to @netdev. */
static void show_to_own(struct sk_buff *frame, struct net_device *netdev, u8 type)
{
	struct packet_type *tap;
	struct sk_buff *clone;

	list_for_each_entry_rcu(tap, &netdev->ptype_all, list) {
		if (!tap->af_packet_priv ||
		    (type == PACKET_OUTGOING && READ_ONCE(tap->ignore_outgoing)))
			continue;
		clone = clone_frame(frame, netdev, type);
		if (clone)
			tap->func(clone, netdev, tap, netdev);
	}
}

/* Under RCU. If @skb stays in its namespace, each tap on its path gets it once. */
void softhca_roce_show_to_taps(const struct softhca_device *dev, const struct sk_buff *skb)
{
	const struct softhca_roce_address *to;
	/* With a dst it goes through lo, where the taps of all netdevs see it. */
	bool through_lo = skb_dst(skb);
	struct net_device *netdev;
	struct tap_path path = {};
	union ib_gid sgid, dgid;
	struct sk_buff *frame;
	unsigned int senders;

	softhca_roce_read_gids(skb, &sgid, &dgid);
	to = softhca_roce_find(dev_net(skb->dev), skb->dev->ifindex, false, skb_get_hash_raw(skb),
			       &dgid);
	if (!to)
		return;
	add_end(&path, dev, skb->dev);
	senders = path.count;
	add_end(&path, to->dev, to->netdev);
	frame = path.count ? make_frame(skb, to->netdev) : NULL;
	if (!frame)
		return;
	for (unsigned int i = 0; i < path.count; i++) {
		netdev = path.netdevs[i];
		if (!through_lo && netdev == skb->dev)
			show_to_all(frame);
		else if (!through_lo || !(netdev->flags & IFF_LOOPBACK))
			show_to_own(frame, netdev, i < senders ? PACKET_OUTGOING : PACKET_HOST);
	}
	consume_skb(frame);
}
