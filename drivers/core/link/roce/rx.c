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

#include "link/capture.h"
#include "link/mcast.h"
#include "link/roce/batch.h"
#include "link/roce/gid.h"
#include "link/roce/rx.h"
#include "proto/batch.h"

#define NO_VLAN	0xffff

struct roce_cb {
	u16 vlan_id;
};

#define ROCE_CB(skb)	((struct roce_cb *)(skb)->cb)

void softhca_roce_rx_info(const struct softhca_device *dev, const struct sk_buff *skb,
			  struct softhca_rx_info *info)
{
	*info = (struct softhca_rx_info) {
		.wc_flags = IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE,
		.vlan_id = ROCE_CB(skb)->vlan_id,
	};
	if (info->vlan_id != NO_VLAN)
		info->wc_flags |= IB_WC_WITH_VLAN;
	softhca_roce_read_gids(skb, &info->sgid, &info->dgid);
	if (skb->protocol == htons(ETH_P_IP)) {
		info->network_type = RDMA_NETWORK_IPV4;
		info->header.roce4grh = *ip_hdr(skb);
	} else {
		info->network_type = RDMA_NETWORK_IPV6;
		memcpy(&info->header.ibgrh, ipv6_hdr(skb), sizeof(info->header.ibgrh));
	}
}

/*
 * The ICRC makes a UDP checksum needless. It is still there, just past the end. The transport
 * gets a batch only if that has never left this machine's memory.
 */
bool softhca_roce_crc_ok(const struct sk_buff *skb)
{
	enum softhca_network network = softhca_roce_network(skb);

	return softhca_is_batch(skb) ||
	       softhca_icrc(network, skb->data - network, network + skb->len) ==
	       get_unaligned_le32(skb_tail_pointer(skb));
}

/* RoCEv2 has no IP options or extension headers. */
static bool is_roce(struct sk_buff *skb)
{
	bool plain_udp = skb->protocol == htons(ETH_P_IP) ?
			 ip_hdr(skb)->protocol == IPPROTO_UDP && ip_hdr(skb)->ihl == 5 :
			 ipv6_hdr(skb)->nexthdr == IPPROTO_UDP;

	return plain_udp && !skb_network_offset(skb) &&
	       pskb_may_pull(skb, softhca_roce_network(skb)) &&
	       softhca_roce_udp(skb)->dest == htons(ROCE_V2_UDP_DPORT);
}

static struct softhca_device *find_member(struct net_device *netdev, u32 tag,
					  const union ib_gid *group)
{
	struct softhca_device *dev, *found = NULL;
	struct softhca_roce_port *port;

	list_for_each_entry_rcu(port, &softhca_roce_ports, node) {
		dev = port->dev;
		if (dev->netdev != netdev && !netdev_has_upper_dev_all_rcu(dev->netdev, netdev))
			continue;
		if (softhca_roce_is_tagged(tag, dev))
			return softhca_mcast_is_joined(dev, group) ? dev : NULL;
		if (softhca_mcast_is_joined(dev, group))
			found = dev;
	}
	return found;
}

/* A device of another driver on the same netdev gets what is for none of our QPs. */
static bool is_for_rival(struct softhca_device *dev, const struct sk_buff *skb)
{
	const struct softhca_roce_port *port = dev->link_state;
	u8 bth[SOFTHCA_BTH_BYTES];

	return unlikely(READ_ONCE(port->rival)) &&
	       !skb_copy_bits(skb, softhca_roce_network(skb), bth, sizeof(bth)) &&
	       !softhca_object_find(&dev->qps, softhca_bth_qpn(bth));
}

/* @skb starts at its IP header. It may wait in a backlog, so it keeps no hold on the stack. */
static void give_to_transport(struct softhca_device *dev, const struct net_device *netdev,
			      struct sk_buff *skb, const union ib_gid *group)
{
	skb_orphan(skb);
	skb_dst_drop(skb);
	nf_reset_ct(skb);
	skb->dev = NULL;
	ROCE_CB(skb)->vlan_id = rdma_vlan_dev_vlan_id(netdev);
	skb_pull(skb, softhca_roce_network(skb));
	dev->transport->receive(dev, skb, group);
}

static bool udp_length_agrees(const struct sk_buff *skb)
{
	return ntohs(softhca_roce_udp(skb)->len) ==
	       skb->len - softhca_roce_network(skb) + sizeof(struct udphdr);
}

static void receive_packet(struct softhca_device *dev, const struct net_device *netdev,
			   struct sk_buff *skb, const union ib_gid *group)
{
	union ib_gid sgid, dgid;

	if (softhca_is_capturing()) {
		softhca_roce_read_gids(skb, &sgid, &dgid);
		if (!softhca_roce_is_local(&sgid))
			softhca_capture_packet(dev, skb, SOFTHCA_PCAPNG_IP, SOFTHCA_PCAPNG_INBOUND);
	}
	if (!READ_ONCE(dev->port.active)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_PORT_DOWN);
	} else if (skb->len < softhca_roce_network(skb) + SOFTHCA_BTH_BYTES + SOFTHCA_ICRC_BYTES ||
		   skb->len > SOFTHCA_MAX_PACKET_BYTES || !udp_length_agrees(skb)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_MALFORMED);
	} else if (skb->len > READ_ONCE(netdev->mtu)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_OVER_MTU);
	} else if (skb_linearize(skb)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_NO_MEMORY);
	} else {
		skb_trim(skb, skb->len - SOFTHCA_ICRC_BYTES);
		give_to_transport(dev, netdev, skb, group);
	}
}

static void receive_own_batch(struct softhca_device *dev, const struct net_device *netdev,
			      struct sk_buff *skb)
{
	if (!READ_ONCE(dev->port.active))
		softhca_drop_all(dev, skb, SOFTHCA_DROPPED_PORT_DOWN);
	else if (skb_headlen(skb) + softhca_batch_size(skb, 0) > READ_ONCE(netdev->mtu))
		softhca_drop_all(dev, skb, SOFTHCA_DROPPED_OVER_MTU);
	else
		give_to_transport(dev, netdev, skb, NULL);
}

/* From GRO, a virtual machine or a socket. Nothing in it is trusted, its stride least of all. */
static void receive_foreign_batch(struct softhca_device *dev, const struct net_device *netdev,
				  struct sk_buff *skb)
{
	u32 stride = skb_shinfo(skb)->gso_size;
	u32 count = softhca_batch_count(skb->len - softhca_roce_network(skb), stride);
	struct sk_buff *packet;

	if (!count || !udp_length_agrees(skb)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_MALFORMED);
		return;
	}
	for (u32 i = 0; i < count; i++) {
		packet = softhca_roce_extract(skb, stride, i);
		if (packet)
			receive_packet(dev, netdev, packet, NULL);
		else
			softhca_count_drop(dev, SOFTHCA_DROPPED_NO_MEMORY);
	}
	consume_skb(skb);
}

/* Under RCU. @skb starts at its IP header. Return: whether it was ours, and is consumed. */
bool softhca_roce_input(struct sk_buff *skb, int ifindex, bool from_wire)
{
	struct net_device *netdev = skb->dev;
	struct softhca_roce_address *address;
	struct softhca_device *dev = NULL;
	union ib_gid sgid, dgid;
	bool multicast;

	softhca_roce_read_gids(skb, &sgid, &dgid);
	multicast = softhca_gid_is_multicast(&dgid);
	if (multicast) {
		dev = find_member(netdev, skb_get_hash_raw(skb), &dgid);
	} else {
		address = softhca_roce_find(dev_net(netdev), ifindex, from_wire,
					    skb_get_hash_raw(skb), &dgid);
		if (address && !(from_wire && is_for_rival(address->dev, skb))) {
			dev = address->dev;
			netdev = address->netdev;
		}
	}
	if (!dev)
		return false;

	/* One multicast packet may be work for every QP, so those do not come in batches. */
	if (multicast)
		receive_packet(dev, netdev, skb, &dgid);
	else if (softhca_is_batch(skb) && softhca_roce_is_own_batch(skb))
		receive_own_batch(dev, netdev, skb);
	else if (skb_is_gso(skb) && skb_shinfo(skb)->gso_type & SKB_GSO_UDP_L4)
		receive_foreign_batch(dev, netdev, skb);
	else
		receive_packet(dev, netdev, skb, NULL);
	return true;
}

static unsigned int softhca_roce_local_in(void *unused, struct sk_buff *skb,
					  const struct nf_hook_state *state)
{
	bool looped = skb->dev->flags & IFF_LOOPBACK, ours;
	int ifindex;

	if (!is_roce(skb))
		return NF_ACCEPT;
	/* Under a VRF, the first of each pair is the link. */
	ifindex = state->pf == NFPROTO_IPV4 ? inet_sdif(skb) ?: inet_iif(skb) :
					      inet6_sdif(skb) ?: inet6_iif(skb);
	/* A packet that NFQUEUE reinjects may come here with softirqs on. */
	local_bh_disable();
	ours = softhca_roce_input(skb, ifindex, !looped);
	local_bh_enable();
	return ours ? NF_STOLEN : NF_ACCEPT;
}

/*
 * Anyone can open a UDP socket and bind a QP's peer address, and nothing else in a packet is
 * secret. A receiver cannot tell such a packet, so it is stopped as it leaves its socket,
 * whatever way it would take. Raw sockets need CAP_NET_RAW, and rxe's are the kernel's.
 */
static unsigned int softhca_roce_local_out(void *unused, struct sk_buff *skb,
					   const struct nf_hook_state *state)
{
	const struct sock *sk = state->sk;
	union ib_gid sgid, dgid;
	bool ours;

	if (!sk || !sk_fullsock(sk) || sk->sk_type != SOCK_DGRAM || sk->sk_kern_sock ||
	    !is_roce(skb))
		return NF_ACCEPT;
	softhca_roce_read_gids(skb, &sgid, &dgid);
	ours = softhca_gid_is_multicast(&dgid) ? !list_empty(&softhca_roce_ports) :
						 softhca_roce_is_local(&dgid);
	return ours ? NF_DROP : NF_ACCEPT;
}

/* Last, so that firewall rules apply as they would to a socket, and NAT has been done. */
static const struct nf_hook_ops hooks[] = {
	{ .hook = softhca_roce_local_in, .pf = NFPROTO_IPV4,
	  .hooknum = NF_INET_LOCAL_IN, .priority = NF_IP_PRI_LAST },
	{ .hook = softhca_roce_local_in, .pf = NFPROTO_IPV6,
	  .hooknum = NF_INET_LOCAL_IN, .priority = NF_IP6_PRI_LAST },
	{ .hook = softhca_roce_local_out, .pf = NFPROTO_IPV4,
	  .hooknum = NF_INET_LOCAL_OUT, .priority = NF_IP_PRI_LAST },
	{ .hook = softhca_roce_local_out, .pf = NFPROTO_IPV6,
	  .hooknum = NF_INET_LOCAL_OUT, .priority = NF_IP6_PRI_LAST },
};

int softhca_roce_hook(struct net *net)
{
	return nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

void softhca_roce_unhook(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static int softhca_roce_tap(struct sk_buff *skb, struct net_device *netdev, struct packet_type *tap,
			    struct net_device *original)
{
	const struct softhca_roce_port *port = container_of(tap, struct softhca_roce_port, tap);
	struct flow_keys keys;

	if (skb_flow_dissect_flow_keys(skb, &keys, FLOW_DISSECTOR_F_STOP_BEFORE_ENCAP) &&
	    keys.basic.ip_proto == IPPROTO_UDP && keys.ports.dst == htons(ROCE_V2_UDP_DPORT))
		softhca_roce_tag(skb, flow_hash_from_keys(&keys), port->dev);
	consume_skb(skb);
	return NET_RX_SUCCESS;
}

/* A tap sees packets before any netdev above takes them. */
void softhca_roce_set_tap(struct softhca_roce_port *port, bool wanted)
{
	struct packet_type *tap = &port->tap;

	ASSERT_RTNL();

	if (wanted && !tap->dev) {
		tap->type = htons(ETH_P_ALL);
		tap->ignore_outgoing = true;
		tap->func = softhca_roce_tap;
		tap->dev = port->dev->netdev;
		dev_add_pack(tap);
	} else if (!wanted && tap->dev) {
		dev_remove_pack(tap);
		tap->dev = NULL;
	}
}
