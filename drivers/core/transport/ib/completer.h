/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_COMPLETER_H
#define SOFTHCA_TRANSPORT_IB_COMPLETER_H

#include "transport/ib/qp.h"

void softhca_complete_acked(struct softhca_qp_priv *sqp);
void softhca_restart_ack_timer(struct softhca_qp_priv *sqp);
void softhca_packets_acked(struct softhca_qp_priv *sqp, u32 packets);
void softhca_rewind(struct softhca_qp_priv *sqp);
void softhca_handle_ack(struct softhca_qp_priv *sqp, u32 psn);
void softhca_handle_nak(struct softhca_qp_priv *sqp, u8 syndrome);
void softhca_handle_responses(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
void softhca_check_timers(struct softhca_qp_priv *sqp);
void softhca_arm_timers(struct softhca_qp_priv *sqp);

#endif
