// SPDX-License-Identifier: GPL-2.0
/* Copying work requests out of their rings, once, and judging the copies. */
#include "queue/qp.h"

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

#define MALFORMED	"the WQE is malformed, exceeds the queue's caps or names a bad address"

static enum ib_wc_status validate_send_wqe(const struct softhca_qp *qp,
					   const struct softhca_send *wr)
{
	if (wr->wqe.status != IB_WC_SUCCESS)
		return softhca_wc_error(qp, wr->wqe.status, MALFORMED);
	if (wr->opcode == SOFTHCA_WR_NOP)
		return IB_WC_SUCCESS;
	if (wr->opcode >= BITS_PER_TYPE(u64) || !(allowed_opcodes(qp) & BIT_ULL(wr->opcode)))
		return softhca_wc_error(qp, IB_WC_LOC_QP_OP_ERR, "this QP has no such opcode");
	if (wr->wqe.is_inline && softhca_wr_reads(wr))
		return softhca_wc_error(qp, IB_WC_LOC_QP_OP_ERR, "a READ or an atomic is inline");
	if (wr->wqe.length > qp->object.model->port.max_msg_size)
		return softhca_wc_error(qp, IB_WC_LOC_LEN_ERR, "the message exceeds max_msg_sz");
	if (softhca_wr_is_atomic(wr) && wr->wqe.length != sizeof(u64))
		return softhca_wc_error(qp, IB_WC_LOC_LEN_ERR, "an atomic's buffer is not 8 bytes");
	return IB_WC_SUCCESS;
}

void softhca_sq_drain_doorbells(struct softhca_qp_priv *sqp)
{
	unsigned int left = kfifo_len(&sqp->db_fifo);
	struct softhca_qp *qp = &sqp->qp;
	u64 doorbell;

	lockdep_assert_held(&sqp->requester.lock);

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
		spin_lock_bh(&sqp->requester.lock);
		softhca_sq_drain_doorbells(sqp);
		spin_unlock_bh(&sqp->requester.lock);
	}
	spin_unlock(&sqp->db_lock);
}

/* Copy the next send request into the slot at the tail, if there is one of each. */
bool softhca_fetch_send(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &sqp->requester;
	struct softhca_qp *qp = &sqp->qp;
	struct softhca_send_wqe *request;
	struct softhca_send *wr;

	lockdep_assert_held(&requester->lock);

	if (requester->tail - requester->head == requester->num_slots)
		return false;
	request = softhca_sq_wqe(requester, requester->tail);
	memset(request, 0, sizeof(*request));
	wr = &request->wr;
	wr->wqe.bytes = (u8 *)(request + 1);
	wr->wqe.max_sge = qp->cap.max_send_sge;
	wr->wqe.max_inline = qp->cap.max_inline_data;
	if (!qp->object.format->fetch_send(qp, wr))
		return false;

	trace_softhca_send_request(qp, wr);
	wr->wqe.status =
		validate_send_wqe(qp, wr) ?: softhca_fault_in_qp(qp->object.dev, qp->object.id);
	if (qp->signal_all)
		wr->flags |= IB_SEND_SIGNALED;
	requester->tail++;
	return true;
}

/* Have a receive in hand. One that an abandoned message left there is used again. */
bool softhca_fetch_recv(const struct softhca_rx_target *rx)
{
	struct softhca_responder *responder = &rx->sqp->responder;
	struct softhca_qp *qp = &rx->sqp->qp;

	lockdep_assert_held(&responder->lock);

	if (responder->has_recv)
		return true;
	responder->recv = (struct softhca_wqe) {
		.sge = responder->recv_sge,
		.max_sge = responder->max_recv_sge,
	};
	if (rx->srq) {
		responder->has_recv = softhca_srq_fetch(rx->srq, &responder->recv);
		responder->recv_srqn = rx->srq->object.id;
	} else {
		responder->has_recv = qp->object.format->fetch_recv(qp, &responder->recv);
	}
	if (!responder->has_recv)
		return false;

	trace_softhca_recv_request(qp, &responder->recv);
	if (responder->recv.status != IB_WC_SUCCESS)
		softhca_trace_error(qp, MALFORMED);
	else
		responder->recv.status = softhca_fault_in_qp(qp->object.dev, qp->object.id);
	return true;
}

/* An XRC SRQ is held for one packet at a time, so no peer can keep it from being destroyed. */
bool softhca_rx_target_get_xrc(struct softhca_rx_target *rx, struct softhca_qp_priv *sqp, u32 srqn)
{
	struct softhca_object *object = softhca_object_get(&sqp->qp.object.dev->srqs, srqn);
	struct softhca_srq *srq;

	if (!object)
		return false;
	srq = container_of(object, struct softhca_srq, object);
	if (srq->xrcd != sqp->xrcd) {
		softhca_object_put(object);
		return false;
	}
	*rx = (struct softhca_rx_target) { sqp, srq->pd, srq, srq->xrc_cq };
	return true;
}
