/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_FORWARD_H
#define SOFTHCA_LINK_IB_FORWARD_H

#include "link/ib/switch.h"

void softhca_ib_egress(struct softhca_ib_port *port, struct sk_buff *skb);
void softhca_ib_ingress(struct softhca_ib_port *port, struct sk_buff *skb);
struct softhca_ib_adapter *softhca_ib_reach(struct softhca_ib_adapter *from, u16 dlid);
void softhca_ib_count_direct(struct softhca_device *from, struct softhca_device *to, u32 packets,
			     u32 bytes);

#endif
