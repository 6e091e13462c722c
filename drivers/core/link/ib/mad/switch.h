/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_MAD_SWITCH_H
#define SOFTHCA_LINK_IB_MAD_SWITCH_H

#include "link/ib/switch.h"

void softhca_ib_switch_receive(struct softhca_ib_port *arrival, struct sk_buff *skb);
void softhca_ib_send_trap(struct softhca_ib_switch *sw, struct softhca_ib_node *node);

#endif
