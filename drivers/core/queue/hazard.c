// SPDX-License-Identifier: GPL-2.0
/*
 * Without a fence, a request does not wait for the READs and atomics before it. That matters
 * only if they share memory, so only then is the transport asked to let them overlap.
 */
#include "queue/hazard.h"
#include "queue/report.h"

#define MAX_LOOK_BACK	16

/* Two keys can give one address to different memory. Return: 0 if the key does not tell. */
static u64 owner_address(const struct softhca_qp_priv *sqp, const struct ib_sge *sge)
{
	struct softhca_sgl entry = { .sge = sge, .num_sge = 1, .qp = &sqp->qp, .pd = sqp->qp.pd };
	u64 address;

	return softhca_sgl_locate(&entry, &address) ? address : 0;
}

static bool share_memory(const struct ib_sge *a, u64 a_at, const struct ib_sge *b, u64 b_at)
{
	if (a->lkey == b->lkey)
		return softhca_ranges_overlap(a->addr, a->length, b->addr, b->length);
	return a_at && b_at && softhca_ranges_overlap(a_at, a->length, b_at, b->length);
}

/* Return: the first entry of @wr that @read has yet to write to, or -1. */
static int find_unwritten_source(const struct softhca_qp_priv *sqp, const struct softhca_wqe *wr,
				 const struct softhca_wqe *read)
{
	u64 sinks[SOFTHCA_MAX_SGE];

	for (int j = 0; j < read->num_sge; j++)
		sinks[j] = owner_address(sqp, &read->sge[j]);
	for (int i = 0; i < wr->num_sge; i++) {
		u64 source = owner_address(sqp, &wr->sge[i]);

		for (int j = 0; j < read->num_sge; j++)
			if (share_memory(&wr->sge[i], source, &read->sge[j], sinks[j]))
				return i;
	}
	return -1;
}

static bool writes_what_is_read(const struct softhca_send *wr, const struct softhca_send *read)
{
	return read->opcode == IB_WR_RDMA_READ && wr->remote.rkey == read->remote.rkey &&
	       (softhca_wr_writes(wr) || softhca_wr_is_atomic(wr)) &&
	       softhca_ranges_overlap(wr->remote.address, wr->wqe.length, read->remote.address,
				      read->wqe.length);
}

static bool depends_on(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request,
		       const struct softhca_send *read)
{
	const struct softhca_send *wr = &request->wr;
	int sge = softhca_wr_reads(wr) ? -1 : find_unwritten_source(sqp, &wr->wqe, &read->wqe);

	if (sge >= 0) {
		softhca_send_misuse(sqp, SOFTHCA_RULE_UNFENCED_READ, wr, sge,
				    "it reads what %s #%u has yet to write, and has no fence",
				    softhca_opcode_name(read->opcode), softhca_wr_number(read));
		return true;
	}
	if (!sqp->audit || !writes_what_is_read(wr, read))
		return false;
	softhca_send_misuse(sqp, SOFTHCA_RULE_WRITE_BEHIND_READ, wr, 0,
			    "it writes to the peer's %#llx, which READ #%u has yet to read, and has no fence",
			    wr->remote.address, softhca_wr_number(read));
	request->passes_reads = true;
	return true;
}

/* @request is the newest. */
void softhca_find_hazards(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request)
{
	u32 position = request->number - 1, reads = softhca_wr_reads(&request->wr);
	u32 left = min_t(u32, position - sqp->sq.completed, MAX_LOOK_BACK);
	const struct softhca_send *earlier = &request->wr;

	if (request->wr.wqe.status != IB_WC_SUCCESS)
		return;
	while (left-- && !(earlier->flags & IB_SEND_FENCE)) {
		earlier = &softhca_sq_wqe(sqp, --position)->wr;
		/* A DCI finishes with one target before it turns to the next. */
		if (softhca_peers_differ(&sqp->qp, &request->wr, earlier))
			return;
		if (!softhca_wr_reads(earlier) || earlier->wqe.status != IB_WC_SUCCESS)
			continue;
		/* The limit on outstanding READs orders any that are further back. */
		if (++reads > sqp->attrs.max_rd_atomic)
			return;
		if (!depends_on(sqp, request, earlier))
			continue;
		for (u32 i = position; i != request->number; i++)
			softhca_sq_wqe(sqp, i)->overlaps = true;
		if (!request->passes_reads)
			return;
	}
}
