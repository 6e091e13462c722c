/* SPDX-License-Identifier: GPL-2.0 */
/* What strict=on checks of each send request, from its fetch to its CQE. */
#ifndef SOFTHCA_QUEUE_AUDIT_H
#define SOFTHCA_QUEUE_AUDIT_H

#include "mem/claim.h"
#include "queue/sq.h"

/* It is under the send queue's lock. */
struct softhca_audit {
	struct rnd_state random;
	u32 unsignalled;		/* requests since the last signalled one */
	u32 fenced_until;		/* the newest request when a fenced one last started */
	u32 max_sge;
	struct softhca_claim claims[];	/* so many for each slot of the send queue */
};

int softhca_audit_init(struct softhca_qp_priv *sqp);
void softhca_audit_reset(struct softhca_qp_priv *sqp);
void softhca_audit_free(struct softhca_qp_priv *sqp);

void softhca_audit_fetched(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request);
void softhca_audit_start(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request);
void __softhca_audit_retire(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request);

/* The device has finished with @request, for better or worse. */
static inline void softhca_audit_retire(struct softhca_qp_priv *sqp,
					struct softhca_send_wqe *request)
{
	if (unlikely(request->audited))
		__softhca_audit_retire(sqp, request);
}

/* How much of a pass's budget it takes to make or to check the claims of @wqe. */
static inline u32 softhca_audit_cost(const struct softhca_wqe *wqe)
{
	return clamp_t(u64, wqe->length, SOFTHCA_STEP_BYTES / 4, SOFTHCA_SEND_CLAIM_BYTES);
}

static inline u32 softhca_audit_random(struct softhca_qp_priv *sqp, u32 bound)
{
	return reciprocal_scale(prandom_u32_state(&sqp->audit->random), bound);
}

#endif
