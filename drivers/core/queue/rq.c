// SPDX-License-Identifier: GPL-2.0
/* Completions, and the flushing that follows an error. */
#include "queue/qp.h"

/* More than a ring can honestly hold: a process that keeps refilling one gets no more. */
static u32 flush_limit(u32 depth)
{
	return 2 * depth + 1;
}

static enum ib_wc_opcode completion_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return IB_WC_RDMA_WRITE;
	case IB_WR_RDMA_READ:
		return IB_WC_RDMA_READ;
	case IB_WR_ATOMIC_CMP_AND_SWP:
		return IB_WC_COMP_SWAP;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return IB_WC_FETCH_ADD;
	case IB_WR_BIND_MW:
		return IB_WC_BIND_MW;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	case IB_WR_REG_MR:
		return IB_WC_REG_MR;
	default:
		return IB_WC_SEND;
	}
}

static void post_cqe(struct softhca_qp_priv *sqp, struct softhca_cq *cq, struct softhca_wc *wc)
{
	wc->qp = &sqp->qp;
	wc->ib.qp = sqp->qp.ibqp;
	wc->ib.port_num = SOFTHCA_PORT;
	trace_softhca_completion(wc);
	softhca_count(sqp->qp.object.dev, wc->is_send ? SOFTHCA_SEND_CQES(wc->ib.status) :
							   SOFTHCA_RECV_CQES(wc->ib.status));
	if (!softhca_cq_post(cq, wc))
		softhca_qp_abort(sqp, "its CQ has overflowed");
}

static void report_send(struct softhca_qp_priv *sqp, u64 cookie, enum ib_wr_opcode opcode,
			u32 length, enum ib_wc_status status)
{
	struct softhca_wc wc = {
		.ib.wr_id = cookie,
		.ib.status = status,
		.ib.opcode = completion_opcode(opcode),
		.ib.byte_len = length,
		.is_send = true,
		.send_opcode = opcode,
	};

	post_cqe(sqp, sqp->qp.send_cq, &wc);
}

static void update_unsignaled_run(struct softhca_qp_priv *sqp, bool signalled)
{
	struct softhca_requester *requester = &sqp->requester;
	u32 received = READ_ONCE(sqp->responder.msn) + READ_ONCE(sqp->responder.completed);
	int unsignaled_run = requester->unsignaled_run + (signalled ? -SOFTHCA_STREAM_RUN : 1);

	if (received != requester->received_before)
		unsignaled_run = 0;
	requester->received_before = received;
	WRITE_ONCE(requester->unsignaled_run, clamp(unsignaled_run, 0, 2 * SOFTHCA_STREAM_RUN));
}

void softhca_complete_send(struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	struct softhca_requester *requester = &sqp->requester;

	update_unsignaled_run(sqp, wr->flags & IB_SEND_SIGNALED);
	softhca_count(sqp->qp.object.dev, SOFTHCA_SENDS_DONE(completion_opcode(wr->opcode)));
	requester->last_failed = false;
	if (wr->flags & IB_SEND_SIGNALED)
		report_send(sqp, wr->wqe.cookie, wr->opcode, wr->wqe.length, IB_WC_SUCCESS);
}

static const struct softhca_send *take_oldest_send(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &sqp->requester;

	if (requester->head == requester->tail && !softhca_fetch_send(sqp))
		return NULL;
	return &softhca_sq_wqe(requester, requester->head++)->wr;
}

/* Complete the oldest send with @status, and flush those after it. */
void softhca_flush_sends(struct softhca_qp_priv *sqp, enum ib_wc_status status)
{
	const struct softhca_format *format = sqp->qp.object.format;
	struct softhca_requester *requester = &sqp->requester;
	u32 left = flush_limit(sqp->qp.cap.max_send_wr) + requester->num_slots;
	const struct softhca_send *wr;

	lockdep_assert_held(&requester->lock);

	while (left && (wr = take_oldest_send(sqp))) {
		bool implied = format->flush == SOFTHCA_FLUSH_BATCH && wr->continues_batch &&
			       requester->last_failed;
		enum ib_wr_opcode opcode = wr->opcode;
		u64 cookie = wr->wqe.cookie;

		/* The CQE comes last, or a request posted after its poll could get none. */
		while (--left && format->flush == SOFTHCA_FLUSH_QUEUE &&
		       take_oldest_send(sqp))
			;
		if (!implied)
			report_send(sqp, cookie, opcode, 0, status);
		requester->last_failed = true;
		status = IB_WC_WR_FLUSH_ERR;
	}

	requester->cursor = requester->head;
	requester->unacked_psn = requester->high_psn;
	requester->next_psn = requester->high_psn;
	requester->rnr_waiting = false;
}

void softhca_complete_recv(const struct softhca_rx_target *rx, struct softhca_wc *wc)
{
	struct softhca_responder *responder = &rx->sqp->responder;

	wc->ib.wr_id = responder->recv.cookie;
	wc->srq = rx->srq;
	responder->has_recv = false;
	responder->completed++;
	if (wc->ib.status == IB_WC_SUCCESS && wc->ib.opcode == IB_WC_RECV)
		softhca_count(rx->sqp->qp.object.dev, SOFTHCA_RECEIVED_SENDS);
	post_cqe(rx->sqp, rx->cq, wc);
}

static void fail_recv(const struct softhca_rx_target *rx, enum ib_wc_status status)
{
	struct softhca_wc wc = { .ib.status = status, .ib.opcode = IB_WC_RECV };

	softhca_complete_recv(rx, &wc);
}

static void flush_own_receives(const struct softhca_rx_target *rx, enum ib_wc_status status)
{
	struct softhca_responder *responder = &rx->sqp->responder;
	const struct softhca_qp *qp = &rx->sqp->qp;
	u32 left = flush_limit(qp->cap.max_recv_wr);

	/* Pairs with a kernel consumer's post: we see the request, or it sees the state. */
	smp_mb();
	while (left && softhca_fetch_recv(rx)) {
		u64 cookie = responder->recv.cookie;

		do {
			responder->has_recv = false;
		} while (--left && qp->object.format->flush == SOFTHCA_FLUSH_QUEUE &&
			 softhca_fetch_recv(rx));
		responder->recv.cookie = cookie;
		fail_recv(rx, status);
		status = IB_WC_WR_FLUSH_ERR;
	}
}

/* Likewise for receives. An SRQ keeps those that this QP has not taken. */
void softhca_flush_receives(struct softhca_qp_priv *sqp, enum ib_wc_status status)
{
	struct softhca_responder *responder = &sqp->responder;
	struct softhca_rx_target rx;

	lockdep_assert_held(&responder->lock);

	if ((responder->has_recv || softhca_qp_has_rq(&sqp->qp)) &&
	    softhca_rx_target_get(&rx, sqp, responder->recv_srqn)) {
		if (rx.srq)
			fail_recv(&rx, status);
		else
			flush_own_receives(&rx, status);
		softhca_rx_target_put(&rx);
	}
	responder->has_recv = false;
}

static void stop_responder(struct softhca_qp_priv *sqp, enum ib_wc_status status, bool newly)
{
	struct softhca_qp *qp = &sqp->qp;

	softhca_flush_receives(sqp, status);
	WRITE_ONCE(sqp->responder.read_resp.active, false);
	if (newly && (qp->srq || qp->type == IB_QPT_XRC_TGT))
		softhca_object_event(&qp->object, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* With both locks. Sends go first: some providers flush both queues on the first error. */
void softhca_enter_error(struct softhca_qp_priv *sqp, enum ib_wc_status send_status)
{
	enum ib_qp_state was = sqp->qp.state;

	softhca_qp_set_state(&sqp->qp, IB_QPS_ERR);
	softhca_flush_sends(sqp, send_status);
	stop_responder(sqp, IB_WC_WR_FLUSH_ERR, was != IB_QPS_ERR);
}

/* The oldest send has failed. An unreliable QP goes on receiving, if its format can say so. */
void softhca_fail_requester(struct softhca_qp_priv *sqp, enum ib_wc_status status)
{
	struct softhca_qp *qp = &sqp->qp;

	spin_lock(&sqp->responder.lock);
	if (softhca_qp_is_reliable(qp) || qp->object.format->flush == SOFTHCA_FLUSH_QUEUE ||
	    qp->state == IB_QPS_ERR) {
		softhca_enter_error(sqp, status);
	} else {
		softhca_qp_set_state(qp, IB_QPS_SQE);
		softhca_flush_sends(sqp, status);
	}
	spin_unlock(&sqp->responder.lock);
}

/* The requester's lock comes before ours, so the sends are left to the next pass. */
void softhca_fail_responder(struct softhca_qp_priv *sqp, enum ib_wc_status recv_status)
{
	softhca_qp_set_state(&sqp->qp, IB_QPS_ERR);
	stop_responder(sqp, recv_status, true);
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_ERROR);
}

void softhca_purge_completions(struct softhca_qp *qp)
{
	softhca_cq_purge(qp->send_cq, qp);
	if (qp->recv_cq != qp->send_cq)
		softhca_cq_purge(qp->recv_cq, qp);
}
