/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_ROCE_GID_H
#define SOFTHCA_LINK_ROCE_GID_H

#include <linux/ip.h>
#include <net/ipv6.h>

#include "link/roce/port.h"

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
	u8 index;
	bool deleted;
	struct rcu_head rcu;
};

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

static inline void softhca_roce_read_gids(const struct sk_buff *skb, union ib_gid *sgid,
					  union ib_gid *dgid)
{
	if (skb->protocol == htons(ETH_P_IP)) {
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, (struct in6_addr *)sgid);
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, (struct in6_addr *)dgid);
	} else {
		memcpy(sgid, &ipv6_hdr(skb)->saddr, sizeof(*sgid));
		memcpy(dgid, &ipv6_hdr(skb)->daddr, sizeof(*dgid));
	}
}

int softhca_roce_add_gid(const struct ib_gid_attr *attr, void **context);
int softhca_roce_del_gid(const struct ib_gid_attr *attr, void **context);
void softhca_roce_free_addresses(struct softhca_roce_port *port);
struct softhca_device *softhca_roce_find_peer(const struct softhca_route *route);
struct softhca_roce_address *
softhca_roce_find_across(const struct softhca_route *route,
			 bool (*reaches)(struct net_device *from, struct net_device *to));
bool softhca_roce_is_local(const union ib_gid *gid);
struct softhca_roce_address *softhca_roce_find(const struct net *net, int ifindex, bool from_wire,
					       u32 tag, const union ib_gid *gid);
struct softhca_roce_address *softhca_roce_find_again(const struct softhca_roce_address *deleted);

#endif
