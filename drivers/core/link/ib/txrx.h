/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_TXRX_H
#define SOFTHCA_LINK_IB_TXRX_H

#include "link/ib/switch.h"

int softhca_ib_resolve(struct softhca_device *dev, struct softhca_route *route);
struct sk_buff *softhca_ib_alloc_skb(const struct softhca_route *route, u32 src_qpn, u32 dest_qpn,
				     size_t size);
void softhca_ib_set_crc(struct sk_buff *skb);
void softhca_ib_transmit(struct softhca_device *dev, struct sk_buff *skb);
void softhca_ib_adapter_receive(struct softhca_ib_adapter *adapter, struct sk_buff *skb);
void softhca_ib_rx_info(const struct softhca_device *dev, const struct sk_buff *skb,
			struct softhca_rx_info *info);

#endif
