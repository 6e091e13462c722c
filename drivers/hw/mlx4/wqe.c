// SPDX-License-Identifier: GPL-2.0
/* Work queues: their geometry, and the requests in them. */

#include "../mellanox/reader.h"
#include "mlx4.h"

#define MLX4_WQE_OWNER		BIT(31)
#define MLX4_WQE_SRQN		GENMASK(31, 8)
#define MLX4_WQE_STRONG_ORDER	BIT(7)
#define MLX4_BIND_TYPE_2	BIT(31)
#define MLX4_BIND_ZERO_BASED	BIT(30)
#define MLX4_DATAGRAM_QPN	GENMASK(23, 0)
/* A run of inline data stops at each of these boundaries, and resumes with a new header. */
#define MLX4_INLINE_BLOCK	64

/* In owner_opcode: the index of a WQE that goes through BlueFlame. */
#define MLX4_WQE_PUSHED_INDEX	GENMASK(23, 8)

struct mlx4_control_seg {
	__be32 owner_opcode;
	u8 pushed_qpn[3];
	u8 fence_size;
	__be32 srqn_flags;
	__be32 immediate;
};

/* The kernel resolves the route itself, so it has no use for @vlan and @mac. */
struct mlx4_datagram_seg {
	struct mlnx_av av;
	__be32 qpn;
	__be32 qkey;
	__be16 vlan;
	u8 mac[6];
};

struct mlx4_invalidate_seg {
	__be32 reserved1[2];
	__be32 key;
	__be32 reserved2[5];
};

/* What is left of a WQE for data after the longest headers that precede any. */
static u32 sq_data_room(enum ib_qp_type type, u32 shift)
{
	return BIT(shift) - sizeof(struct mlx4_control_seg) -
	       (type == IB_QPT_UD ? sizeof(struct mlx4_datagram_seg) :
				    sizeof(struct mlnx_remote_seg));
}

u32 mlx4_sq_max_sge(enum ib_qp_type type, u32 shift)
{
	return sq_data_room(type, shift) / sizeof(struct mlnx_data_seg);
}

u32 mlx4_sq_max_inline(enum ib_qp_type type, u32 shift)
{
	u32 room = sq_data_room(type, shift);

	return room - DIV_ROUND_UP(room, MLX4_INLINE_BLOCK) * sizeof(__be32);
}

static void lay_out_rq(struct mlnx_ring *rq, struct ib_qp_cap *cap)
{
	cap->max_recv_wr = roundup_pow_of_two(max(cap->max_recv_wr, 1U));
	cap->max_recv_sge = roundup_pow_of_two(max(cap->max_recv_sge, 1U));
	rq->slots = cap->max_recv_wr;
	rq->shift = ilog2(cap->max_recv_sge * sizeof(struct mlnx_data_seg));
}

/*
 * Places both queues in one buffer as the provider does, and raises the caps to what
 * they hold. Return: the buffer's size, or an errno.
 */
ssize_t mlx4_lay_out_qp(struct softhca_qp *qp, u32 log_sq_slots, u32 sq_shift)
{
	struct mlx4_qp *mqp = qp->object.priv;
	struct mlnx_ring *sq = &mqp->sq, *rq = &mqp->rq;

	if (sq_shift < MLX4_MIN_SQ_SHIFT || sq_shift > MLX4_MAX_SQ_SHIFT ||
	    log_sq_slots > MLX4_MAX_LOG_SLOTS || BIT(log_sq_slots) <= mlx4_sq_headroom(sq_shift))
		return -EINVAL;

	sq->slots = BIT(log_sq_slots);
	sq->shift = sq_shift;
	qp->cap.max_send_wr = sq->slots - mlx4_sq_headroom(sq_shift);
	qp->cap.max_send_sge = mlx4_sq_max_sge(qp->type, sq_shift);
	qp->cap.max_inline_data = mlx4_sq_max_inline(qp->type, sq_shift);

	if (softhca_qp_has_rq(qp)) {
		lay_out_rq(rq, &qp->cap);
	} else {
		qp->cap.max_recv_wr = 0;
		qp->cap.max_recv_sge = 0;
	}

	if (rq->shift > sq->shift)
		sq->offset = mlnx_ring_size(rq);
	else
		rq->offset = mlnx_ring_size(sq);
	return mlnx_ring_size(sq) + mlnx_ring_size(rq);
}

static bool take_datagram(struct mlnx_reader *reader, const struct softhca_qp *qp,
			  struct softhca_send *wr)
{
	const struct mlx4_qp *mqp = qp->object.priv;
	struct mlx4_datagram_seg seg;

	if (!mlnx_take(reader, &seg, sizeof(seg)))
		return false;
	mlnx_decode_av(wr, qp, &seg.av);
	/* An Ethernet priority has three bits, which start where the four of an SL do. */
	if (!mqp->infiniband)
		wr->ud.av.sl >>= 1;
	wr->ud.qpn = be32_get_bits(seg.qpn, MLX4_DATAGRAM_QPN);
	wr->ud.qkey = be32_to_cpu(seg.qkey);
	return true;
}

static bool take_bind(struct mlnx_reader *reader, struct softhca_send *wr)
{
	struct mlnx_bind_seg seg;

	if (!mlnx_take_bind(reader, wr, &seg))
		return false;
	if (be32_to_cpu(seg.kind) & MLX4_BIND_TYPE_2)
		wr->bind.type = IB_MW_TYPE_2;
	if (be32_to_cpu(seg.kind) & MLX4_BIND_ZERO_BASED)
		wr->bind.access |= IB_ZERO_BASED;
	return true;
}

static bool take_invalidate(struct mlnx_reader *reader, struct softhca_send *wr)
{
	struct mlx4_invalidate_seg seg;

	if (!mlnx_take(reader, &seg, sizeof(seg)))
		return false;
	wr->invalidate_rkey = be32_to_cpu(seg.key);
	return true;
}

/* The provider writes an empty SGE as an empty run of inline data, which a READ cannot have. */
static bool is_read_of_one_empty_sge(const struct mlnx_reader *reader,
				     const struct softhca_send *wr)
{
	size_t data = reader->at + sizeof(struct mlnx_remote_seg);

	return wr->opcode == IB_WR_RDMA_READ &&
	       data + sizeof(struct mlnx_data_seg) == reader->end &&
	       softhca_mem_load_be32(reader->ring, data) == MLNX_DATA_INLINE;
}

/* The segments that follow the first. */
static bool take_operation(struct mlnx_reader *reader, const struct softhca_qp *qp,
			   struct softhca_send *wr)
{
	switch (wr->opcode) {
	case SOFTHCA_WR_NOP:
		return true;
	case IB_WR_BIND_MW:
		return take_bind(reader, wr);
	case IB_WR_LOCAL_INV:
		return take_invalidate(reader, wr);
	default:
		return (qp->type != IB_QPT_UD || take_datagram(reader, qp, wr)) &&
		       !is_read_of_one_empty_sge(reader, wr) && mlnx_take_transfer(reader, wr);
	}
}

/* A WQE of 1024 bytes has one unit too many for its field, and carries into the fence bit. */
static u32 wqe_units(const struct mlx4_control_seg *control)
{
	return (control->fence_size & MLNX_WQE_SIZE) ?: control->fence_size & MLNX_WQE_FENCE;
}

static void decode_control(struct softhca_send *wr, const struct softhca_qp *qp,
			   const struct mlx4_control_seg *control)
{
	u32 flags = be32_to_cpu(control->srqn_flags);

	wr->flags = mlnx_decode_flags(flags, control->fence_size & MLNX_WQE_FENCE ||
					     flags & MLX4_WQE_STRONG_ORDER);
	if (qp->type == IB_QPT_XRC_INI)
		wr->srqn = FIELD_GET(MLX4_WQE_SRQN, flags);
	if (wr->opcode == IB_WR_SEND_WITH_INV)
		wr->invalidate_rkey = be32_to_cpu(control->immediate);
	else
		wr->imm_data = control->immediate;
}

/* A WQE is ours when its ownership bit matches the parity of the lap. */
static bool send_is_posted(const struct mlx4_qp *mqp, u32 index, u32 *owner_opcode)
{
	*owner_opcode = softhca_mem_load_be32(&mqp->buffer, mlnx_slot_offset(&mqp->sq, index));
	return !(*owner_opcode & MLX4_WQE_OWNER) == !(index & mqp->sq.slots);
}

/*
 * The card ignores a doorbell before RTS, so sends that were posted early wait for the next
 * post. A polled doorbell names no QP, so that post is recognised by its WQE.
 */
int mlx4_modify_qp(struct softhca_qp *qp, const struct ib_qp_attr *attr, int mask,
		   struct ib_udata *udata)
{
	struct mlx4_qp *mqp = qp->object.priv;
	u32 early = 0, word;

	if (qp->state != IB_QPS_RTR || !(mask & IB_QP_STATE) || attr->qp_state != IB_QPS_RTS)
		return 0;
	while (early < qp->cap.max_send_wr && send_is_posted(mqp, early, &word))
		early++;
	WRITE_ONCE(mqp->early_sends, early);
	return 0;
}

static bool early_sends_wait(struct softhca_qp *qp)
{
	struct mlx4_qp *mqp = qp->object.priv;
	u32 early = READ_ONCE(mqp->early_sends), word;

	if (likely(!early))
		return false;
	if (READ_ONCE(qp->state) != IB_QPS_ERR && !send_is_posted(mqp, early, &word))
		return true;
	WRITE_ONCE(mqp->early_sends, 0);
	return false;
}

bool mlx4_fetch_send(struct softhca_qp *qp, struct softhca_send *wr)
{
	struct mlx4_qp *mqp = qp->object.priv;
	struct mlnx_ring *sq = &mqp->sq;
	size_t slot = mlnx_slot_offset(sq, sq->fetched);
	struct mlx4_control_seg control;
	struct mlnx_reader reader;
	u32 owner_opcode;

	if (!send_is_posted(mqp, sq->fetched, &owner_opcode) || early_sends_wait(qp))
		return false;
	wr->wqe.cookie = sq->fetched++;
	if (!mlnx_decode_opcode(wr, FIELD_GET(MLNX_WQE_OPCODE, owner_opcode)))
		return true;

	softhca_mem_read(&mqp->buffer, slot, &control, sizeof(control));
	decode_control(wr, qp, &control);
	/* The provider leaves an earlier push's QP number in a slot, but not its index. */
	wr->pushed = get_unaligned_be24(control.pushed_qpn) == qp->object.id &&
		     be32_get_bits(control.owner_opcode, MLX4_WQE_PUSHED_INDEX) ==
		     (u16)wr->wqe.cookie;
	reader = mlnx_open_wqe(&mqp->buffer, slot, BIT(sq->shift), wqe_units(&control));
	if (!mlnx_skip(&reader, sizeof(control)) || !take_operation(&reader, qp, wr))
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
	return true;
}

bool mlx4_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe)
{
	struct mlx4_qp *mqp = qp->object.priv;

	return mlnx_fetch_recv(&mqp->rq, &mqp->buffer, &mqp->record, wqe);
}

void mlx4_reset_qp(struct softhca_qp *qp)
{
	struct mlx4_qp *mqp = qp->object.priv;

	mqp->sq.fetched = 0;
	mqp->rq.fetched = 0;
}
