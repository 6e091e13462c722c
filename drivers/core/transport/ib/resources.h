/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_RESOURCES_H
#define SOFTHCA_TRANSPORT_IB_RESOURCES_H

#include "transport/ib/qp.h"

int softhca_resources_init(struct softhca_qp_priv *sqp);
int softhca_resources_reserve(struct softhca_qp_priv *sqp, u32 reads);

#endif
