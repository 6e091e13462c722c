/* SPDX-License-Identifier: GPL-2.0 */
/* The RoCEv2 link layer. */
#ifndef SOFTHCA_LINK_ROCE_PORT_H
#define SOFTHCA_LINK_ROCE_PORT_H

#include "link/link.h"
#include "proto/icrc.h"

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

static inline enum softhca_network softhca_roce_network(const struct sk_buff *skb)
{
	return skb->protocol == htons(ETH_P_IP) ? SOFTHCA_NETWORK_IPV4_UDP :
						  SOFTHCA_NETWORK_IPV6_UDP;
}

/* @skb starts at its IP header. */
static inline struct udphdr *softhca_roce_udp(const struct sk_buff *skb)
{
	return (void *)skb->data + softhca_roce_network(skb) - sizeof(struct udphdr);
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

int softhca_roce_init(void);
void softhca_roce_exit(void);

#endif
