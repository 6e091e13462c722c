/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_MAD_SMA_PORT_H
#define SOFTHCA_LINK_IB_MAD_SMA_PORT_H

#include "link/ib/node.h"

/* Return: a MAD status. The attribute's present value is left in the MAD. */
u16 softhca_ib_port_info(struct softhca_ib_port *arrival, struct ib_smp *smp);

#endif
