// SPDX-License-Identifier: GPL-2.0
/* The send queue: fetching each WQE once, validating the copy, completing and flushing. */
#include "queue/ah.h"
#include "queue/audit.h"
#include "queue/cq.h"
#include "queue/late.h"
#include "queue/report.h"
#include "queue/slots.h"

#define UD_OPCODES	(BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_IMM))
#define UC_OPCODES	(UD_OPCODES | BIT_ULL(IB_WR_RDMA_WRITE) | \
			 BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM) | BIT_ULL(IB_WR_BIND_MW) | \
			 BIT_ULL(IB_WR_LOCAL_INV) | BIT_ULL(IB_WR_REG_MR))
#define RC_OPCODES	(UC_OPCODES | BIT_ULL(IB_WR_SEND_WITH_INV) | BIT_ULL(IB_WR_RDMA_READ) | \
			 BIT_ULL(IB_WR_ATOMIC_CMP_AND_SWP) | BIT_ULL(IB_WR_ATOMIC_FETCH_AND_ADD))

static u64 allowed_opcodes(const struct softhca_qp *qp)
{
	u64 opcodes = RC_OPCODES;

	if (!softhca_qp_is_reliable(qp))
		opcodes = qp->type == IB_QPT_UC ? UC_OPCODES : UD_OPCODES;
	/* Fast registration names kernel memory, so no process gets it. */
	if (qp->object.ctx)
		opcodes &= qp->object.model->limits.send_opcodes & ~BIT_ULL(IB_WR_REG_MR);
	return opcodes;
}

static enum ib_wc_status validate_send_wqe(const struct softhca_qp_priv *sqp,
					   const struct softhca_send *wr)
{
	const struct softhca_qp *qp = &sqp->qp;
	u32 max_size = qp->object.model->port.max_msg_size;

	if (wr->wqe.status != IB_WC_SUCCESS && wr->ud.has_ah && softhca_qp_is_datagram(qp) &&
	    !softhca_ah_exists(qp, wr))
		return softhca_send_error(sqp, wr, wr->wqe.status,
					  "address handle %u is destroyed, or is another PD's",
					  wr->ud.ah_id);
	if (wr->wqe.status != IB_WC_SUCCESS)
		return softhca_send_error(sqp, wr, wr->wqe.status,
					  "its WQE is malformed, or exceeds max_send_sge %u or max_inline_data %u",
					  qp->cap.max_send_sge, qp->cap.max_inline_data);
	if (wr->opcode == SOFTHCA_WR_NOP)
		return IB_WC_SUCCESS;
	if (wr->opcode >= BITS_PER_TYPE(u64) || !(allowed_opcodes(qp) & BIT_ULL(wr->opcode)))
		return softhca_send_error(sqp, wr, IB_WC_LOC_QP_OP_ERR,
					  "this adapter has no such opcode on this type of QP");
	if ((wr->wqe.is_inline || wr->wqe.header_length) && softhca_wr_reads(wr))
		return softhca_send_error(sqp, wr, IB_WC_LOC_QP_OP_ERR, "it cannot be inline");
	if (wr->wqe.length > max_size)
		return softhca_send_error(sqp, wr, IB_WC_LOC_LEN_ERR,
					  "it has %llu bytes, and max_msg_sz is %u", wr->wqe.length,
					  max_size);
	if (softhca_wr_is_atomic(wr) && wr->wqe.length != sizeof(u64))
		return softhca_send_error(sqp, wr, IB_WC_LOC_LEN_ERR,
					  "its buffer has %llu bytes, and not 8", wr->wqe.length);
	return IB_WC_SUCCESS;
}

static enum ib_wc_status inject_send_error(const struct softhca_qp_priv *sqp,
					   const struct softhca_send *wr)
{
	enum ib_wc_status status = softhca_fault_in_qp(&sqp->qp);

	return status ? softhca_send_error(sqp, wr, status, "injected through fail_qp") : status;
}

void softhca_sq_drain_doorbells(struct softhca_qp_priv *sqp)
{
	unsigned int left = kfifo_len(&sqp->db_fifo);
	struct softhca_qp *qp = &sqp->qp;
	u64 doorbell;

	lockdep_assert_held(&sqp->sq.lock);

	/* Pairs with the barrier in kfifo_put(). */
	smp_rmb();
	while (left-- && kfifo_get(&sqp->db_fifo, &doorbell))
		if (READ_ONCE(qp->state) != IB_QPS_RESET &&
		    !qp->object.format->sq_doorbell(qp, doorbell))
			softhca_qp_abort(sqp, "the doorbell is malformed");
}

/* From a task, for a format that needs the value of each send doorbell. */
void softhca_sq_doorbell(struct softhca_qp_priv *sqp, u64 doorbell)
{
	spin_lock(&sqp->db_lock);
	while (!kfifo_put(&sqp->db_fifo, doorbell)) {
		spin_lock_bh(&sqp->sq.lock);
		softhca_sq_drain_doorbells(sqp);
		spin_unlock_bh(&sqp->sq.lock);
	}
	spin_unlock(&sqp->db_lock);
}

/* Copy the next send request into the next slot, if there is one of each. */
bool softhca_fetch_send(struct softhca_qp_priv *sqp)
{
	struct softhca_sq *sq = &sqp->sq;
	struct softhca_qp *qp = &sqp->qp;
	struct softhca_send_wqe *request;
	struct softhca_slot *slot;
	struct softhca_send *wr;

	lockdep_assert_held(&sq->lock);

	slot = softhca_next_slot(sqp);
	if (!slot)
		return false;
	request = &slot->request;
	memset(request, 0, sqp->transport->wqe_size);
	wr = &request->wr;
	wr->wqe.bytes = (u8 *)request + sqp->transport->wqe_size;
	wr->wqe.max_sge = qp->cap.max_send_sge;
	wr->wqe.max_inline = qp->cap.max_inline_data;
	if (unlikely(qp->type == SOFTHCA_QPT_DCI)) {
		wr->remote.destination = (void *)request + sq->slot_size -
					 sizeof(*wr->remote.destination);
		memset(wr->remote.destination, 0, sizeof(*wr->remote.destination));
	}
	if (!qp->object.format->fetch_send(qp, wr))
		return false;

	trace_softhca_send_request(qp, wr);
	sq->newest = slot;
	sq->requests[sq->fetched & (sq->num_slots - 1)] = request;
	if (wr->pushed)
		softhca_count(qp->object.dev, SOFTHCA_PUSHED_REQUESTS);
	request->number = ++sq->fetched;
	if (READ_ONCE(qp->state) >= IB_QPS_SQE)
		return true;
	wr->wqe.status = validate_send_wqe(sqp, wr) ?: inject_send_error(sqp, wr);
	if (qp->signal_all)
		wr->flags |= IB_SEND_SIGNALED;
	if (sqp->runs_late)
		softhca_late_fetched(sqp, request);
	return true;
}

/* Return: false if @wr is not a local request, one that needs no transport. */
bool softhca_execute_local(const struct softhca_qp_priv *sqp, struct softhca_send *wr)
{
	const struct softhca_qp *qp = &sqp->qp;
	enum ib_wc_status *status = &wr->wqe.status;

	if (wr->opcode == IB_WR_BIND_MW) {
		if (!softhca_mw_bind(qp, wr))
			*status = softhca_send_error(sqp, wr, IB_WC_MW_BIND_ERR,
						     "window %#x is gone, bound or another PD's, or region %#x lacks %#llx+%llu, IBV_ACCESS_MW_BIND or, for writes, LOCAL_WRITE",
						     wr->bind.rkey, wr->bind.mr_key,
						     wr->bind.address, wr->bind.length);
	} else if (wr->opcode == IB_WR_REG_MR) {
		if (!softhca_mkey_register(qp, wr))
			*status = softhca_send_error(sqp, wr, IB_WC_MW_BIND_ERR,
						     "%#x is not a free fast-registration key of this PD",
						     wr->reg.key);
	} else if (wr->opcode == IB_WR_LOCAL_INV) {
		if (!softhca_mkey_invalidate(qp, qp->pd, wr->invalidate_rkey))
			*status =
				softhca_send_error(sqp, wr, IB_WC_MW_BIND_ERR,
						   SOFTHCA_CANNOT_INVALIDATE, wr->invalidate_rkey);
	} else if (wr->opcode != SOFTHCA_WR_NOP) {
		return false;
	}
	return true;
}

static enum ib_wc_opcode completion_opcode(enum ib_wr_opcode opcode)
{
	static const u8 opcodes[] = {
		[IB_WR_RDMA_WRITE] = IB_WC_RDMA_WRITE,
		[IB_WR_RDMA_WRITE_WITH_IMM] = IB_WC_RDMA_WRITE,
		[IB_WR_RDMA_READ] = IB_WC_RDMA_READ,
		[IB_WR_ATOMIC_CMP_AND_SWP] = IB_WC_COMP_SWAP,
		[IB_WR_ATOMIC_FETCH_AND_ADD] = IB_WC_FETCH_ADD,
		[IB_WR_BIND_MW] = IB_WC_BIND_MW,
		[IB_WR_LOCAL_INV] = IB_WC_LOCAL_INV,
		[IB_WR_REG_MR] = IB_WC_REG_MR,
	};

	/* IB_WC_SEND is 0, so it stands for all that the table leaves out. */
	return opcode < ARRAY_SIZE(opcodes) ? opcodes[opcode] : IB_WC_SEND;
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

	softhca_cq_post(sqp, sqp->qp.send_cq, &wc);
}

static void update_unsignaled_run(struct softhca_qp_priv *sqp, bool signalled)
{
	struct softhca_sq *sq = &sqp->sq;
	u32 received = READ_ONCE(sqp->rq.msn) + READ_ONCE(sqp->rq.completed);
	int unsignaled_run = sq->unsignaled_run + (signalled ? -SOFTHCA_STREAM_RUN : 1);

	if (received != sq->received_before)
		unsignaled_run = 0;
	sq->received_before = received;
	WRITE_ONCE(sq->unsignaled_run, clamp(unsignaled_run, 0, 2 * SOFTHCA_STREAM_RUN));
}

static void retire_send(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request)
{
	const struct softhca_send *wr = &request->wr;

	softhca_audit_retire(sqp, request);
	if (wr->flags & IB_SEND_SIGNALED)
		report_send(sqp, wr->wqe.cookie, wr->opcode, wr->wqe.length, IB_WC_SUCCESS);
}

/* The oldest request has succeeded. */
void softhca_complete_send(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request)
{
	const struct softhca_send *wr = &request->wr;
	struct softhca_sq *sq = &sqp->sq;

	update_unsignaled_run(sqp, wr->flags & IB_SEND_SIGNALED);
	softhca_count(sqp->qp.object.dev, SOFTHCA_SENDS_DONE(completion_opcode(wr->opcode)));
	sq->last_failed = false;
	if (unlikely(sqp->audit) && softhca_late_defers_report(sqp, wr))
		sq->unreported++;
	else
		retire_send(sqp, request);
	if (sq->sending == sq->completed++)
		sq->sending = sq->completed;
}

/* Write the CQEs that have been deferred. */
void softhca_report_sends(struct softhca_qp_priv *sqp)
{
	for (struct softhca_sq *sq = &sqp->sq; sq->unreported; sq->unreported--)
		retire_send(sqp, softhca_sq_wqe(sqp, sq->completed - sq->unreported));
}

static const struct softhca_send *take_oldest_send(struct softhca_qp_priv *sqp)
{
	struct softhca_sq *sq = &sqp->sq;
	struct softhca_send_wqe *request;

	if (sq->completed == sq->fetched && !softhca_fetch_send(sqp))
		return NULL;
	request = softhca_sq_wqe(sqp, sq->completed++);
	softhca_audit_retire(sqp, request);
	return &request->wr;
}

/* Complete the oldest send with @status, and flush those after it. */
void softhca_flush_sends(struct softhca_qp_priv *sqp, enum ib_wc_status status)
{
	const struct softhca_format *format = sqp->qp.object.format;
	struct softhca_sq *sq = &sqp->sq;
	u32 left = softhca_flush_limit(sqp->qp.cap.max_send_wr) + sq->num_slots;
	const struct softhca_send *wr;

	lockdep_assert_held(&sq->lock);

	softhca_late_cancel(sqp);
	softhca_report_sends(sqp);
	while (left && (wr = take_oldest_send(sqp))) {
		bool implied = format->flush == SOFTHCA_FLUSH_BATCH && wr->continues_batch &&
			       sq->last_failed;
		enum ib_wr_opcode opcode = wr->opcode;
		u64 cookie = wr->wqe.cookie;

		/* The CQE comes last, or a request posted after its poll could get none. */
		while (--left && format->flush == SOFTHCA_FLUSH_QUEUE && take_oldest_send(sqp))
			;
		if (!implied)
			report_send(sqp, cookie, opcode, 0, status);
		sq->last_failed = true;
		status = IB_WC_WR_FLUSH_ERR;
	}
	sq->sending = sq->completed;
}
