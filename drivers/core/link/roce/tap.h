/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_ROCE_TAP_H
#define SOFTHCA_LINK_ROCE_TAP_H

#include "link/roce/port.h"

/* The other functions are worth calling only if this is true. */
static inline bool softhca_roce_has_packet_sockets(const struct net_device *netdev)
{
	return unlikely(!hlist_empty(&dev_net(netdev)->packet.sklist));
}

bool softhca_roce_is_tapped(const struct softhca_device *dev, const struct softhca_route *route);
void softhca_roce_show_to_taps(const struct softhca_device *dev, const struct sk_buff *skb);

#endif
