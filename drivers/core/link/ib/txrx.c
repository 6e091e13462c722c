// SPDX-License-Identifier: GPL-2.0
/* What an adapter sends and receives. */
#include "link/capture.h"
#include "link/ib/forward.h"
#include "link/ib/txrx.h"
#include "link/mcast.h"

/* Nothing is cached: the tables are read for every packet and every copy. */
int softhca_ib_resolve(struct softhca_device *dev, struct softhca_route *route)
{
	struct softhca_ib_adapter *adapter = dev->link_state, *peer;
	const struct softhca_ib_node *node = &adapter->node;
	const struct softhca_av *av = &route->av;
	u8 path_mask = softhca_ib_path_mask(node);

	route->peer = NULL;
	route->mtu = READ_ONCE(adapter->port.mtu);
	route->slid = av->dlid == SOFTHCA_IB_PERMISSIVE ? SOFTHCA_IB_PERMISSIVE :
		      (READ_ONCE(node->lid) & ~path_mask) | (av->path_bits & path_mask);
	if (av->global) {
		if (av->sgid_index >= node->num_guids)
			return -EINVAL;
		route->sgid.global.subnet_prefix = READ_ONCE(node->prefix);
		route->sgid.global.interface_id = READ_ONCE(node->guids[av->sgid_index]);
		if (!route->sgid.global.interface_id)
			return -EINVAL;
	}

	/* A copy stands in for the answers too, so the tables must also lead back. */
	rcu_read_lock();
	peer = softhca_ib_reach(adapter, av->dlid);
	if (peer && softhca_ib_reach(peer, route->slid) == adapter &&
	    (!av->global || softhca_ib_has_gid(&peer->node, &av->dgid)))
		route->peer = peer->dev;
	rcu_read_unlock();
	return 0;
}

struct sk_buff *softhca_ib_alloc_skb(const struct softhca_route *route, u32 src_qpn, u32 dest_qpn,
				     size_t size)
{
	size_t headers = softhca_ib_headers_size(route->av.global);
	struct sk_buff *skb;

	skb = alloc_skb(headers + size + SOFTHCA_IB_CRC_BYTES, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return NULL;
	skb_reset_network_header(skb);
	softhca_ib_put_headers((void *)skb->data, &route->av, route->slid, &route->sgid, !src_qpn,
			       size);
	skb_reserve(skb, headers);
	skb_put(skb, size);
	return skb;
}

void softhca_ib_set_crc(struct sk_buff *skb)
{
	skb_push(skb, -skb_network_offset(skb));
	skb_put(skb, SOFTHCA_IB_CRC_BYTES);
	softhca_ib_put_crcs((void *)skb->data, skb->len);
}

/* A switch never returns a packet, so an adapter serves its own members of a group. */
static void loop_back_multicast(struct softhca_ib_adapter *adapter, struct sk_buff *skb)
{
	const struct ib_grh *grh = softhca_lrh_grh(softhca_ib_lrh(skb));
	struct sk_buff *copy;

	if (!grh || !softhca_mcast_is_joined(adapter->dev, &grh->dgid))
		return;
	copy = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
	if (copy)
		softhca_ib_adapter_receive(adapter, copy);
	else
		softhca_count(adapter->dev, SOFTHCA_DROPPED_NO_MEMORY);
}

void softhca_ib_transmit(struct softhca_device *dev, struct sk_buff *skb)
{
	struct softhca_ib_adapter *adapter = dev->link_state;
	const struct softhca_lrh *lrh = softhca_ib_lrh(skb);
	u16 dlid = be16_to_cpu(lrh->dlid);

	if (!softhca_ib_is_well_formed(lrh, skb->len)) {
		softhca_drop(dev, skb, SOFTHCA_DROPPED_MALFORMED);
		return;
	}
	if (!softhca_lrh_is_management(lrh) && !READ_ONCE(dev->port.active)) {
		softhca_ib_count(&adapter->port, SOFTHCA_IB_SEND_DISCARDS);
		softhca_drop(dev, skb, SOFTHCA_DROPPED_PORT_DOWN);
		return;
	}
	if (!softhca_ib_fits(&adapter->port, skb)) {
		softhca_ib_count(&adapter->port, SOFTHCA_IB_SEND_DISCARDS);
		softhca_drop(dev, skb, SOFTHCA_DROPPED_OVER_MTU);
		return;
	}
	if (softhca_is_capturing())
		softhca_capture_packet(dev, skb, SOFTHCA_PCAPNG_LRH, SOFTHCA_PCAPNG_OUTBOUND);
	rcu_read_lock();
	if (softhca_ib_is_multicast(dlid))
		loop_back_multicast(adapter, skb);
	if (softhca_ib_has_lid(&adapter->node, dlid))
		softhca_ib_adapter_receive(adapter, skb);
	else
		softhca_ib_egress(&adapter->port, skb);
	rcu_read_unlock();
}

static bool is_addressed_to(const struct softhca_ib_node *node, const struct softhca_lrh *lrh)
{
	const struct ib_grh *grh = softhca_lrh_grh(lrh);
	u16 dlid = be16_to_cpu(lrh->dlid);

	if (dlid == SOFTHCA_IB_PERMISSIVE)
		return softhca_lrh_is_management(lrh);
	if (softhca_ib_is_multicast(dlid))
		return grh;
	return softhca_ib_has_lid(node, dlid) && (!grh || softhca_ib_has_gid(node, &grh->dgid));
}

void softhca_ib_adapter_receive(struct softhca_ib_adapter *adapter, struct sk_buff *skb)
{
	const struct softhca_lrh *lrh = softhca_ib_lrh(skb);
	bool multicast = softhca_ib_is_multicast(be16_to_cpu(lrh->dlid));
	const struct ib_grh *grh = softhca_lrh_grh(lrh);
	bool intact = softhca_ib_crcs_match(lrh, skb->len);
	union ib_gid group;

	if (!intact || !is_addressed_to(&adapter->node, lrh)) {
		softhca_count(adapter->dev,
			      intact ? SOFTHCA_DROPPED_MALFORMED : SOFTHCA_ICRC_ERRORS);
		softhca_ib_discard(&adapter->port, skb, SOFTHCA_IB_RECEIVE_ERRORS);
		return;
	}
	if (multicast)
		group = grh->dgid;
	skb_trim(skb, skb->len - SOFTHCA_IB_CRC_BYTES);
	skb_pull(skb, softhca_ib_headers_size(grh));
	adapter->dev->transport->receive(adapter->dev, skb, multicast ? &group : NULL);
}

void softhca_ib_rx_info(const struct softhca_device *dev, const struct sk_buff *skb,
			struct softhca_rx_info *info)
{
	const struct softhca_ib_adapter *adapter = dev->link_state;
	const struct softhca_lrh *lrh = softhca_ib_lrh(skb);
	const struct ib_grh *grh = softhca_lrh_grh(lrh);
	u16 dlid = be16_to_cpu(lrh->dlid);

	*info = (struct softhca_rx_info) {
		.network_type = RDMA_NETWORK_IB,
		.sl = FIELD_GET(SOFTHCA_LRH_SL, lrh->sl_next),
		.slid = be16_to_cpu(lrh->slid),
	};
	if (dlid < SOFTHCA_IB_FIRST_MLID)
		info->path_bits = dlid & softhca_ib_path_mask(&adapter->node);
	if (!grh)
		return;
	info->wc_flags = IB_WC_GRH;
	info->header.ibgrh = *grh;
	info->sgid = grh->sgid;
	info->dgid = grh->dgid;
}
