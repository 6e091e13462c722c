/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_MAD_DIRECTED_H
#define SOFTHCA_LINK_IB_MAD_DIRECTED_H

#include "link/ib/node.h"

/* Where a switch sends an SMP: out of @port, or if that is 0, to @dlid by its table. */
struct softhca_ib_hop {
	u8 port;
	u16 dlid;
};

bool softhca_ib_switch_smp(struct softhca_ib_port *arrival, u16 slid, struct ib_smp *smp,
			   struct softhca_ib_hop *next);

#endif
