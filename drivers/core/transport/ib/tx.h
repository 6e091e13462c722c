/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_TX_H
#define SOFTHCA_TRANSPORT_IB_TX_H

#include "transport/ib/qp.h"

void softhca_mark_order(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
bool softhca_must_pause(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
int softhca_tx_packet(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		      const struct softhca_packet *packet, const struct softhca_sgl *payload);

#endif
