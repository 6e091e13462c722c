// SPDX-License-Identifier: GPL-2.0
/* Post, poll and arm for kernel consumers, who may call with interrupts off. */
#include "queue/cq.h"
#include "queue/schedule.h"
#include "verbs/verbs.h"

/* RDMAP has a READ of its own for kernel consumers, and lacks most of InfiniBand's extras. */
static bool transport_has(const struct softhca_qp *qp, enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_READ_WITH_INV:
		return softhca_is_iwarp(qp->object.dev);
	case IB_WR_SEND_WITH_IMM:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return !softhca_is_iwarp(qp->object.dev) ||
		       qp->object.model->limits.send_opcodes & BIT_ULL(opcode);
	default:
		return true;
	}
}

static int translate_send_wr(const struct softhca_qp *qp, const struct ib_send_wr *from,
			     struct softhca_send *to)
{
	if (!transport_has(qp, from->opcode))
		return -EOPNOTSUPP;
	to->wqe.cookie = from->wr_id;
	to->opcode = from->opcode;
	to->flags = from->send_flags & (IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED);
	to->imm_data = from->ex.imm_data;

	switch (from->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		if (!softhca_qp_is_datagram(qp))
			return 0;
		if (!ud_wr(from)->ah)
			return -EINVAL;
		to->ud.av = to_ah(ud_wr(from)->ah)->av;
		to->ud.qpn = ud_wr(from)->remote_qpn;
		to->ud.qkey = ud_wr(from)->remote_qkey;
		to->ud.pkey_index = ud_wr(from)->pkey_index;
		return 0;
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return 0;
	case IB_WR_RDMA_READ_WITH_INV:
		to->opcode = IB_WR_RDMA_READ;
		to->invalidates_sink = true;
		fallthrough;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		to->remote.address = rdma_wr(from)->remote_addr;
		to->remote.rkey = rdma_wr(from)->rkey;
		return 0;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		to->remote.address = atomic_wr(from)->remote_addr;
		to->remote.rkey = atomic_wr(from)->rkey;
		to->remote.compare_add = atomic_wr(from)->compare_add;
		to->remote.swap = atomic_wr(from)->swap;
		return 0;
	case IB_WR_REG_MR:
		to->reg.iova = reg_wr(from)->mr->iova;
		to->reg.length = reg_wr(from)->mr->length;
		to->reg.key = reg_wr(from)->key;
		to->reg.access = reg_wr(from)->access;
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

/* Queue @wqe, which starts a structure of @size bytes, with the data that @list names. */
static int post_wqe(struct softhca_kernel_ring *ring, struct softhca_wqe *wqe, size_t size,
		    const struct ib_sge *list, int count)
{
	size_t slot = softhca_kernel_slot(ring, ring->posted);
	const struct ib_sge *sge;

	lockdep_assert_held(&ring->post_lock);

	if (count < 0 || count > ring->max_sge)
		return -EINVAL;
	/* Pairs with the release that frees slots. */
	if (ring->posted - smp_load_acquire(&ring->freed) >= ring->depth)
		return -ENOMEM;

	for (sge = list; sge < list + count; sge++) {
		if (!sge->length)
			continue;
		if (!wqe->is_inline)
			softhca_mem_write(&ring->mem, slot + size + wqe->num_sge++ * sizeof(*sge),
					  sge, sizeof(*sge));
		else if (wqe->length + sge->length <= wqe->max_inline)
			softhca_mem_write(&ring->mem, slot + size + wqe->length,
					  (void *)(uintptr_t)sge->addr, sge->length);
		else
			return -EINVAL;
		wqe->length += sge->length;
	}
	softhca_mem_write(&ring->mem, slot, wqe, size);
	/* Pairs with the acquire in a fetch. */
	smp_store_release(&ring->posted, ring->posted + 1);
	return 0;
}

static int post_one_send(struct softhca_qp *qp, struct softhca_kernel_ring *ring,
			 const struct ib_send_wr *wr)
{
	bool has_data = wr->opcode != IB_WR_REG_MR && wr->opcode != IB_WR_LOCAL_INV;
	struct softhca_send send;

	if (READ_ONCE(qp->state) < IB_QPS_RTS)
		return -EINVAL;
	memset(&send, 0, sizeof(send));
	send.wqe.is_inline = wr->send_flags & IB_SEND_INLINE;
	send.wqe.max_inline = qp->cap.max_inline_data;
	return translate_send_wr(qp, wr, &send) ?:
	       post_wqe(ring, (void *)&send, sizeof(send), wr->sg_list, has_data ? wr->num_sge : 0);
}

static int softhca_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			     const struct ib_send_wr **bad_wr)
{
	struct softhca_qp_priv *sqp = to_sqp(ibqp);
	struct softhca_kernel_qp *rings = sqp->qp.object.priv;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rings->sq.post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one_send(&sqp->qp, &rings->sq, wr);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&rings->sq.post_lock, flags);
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_KERNEL_POST);
	return err;
}

static int post_receives(struct softhca_kernel_ring *ring, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&ring->post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		struct softhca_wqe wqe = { .cookie = wr->wr_id };

		err = post_wqe(ring, &wqe, sizeof(wqe), wr->sg_list, wr->num_sge);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&ring->post_lock, flags);
	return err;
}

static int softhca_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			     const struct ib_recv_wr **bad_wr)
{
	struct softhca_qp_priv *sqp = to_sqp(ibqp);
	struct softhca_kernel_qp *rings = sqp->qp.object.priv;
	int err;

	if (READ_ONCE(sqp->qp.state) == IB_QPS_RESET || !softhca_qp_has_rq(&sqp->qp)) {
		*bad_wr = wr;
		return -EINVAL;
	}
	err = post_receives(&rings->rq, wr, bad_wr);
	/* Pairs with softhca_flush_receives(): it sees the request, or we see the state. */
	smp_mb();
	if (READ_ONCE(sqp->qp.state) == IB_QPS_ERR)
		softhca_qp_schedule(sqp, SOFTHCA_WAKE_KERNEL_POST);
	return err;
}

static int softhca_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
				 const struct ib_recv_wr **bad_wr)
{
	return post_receives(to_srq(ibsrq)->object.priv, wr, bad_wr);
}

static int softhca_poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc)
{
	struct softhca_cq *cq = to_cq(ibcq);
	unsigned long flags;
	int taken = 0;

	spin_lock_irqsave(&to_scq(cq)->lock, flags);
	while (taken < wanted && softhca_kernel_cq_poll(cq, &wc[taken]))
		taken++;
	spin_unlock_irqrestore(&to_scq(cq)->lock, flags);
	return taken;
}

static int softhca_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags request)
{
	struct softhca_cq *cq = to_cq(ibcq);
	struct softhca_cq_priv *scq = to_scq(cq);
	struct softhca_kernel_cq *state = cq->object.priv;
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&scq->lock, flags);
	softhca_cq_arm(cq, request & IB_CQ_NEXT_COMP ? SOFTHCA_ARM_ANY : SOFTHCA_ARM_SOLICITED);
	/* Only a completion that is still to come raises this event. */
	scq->notify_pending = 0;
	scq->solicited_pending = false;
	missed = state->count;
	spin_unlock_irqrestore(&scq->lock, flags);
	return request & IB_CQ_REPORT_MISSED_EVENTS && missed;
}

const struct ib_device_ops softhca_post_ops = {
	.poll_cq = softhca_poll_cq,
	.post_recv = softhca_post_recv,
	.post_send = softhca_post_send,
	.post_srq_recv = softhca_post_srq_recv,
	.req_notify_cq = softhca_req_notify_cq,
};
