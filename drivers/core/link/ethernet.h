/* SPDX-License-Identifier: GPL-2.0 */
/* What the link layers on Ethernet share: a port that follows its netdev. */
#ifndef SOFTHCA_LINK_ETHERNET_H
#define SOFTHCA_LINK_ETHERNET_H

#include "link/link.h"

void softhca_ethernet_follow(struct softhca_device *dev, enum ib_mtu mtu);
bool softhca_ethernet_has_rival(struct net_device *netdev);
void softhca_ethernet_query_port(struct softhca_device *dev, struct ib_port_attr *attr);
struct net_device *softhca_ethernet_get_netdev(struct ib_device *ibdev, u32 port);

#endif
