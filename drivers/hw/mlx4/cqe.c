// SPDX-License-Identifier: GPL-2.0
/* Completion queues: their entries, arming and resizing. */

#include <linux/sched.h>
#include <linux/timekeeping.h>

#include "mlx4.h"

#define MLX4_CQE_OWNER		BIT(7)
#define MLX4_CQE_IS_SEND	BIT(6)
#define MLX4_CQE_GRH		BIT(31)
#define MLX4_CQE_PATH_BITS	GENMASK(30, 24)
#define MLX4_CQE_SOURCE		GENMASK(23, 0)
#define MLX4_CQE_SL		GENMASK(31, 28)
#define MLX4_CQE_PRIORITY	GENMASK(31, 29)
#define MLX4_CQE_SLID		GENMASK(15, 0)

#define MLX4_CQ_INDEX		GENMASK(23, 0)
#define MLX4_ARM_SEQUENCE	GENMASK(29, 28)
#define MLX4_ARM_COMMAND	GENMASK(26, 24)

#define MLX4_SLOTS_PER_YIELD	4096

/* The opcodes of CQEs that repeat no WQE's. */
enum mlx4_cqe_opcode {
	MLX4_CQE_WRITE_IMMEDIATE = 0x00,
	MLX4_CQE_SEND = 0x01,
	MLX4_CQE_SEND_IMMEDIATE = 0x02,
	MLX4_CQE_SEND_INVALIDATE = 0x03,
	MLX4_CQE_RESIZE = 0x16,
	MLX4_CQE_ERROR = 0x1e,
};

/*
 * @immediate: or the invalidated key, or else the P_Key's index
 * @source: the sender's QP, or the number of an XRC SRQ
 * @sl_slid: or bits 47:16 of the time, whose other bits are in @time_low
 * @index: a send's running number, or an SRQ's slot
 */
struct mlx4_cqe {
	__be32 qpn;
	__be32 immediate;
	__be32 source;
	__be32 sl_slid;
	__be32 checksum_status;
	__be32 byte_count;
	__be16 index;
	u8 vendor_error;
	u8 syndrome;
	u8 reserved;
	u8 time_low[2];
	u8 owner_opcode;
};

static_assert(sizeof(struct mlx4_cqe) == MLNX_CQE_SIZE);

#define MLX4_CQE_LAST_BYTE	offsetof(struct mlx4_cqe, owner_opcode)

static u32 cq_slots(const struct softhca_mem *ring)
{
	return ring->length / MLNX_CQE_SIZE;
}

static size_t cqe_offset(const struct softhca_mem *ring, u32 index)
{
	return (size_t)(index & (cq_slots(ring) - 1)) * MLNX_CQE_SIZE;
}

/* A CQE is valid when its ownership bit matches the parity of the lap. */
static u8 valid_owner(const struct softhca_mem *ring, u32 index)
{
	return index & cq_slots(ring) ? MLX4_CQE_OWNER : 0;
}

static void publish(const struct softhca_mem *ring, u32 index, struct mlx4_cqe *cqe)
{
	cqe->owner_opcode |= valid_owner(ring, index);
	softhca_publish_cqe(ring, cqe_offset(ring, index), cqe, owner_opcode);
}

static void mark_unwritten(const struct softhca_mem *ring, u32 index)
{
	softhca_mem_store_u8(ring, cqe_offset(ring, index) + MLX4_CQE_LAST_BYTE,
			     valid_owner(ring, index) ^ MLX4_CQE_OWNER);
}

/* A ring arrives zeroed, which would read as a whole lap of completions. */
static void mark_lap_unwritten(const struct softhca_mem *ring, u32 first)
{
	u32 i;

	for (i = 0; i < cq_slots(ring); i++) {
		mark_unwritten(ring, first + i);
		if (i % MLX4_SLOTS_PER_YIELD == 0)
			cond_resched();
	}
}

/* For a create hook that has attached the ring and the record. May sleep. */
void mlx4_start_cq(struct softhca_cq *cq, u32 flags, bool infiniband)
{
	struct mlx4_cq *mcq = cq->object.priv;

	mcq->timestamps = flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	mcq->infiniband = infiniband;
	mark_lap_unwritten(&cq->ring, 0);
}

/* How many CQEs await the consumer. */
static u32 outstanding(struct mlx4_cq *mcq)
{
	u32 record = softhca_mem_load_be32(&mcq->record, offsetof(struct mlnx_cq_record, consumed));

	mcq->consumed = softhca_checked_consumer_index(mcq->produced, mcq->consumed, record,
						       MLX4_CQ_INDEX);
	return mcq->produced - mcq->consumed;
}

bool mlx4_cq_empty(struct softhca_cq *cq)
{
	return !outstanding(cq->object.priv);
}

static void encode_receive(struct mlx4_cqe *cqe, const struct ib_wc *wc, bool infiniband)
{
	if (wc->wc_flags & IB_WC_WITH_IMM) {
		cqe->owner_opcode = wc->opcode == IB_WC_RECV_RDMA_WITH_IMM ?
				    MLX4_CQE_WRITE_IMMEDIATE : MLX4_CQE_SEND_IMMEDIATE;
		cqe->immediate = wc->ex.imm_data;
	} else if (wc->wc_flags & IB_WC_WITH_INVALIDATE) {
		cqe->owner_opcode = MLX4_CQE_SEND_INVALIDATE;
		cqe->immediate = cpu_to_be32(wc->ex.invalidate_rkey);
	} else {
		cqe->owner_opcode = MLX4_CQE_SEND;
		cqe->immediate = cpu_to_be32(wc->pkey_index);
	}
	cqe->source = cpu_to_be32(FIELD_PREP(MLX4_CQE_GRH, !!(wc->wc_flags & IB_WC_GRH)) |
				  FIELD_PREP(MLX4_CQE_PATH_BITS, wc->dlid_path_bits) |
				  FIELD_PREP(MLX4_CQE_SOURCE, wc->src_qp));
	cqe->sl_slid = cpu_to_be32(FIELD_PREP(MLX4_CQE_SLID, wc->slid) |
				   (infiniband ? FIELD_PREP(MLX4_CQE_SL, wc->sl) :
						 FIELD_PREP(MLX4_CQE_PRIORITY, wc->sl)));
}

static void encode_time(struct mlx4_cqe *cqe, u64 time)
{
	cqe->sl_slid = cpu_to_be32(time >> 16);
	cqe->time_low[0] = time >> 8;
	cqe->time_low[1] = time;
}

bool mlx4_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc)
{
	struct mlx4_cq *mcq = cq->object.priv;
	struct mlx4_cqe cqe = {
		.qpn = cpu_to_be32(wc->qp->object.id),
		.byte_count = cpu_to_be32(wc->ib.byte_len),
		.index = cpu_to_be16(wc->ib.wr_id),
	};

	/* The ring has one slot more than this, which a resize needs for its marker. */
	if (mcq->produced - mcq->consumed >= cq->entries && outstanding(mcq) >= cq->entries)
		return false;

	if (wc->ib.status != IB_WC_SUCCESS) {
		cqe.owner_opcode = MLX4_CQE_ERROR;
		cqe.syndrome = mlnx_encode_syndrome(wc->ib.status);
		cqe.vendor_error = wc->ib.vendor_err;
	} else if (wc->is_send) {
		cqe.owner_opcode = mlnx_encode_opcode(wc->send_opcode);
	} else {
		encode_receive(&cqe, &wc->ib, mcq->infiniband);
	}

	if (wc->is_send)
		cqe.owner_opcode |= MLX4_CQE_IS_SEND;
	else if (wc->qp->type == IB_QPT_XRC_TGT)
		cqe.source = cpu_to_be32(wc->srq->object.id);
	if (mcq->timestamps)
		encode_time(&cqe, ktime_get_ns());

	publish(&cq->ring, mcq->produced, &cqe);
	WRITE_ONCE(mcq->produced, mcq->produced + 1);
	return true;
}

enum softhca_arm mlx4_cq_armed(struct softhca_cq *cq)
{
	struct mlx4_cq *mcq = cq->object.priv;
	u32 arm = softhca_mem_load_be32(&mcq->record, offsetof(struct mlnx_cq_record, arm));

	return mlnx_decode_arm(FIELD_GET(MLX4_ARM_COMMAND, arm), FIELD_GET(MLX4_ARM_SEQUENCE, arm),
			       mcq->events);
}

void mlx4_disarm_cq(struct softhca_cq *cq)
{
	struct mlx4_cq *mcq = cq->object.priv;

	mcq->events++;
}

/*
 * For a resize hook that has attached the next ring. It may have millions of slots, so
 * they are marked here, where we may sleep, and the switch only catches up.
 */
void mlx4_prepare_next_ring(struct softhca_cq *cq)
{
	struct mlx4_cq *mcq = cq->object.priv;

	mcq->prepared = READ_ONCE(mcq->produced);
	mark_lap_unwritten(&cq->next_ring, mcq->prepared + 1);
}

/*
 * The old ring ends with a marker, and the indices run on in the new one. The provider
 * then moves each outstanding CQE there, one index up, so that they close the gap.
 */
int mlx4_switch_ring(struct softhca_cq *cq)
{
	struct mlx4_cqe marker = { .owner_opcode = MLX4_CQE_RESIZE };
	struct mlx4_cq *mcq = cq->object.priv;
	u32 slots = cq_slots(&cq->next_ring);
	u32 late = min(mcq->produced - mcq->prepared, slots);

	if (outstanding(mcq) > cq->next_entries)
		return -EINVAL;

	while (late--)
		mark_unwritten(&cq->next_ring, mcq->produced + slots - late);
	publish(&cq->ring, mcq->produced, &marker);
	WRITE_ONCE(mcq->produced, mcq->produced + 1);
	mcq->consumed++;
	return 0;
}
