// SPDX-License-Identifier: GPL-2.0
/*
 * Most formats post a receive with no doorbell. So a queue is looked at in each pass of its QP,
 * whenever a message takes a receive, and every few milliseconds by its context's watcher.
 */
#include "queue/audit.h"
#include "queue/lookahead.h"
#include "queue/report.h"
#include "queue/schedule.h"

#define MAX_LOOKAHEAD	256
#define WATCH_PERIOD_US	5000
#define WATCHED_PER_PASS	64

struct lookahead_slot {
	struct softhca_wqe wqe;
	struct softhca_claim claims[];	/* followed by the entries that they are for */
};

struct softhca_lookahead {
	u32 num_slots;
	u32 slot_size;
	u32 max_sge;
	/* These run freely. */
	u32 fetched;
	u32 taken;
	u8 slots[] __aligned(sizeof(u64));
};

/* kvfree() frees it, once it has been cleared. */
struct softhca_lookahead *softhca_lookahead_alloc(u32 max_wr, u32 max_sge)
{
	u32 num_slots = roundup_pow_of_two(clamp_t(u32, max_wr, 1, MAX_LOOKAHEAD));
	u32 slot_size = sizeof(struct lookahead_slot) +
			max_sge * (sizeof(struct softhca_claim) + sizeof(struct ib_sge));
	struct softhca_lookahead *lookahead;

	lookahead = kvzalloc(struct_size(lookahead, slots, num_slots * slot_size),
			     GFP_KERNEL_ACCOUNT);
	if (lookahead)
		*lookahead = (struct softhca_lookahead) { num_slots, slot_size, max_sge };
	return lookahead;
}

static struct lookahead_slot *slot_at(struct softhca_lookahead *lookahead, u32 position)
{
	return (void *)&lookahead->slots[(position & (lookahead->num_slots - 1)) *
					 lookahead->slot_size];
}

u32 softhca_lookahead_count(const struct softhca_lookahead *lookahead)
{
	return lookahead ? lookahead->fetched - lookahead->taken : 0;
}

void softhca_lookahead_clear(struct softhca_lookahead *lookahead)
{
	if (!lookahead)
		return;
	while (softhca_lookahead_count(lookahead)) {
		struct lookahead_slot *slot = slot_at(lookahead, lookahead->taken++);

		for (u32 i = 0; i < slot->wqe.num_sge; i++)
			softhca_claim_drop(&slot->claims[i]);
	}
	lookahead->fetched = 0;
	lookahead->taken = 0;
}

static struct softhca_sgl slot_sgl(const struct softhca_rx_target *rx,
				   const struct lookahead_slot *slot)
{
	return softhca_wqe_sgl(&rx->sqp->qp, softhca_recv_pd(rx), &slot->wqe, 0,
			       IB_ACCESS_LOCAL_WRITE);
}

#define RECEIVE_VALUES(slot, i)	\
	(slot)->claims[i].number, (slot)->wqe.sge[i].addr, (slot)->wqe.sge[i].length

static void claim_receive(const struct softhca_rx_target *rx, struct lookahead_slot *slot,
			  u32 number)
{
	struct softhca_sgl data = slot_sgl(rx, slot);
	struct softhca_claim rival;

	for (u32 i = 0; i < slot->wqe.num_sge; i++)
		if (softhca_claim_make(&slot->claims[i], &data, i, SOFTHCA_CLAIM_RECEIVE, number,
				       &rival))
			softhca_misuse(rx->sqp, SOFTHCA_RULE_RECEIVES_OVERLAP,
				       "receive #%u, %#llx+%u: it overlaps %#llx+%llu, of receive #%u of qp %u",
				       RECEIVE_VALUES(slot, i), rival.first,
				       rival.last - rival.first + 1, rival.number, rival.qpn);
}

/* Return: whether @budget ran out before the receives did. */
static bool fill(struct softhca_lookahead *lookahead, const struct softhca_rx_target *rx,
		 int budget)
{
	while (budget > 0 && softhca_lookahead_count(lookahead) < lookahead->num_slots) {
		struct lookahead_slot *slot = slot_at(lookahead, lookahead->fetched);

		slot->wqe = (struct softhca_wqe) {
			.sge = (void *)&slot->claims[lookahead->max_sge],
			.max_sge = lookahead->max_sge,
		};
		if (!softhca_fetch_from_ring(rx, &slot->wqe))
			return false;
		claim_receive(rx, slot, ++lookahead->fetched);
		budget -= min_t(u32, softhca_audit_cost(&slot->wqe), SOFTHCA_RECEIVE_CLAIM_BYTES);
	}
	return budget <= 0;
}

static void check_receive(const struct softhca_rx_target *rx, struct lookahead_slot *slot, u32 i)
{
	struct softhca_sgl data = slot_sgl(rx, slot);
	enum softhca_claim_result result = softhca_claim_check(&slot->claims[i], &data, i);

	if (result == SOFTHCA_CLAIM_CHANGED)
		softhca_misuse(rx->sqp, SOFTHCA_RULE_RECEIVE_BUFFER_CHANGED,
			       "receive #%u, %#llx+%u: the buffer changed after the post, before its message came",
			       RECEIVE_VALUES(slot, i));
	else if (result == SOFTHCA_CLAIM_KEY_GONE)
		softhca_misuse(rx->sqp, SOFTHCA_RULE_REGION_DESTROYED,
			       "receive #%u, %#llx+%u: the region of lkey %#x was deregistered before its message came",
			       RECEIVE_VALUES(slot, i), slot->wqe.sge[i].lkey);
}

/* Copy the oldest receive into @wqe, which keeps its own list. */
bool softhca_lookahead_take(struct softhca_lookahead *lookahead, const struct softhca_rx_target *rx,
			    struct softhca_wqe *wqe)
{
	bool flushing = rx->sqp->qp.state == IB_QPS_ERR;
	struct ib_sge *list = wqe->sge;
	struct lookahead_slot *slot;

	/* This is enough for two receives of any size. */
	if (!flushing)
		fill(lookahead, rx, SOFTHCA_RECEIVE_CLAIM_BYTES + 1);
	if (!softhca_lookahead_count(lookahead))
		return flushing && softhca_fetch_from_ring(rx, wqe);

	slot = slot_at(lookahead, lookahead->taken++);
	for (u32 i = 0; i < slot->wqe.num_sge; i++) {
		if (flushing || rx->stores_nothing)
			softhca_claim_drop(&slot->claims[i]);
		else
			check_receive(rx, slot, i);
	}
	*wqe = slot->wqe;
	wqe->sge = memcpy(list, slot->wqe.sge, wqe->num_sge * sizeof(*list));
	return true;
}

/* Fetch what has been posted to the QP or to its SRQ. Return: whether more may be left. */
bool softhca_look_ahead(struct softhca_qp_priv *sqp)
{
	struct softhca_qp *qp = &sqp->qp;
	struct softhca_rx_target rx = { sqp, qp->pd, qp->srq, qp->recv_cq };
	struct softhca_srq_priv *ssrq = to_ssrq(qp->srq);
	bool more;

	/* A kernel consumer may free the buffers of receives that no message will take. */
	if (!qp->object.ctx || qp->state == IB_QPS_RESET || qp->state == IB_QPS_ERR)
		return false;
	if (!qp->srq)
		return sqp->rq.lookahead && fill(sqp->rq.lookahead, &rx, SOFTHCA_PASS_BYTES);
	spin_lock(&ssrq->lock);
	more = ssrq->lookahead && fill(ssrq->lookahead, &rx, SOFTHCA_PASS_BYTES);
	spin_unlock(&ssrq->lock);
	return more;
}

/* The QP has just left RESET, and its owner has not yet been told. */
void softhca_audit_early_receives(struct softhca_qp_priv *sqp)
{
	const struct softhca_wqe *wqe;

	if (!sqp->rq.lookahead)
		return;
	softhca_look_ahead(sqp);
	wqe = &slot_at(sqp->rq.lookahead, 0)->wqe;
	if (softhca_lookahead_count(sqp->rq.lookahead))
		softhca_misuse(sqp, SOFTHCA_RULE_WRONG_STATE,
			       "receive #1, %#llx+%u: it was posted in RESET, and a receive needs INIT",
			       wqe->num_sge ? wqe->sge->addr : 0, (u32)wqe->length);
}

bool softhca_watcher_pass(struct softhca_job *job)
{
	struct softhca_context_priv *sctx = container_of(job, struct softhca_context_priv, watcher);
	unsigned long *qpn = &sctx->next_watched_qpn;

	for (unsigned int i = 0; i < WATCHED_PER_PASS; i++) {
		struct softhca_qp_priv *sqp;

		if (!xa_find(&sctx->qps, qpn, ULONG_MAX, SOFTHCA_AUDITED_QP)) {
			*qpn = 0;
			break;
		}
		sqp = softhca_context_get_qp(&sctx->ctx, (*qpn)++);
		if (sqp) {
			softhca_qp_schedule(sqp, SOFTHCA_WAKE_SWEEP);
			softhca_qp_put(sqp);
		}
	}
	if (xa_marked(&sctx->qps, SOFTHCA_AUDITED_QP))
		softhca_job_queue_at(job, ktime_add_us(ktime_get(), WATCH_PERIOD_US));
	return false;
}
