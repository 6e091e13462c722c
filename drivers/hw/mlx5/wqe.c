// SPDX-License-Identifier: GPL-2.0
/* Work queues: their geometry, and the requests in them. */

#include "mlx5.h"

/*
 * The card takes any WQE, whatever caps its QP was created with. Programs that write their
 * own rely on that up to the size of a BlueFlame register, so every QP has room for this much.
 */
#define MLX5_ASSURED_WQE	256

static bool mlx5_slots_allowed(u32 slots)
{
	return !slots || (is_power_of_2(slots) && slots <= MLX5_MAX_SLOTS);
}

/* Sets the caps to what the rings can hold. Return: the buffer's size, or an errno. */
ssize_t mlx5_lay_out_qp(struct softhca_qp *qp, u32 sq_blocks, u32 rq_slots, u32 rq_shift)
{
	const u32 room = MLX5_ASSURED_WQE - sizeof(struct mlx5_control_seg);
	struct mlx5_qp *mqp = qp->object.priv;
	struct ib_qp_cap *cap = &qp->cap;

	if (!mlx5_slots_allowed(sq_blocks) || !mlx5_slots_allowed(rq_slots))
		return -EINVAL;
	if (rq_slots && (rq_shift < ilog2(MLNX_WQE_UNIT) || rq_shift > ilog2(MLX5_MAX_RECV_WQE)))
		return -EINVAL;

	mqp->rq = (struct mlnx_ring) { .slots = rq_slots, .shift = rq_slots ? rq_shift : 0 };
	mqp->sq = (struct mlnx_ring) { mlnx_ring_size(&mqp->rq), sq_blocks, MLX5_BLOCK_SHIFT };

	cap->max_send_wr = sq_blocks;
	cap->max_send_sge = max(cap->max_send_sge, room / MLNX_WQE_UNIT);
	/* For WQEs without room for data, the provider asks for -4 bytes. */
	cap->max_inline_data = clamp_t(s32, cap->max_inline_data, room, MLX5_MAX_INLINE);
	cap->max_recv_wr = softhca_qp_has_rq(qp) ? rq_slots : 0;
	cap->max_recv_sge = cap->max_recv_wr ? BIT(rq_shift) / MLNX_WQE_UNIT : 0;
	return mqp->sq.offset + mlnx_ring_size(&mqp->sq);
}

/* The kernel resolves the route itself, so it has no use for the MAC address or the port. */
static bool mlx5_take_address(struct mlnx_reader *reader, const struct softhca_qp *qp,
			      struct mlx5_av_seg *seg, struct softhca_av *av)
{
	bool infiniband = qp->object.ctx->is_infiniband;
	struct mlx5_av_extension extension;

	if (!mlnx_take(reader, seg, sizeof(*seg)))
		return false;
	if (infiniband) {
		av->dlid = be16_to_cpu(seg->dlid);
		av->path_bits = FIELD_GET(MLX5_AV_PATH_BITS, seg->path_bits);
		av->sl = FIELD_GET(MLX5_AV_SL, seg->rate_sl);
	} else {
		av->sl = FIELD_GET(MLX5_AV_PRIORITY, seg->rate_sl);
	}
	if (!be32_get_bits(seg->extended_qpn, MLX5_AV_EXTENDED))
		return true;

	if (!mlnx_take(reader, &extension, sizeof(extension)))
		return false;
	/* Every RoCE packet has a GRH, so there the bit is reserved. */
	av->global = !infiniband || be32_get_bits(extension.global_gid_flow, MLX5_AV_GLOBAL);
	if (!av->global)
		return true;
	av->sgid_index = be32_get_bits(extension.global_gid_flow, MLX5_AV_GID_INDEX);
	av->flow_label = be32_get_bits(extension.global_gid_flow, MLX5_AV_FLOW_LABEL);
	av->traffic_class = extension.traffic_class;
	av->hop_limit = extension.hop_limit;
	memcpy(av->dgid.raw, extension.dgid, sizeof(av->dgid));
	return true;
}

static bool mlx5_take_datagram(struct mlnx_reader *reader, const struct softhca_qp *qp,
			       struct softhca_send *wr)
{
	struct mlx5_av_seg seg;

	if (!mlx5_take_address(reader, qp, &seg, &wr->ud.av))
		return false;
	wr->ud.qkey = be32_to_cpu(seg.qkey);
	wr->ud.qpn = be32_get_bits(seg.extended_qpn, MLX5_NUMBER);
	return true;
}

static bool mlx5_take_destination(struct mlnx_reader *reader, const struct softhca_qp *qp,
				  struct softhca_destination *destination)
{
	struct mlx5_av_seg seg;

	if (!mlx5_take_address(reader, qp, &seg, &destination->av))
		return false;
	destination->key = be64_to_cpu(seg.dc_key);
	destination->qpn = be32_get_bits(seg.extended_qpn, MLX5_NUMBER);
	return true;
}

static bool mlx5_take_xrc(struct mlnx_reader *reader, struct softhca_send *wr)
{
	struct mlx5_xrc_seg seg;

	if (!mlnx_take(reader, &seg, sizeof(seg)))
		return false;
	wr->srqn = be32_get_bits(seg.srqn, MLX5_NUMBER);
	return true;
}

/* The segments that follow the first. */
static bool mlx5_take_operation(struct mlnx_reader *reader, const struct softhca_qp *qp,
				const struct mlx5_control_seg *control, struct softhca_send *wr)
{
	u8 opcode = be32_get_bits(control->index_opcode, MLX5_WQE_OPCODE);

	if (opcode == MLX5_OP_UMR)
		return mlx5_take_umr(reader, qp, be32_to_cpu(control->immediate), wr);
	/* UMR has replaced Hermon's higher opcodes. */
	if (opcode > MLNX_OP_FETCH_ADD || !mlnx_decode_opcode(wr, opcode))
		return false;
	if (wr->opcode == SOFTHCA_WR_NOP)
		return true;

	if (wr->opcode == IB_WR_SEND_WITH_INV)
		wr->invalidate_rkey = be32_to_cpu(control->immediate);
	else
		wr->imm_data = control->immediate;
	if (qp->type == IB_QPT_UD && !mlx5_take_datagram(reader, qp, wr))
		return false;
	if (qp->type == IB_QPT_XRC_INI && !mlx5_take_xrc(reader, wr))
		return false;
	if (qp->type == SOFTHCA_QPT_DCI && !mlx5_take_destination(reader, qp, wr->remote.destination))
		return false;
	return mlnx_take_transfer(reader, wr);
}

/* A WQE names its own place and its QP, which shows when a producer has lost count. */
static bool mlx5_wqe_is_in_place(const struct mlx5_control_seg *control,
				 const struct softhca_qp *qp, u16 index)
{
	return be32_get_bits(control->index_opcode, MLX5_WQE_INDEX) == index &&
	       be32_get_bits(control->qpn_units, MLX5_WQE_QPN) == qp->object.id;
}

bool mlx5_fetch_send(struct softhca_qp *qp, struct softhca_send *wr)
{
	struct mlx5_qp *mqp = qp->object.priv;
	struct mlnx_ring *sq = &mqp->sq;
	u16 index = sq->fetched, posted;
	struct mlx5_control_seg control;
	struct mlnx_reader reader;
	u32 units, blocks;
	size_t slot;

	posted = softhca_mem_load_be32(&mqp->record, offsetof(struct mlx5_qp_record, send_blocks)) -
		 index;
	if (!posted)
		return false;

	slot = mlnx_slot_offset(sq, index);
	softhca_mem_read(&mqp->buffer, slot, &control, sizeof(control));
	wr->wqe.cookie = index | FIELD_PREP(MLX5_COOKIE_OPCODE,
					    be32_get_bits(control.index_opcode, MLX5_WQE_OPCODE));
	units = be32_get_bits(control.qpn_units, MLX5_WQE_UNITS);
	blocks = max_t(u32, DIV_ROUND_UP(units * MLNX_WQE_UNIT, MLX5_BLOCK), 1);
	if (posted > sq->slots || blocks > posted) {
		/* One failure stands for all that an impossible record claims. */
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
		sq->fetched += posted;
		return true;
	}
	sq->fetched += blocks;

	wr->flags = mlnx_decode_flags(control.flags,
				      FIELD_GET(MLX5_WQE_FENCE, control.flags) > MLX5_SMALL_FENCE);
	reader = mlnx_open_wqe(&mqp->buffer, slot, MLX5_MAX_SEND_WQE, units);
	reader.takes_header = true;
	if (reader.end > mqp->buffer.length)
		reader.lap = mlnx_ring_size(sq);
	if (!mlx5_wqe_is_in_place(&control, qp, index) || !mlnx_skip(&reader, sizeof(control)) ||
	    !mlx5_take_operation(&reader, qp, &control, wr))
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
	return true;
}

bool mlx5_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe)
{
	struct mlx5_qp *mqp = qp->object.priv;

	return mlnx_fetch_recv(&mqp->rq, &mqp->buffer, &mqp->record, wqe);
}

void mlx5_reset_qp(struct softhca_qp *qp)
{
	struct mlx5_qp *mqp = qp->object.priv;

	mqp->sq.fetched = 0;
	mqp->rq.fetched = 0;
}
