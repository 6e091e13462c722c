// SPDX-License-Identifier: GPL-2.0
/* Decoding the WQE segments that the Mellanox families have in common. */
#include "reader.h"

/* Sets wr->opcode, or fails the request if no family has @opcode. */
bool mlnx_decode_opcode(struct softhca_send *wr, u8 opcode)
{
	switch (opcode) {
	case MLNX_OP_NOP:
		wr->opcode = SOFTHCA_WR_NOP;
		return true;
	case MLNX_OP_SEND_INVALIDATE:
		wr->opcode = IB_WR_SEND_WITH_INV;
		return true;
	case MLNX_OP_WRITE:
		wr->opcode = IB_WR_RDMA_WRITE;
		return true;
	case MLNX_OP_WRITE_IMMEDIATE:
		wr->opcode = IB_WR_RDMA_WRITE_WITH_IMM;
		return true;
	case MLNX_OP_SEND:
		wr->opcode = IB_WR_SEND;
		return true;
	case MLNX_OP_SEND_IMMEDIATE:
		wr->opcode = IB_WR_SEND_WITH_IMM;
		return true;
	case MLNX_OP_READ:
		wr->opcode = IB_WR_RDMA_READ;
		return true;
	case MLNX_OP_COMPARE_SWAP:
		wr->opcode = IB_WR_ATOMIC_CMP_AND_SWP;
		return true;
	case MLNX_OP_FETCH_ADD:
		wr->opcode = IB_WR_ATOMIC_FETCH_AND_ADD;
		return true;
	case MLNX_OP_BIND:
		wr->opcode = IB_WR_BIND_MW;
		return true;
	case MLNX_OP_LOCAL_INVALIDATE:
		wr->opcode = IB_WR_LOCAL_INV;
		return true;
	default:
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;
		return false;
	}
}
EXPORT_SYMBOL_GPL(mlnx_decode_opcode);

static void mlnx_decode_data(struct softhca_wqe *wqe, const struct mlnx_data_seg *seg)
{
	softhca_wqe_add_sge(wqe, be64_to_cpu(seg->address), be32_to_cpu(seg->byte_count),
			    be32_to_cpu(seg->lkey));
}

/* Reads a receive's list at @offset: @max_sge entries, or as far as the end mark. */
void mlnx_decode_scatter(struct softhca_wqe *wqe, const struct softhca_mem *ring, size_t offset,
			 u32 max_sge)
{
	struct mlnx_data_seg seg;

	for (; max_sge; max_sge--, offset += sizeof(seg)) {
		softhca_mem_read(ring, offset, &seg, sizeof(seg));
		if (seg.lkey == cpu_to_be32(MLNX_END_LKEY))
			return;
		mlnx_decode_data(wqe, &seg);
	}
}
EXPORT_SYMBOL_GPL(mlnx_decode_scatter);

/* An address of another port or protection domain fails the request. */
void mlnx_decode_av(struct softhca_send *wr, const struct softhca_qp *qp, const struct mlnx_av *av)
{
	u32 sl_class_flow = be32_to_cpu(av->sl_class_flow);
	u32 port_pd = be32_to_cpu(av->port_pd);
	struct softhca_av *to = &wr->ud.av;

	if (FIELD_GET(MLNX_AV_PORT, port_pd) != 1 || FIELD_GET(MLNX_AV_PD, port_pd) != qp->pd->id)
		wr->wqe.status = IB_WC_LOC_QP_OP_ERR;

	to->dlid = be16_to_cpu(av->dlid);
	to->path_bits = FIELD_GET(MLNX_AV_PATH_BITS, av->global_path_bits);
	to->sl = FIELD_GET(MLNX_AV_SL, sl_class_flow);
	to->global = av->global_path_bits & MLNX_AV_GLOBAL;
	if (!to->global)
		return;
	to->sgid_index = av->gid_index;
	to->hop_limit = av->hop_limit;
	to->traffic_class = FIELD_GET(MLNX_AV_TRAFFIC_CLASS, sl_class_flow);
	to->flow_label = FIELD_GET(MLNX_AV_FLOW_LABEL, sl_class_flow);
	memcpy(to->dgid.raw, av->dgid, sizeof(to->dgid));
}
EXPORT_SYMBOL_GPL(mlnx_decode_av);

bool mlnx_take_wrapped(struct mlnx_reader *reader, void *to, size_t length)
{
	const struct softhca_mem *ring = reader->ring;
	size_t start = reader->at;
	size_t head = start < ring->length ? min(length, ring->length - start) : 0;

	return mlnx_skip(reader, length) && (!head || softhca_mem_read(ring, start, to, head)) &&
	       (head == length ||
		softhca_mem_read(ring, start + head - reader->lap, to + head, length - head));
}
EXPORT_SYMBOL_GPL(mlnx_take_wrapped);

static bool mlnx_take_remote(struct mlnx_reader *reader, struct softhca_send *wr)
{
	struct mlnx_remote_seg seg;

	if (!mlnx_take(reader, &seg, sizeof(seg)))
		return false;
	wr->remote.address = be64_to_cpu(seg.address);
	wr->remote.rkey = be32_to_cpu(seg.rkey);
	return true;
}

static bool mlnx_take_atomic(struct mlnx_reader *reader, struct softhca_send *wr)
{
	struct mlnx_atomic_seg seg;

	if (!mlnx_take(reader, &seg, sizeof(seg)))
		return false;
	if (wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP) {
		wr->remote.compare_add = be64_to_cpu(seg.compare);
		wr->remote.swap = be64_to_cpu(seg.swap_add);
	} else {
		wr->remote.compare_add = be64_to_cpu(seg.swap_add);
	}
	return true;
}

/* Takes a bind as one of type 1. Hermon adds what it finds in @seg->kind. */
bool mlnx_take_bind(struct mlnx_reader *reader, struct softhca_send *wr, struct mlnx_bind_seg *seg)
{
	u32 rights;

	if (!mlnx_take(reader, seg, sizeof(*seg)))
		return false;
	rights = be32_to_cpu(seg->rights);
	wr->bind.type = IB_MW_TYPE_1;
	wr->bind.address = be64_to_cpu(seg->address);
	wr->bind.length = be64_to_cpu(seg->length);
	wr->bind.rkey = be32_to_cpu(seg->new_rkey);
	wr->bind.mr_key = be32_to_cpu(seg->lkey);
	wr->bind.access = (rights & MLNX_BIND_READ ? IB_ACCESS_REMOTE_READ : 0) |
			  (rights & MLNX_BIND_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
			  (rights & MLNX_BIND_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0);
	return true;
}
EXPORT_SYMBOL_GPL(mlnx_take_bind);

/* @reader has just passed the unit that starts with the count, and goes on with the bytes. */
static bool mlnx_take_inline(struct mlnx_reader *reader, struct softhca_wqe *wqe, u32 length)
{
	void *bytes;

	/* An empty SGE is written as an empty run, also between SGEs that are not inline. */
	if (!length)
		return true;
	reader->at -= MLNX_WQE_UNIT - sizeof(__be32);
	bytes = softhca_wqe_add_inline(wqe, length);
	if (!bytes || !mlnx_take(reader, bytes, length))
		return false;
	reader->at = ALIGN(reader->at, MLNX_WQE_UNIT);
	return true;
}

/* The rest of the WQE is pointers, or runs of inline data. */
static bool mlnx_take_gather(struct mlnx_reader *reader, struct softhca_wqe *wqe)
{
	struct mlnx_data_seg seg;

	while (mlnx_take(reader, &seg, sizeof(seg))) {
		u32 count = be32_to_cpu(seg.byte_count);

		if (count & MLNX_DATA_INLINE) {
			if (!mlnx_take_inline(reader, wqe, FIELD_GET(MLNX_DATA_LENGTH, count)))
				return false;
			continue;
		}
		if (wqe->is_inline && reader->takes_header)
			softhca_wqe_end_header(wqe);
		mlnx_decode_data(wqe, &seg);
	}
	return true;
}

/* All that follows the first segment, and a datagram's address, in a request that moves data. */
bool mlnx_take_transfer(struct mlnx_reader *reader, struct softhca_send *wr)
{
	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		if (!mlnx_take_remote(reader, wr))
			return false;
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		if (!mlnx_take_remote(reader, wr) || !mlnx_take_atomic(reader, wr))
			return false;
		break;
	default:
		break;
	}
	return mlnx_take_gather(reader, &wr->wqe);
}
EXPORT_SYMBOL_GPL(mlnx_take_transfer);
