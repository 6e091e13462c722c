/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_RESPONDER_H
#define SOFTHCA_TRANSPORT_IB_RESPONDER_H

#include "transport/ib/qp.h"

void softhca_receive_unreliable(struct softhca_qp_priv *sqp, const struct sk_buff *skb);
void softhca_responder_run(struct softhca_qp_priv *sqp, struct softhca_pass *pass);

#endif
