// SPDX-License-Identifier: GPL-2.0
/* The receive queues and SRQs that Hermon and its successors have in common. */
#include <softhca/ring.h>

#include "rings.h"

#define MLNX_RING_ALIGNMENT	64

struct mlnx_srq_link_seg {
	__be16 reserved1;
	__be16 next;
	__be32 reserved2[3];
};

int mlnx_pin_ring(struct softhca_object *queue, struct softhca_mem *ring, u64 address,
		  size_t length, bool writable)
{
	if (!IS_ALIGNED(address, MLNX_RING_ALIGNMENT))
		return -EINVAL;
	return softhca_mem_pin(queue, ring, address, length, writable);
}
EXPORT_SYMBOL_GPL(mlnx_pin_ring);

int mlnx_pin_record(struct softhca_object *queue, struct softhca_mem *record, u64 address,
		    size_t length, bool writable)
{
	if (!IS_ALIGNED(address, length))
		return -EINVAL;
	return softhca_mem_pin(queue, record, address, length, writable);
}
EXPORT_SYMBOL_GPL(mlnx_pin_record);

/* The cookie is the receive's running number. */
bool mlnx_fetch_recv(struct mlnx_ring *rq, const struct softhca_mem *buffer,
		     const struct softhca_mem *record, struct softhca_wqe *wqe)
{
	u16 count = softhca_record_pending(record, rq->fetched);

	if (!count)
		return false;
	if (count > rq->slots) {
		/* One failure stands for all that an impossible record claims. */
		wqe->status = IB_WC_LOC_QP_OP_ERR;
		rq->fetched += count;
		return true;
	}
	wqe->cookie = rq->fetched++;
	mlnx_decode_scatter(wqe, buffer, mlnx_slot_offset(rq, wqe->cookie),
			    BIT(rq->shift) / sizeof(struct mlnx_data_seg));
	return true;
}
EXPORT_SYMBOL_GPL(mlnx_fetch_recv);

/* Return: the buffer's size. One slot always stays on the free list. */
size_t mlnx_lay_out_srq(struct softhca_srq *srq)
{
	struct mlnx_srq *msrq = srq->object.priv;

	msrq->ring.slots = roundup_pow_of_two(srq->max_wr + 1);
	msrq->ring.shift = order_base_2(sizeof(struct mlnx_srq_link_seg) +
					max(srq->max_sge, 1U) * sizeof(struct mlnx_data_seg));
	srq->max_wr = msrq->ring.slots - 1;
	return mlnx_ring_size(&msrq->ring);
}
EXPORT_SYMBOL_GPL(mlnx_lay_out_srq);

int mlnx_pin_srq(struct softhca_srq *srq, u64 buffer_address, u64 record_address)
{
	struct mlnx_srq *msrq = srq->object.priv;
	size_t size = mlnx_lay_out_srq(srq);

	return mlnx_pin_ring(&srq->object, &msrq->buffer, buffer_address, size, false) ?:
	       mlnx_pin_record(&srq->object, &msrq->record, record_address, sizeof(__be32), false);
}
EXPORT_SYMBOL_GPL(mlnx_pin_srq);

u32 mlnx_srq_posted(struct softhca_srq *srq)
{
	struct mlnx_srq *msrq = srq->object.priv;

	return softhca_record_pending(&msrq->record, msrq->ring.fetched);
}
EXPORT_SYMBOL_GPL(mlnx_srq_posted);

/* The cookie is the receive's slot. */
bool mlnx_fetch_srq(struct softhca_srq *srq, struct softhca_wqe *wqe)
{
	struct mlnx_srq *msrq = srq->object.priv;
	size_t slot = mlnx_slot_offset(&msrq->ring, msrq->head);
	u32 count = mlnx_srq_posted(srq);
	struct mlnx_srq_link_seg link;
	u16 next;

	if (!count)
		return false;
	msrq->ring.fetched++;
	wqe->cookie = msrq->head;

	/* The link must be read now: the slot is reused as soon as its CQE has been polled. */
	softhca_mem_read(&msrq->buffer, slot, &link, sizeof(link));
	next = be16_to_cpu(link.next);
	msrq->head = next & (msrq->ring.slots - 1);
	if (next != msrq->head || count > srq->max_wr)
		wqe->status = IB_WC_LOC_QP_OP_ERR;
	else
		mlnx_decode_scatter(wqe, &msrq->buffer, slot + sizeof(link), srq->max_sge);
	return true;
}
EXPORT_SYMBOL_GPL(mlnx_fetch_srq);
