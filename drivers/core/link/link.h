/* SPDX-License-Identifier: GPL-2.0 */
/* What a transport needs of a link layer, which addresses and carries its packets. */
#ifndef SOFTHCA_LINK_LINK_H
#define SOFTHCA_LINK_LINK_H

#include <linux/skbuff.h>
#include <net/dst.h>

#include "queue/qp.h"

/*
 * A destination, and what the link has found out about it. Only the QP's pass
 * resolves it, and changing it otherwise takes both of the QP's locks.
 */
struct softhca_route {
	struct softhca_av av;
	union ib_gid sgid;
	struct softhca_device *peer;	/* the destination, if it is in this namespace or subnet */
	struct softhca_device *direct;	/* the same, or a farther one, if this pass may copy to it */
	struct net_device *netdev;
	struct net_device *peer_netdev;
	struct dst_entry *dst;
	u32 dst_cookie;
	u32 generation;			/* of all but av; 0 while it is unresolved */
	enum ib_mtu mtu;		/* the largest path MTU that surely reaches direct */
	u16 slid;
	u8 peer_gid_index;		/* of av.dgid on a farther device, whose way back is clear */
};

/* Where a packet came from, as a datagram's receiver is told. */
struct softhca_rx_info {
	union rdma_network_hdr header;
	union ib_gid sgid;
	union ib_gid dgid;
	unsigned int wc_flags;
	u8 network_type;
	u8 sl;
	u8 path_bits;
	u16 slid;
	u16 vlan_id;
};

/**
 * struct softhca_link_ops - a link layer
 * @ops: verbs of its own. The fields before it are what the port and its card report.
 * @attach: set the node GUID, the port and link_state, before registration
 * @detach: called if link_state is set; no packet may arrive once it returns
 * @netdev_changed: called under RTNL
 * @query_port: the last that every link layer has; the rest are for those that carry packets
 * @resolve: bring @route up to date. It then holds until softirqs are enabled again.
 *	-EINVAL means that the address is wrong, another errno that nothing leads there.
 * @direct_peer: optional; the device that a copy may reach now by a resolved route, or NULL.
 *	It also sets the route's mtu. Without it, that device is the route's peer.
 * @alloc_skb: an skb with the link's headers, whose data is the @size bytes from the BTH on
 * @set_crc: complete that skb once they are written
 * @may_batch: optional; whether a resolved route takes batches now. One starts as an skb from
 *	@alloc_skb of no size, and @transmit sets its CRCs.
 * @transmit: called with softirqs off and no lock held
 * @crc_ok: optional; check the CRC of an skb that the link gave to the transport without
 *	doing so, which moves that work to the receiving QP's CPU
 * @rx_info: read the addresses of a received skb
 * @is_source: whether a packet with these addresses comes from where @av leads
 * @find_peer: optional; the device of this machine that a resolved route leads to if it has
 *	no peer, or NULL. It lasts until softirqs are enabled again.
 * @join: optional; the first QP has joined a multicast group. @leave follows the last.
 * @count_direct: optional; the direct path has stood in for packets with so much payload
 * @description_changed: optional; node_desc has been written
 */
struct softhca_link_ops {
	enum rdma_link_layer layer;
	u16 pci_class;
	u32 core_cap_flags;
	const struct ib_device_ops *ops;

	int (*attach)(struct softhca_device *dev);
	void (*detach)(struct softhca_device *dev);
	void (*netdev_changed)(struct softhca_device *dev, unsigned long event);
	void (*query_port)(struct softhca_device *dev, struct ib_port_attr *attr);
	int (*resolve)(struct softhca_device *dev, struct softhca_route *route);
	struct softhca_device *(*direct_peer)(struct softhca_device *dev,
					      struct softhca_route *route);
	struct sk_buff *(*alloc_skb)(const struct softhca_route *route, u32 src_qpn, u32 dest_qpn,
				     size_t size);
	void (*set_crc)(struct sk_buff *skb);
	bool (*may_batch)(const struct softhca_device *dev, const struct softhca_route *route);
	void (*transmit)(struct softhca_device *dev, struct sk_buff *skb);
	bool (*crc_ok)(const struct sk_buff *skb);
	void (*rx_info)(const struct softhca_device *dev, const struct sk_buff *skb,
			struct softhca_rx_info *info);
	bool (*is_source)(const struct softhca_av *av, const union ib_gid *sgid, u16 slid);
	struct softhca_device *(*find_peer)(const struct softhca_route *route);
	int (*join)(struct softhca_device *dev, const union ib_gid *group);
	void (*leave)(struct softhca_device *dev, const union ib_gid *group);
	void (*count_direct)(struct softhca_device *from, struct softhca_device *to, u32 packets,
			     u32 bytes);
	void (*description_changed)(struct softhca_device *dev);
};

extern const struct softhca_link_ops softhca_ib_link_ops;
extern const struct softhca_link_ops softhca_iwarp_link_ops;
extern const struct softhca_link_ops softhca_roce_link_ops;
extern bool softhca_direct;

void softhca_transmit(struct softhca_device *dev, struct sk_buff *skb);

static inline bool softhca_allows_direct(const struct softhca_device *dev)
{
	/* Injected faults need packets to act on. */
	return READ_ONCE(dev->port.active) && !READ_ONCE(dev->faults.impaired);
}

static inline void softhca_forget_routes(struct softhca_device *dev)
{
	softhca_visit_qps(dev, dev->transport->forget_route);
}

static inline void softhca_route_forget(struct softhca_route *route)
{
	dst_release(route->dst);
	route->dst = NULL;
	route->peer = NULL;
	route->direct = NULL;
	route->generation = 0;
}

static inline void softhca_route_set(struct softhca_route *route, const struct softhca_av *av)
{
	softhca_route_forget(route);
	route->av = *av;
}

static inline void softhca_drop(struct softhca_device *dev, struct sk_buff *skb,
				enum softhca_counter reason)
{
	softhca_count_drop(dev, reason);
	kfree_skb(skb);
}

static inline bool softhca_gid_equal(const union ib_gid *a, const union ib_gid *b)
{
	return a->global.subnet_prefix == b->global.subnet_prefix &&
	       a->global.interface_id == b->global.interface_id;
}

#endif
