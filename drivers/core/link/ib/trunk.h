/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_TRUNK_H
#define SOFTHCA_LINK_IB_TRUNK_H

#include "link/ib/switch.h"

void softhca_ib_trunks_start(struct softhca_ib_switch *sw);
void softhca_ib_trunks_stop(struct softhca_ib_switch *sw);
void softhca_ib_trunks_keepalive(struct softhca_ib_switch *sw);
bool softhca_ib_is_trunk(const struct softhca_ib_port *port);
void softhca_ib_trunk_went_down(struct softhca_ib_port *port);
void softhca_ib_trunk_send(struct softhca_ib_port *port, struct sk_buff *skb);

#endif
