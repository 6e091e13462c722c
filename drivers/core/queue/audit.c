// SPDX-License-Identifier: GPL-2.0
/*
 * A request's buffers are claimed when it is fetched, and checked when it is started. A change
 * after that is not reported: a program that has seen the peer's reply knows that it is safe.
 */
#include "queue/audit.h"
#include "queue/cq.h"
#include "queue/lookahead.h"
#include "queue/report.h"

int softhca_audit_init(struct softhca_qp_priv *sqp)
{
	const struct softhca_qp *qp = &sqp->qp;
	struct softhca_context *ctx = qp->object.ctx;
	u32 max_sge = qp->cap.max_send_sge, serial;
	struct softhca_audit *audit;

	audit = kvzalloc(struct_size(audit, claims, sqp->sq.num_slots * max_sge),
			 GFP_KERNEL_ACCOUNT);
	if (!audit)
		return -ENOMEM;
	sqp->audit = audit;
	audit->max_sge = max_sge;
	/* QP numbers differ from one run of a program to the next, but their order does not. */
	serial = ctx ? atomic_inc_return(&to_sctx(ctx)->audited_qps) : qp->object.id;
	prandom_seed_state(&audit->random,
			   READ_ONCE(qp->object.dev->faults.seed) + serial * GOLDEN_RATIO_64);
	if (!softhca_qp_has_rq(qp))
		return 0;
	sqp->rq.lookahead = softhca_lookahead_alloc(qp->cap.max_recv_wr, sqp->rq.max_sge);
	return sqp->rq.lookahead ? 0 : -ENOMEM;
}

/* The queues are being emptied with no CQEs. Both are locked. */
void softhca_audit_reset(struct softhca_qp_priv *sqp)
{
	const struct softhca_sq *sq = &sqp->sq;

	if (!sqp->audit)
		return;
	for (u32 position = sq->completed - sq->unreported; position != sq->fetched; position++)
		softhca_audit_retire(sqp, softhca_sq_wqe(sqp, position));
	sqp->audit->unsignalled = 0;
	sqp->audit->fenced_until = 0;
	softhca_lookahead_clear(sqp->rq.lookahead);
}

void softhca_audit_free(struct softhca_qp_priv *sqp)
{
	kvfree(sqp->rq.lookahead);
	kvfree(sqp->audit);
}

static struct softhca_claim *claims_of(const struct softhca_qp_priv *sqp,
				       const struct softhca_send_wqe *request, u32 *count)
{
	u32 slot = (request->number - 1) & (sqp->sq.num_slots - 1);

	*count = min_t(u32, request->wr.wqe.num_sge, sqp->audit->max_sge);
	return &sqp->audit->claims[slot * sqp->audit->max_sge];
}

static bool has_window(const struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	return wr->opcode == IB_WR_BIND_MW && softhca_mkey_find(sqp->qp.object.dev, wr->bind.rkey);
}

static void audit_signalling(struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	struct softhca_cq *cq = sqp->qp.send_cq;
	u32 promised;

	if (!(wr->flags & IB_SEND_SIGNALED)) {
		if (++sqp->audit->unsignalled == sqp->qp.cap.max_send_wr)
			softhca_send_misuse(sqp, SOFTHCA_RULE_NEVER_SIGNALLED, wr, 0,
					    "%u unsignalled requests in a row fill the send queue",
					    sqp->audit->unsignalled);
		return;
	}
	sqp->audit->unsignalled = 0;
	promised = atomic_inc_return(&to_scq(cq)->promised);
	if (promised > READ_ONCE(cq->entries) && !to_scq(cq)->ignores_overrun)
		softhca_send_misuse(sqp, SOFTHCA_RULE_CQ_TOO_SMALL, wr, 0,
				    "%u signalled requests are outstanding, and their CQ holds %u",
				    promised, READ_ONCE(cq->entries));
}

void softhca_audit_fetched(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request)
{
	const struct softhca_send *wr = &request->wr;
	struct softhca_sgl data = softhca_wr_sgl(sqp, wr, 0);
	enum ib_qp_state state = READ_ONCE(sqp->qp.state);
	struct softhca_claim *claims;
	u32 count;

	if (state < IB_QPS_RTS)
		softhca_send_misuse(sqp, SOFTHCA_RULE_WRONG_STATE, wr, 0,
				    "it was posted in %s, and a send needs RTS",
				    softhca_state_name(state));
	if (wr->wqe.status != IB_WC_SUCCESS)
		return;
	request->audited = true;
	request->had_window = has_window(sqp, wr);
	audit_signalling(sqp, wr);
	claims = claims_of(sqp, request, &count);
	for (u32 i = 0; i < count; i++)
		softhca_claim_make(&claims[i], &data, i,
				   softhca_wr_reads(wr) ? SOFTHCA_CLAIM_KEY : SOFTHCA_CLAIM_SEND,
				   request->number, NULL);
}

void softhca_audit_start(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request)
{
	const struct softhca_send *wr = &request->wr;
	struct softhca_sgl data = softhca_wr_sgl(sqp, wr, 0);
	struct softhca_claim *claims;
	u32 count;

	if (wr->flags & IB_SEND_FENCE)
		sqp->audit->fenced_until = sqp->sq.fetched;
	if (request->had_window && !has_window(sqp, wr))
		softhca_send_misuse(sqp, SOFTHCA_RULE_WINDOW_DESTROYED, wr, 0,
				    "window %#x, for %#llx+%llu, was freed before this completed",
				    wr->bind.rkey, wr->bind.address, wr->bind.length);
	claims = claims_of(sqp, request, &count);
	for (u32 i = 0; i < count; i++) {
		switch (softhca_claim_check(&claims[i], &data, i)) {
		case SOFTHCA_CLAIM_CHANGED:
			softhca_send_misuse(sqp, sqp->qp.object.ctx ?
					    SOFTHCA_RULE_SEND_BUFFER_CHANGED :
					    SOFTHCA_RULE_KERNEL_BUFFER_CHANGED, wr, i,
					    "the buffer changed after the post, before its completion");
			break;
		case SOFTHCA_CLAIM_OVERWRITTEN:
			/* Behind a fence, sending what a READ has brought is the whole point. */
			if (sqp->audit->fenced_until - request->number < sqp->sq.num_slots)
				break;
			softhca_send_misuse(sqp, SOFTHCA_RULE_SEND_BUFFER_OVERWRITTEN, wr, i,
					    "incoming data was written there before it was sent");
			break;
		case SOFTHCA_CLAIM_KEY_GONE:
			softhca_send_misuse(sqp, SOFTHCA_RULE_REGION_DESTROYED, wr, i,
					    "the region of lkey %#x was deregistered before its completion",
					    wr->wqe.sge[i].lkey);
			break;
		case SOFTHCA_CLAIM_INTACT:
			break;
		}
	}
}

void __softhca_audit_retire(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request)
{
	u32 count;
	struct softhca_claim *claims = claims_of(sqp, request, &count);

	request->audited = false;
	while (count--)
		softhca_claim_drop(&claims[count]);
	if (request->wr.flags & IB_SEND_SIGNALED)
		atomic_dec(&to_scq(sqp->qp.send_cq)->promised);
}
