/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_ROCE_TX_H
#define SOFTHCA_LINK_ROCE_TX_H

#include "link/roce/port.h"

struct sk_buff *softhca_roce_alloc_skb(const struct softhca_route *route, u32 src_qpn, u32 dest_qpn,
				       size_t size);
void softhca_roce_set_crc(struct sk_buff *skb);
void softhca_roce_transmit(struct softhca_device *dev, struct sk_buff *skb);

#endif
