/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_MAD_PMA_H
#define SOFTHCA_LINK_IB_MAD_PMA_H

#include "link/ib/node.h"

/* Return: a MAD status. The attribute's present value is left in the MAD. */
u16 softhca_ib_pma(struct softhca_ib_node *node, struct ib_mad *mad);

#endif
