/* SPDX-License-Identifier: GPL-2.0 */
/* The RoCEv2 link. */
#ifndef SOFTHCA_CORE_ROCE_H
#define SOFTHCA_CORE_ROCE_H

#include <net/ipv6.h>

#include "../transport/icrc.h"
#include "link.h"

/* One GID of one device. Found under RCU, and @netdev lasts as long. */
struct softhca_roce_address {
	struct hlist_node node;
	union ib_gid gid;
	struct softhca_device *dev;
	struct net_device *netdev;	/* the device's own, or one above it such as a VLAN */
	struct rcu_head rcu;
};

struct softhca_roce_port {
	struct list_head node;
	struct softhca_device *dev;
	struct xarray addresses;	/* by GID index */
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

/* roce_address.c */
int softhca_roce_add_gid(const struct ib_gid_attr *attr, void **context);
int softhca_roce_del_gid(const struct ib_gid_attr *attr, void **context);
struct softhca_roce_address *softhca_roce_find(const struct net *net, int ifindex,
					       const union ib_gid *gid);

/* roce_send.c */
int softhca_roce_resolve(struct softhca_device *dev, struct softhca_route *route);
struct sk_buff *softhca_roce_frame(const struct softhca_route *route, u32 src_qpn, u32 dest_qpn,
				   size_t size);
void softhca_roce_seal(struct sk_buff *skb);
void softhca_roce_transmit(struct softhca_device *dev, struct sk_buff *skb);

/* roce_receive.c */
int softhca_roce_init(void);
void softhca_roce_exit(void);
bool softhca_roce_input(struct sk_buff *skb, int ifindex);
bool softhca_roce_intact(const struct sk_buff *skb);
void softhca_roce_origin(const struct softhca_device *dev, const struct sk_buff *skb,
			 struct softhca_origin *origin);

#endif
