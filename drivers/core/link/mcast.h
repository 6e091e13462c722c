/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_MCAST_H
#define SOFTHCA_LINK_MCAST_H

#include "base/device.h"

bool softhca_mcast_is_joined(struct softhca_device *dev, const union ib_gid *group);
void softhca_mcast_deliver(struct softhca_device *dev, const union ib_gid *group,
			   struct sk_buff *skb,
			   void (*deliver)(struct softhca_device *, u32 qpn, struct sk_buff *));
int softhca_mcast_add(struct softhca_device *dev, const union ib_gid *group, u32 qpn);
int softhca_mcast_remove(struct softhca_device *dev, const union ib_gid *group, u32 qpn);

#endif
