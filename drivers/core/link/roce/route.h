/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_ROCE_ROUTE_H
#define SOFTHCA_LINK_ROCE_ROUTE_H

#include "link/roce/port.h"

int softhca_roce_resolve(struct softhca_device *dev, struct softhca_route *route);
bool softhca_roce_is_on_link(const struct dst_entry *dst, const struct net_device *netdev);
struct softhca_device *softhca_roce_direct_peer(struct softhca_device *dev,
						struct softhca_route *route);

#endif
