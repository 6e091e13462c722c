/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_QUEUE_SCHEDULE_H
#define SOFTHCA_QUEUE_SCHEDULE_H

#include "queue/qp.h"

/* Why a QP may have work. Up to SOFTHCA_WAKE_SYNC, the caller is a task with no lock. */
enum softhca_wake_reason {
	SOFTHCA_WAKE_DOORBELL,		/* a trapped store has named it */
	SOFTHCA_WAKE_POLLED_DOORBELL,	/* the poller has found a store that names it */
	SOFTHCA_WAKE_SWEEP,		/* the poller cannot tell whether one has */
	SOFTHCA_WAKE_VERB,		/* its state has been modified */
	SOFTHCA_WAKE_SYNC,		/* a verb is about to act, and waits for a whole pass */
	SOFTHCA_WAKE_KERNEL_POST,
	SOFTHCA_WAKE_UNBLOCKED,		/* what its transport has waited for is over */
	SOFTHCA_WAKE_PACKET,
	SOFTHCA_WAKE_TIMEOUT,
	SOFTHCA_WAKE_ERROR,
};

bool softhca_qp_pass(struct softhca_job *job);
void softhca_qp_schedule(struct softhca_qp_priv *sqp, enum softhca_wake_reason reason);

#endif
