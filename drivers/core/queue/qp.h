/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every transport shares of a QP: its state, its attributes and its two work queues.
 *
 * The send queue's lock comes before a receive queue's, of this QP or of its peer on the direct
 * path but never both. Documentation/internals.md has the whole order.
 */
#ifndef SOFTHCA_QUEUE_QP_H
#define SOFTHCA_QUEUE_QP_H

#include <linux/kfifo.h>

#include "base/log.h"
#include "base/trace.h"
#include "mem/copy.h"
#include "queue/transport.h"

struct softhca_sq {
	spinlock_t lock;		/* all below, the format's send queue, and the requester */
	struct softhca_send_wqe **requests;	/* by the low bits of their positions */
	struct softhca_slot *newest;
	struct mem_cgroup *payer;	/* for more slots */
	u32 slot_size;			/* of a struct softhca_send_wqe and its data */
	u32 num_slots;			/* the most that it may have */
	u32 allocated;
	struct softhca_page_fault fault;
	/* RESET clears the fields below. The three counts of WQEs run freely. */
	u32 completed;
	u32 sending;			/* the position of the WQE that the transport is sending */
	u32 fetched;
	u32 unreported;			/* those that have completed, and await their CQEs */
	bool draining;
	bool sqd_notify;
	bool last_failed;
	u8 unsignaled_run;		/* see softhca_is_streaming() */
	u32 received_before;		/* the messages received up to the last send */
};

struct softhca_rq {
	spinlock_t lock;		/* all below, the format's, the responder and qp.state */
	struct ib_sge *sge;
	u32 max_sge;
	struct softhca_lookahead *lookahead;	/* under strict=on */
	struct softhca_page_fault *fault;	/* the next, or that of a DCT's connection */
	struct softhca_page_fault own_fault;
	/* RESET clears the fields below. */
	u32 completed;
	/* A DCT has these for each of its connections. */
	struct_group_tagged(softhca_rq_progress, progress,
		u32 msn;		/* the MSN: how many requests have been carried out */
		bool has_wqe;		/* a receive has been fetched, and has not completed */
		u32 srqn;		/* where that came from */
		struct softhca_wqe wqe;
		/* The part of that receive which is being paged in. */
		u32 paging_offset;
		u32 paging_length;
	);
	/* In ERR: when the QP last had work, and when it next looks for receives to flush. */
	ktime_t idle_since;
	ktime_t next_flush;
};

/* The hold that makes sends late. From holding on, it is under the send queue's lock. */
struct softhca_late {
	struct hrtimer timer;
	int tick;			/* what the timer has found, until a pass takes it */
	pid_t poster;			/* the thread that last rang or modified the QP */
	unsigned long poster_ip;	/* where in its program that was last seen */
	bool holding;
	u32 first_held;			/* a position in the send queue */
	u32 period_ns;
	int owed;			/* before the hold ends */
	ktime_t tick_at;		/* while a worker watches the clock for the timer, or 0 */
	ktime_t held_since;
	ktime_t last_fetch;
	u32 last_fetch_pass;		/* the QP's busy_passes at that time */
	ktime_t hot_since;
	ktime_t report_at;
};

/* A transport's own state follows this. */
struct softhca_qp_priv {
	struct softhca_qp qp;
	struct ib_qp *ibqp;
	struct ib_xrcd *xrcd;
	const struct softhca_transport_ops *transport;
	bool ignores_own_multicast;
	struct mutex modify_lock;	/* one modify_qp at a time */
	/* The attributes and both flags are written under the locks of both queues. */
	struct ib_qp_attr attrs;
	bool stopped;
	bool orphaned;
	struct softhca_sq sq;
	struct softhca_rq rq;

	bool runs_late;			/* strict is not off for it */
	struct softhca_late late;
	struct softhca_audit *audit;	/* under strict=on */
	/* What the log has been told since RESET, as bits by counter and by rule. */
	unsigned long logged_events;
	unsigned long logged_rules;
	bool logged_flush;
	bool owner_failed_it;

	struct softhca_job job;
	u32 busy_passes;		/* those that found work */
	bool abort_requested;
	/* Send doorbells wait here for the next pass, so that none waits for the present one. */
	spinlock_t db_lock;		/* the writers; the reader has the send queue's lock */
	DECLARE_KFIFO_PTR(db_fifo, u64);	/* if the format needs their values */
};

static inline bool softhca_qp_is_management(const struct softhca_qp *qp)
{
	return qp->type == IB_QPT_SMI || qp->type == IB_QPT_GSI;
}

static inline bool softhca_qp_is_datagram(const struct softhca_qp *qp)
{
	return qp->type == IB_QPT_UD || softhca_qp_is_management(qp);
}

static inline bool softhca_qp_is_reliable(const struct softhca_qp *qp)
{
	return qp->type != IB_QPT_UC && !softhca_qp_is_datagram(qp);
}

static inline bool softhca_qp_receives(const struct softhca_qp *qp)
{
	enum ib_qp_state state = READ_ONCE(qp->state);

	return state >= IB_QPS_RTR && state != IB_QPS_ERR;
}

static inline struct softhca_qp_priv *softhca_qp_get(struct softhca_device *dev, u32 qpn)
{
	struct softhca_object *object = softhca_object_get(&dev->qps, qpn);

	return object ? container_of(object, struct softhca_qp_priv, qp.object) : NULL;
}

static inline void softhca_qp_put(struct softhca_qp_priv *sqp)
{
	softhca_object_put(&sqp->qp.object);
}

/* Return: NULL unless the QP is one of @ctx. */
static inline struct softhca_qp_priv *softhca_context_get_qp(struct softhca_context *ctx, u32 qpn)
{
	struct softhca_qp_priv *sqp = softhca_qp_get(ctx->object.dev, qpn);

	if (!sqp || sqp->qp.object.ctx == ctx)
		return sqp;
	softhca_qp_put(sqp);
	return NULL;
}

/* Return: the status that fault injection gives the request which @qp is starting. */
static inline enum ib_wc_status softhca_fault_in_qp(const struct softhca_qp *qp)
{
	struct softhca_device *dev = qp->object.dev;
	enum ib_wc_status status = unlikely(READ_ONCE(dev->faults.qp_status)) ?
				   softhca_fault_take(dev, qp->object.id) : IB_WC_SUCCESS;

	if (status != IB_WC_SUCCESS)
		softhca_count(dev, SOFTHCA_INJECTED_QP_FAILURES);
	return status;
}

/* This is more than a ring can hold, so a process that keeps refilling one gets no more. */
static inline u32 softhca_flush_limit(u32 depth)
{
	return 2 * depth + 1;
}

int softhca_qp_init(struct softhca_qp_priv *sqp);
void softhca_qp_stop(struct softhca_qp_priv *sqp);
void softhca_qp_lock(struct softhca_qp_priv *sqp);
void softhca_qp_unlock(struct softhca_qp_priv *sqp);
void softhca_visit_qps(struct softhca_device *dev, void (*visit)(struct softhca_qp_priv *sqp));
void softhca_qp_set_state(struct softhca_qp_priv *sqp, enum ib_qp_state state);
void softhca_enter_error(struct softhca_qp_priv *sqp, enum ib_wc_status send_status);
void softhca_fail_requester(struct softhca_qp_priv *sqp, enum ib_wc_status status);
void softhca_fail_responder(struct softhca_qp_priv *sqp, enum ib_wc_status recv_status);
void softhca_qp_abort(struct softhca_qp_priv *sqp, const char *reason);

#endif
