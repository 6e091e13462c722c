// SPDX-License-Identifier: GPL-2.0
/* Completion queues: their entries, arming and resizing. */

#include <linux/ktime.h>

#include "mlx5.h"

#define MLX5_ARM_WORD	offsetof(struct mlnx_cq_record, arm)

/* For a create hook that has attached the record. The provider has marked the slots invalid. */
void mlx5_start_cq(struct softhca_cq *cq, u32 flags)
{
	struct mlx5_cq *mcq = cq->object.priv;

	mcq->timestamps = flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	mcq->ignores_overrun = flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	/* A zeroed word would read as the first request for an event, so put a spent one there. */
	softhca_mem_store_be32(&mcq->record, MLX5_ARM_WORD, MLX5_ARM_SEQUENCE);
}

/* How many CQEs await the consumer. */
static u32 mlx5_cq_outstanding(struct mlx5_cq *mcq)
{
	u32 record = softhca_mem_load_be32(&mcq->record, offsetof(struct mlnx_cq_record, consumed));

	mcq->consumed = softhca_checked_consumer_index(mcq->produced, mcq->consumed, record,
						       MLX5_NUMBER);
	return mcq->produced - mcq->consumed;
}

/* A CQE is valid when its ownership bit matches the parity of the lap. */
static void mlx5_publish_cqe(struct softhca_cq *cq, struct mlx5_cqe *cqe, u8 opcode)
{
	struct mlx5_cq *mcq = cq->object.priv;
	u32 slots = cq->entries + 1, index = mcq->produced++;
	size_t end = (size_t)((index & (slots - 1)) + 1) << mcq->shift;

	cqe->opcode_owner |= FIELD_PREP(MLX5_CQE_OPCODE, opcode) |
			     (index & slots ? MLX5_CQE_OWNER : 0);
	softhca_publish_cqe(&cq->ring, end - sizeof(*cqe), cqe, opcode_owner);
}

static u8 mlx5_encode_sl(const struct ib_wc *wc, bool infiniband)
{
	if (infiniband)
		return wc->sl;
	if (!(wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE))
		return 0;
	return wc->network_hdr_type == RDMA_NETWORK_IPV4 ? MLX5_CQE_IPV4 : MLX5_CQE_IPV6;
}

/* Return: the CQE's opcode. */
static u8 mlx5_encode_receive(struct mlx5_cqe *cqe, const struct ib_wc *wc, bool infiniband)
{
	cqe->path_bits = wc->dlid_path_bits;
	cqe->slid = cpu_to_be16(wc->slid);
	cqe->flags_source = cpu_to_be32(FIELD_PREP(MLX5_CQE_GRH, !!(wc->wc_flags & IB_WC_GRH)) |
					FIELD_PREP(MLX5_CQE_SL, mlx5_encode_sl(wc, infiniband)) |
					FIELD_PREP(MLX5_NUMBER, wc->src_qp));
	if (wc->wc_flags & IB_WC_WITH_IMM) {
		cqe->immediate = wc->ex.imm_data;
		return wc->opcode == IB_WC_RECV_RDMA_WITH_IMM ? MLX5_CQE_WRITE_IMMEDIATE :
								MLX5_CQE_SEND_IMMEDIATE;
	}
	if (wc->wc_flags & IB_WC_WITH_INVALIDATE) {
		cqe->immediate = cpu_to_be32(wc->ex.invalidate_rkey);
		return MLX5_CQE_SEND_INVALIDATE;
	}
	cqe->immediate = cpu_to_be32(wc->pkey_index);
	return MLX5_CQE_SEND;
}

/* An XRC target belongs to no process, so its receives go by their SRQ. */
static u32 mlx5_user_index(const struct softhca_wc *wc)
{
	if (wc->qp->type == IB_QPT_XRC_TGT)
		return ((const struct mlx5_srq *)wc->srq->object.priv)->user_index;
	return ((const struct mlx5_qp *)wc->qp->object.priv)->user_index;
}

bool mlx5_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	u8 wqe_opcode = wc->is_send ? FIELD_GET(MLX5_COOKIE_OPCODE, wc->ib.wr_id) : 0;
	struct mlx5_cq *mcq = cq->object.priv;
	struct mlx5_cqe cqe = {
		.user_index = cpu_to_be32(mlx5_user_index(wc)),
		.opcode_qpn = cpu_to_be32(FIELD_PREP(MLX5_CQE_WQE_OPCODE, wqe_opcode) |
					  wc->qp->object.id),
		.index = cpu_to_be16(FIELD_GET(MLX5_COOKIE_INDEX, wc->ib.wr_id)),
		.opcode_owner = wc->solicited ? MLX5_CQE_SOLICITED : 0,
	};
	u8 opcode;

	/* The ring has one slot more than this, which a resize needs for its marker. */
	if (!mcq->ignores_overrun && mcq->produced - mcq->consumed >= cq->entries &&
	    mlx5_cq_outstanding(mcq) >= cq->entries)
		return false;

	if (wc->ib.status != IB_WC_SUCCESS) {
		opcode = wc->is_send ? MLX5_CQE_SEND_ERROR : MLX5_CQE_RECV_ERROR;
		cqe.syndrome = mlnx_encode_syndrome(wc->ib.status);
		if (wc->ib.status == IB_WC_REM_ABORT_ERR && wc->qp->type == SOFTHCA_QPT_DCT)
			cqe.vendor_error = MLX5_VENDOR_ERROR_PSN;
	} else {
		opcode = wc->is_send ? MLX5_CQE_SENT :
			 mlx5_encode_receive(&cqe, &wc->ib, cq->object.ctx->is_infiniband);
		cqe.byte_count = cpu_to_be32(wc->ib.byte_len);
		if (mcq->timestamps)
			cqe.timestamp = cpu_to_be64(ktime_get_ns());
	}
	mlx5_publish_cqe(cq, &cqe, opcode);
	return true;
}

/*
 * A request for an event stays in the record for ever. Its sequence number counts the events
 * that the consumer has taken, so it is spent once the CQ has raised one more.
 */
static bool mlx5_read_arm(const struct mlx5_cq *mcq, u32 *arm)
{
	*arm = softhca_mem_load_be32(&mcq->record, MLX5_ARM_WORD);
	return FIELD_GET(MLX5_ARM_SEQUENCE, *arm) == (mcq->events & FIELD_MAX(MLX5_ARM_SEQUENCE));
}

enum softhca_arm mlx5_cq_armed(struct softhca_cq *cq)
{
	u32 arm;

	if (!mlx5_read_arm(cq->object.priv, &arm))
		return SOFTHCA_ARM_NONE;
	return arm & MLX5_ARM_SOLICITED ? SOFTHCA_ARM_SOLICITED : SOFTHCA_ARM_ANY;
}

void mlx5_disarm_cq(struct softhca_cq *cq)
{
	struct mlx5_cq *mcq = cq->object.priv;

	mcq->events++;
}

/* A consumer that ignores overruns reports its index only as it arms the CQ. */
bool mlx5_cq_empty(struct softhca_cq *cq)
{
	struct mlx5_cq *mcq = cq->object.priv;
	u32 arm;

	if (mlx5_read_arm(mcq, &arm) && !((arm ^ mcq->produced) & MLX5_NUMBER))
		return true;
	return !mcq->ignores_overrun && !mlx5_cq_outstanding(mcq);
}

/*
 * The old ring ends with a marker, and the indices run on in the new one. The provider
 * then moves each outstanding CQE there, one index up, so that they close the gap.
 */
int mlx5_switch_ring(struct softhca_cq *cq)
{
	struct mlx5_cq *mcq = cq->object.priv;
	struct mlx5_cqe marker = {};

	if (mlx5_cq_outstanding(mcq) > min(cq->entries, cq->next_entries))
		return -EINVAL;
	mlx5_publish_cqe(cq, &marker, MLX5_CQE_RESIZE);
	mcq->consumed++;
	return 0;
}
