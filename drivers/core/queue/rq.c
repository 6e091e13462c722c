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

static void post(struct softhca_engine *engine, struct softhca_cq *cq, struct softhca_wc *wc)
{
	wc->qp = &engine->qp;
	wc->ib.qp = engine->qp.ibqp;
	wc->ib.port_num = SOFTHCA_PORT;
	trace_softhca_completion(wc);
	softhca_count(engine->qp.object.dev, wc->is_send ? SOFTHCA_SEND_CQES(wc->ib.status) :
							   SOFTHCA_RECV_CQES(wc->ib.status));
	if (!softhca_cq_post(cq, wc))
		softhca_engine_abort(engine, "its CQ has overflowed");
}

static void report_send(struct softhca_engine *engine, u64 cookie, enum ib_wr_opcode opcode,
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

	post(engine, engine->qp.send_cq, &wc);
}

static void update_streak(struct softhca_engine *engine, bool signalled)
{
	struct softhca_requester *requester = &engine->requester;
	u32 received = READ_ONCE(engine->responder.msn) + READ_ONCE(engine->responder.completed);
	int streak = requester->streak + (signalled ? -SOFTHCA_STREAK : 1);

	if (received != requester->streak_received)
		streak = 0;
	requester->streak_received = received;
	WRITE_ONCE(requester->streak, clamp(streak, 0, 2 * SOFTHCA_STREAK));
}

void softhca_complete_send(struct softhca_engine *engine, const struct softhca_send *wr)
{
	struct softhca_requester *requester = &engine->requester;

	update_streak(engine, wr->flags & IB_SEND_SIGNALED);
	softhca_count(engine->qp.object.dev, SOFTHCA_SENDS_DONE(completion_opcode(wr->opcode)));
	requester->last_failed = false;
	if (wr->flags & IB_SEND_SIGNALED)
		report_send(engine, wr->wqe.cookie, wr->opcode, wr->wqe.length, IB_WC_SUCCESS);
}

static const struct softhca_send *take_oldest_send(struct softhca_engine *engine)
{
	struct softhca_requester *requester = &engine->requester;

	if (requester->head == requester->tail && !softhca_fetch_send(engine))
		return NULL;
	return &softhca_slot(requester, requester->head++)->wr;
}

/* Complete the oldest send with @status, and flush those after it. */
void softhca_flush_sends(struct softhca_engine *engine, enum ib_wc_status status)
{
	const struct softhca_format *format = engine->qp.object.format;
	struct softhca_requester *requester = &engine->requester;
	u32 left = flush_limit(engine->qp.cap.max_send_wr) + requester->num_slots;
	const struct softhca_send *wr;

	lockdep_assert_held(&requester->lock);

	while (left && (wr = take_oldest_send(engine))) {
		bool implied = format->flush == SOFTHCA_FLUSH_BATCH && wr->continues_batch &&
			       requester->last_failed;
		enum ib_wr_opcode opcode = wr->opcode;
		u64 cookie = wr->wqe.cookie;

		/* The CQE comes last, or a request posted after its poll could get none. */
		while (--left && format->flush == SOFTHCA_FLUSH_QUEUE &&
		       take_oldest_send(engine))
			;
		if (!implied)
			report_send(engine, cookie, opcode, 0, status);
		requester->last_failed = true;
		status = IB_WC_WR_FLUSH_ERR;
	}

	requester->cursor = requester->head;
	requester->unacked_psn = requester->fresh_psn;
	requester->next_psn = requester->fresh_psn;
	requester->rnr_waiting = false;
}

void softhca_complete_recv(const struct softhca_scope *scope, struct softhca_wc *wc)
{
	struct softhca_responder *responder = &scope->engine->responder;

	wc->ib.wr_id = responder->recv.cookie;
	wc->srq = scope->srq;
	responder->has_recv = false;
	responder->completed++;
	if (wc->ib.status == IB_WC_SUCCESS && wc->ib.opcode == IB_WC_RECV)
		softhca_count(scope->engine->qp.object.dev, SOFTHCA_RECEIVED_SENDS);
	post(scope->engine, scope->cq, wc);
}

static void fail_recv(const struct softhca_scope *scope, enum ib_wc_status status)
{
	struct softhca_wc wc = { .ib.status = status, .ib.opcode = IB_WC_RECV };

	softhca_complete_recv(scope, &wc);
}

static void flush_own_receives(const struct softhca_scope *scope, enum ib_wc_status status)
{
	struct softhca_responder *responder = &scope->engine->responder;
	const struct softhca_qp *qp = &scope->engine->qp;
	u32 left = flush_limit(qp->cap.max_recv_wr);

	/* Pairs with a kernel consumer's post: we see the request, or it sees the state. */
	smp_mb();
	while (left && softhca_fetch_recv(scope)) {
		u64 cookie = responder->recv.cookie;

		do {
			responder->has_recv = false;
		} while (--left && qp->object.format->flush == SOFTHCA_FLUSH_QUEUE &&
			 softhca_fetch_recv(scope));
		responder->recv.cookie = cookie;
		fail_recv(scope, status);
		status = IB_WC_WR_FLUSH_ERR;
	}
}

/* Likewise for receives. An SRQ keeps those that this QP has not taken. */
void softhca_flush_receives(struct softhca_engine *engine, enum ib_wc_status status)
{
	struct softhca_responder *responder = &engine->responder;
	struct softhca_scope scope;

	lockdep_assert_held(&responder->lock);

	if ((responder->has_recv || softhca_qp_has_rq(&engine->qp)) &&
	    softhca_scope_open(&scope, engine, responder->recv_srqn)) {
		if (scope.srq)
			fail_recv(&scope, status);
		else
			flush_own_receives(&scope, status);
		softhca_scope_close(&scope);
	}
	responder->has_recv = false;
}

static void stop_responder(struct softhca_engine *engine, enum ib_wc_status status, bool newly)
{
	struct softhca_qp *qp = &engine->qp;

	softhca_flush_receives(engine, status);
	WRITE_ONCE(engine->responder.reply.active, false);
	if (newly && (qp->srq || qp->type == IB_QPT_XRC_TGT))
		softhca_object_raise(&qp->object, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* With both locks. Sends go first: some providers flush both queues on the first error. */
void softhca_enter_error(struct softhca_engine *engine, enum ib_wc_status send_status)
{
	enum ib_qp_state was = engine->qp.state;

	softhca_set_state(&engine->qp, IB_QPS_ERR);
	softhca_flush_sends(engine, send_status);
	stop_responder(engine, IB_WC_WR_FLUSH_ERR, was != IB_QPS_ERR);
}

/* The oldest send has failed. An unreliable QP goes on receiving, if its format can say so. */
void softhca_fail_requester(struct softhca_engine *engine, enum ib_wc_status status)
{
	struct softhca_qp *qp = &engine->qp;

	spin_lock(&engine->responder.lock);
	if (softhca_qp_is_reliable(qp) || qp->object.format->flush == SOFTHCA_FLUSH_QUEUE ||
	    qp->state == IB_QPS_ERR) {
		softhca_enter_error(engine, status);
	} else {
		softhca_set_state(qp, IB_QPS_SQE);
		softhca_flush_sends(engine, status);
	}
	spin_unlock(&engine->responder.lock);
}

/* The requester's lock comes before ours, so the sends are left to the next pass. */
void softhca_fail_responder(struct softhca_engine *engine, enum ib_wc_status recv_status)
{
	softhca_set_state(&engine->qp, IB_QPS_ERR);
	stop_responder(engine, recv_status, true);
	softhca_engine_schedule(engine, SOFTHCA_WAKE_ERROR);
}

void softhca_purge_completions(struct softhca_qp *qp)
{
	softhca_cq_purge(qp->send_cq, qp);
	if (qp->recv_cq != qp->send_cq)
		softhca_cq_purge(qp->recv_cq, qp);
}
