/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_ROCE_RX_H
#define SOFTHCA_LINK_ROCE_RX_H

#include "link/roce/port.h"

int softhca_roce_hook(struct net *net);
void softhca_roce_unhook(struct net *net);
void softhca_roce_set_tap(struct softhca_roce_port *port, bool wanted);
bool softhca_roce_input(struct sk_buff *skb, int ifindex, bool from_wire);
bool softhca_roce_crc_ok(const struct sk_buff *skb);
void softhca_roce_rx_info(const struct softhca_device *dev, const struct sk_buff *skb,
			  struct softhca_rx_info *info);

#endif
