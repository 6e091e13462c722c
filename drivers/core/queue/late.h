/* SPDX-License-Identifier: GPL-2.0 */
/* Running sends late, as a card does, so that a program that does not wait for them fails. */
#ifndef SOFTHCA_QUEUE_LATE_H
#define SOFTHCA_QUEUE_LATE_H

#include "queue/sq.h"

void softhca_late_init(struct softhca_qp_priv *sqp, enum softhca_strict strict);
void softhca_late_await(struct softhca_context *ctx);

/* The rest need the send queue's lock. */
void softhca_late_fetched(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request);
void softhca_late_pass(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
void softhca_late_start(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			struct softhca_send_wqe *request);
bool softhca_late_defers_report(struct softhca_qp_priv *sqp, const struct softhca_send *wr);
void softhca_late_cancel(struct softhca_qp_priv *sqp);
void softhca_late_abandon(struct softhca_qp_priv *sqp, const char *fate);

/* Whether the transport must wait before it starts the request at sq.sending. */
static inline bool softhca_late_holds_next(const struct softhca_qp_priv *sqp)
{
	return unlikely(sqp->late.holding) && (s32)(sqp->sq.sending - sqp->late.first_held) >= 0;
}

#endif
