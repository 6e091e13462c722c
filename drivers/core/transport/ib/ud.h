/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_UD_H
#define SOFTHCA_TRANSPORT_IB_UD_H

#include "transport/ib/qp.h"

bool softhca_send_datagram(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			   struct softhca_send *wr);
void softhca_receive_datagram(struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
			      const struct softhca_sgl *payload, struct softhca_rx_info *info);

#endif
