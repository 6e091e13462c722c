// SPDX-License-Identifier: GPL-2.0
/*
 * Most QPs never have more than a request or two outstanding, so a process's QP starts with one
 * slot, and gains another whenever all are in use. Without memory for that, the next request
 * waits in its ring for a completion, as it does once the queue has all of its slots.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "queue/slots.h"

#define MAX_SLOTS		64
#define MAX_AUDITED_SLOTS	256

static u32 max_slots(const struct softhca_qp *qp, enum softhca_strict strict)
{
	if (strict == SOFTHCA_STRICT_ON)
		return MAX_AUDITED_SLOTS;
	/* Only a request that awaits an acknowledgement keeps its slot for long. */
	return softhca_qp_is_reliable(qp) ? MAX_SLOTS : 1;
}

static bool add_slot(struct softhca_sq *sq, gfp_t gfp)
{
	struct softhca_slot *slot = kzalloc(offsetof(typeof(*slot), request) + sq->slot_size, gfp);

	if (!slot)
		return false;
	if (sq->allocated++) {
		slot->next = sq->newest->next;
		sq->newest->next = slot;
	} else {
		slot->next = slot;
		sq->newest = slot;
	}
	return true;
}

/* softhca_slots_free() follows even if this fails. */
int softhca_slots_init(struct softhca_qp_priv *sqp, enum softhca_strict strict)
{
	const struct softhca_qp *qp = &sqp->qp;
	struct softhca_sq *sq = &sqp->sq;
	u32 wanted;

	sq->num_slots = roundup_pow_of_two(clamp(qp->cap.max_send_wr, 1U, max_slots(qp, strict)));
	sq->slot_size = sqp->transport->wqe_size +
			max_t(u32, qp->cap.max_send_sge * sizeof(struct ib_sge),
			      ALIGN(qp->cap.max_inline_data, sizeof(u64)));
	if (qp->type == SOFTHCA_QPT_DCI)
		sq->slot_size += sizeof(struct softhca_destination);
	sq->payer = get_mem_cgroup_from_mm(current->mm);
	sq->requests = kmalloc_array(sq->num_slots, sizeof(*sq->requests), GFP_KERNEL_ACCOUNT);
	if (!sq->requests)
		return -ENOMEM;

	/* Neither the writing out of pages nor what an audit finds may depend on free memory. */
	wanted = !qp->object.ctx || strict == SOFTHCA_STRICT_ON ? sq->num_slots : 1;
	while (sq->allocated < wanted)
		if (!add_slot(sq, GFP_KERNEL_ACCOUNT))
			return -ENOMEM;
	for (u32 i = 0; i < sq->num_slots; i++)
		sq->requests[i] = &sq->newest->request;
	return 0;
}

void softhca_slots_free(struct softhca_qp_priv *sqp)
{
	struct softhca_sq *sq = &sqp->sq;

	for (; sq->allocated; sq->allocated--) {
		struct softhca_slot *slot = sq->newest;

		sq->newest = slot->next;
		kfree(slot);
	}
	kfree(sq->requests);
	mem_cgroup_put(sq->payer);
}

/* Whoever runs the pass, the QP's owner pays. */
bool softhca_slots_grow(struct softhca_qp_priv *sqp)
{
	struct mem_cgroup *previous;
	bool grown;

	lockdep_assert_held(&sqp->sq.lock);

	if (sqp->sq.allocated == sqp->sq.num_slots)
		return false;
	previous = set_active_memcg(sqp->sq.payer);
	grown = add_slot(&sqp->sq, GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
	set_active_memcg(previous);
	return grown;
}
