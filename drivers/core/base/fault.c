// SPDX-License-Identifier: GPL-2.0
/* Failing a verb, a work request or the whole device on demand. */
#include "queue/qp.h"

/* Return: the errno that this call must fail with, or 0. */
int softhca_fault_in_verb(struct ib_device *ibdev, enum softhca_verb verb)
{
	struct softhca_device *dev = to_sdev(ibdev);
	struct softhca_faults *faults = &dev->faults;
	unsigned long flags;
	int err = 0;

	if (likely(READ_ONCE(faults->verb) != verb))
		return 0;
	spin_lock_irqsave(&faults->lock, flags);
	if (faults->verb == verb && !--faults->verb_countdown) {
		WRITE_ONCE(faults->verb, SOFTHCA_VERB_NONE);
		softhca_count(dev, SOFTHCA_INJECTED_VERB_FAILURES);
		err = -faults->verb_errno;
	}
	spin_unlock_irqrestore(&faults->lock, flags);
	return err;
}

enum ib_wc_status __softhca_fault_in_qp(struct softhca_device *dev, u32 qpn)
{
	struct softhca_faults *faults = &dev->faults;
	enum ib_wc_status status = IB_WC_SUCCESS;
	unsigned long flags;

	spin_lock_irqsave(&faults->lock, flags);
	if (faults->qpn == qpn) {
		status = faults->qp_status;
		WRITE_ONCE(faults->qp_status, IB_WC_SUCCESS);
	}
	spin_unlock_irqrestore(&faults->lock, flags);
	if (status != IB_WC_SUCCESS) {
		softhca_count(dev, SOFTHCA_INJECTED_QP_FAILURES);
		trace_softhca_error(dev, qpn, "injected through fail_qp");
	}
	return status;
}

/* The QP is going, and another may get its number. */
void softhca_fault_forget_qp(struct softhca_device *dev, u32 qpn)
{
	struct softhca_faults *faults = &dev->faults;

	spin_lock_irq(&faults->lock);
	if (faults->qpn == qpn)
		WRITE_ONCE(faults->qp_status, IB_WC_SUCCESS);
	spin_unlock_irq(&faults->lock);
}

static void softhca_fail_engine(struct softhca_qp_priv *sqp)
{
	/* The RDMA core never revives a management QP, and without one nobody could reconnect. */
	if (sqp->qp.state == IB_QPS_RESET || softhca_qp_is_management(&sqp->qp))
		return;
	softhca_trace_error(&sqp->qp, "injected through fatal");
	softhca_enter_error(sqp, IB_WC_WR_FLUSH_ERR);
	/* A pass starts watching for receives that are posted from now on. */
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_ERROR);
}

void softhca_fault_fatal(struct softhca_device *dev)
{
	softhca_count(dev, SOFTHCA_INJECTED_FATAL_EVENTS);
	softhca_visit_qps(dev, softhca_fail_engine);
	/* Last, so that the QPs which a program makes in answer are spared. */
	softhca_device_event(dev, IB_EVENT_DEVICE_FATAL);
}
