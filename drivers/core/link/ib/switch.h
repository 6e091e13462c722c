/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The InfiniBand link layer. Each netdev that has such adapters has a switch, with a cable to
 * each of them and, if allowed, a trunk to each switch that it hears on the netdev's segment.
 *
 * A packet crosses a host's cables and switch in one call, under RCU with softirqs off.
 * Its skb is linear and starts at the LRH. Only management takes the switch's lock,
 * under which nothing is sent and no other lock of ours is taken.
 */
#ifndef SOFTHCA_LINK_IB_SWITCH_H
#define SOFTHCA_LINK_IB_SWITCH_H

#include <linux/netdevice.h>

#include "link/ib/node.h"
#include "link/link.h"
#include "proto/lrh.h"

#define SOFTHCA_IB_SWITCH_PKEYS	8
/* They take the highest ports, and leave the others to adapters. */
#define SOFTHCA_IB_TRUNKS	32
/* Packets from this many CPUs can be in pieces on a trunk at once. */
#define SOFTHCA_IB_ASSEMBLIES	16

struct softhca_ib_assembly {
	struct sk_buff *skb;
	__be16 id;
	__be16 length;
};

/**
 * struct softhca_ib_trunk - a link to a switch on another host
 * @guid: of that switch, or 0 while the trunk is unused
 * @nonce: names this end's attempt at a link, as @far_nonce does the other's
 * @heard: when the last frame came, in jiffies
 */
struct softhca_ib_trunk {
	__be64 guid;
	u8 address[ETH_ALEN];
	u32 nonce;
	u32 far_nonce;
	unsigned long heard;
	atomic_t last_id;
	spinlock_t assembly_lock;	/* assemblies */
	struct softhca_ib_assembly assemblies[SOFTHCA_IB_ASSEMBLIES];
};

struct softhca_ib_switch {
	spinlock_t lock;		/* its node, its adapters' nodes, and its trunks */
	struct softhca_ib_node node;
	struct softhca_ib_port ports[SOFTHCA_IB_SWITCH_PORTS + 1];
	struct softhca_ib_tables tables;
	u16 pkeys[SOFTHCA_IB_SWITCH_PKEYS];
	char description[IB_DEVICE_NODE_DESC_MAX];
	struct softhca_ib_trunk trunks[SOFTHCA_IB_TRUNKS];

	struct net_device *netdev;	/* its adapters hold it */
	bool trunking;			/* the administrator trusts its segment */
	struct packet_type frames;
	struct delayed_work upkeep;

	/* Under the lock of the list of switches. */
	struct list_head entry;
	unsigned int adapters;
};

/* @seen_bad_pkeys and @seen_bad_qkeys: how much of the device's counters the node has had. */
struct softhca_ib_adapter {
	struct softhca_device *dev;
	struct softhca_ib_switch *sw;
	struct softhca_ib_node node;
	struct softhca_ib_port port;
	u64 seen_bad_pkeys;
	u64 seen_bad_qkeys;
};

struct softhca_ib_cb {
	u8 trunks_crossed;
};

#define SOFTHCA_IB_CB(skb)	((struct softhca_ib_cb *)(skb)->cb)

static inline struct softhca_ib_switch *to_switch(const struct softhca_ib_node *node)
{
	return container_of(node, struct softhca_ib_switch, node);
}

static inline struct softhca_ib_adapter *to_adapter(const struct softhca_ib_node *node)
{
	return container_of(node, struct softhca_ib_adapter, node);
}

static inline const struct softhca_lrh *softhca_ib_lrh(const struct sk_buff *skb)
{
	return (const void *)skb_network_header(skb);
}

static inline bool softhca_ib_fits(const struct softhca_ib_port *port, const struct sk_buff *skb)
{
	return skb->len <= ib_mtu_enum_to_int(READ_ONCE(port->mtu)) + SOFTHCA_IB_MAX_OVERHEAD;
}

static inline void softhca_ib_discard(struct softhca_ib_port *port, struct sk_buff *skb,
				      enum softhca_ib_counter reason)
{
	softhca_ib_count(port, reason);
	kfree_skb(skb);
}

/* Send the pending traps and trunk keepalives now. */
static inline void softhca_ib_switch_kick(struct softhca_ib_switch *sw)
{
	mod_delayed_work(softhca_wq[SOFTHCA_WQ_EVENT], &sw->upkeep, 0);
}

bool softhca_ib_is_local_switch(__be64 guid);
int softhca_ib_plug(struct softhca_ib_adapter *adapter);
void softhca_ib_unplug(struct softhca_ib_adapter *adapter);

#endif
