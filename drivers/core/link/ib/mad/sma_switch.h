/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_MAD_SMA_SWITCH_H
#define SOFTHCA_LINK_IB_MAD_SMA_SWITCH_H

#include "link/ib/node.h"

/* Each returns a MAD status, and leaves the attribute's present value in the MAD. */
u16 softhca_ib_switch_info(struct softhca_ib_node *node, struct ib_smp *smp);
u16 softhca_ib_unicast_table(struct softhca_ib_tables *tables, struct ib_smp *smp);
u16 softhca_ib_multicast_table(struct softhca_ib_tables *tables, struct ib_smp *smp);

#endif
