/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_REQUESTER_H
#define SOFTHCA_TRANSPORT_IB_REQUESTER_H

#include "transport/ib/qp.h"

void softhca_requester_run(struct softhca_qp_priv *sqp, struct softhca_pass *pass);

#endif
