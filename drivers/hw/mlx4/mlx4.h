/* SPDX-License-Identifier: GPL-2.0 */
/* Mellanox ConnectX ("Hermon"): the state of its queues, and what its files share. */
#ifndef SOFTHCA_MLX4_H
#define SOFTHCA_MLX4_H

#include <softhca/softhca.h>

#include "../mellanox/completions.h"
#include "../mellanox/rings.h"

/* The provider looks a CQE's QP up by its number modulo this. */
#define MLX4_QP_TABLE_SIZE	BIT(18)
/* With this bit in its QP number, the provider looks a receive's CQE up by its SRQ. */
#define MLX4_XRC_TARGET_QPN	BIT(23)

/* BlueFlame: one register in a page of its own, whose halves take WQEs in turn. */
#define MLX4_BLUEFLAME_SIZE	512

#define MLX4_MIN_SQ_SHIFT	6
#define MLX4_MAX_SQ_SHIFT	10
#define MLX4_MAX_LOG_SLOTS	14
#define MLX4_TIMESTAMP_MASK	GENMASK_ULL(47, 0)

/**
 * struct mlx4_qp - a queue pair
 * @record: counts the receives posted; sends have an ownership bit instead
 * @early_sends: how many were posted before RTS, and have had no doorbell since
 */
struct mlx4_qp {
	struct softhca_mem buffer;
	struct softhca_mem record;
	struct mlnx_ring sq;
	struct mlnx_ring rq;
	u32 early_sends;
	bool infiniband;
};

/**
 * struct mlx4_cq - a completion queue
 * @record: a struct mlnx_cq_record
 * @produced: the index of the next CQE; it runs freely
 * @consumed: the most that @record is known to have reached, on the same scale
 * @events: how many have been raised
 * @prepared: the value of @produced for which the next ring's slots were marked
 * @record_offset: where a umap context maps @record
 */
struct mlx4_cq {
	struct softhca_mem record;
	u32 produced;
	u32 consumed;
	u32 events;
	u32 prepared;
	u64 record_offset;
	bool timestamps;
	bool infiniband;
};

/* The adapter prefetches 2 KiB and a WQE, so producers leave these slots unused. */
static inline u32 mlx4_sq_headroom(u32 shift)
{
	return (SZ_2K >> shift) + 1;
}

static inline size_t mlx4_cq_ring_size(u32 entries)
{
	return ((size_t)entries + 1) * MLNX_CQE_SIZE;
}

/* wqe.c */
u32 mlx4_sq_max_sge(enum ib_qp_type type, u32 shift);
u32 mlx4_sq_max_inline(enum ib_qp_type type, u32 shift);
ssize_t mlx4_lay_out_qp(struct softhca_qp *qp, u32 log_sq_slots, u32 sq_shift);
int mlx4_modify_qp(struct softhca_qp *qp, const struct ib_qp_attr *attr, int mask,
		   struct ib_udata *udata);
bool mlx4_fetch_send(struct softhca_qp *qp, struct softhca_send *wr);
bool mlx4_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe);
void mlx4_reset_qp(struct softhca_qp *qp);

/* cqe.c */
void mlx4_start_cq(struct softhca_cq *cq, u32 flags, bool infiniband);
void mlx4_prepare_next_ring(struct softhca_cq *cq);
int mlx4_switch_ring(struct softhca_cq *cq);
bool mlx4_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc);
bool mlx4_cq_empty(struct softhca_cq *cq);
enum softhca_arm mlx4_cq_armed(struct softhca_cq *cq);
void mlx4_disarm_cq(struct softhca_cq *cq);

/* format.c and doorbell.c */
extern const struct softhca_format mlx4_format;
extern const struct softhca_doorbell_layout mlx4_doorbells;

/* abi.c and umap.c: the two ways for a process to obtain those queues. */
extern const struct softhca_abi mlx4_abi;
extern const struct softhca_abi mlx4_umap_abi;

#endif
