/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_DOORBELL_STREAM_H
#define SOFTHCA_DOORBELL_STREAM_H

#include "doorbell/area.h"
#include "queue/sq.h"

void softhca_stream_trapped(struct softhca_doorbells *area, const struct softhca_qp_priv *sqp);
bool softhca_stream_is_due(struct softhca_doorbells *area);
bool softhca_stream_may_be_polled(struct softhca_doorbells *area);

/* These are for the poller. */
void softhca_stream_polled(struct softhca_doorbells *area, const struct softhca_qp_priv *sqp,
			   u32 requests);
bool softhca_stream_goes_on(struct softhca_doorbells *area, ktime_t now);

#endif
