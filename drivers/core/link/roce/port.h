/* SPDX-License-Identifier: GPL-2.0 */
/* The RoCEv2 link layer. */
#ifndef SOFTHCA_LINK_ROCE_PORT_H
#define SOFTHCA_LINK_ROCE_PORT_H

#include <net/ipv6.h>

#include "link/link.h"
#include "proto/icrc.h"

/*
 * One GID of one device. Found under RCU, and @netdev lasts as long unless it is @deleted.
 * A deleted one keeps its index until the RDMA core reuses that, which is not while a QP
 * or an address handle names it. They find their address again by @net_cookie and @ifindex.
 */
struct softhca_roce_address {
	struct hlist_node node;
	union ib_gid gid;
	struct softhca_device *dev;
	struct net_device *netdev;	/* the device's own, or one above it such as a VLAN */
	u64 net_cookie;
	int ifindex;
	bool deleted;
	struct rcu_head rcu;
};

struct softhca_roce_port {
	struct list_head node;
	struct softhca_device *dev;
	struct xarray addresses;	/* by GID index */
	struct ib_device *rival;	/* another driver's device on the netdev; only compared */
	struct work_struct rescan;

	/* Under RTNL. */
	struct packet_type tap;		/* in use while it has a netdev */
	struct list_head groups;
	unsigned int num_groups;
};

extern struct list_head softhca_roce_ports;	/* RCU */
/* Changes whenever any device gains or loses an address, and is never 0. */
extern u32 softhca_roce_generation;

static inline const struct in6_addr *softhca_gid_ip(const union ib_gid *gid)
{
	return (const struct in6_addr *)gid->raw;
}

static inline bool softhca_gid_is_ipv4(const union ib_gid *gid)
{
	return ipv6_addr_v4mapped(softhca_gid_ip(gid));
}

static inline __be32 softhca_gid_ipv4(const union ib_gid *gid)
{
	return softhca_gid_ip(gid)->s6_addr32[3];
}

static inline bool softhca_gid_is_multicast(const union ib_gid *gid)
{
	return softhca_gid_is_ipv4(gid) ? ipv4_is_multicast(softhca_gid_ipv4(gid)) :
					  ipv6_addr_is_multicast(softhca_gid_ip(gid));
}

static inline enum softhca_network softhca_roce_network(const struct sk_buff *skb)
{
	return skb->protocol == htons(ETH_P_IP) ? SOFTHCA_NETWORK_IPV4_UDP :
						  SOFTHCA_NETWORK_IPV6_UDP;
}

/*
 * A bridge or a bond hides the netdev that a packet came in by, and the devices below it share
 * its addresses. The flow hash survives them, and any value is right for it, so its low bits
 * name the device.
 */
#define SOFTHCA_ROCE_TAG	0xffff

static inline void softhca_roce_tag(struct sk_buff *skb, u32 hash, const struct softhca_device *dev)
{
	skb_set_hash(skb, (hash & ~SOFTHCA_ROCE_TAG) | (dev->ibdev.index & SOFTHCA_ROCE_TAG),
		     PKT_HASH_TYPE_L4);
}

static inline bool softhca_roce_is_tagged(u32 hash, const struct softhca_device *dev)
{
	return !((hash ^ dev->ibdev.index) & SOFTHCA_ROCE_TAG);
}

/* port.c */
int softhca_roce_init(void);
void softhca_roce_exit(void);

/* gid.c */
int softhca_roce_add_gid(const struct ib_gid_attr *attr, void **context);
int softhca_roce_del_gid(const struct ib_gid_attr *attr, void **context);
void softhca_roce_free_addresses(struct softhca_roce_port *port);
bool softhca_roce_is_local(const union ib_gid *gid);
struct softhca_roce_address *softhca_roce_find(const struct net *net, int ifindex, bool from_wire,
					       u32 tag, const union ib_gid *gid);
struct softhca_roce_address *softhca_roce_find_again(const struct softhca_roce_address *deleted);

/* mcast.c */
int softhca_roce_join(struct softhca_device *dev, const union ib_gid *gid);
void softhca_roce_leave(struct softhca_device *dev, const union ib_gid *gid);
void softhca_roce_rejoin(struct softhca_roce_port *port);

/* tx.c */
int softhca_roce_resolve(struct softhca_device *dev, struct softhca_route *route);
struct sk_buff *softhca_roce_alloc_skb(const struct softhca_route *route, u32 src_qpn, u32 dest_qpn,
				       size_t size);
void softhca_roce_set_crc(struct sk_buff *skb);
void softhca_roce_transmit(struct softhca_device *dev, struct sk_buff *skb);

/* rx.c */
int softhca_roce_hook(struct net *net);
void softhca_roce_unhook(struct net *net);
void softhca_roce_set_tap(struct softhca_roce_port *port, bool wanted);
bool softhca_roce_input(struct sk_buff *skb, int ifindex, bool from_wire);
bool softhca_roce_crc_ok(const struct sk_buff *skb);
void softhca_roce_rx_info(const struct softhca_device *dev, const struct sk_buff *skb,
			  struct softhca_rx_info *info);

#endif
