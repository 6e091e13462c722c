/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_RESPONDER_H
#define SOFTHCA_TRANSPORT_IB_RESPONDER_H

#include "transport/ib/qp.h"

void softhca_send_response(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u8 operation,
			   u32 psn, u8 syndrome);
void softhca_send_due_ack(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
void softhca_send_nak(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u32 psn, u8 syndrome);
void softhca_receive_unreliable(struct softhca_qp_priv *sqp, const struct sk_buff *skb);
void softhca_responder_run(struct softhca_qp_priv *sqp, struct softhca_pass *pass);

#endif
