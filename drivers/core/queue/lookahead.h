/* SPDX-License-Identifier: GPL-2.0 */
/* Under strict=on, receives are fetched ahead of their messages, so that they can be claimed. */
#ifndef SOFTHCA_QUEUE_LOOKAHEAD_H
#define SOFTHCA_QUEUE_LOOKAHEAD_H

#include "queue/rq.h"

struct softhca_lookahead *softhca_lookahead_alloc(u32 max_wr, u32 max_sge);

/* These need the lock of the queue that has the lookahead, which may be NULL for the first two. */
void softhca_lookahead_clear(struct softhca_lookahead *lookahead);
u32 softhca_lookahead_count(const struct softhca_lookahead *lookahead);
bool softhca_lookahead_take(struct softhca_lookahead *lookahead, const struct softhca_rx_target *rx,
			    struct softhca_wqe *wqe);

/* These need the QP's receive queue's lock. */
bool softhca_look_ahead(struct softhca_qp_priv *sqp);
void softhca_audit_early_receives(struct softhca_qp_priv *sqp);

bool softhca_watcher_pass(struct softhca_job *job);

#endif
