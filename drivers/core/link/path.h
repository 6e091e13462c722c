/* SPDX-License-Identifier: GPL-2.0 */
/* What lies between two netdevs of this machine. An answer holds only for the moment. */
#ifndef SOFTHCA_LINK_PATH_H
#define SOFTHCA_LINK_PATH_H

#include <linux/netdevice.h>

/* With this alias, a bridge lets the direct path cross it. */
#define SOFTHCA_SWITCH_ALIAS	"softhca-direct"

/* All are called under RCU, or with softirqs off. */
bool softhca_route_is_on_link(const struct dst_entry *dst, const struct net_device *netdev);
bool softhca_netdev_is_plain(struct net_device *netdev);
bool softhca_path_is_plain(struct net_device *from, struct net_device *to);
bool softhca_path_is_clear(struct net_device *from, struct net_device *to);

#endif
