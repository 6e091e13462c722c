/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_QUEUE_CQ_H
#define SOFTHCA_QUEUE_CQ_H

#include "queue/qp.h"

struct softhca_cq_priv {
	struct softhca_cq cq;
	struct ib_cq *ibcq;
	struct softhca_job notifier;
	struct mutex resize_lock;	/* next_ring and next_entries */
	bool ignores_overrun;
	atomic_t promised;		/* to signalled sends of audited QPs */
	spinlock_t lock;		/* the format's state and all below */
	bool overflowed;
	u64 notify_pending;		/* the CQEs written since the last event */
	bool solicited_pending;		/* one of those is solicited, or an error */
	struct {
		u16 count;
		u16 period_us;
		ktime_t deadline;	/* of the event that is being held back, or 0 */
		struct hrtimer timer;
	} moderation;
};

#define to_scq(queue)	container_of(queue, struct softhca_cq_priv, cq)

void softhca_cq_post(struct softhca_qp_priv *sqp, struct softhca_cq *cq, struct softhca_wc *wc);
void softhca_cq_doorbell(struct softhca_cq *cq, const u64 *value);
void softhca_cq_purge(const struct softhca_qp *qp);
void softhca_cq_silence(struct softhca_cq *cq);
void softhca_cq_init(struct softhca_cq *cq);

#endif
