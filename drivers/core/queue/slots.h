/* SPDX-License-Identifier: GPL-2.0 */
/* The room for a send queue's copies of its requests. */
#ifndef SOFTHCA_QUEUE_SLOTS_H
#define SOFTHCA_QUEUE_SLOTS_H

#include "queue/sq.h"

/* A queue's slots form a circle, in the order in which they are filled. None ever moves. */
struct softhca_slot {
	struct softhca_slot *next;
	struct softhca_send_wqe request __aligned(sizeof(u64));
};

int softhca_slots_init(struct softhca_qp_priv *sqp, enum softhca_strict strict);
void softhca_slots_free(struct softhca_qp_priv *sqp);
bool softhca_slots_grow(struct softhca_qp_priv *sqp);

/* Return: the slot for the next request, or NULL until an earlier one has completed. */
static inline struct softhca_slot *softhca_next_slot(struct softhca_qp_priv *sqp)
{
	struct softhca_sq *sq = &sqp->sq;

	if (sq->fetched - sq->completed + sq->unreported == sq->allocated &&
	    !softhca_slots_grow(sqp))
		return NULL;
	return sq->newest->next;
}

#endif
