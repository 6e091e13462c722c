/* SPDX-License-Identifier: GPL-2.0 */
/* Mellanox ConnectX-5: the state of its queues, and what its files share. */
#ifndef SOFTHCA_MLX5_H
#define SOFTHCA_MLX5_H

#include <rdma/uverbs_ioctl.h>
#include <softhca/mlx5-abi.h>
#include <softhca/softhca.h>

#include "../mellanox/completions.h"
#include "../mellanox/reader.h"
#include "../mellanox/rings.h"
#include "layout.h"

#define MLX5_QPS		BIT(18)
/* Blocks of a send queue, and slots of a receive queue or an SRQ. */
#define MLX5_MAX_SLOTS		BIT(15)
#define MLX5_MAX_SEND_WQE	1024
/* What such a WQE holds if it is a SEND. */
#define MLX5_MAX_INLINE		(MLX5_MAX_SEND_WQE - sizeof(struct mlx5_control_seg) - sizeof(__be32))
#define MLX5_MAX_RECV_WQE	512
#define MLX5_TIMESTAMP_MASK	GENMASK_ULL(62, 0)

#define MLX5_MMAP_OFFSET(command)	((u64)(command) << MLX5_IB_MMAP_CMD_SHIFT << PAGE_SHIFT)
/* Any doorbell names its queue, so all the UARs of a context are this one page. */
#define MLX5_UAR_OFFSET			MLX5_MMAP_OFFSET(MLX5_IB_MMAP_REGULAR_PAGE)

/* A send's cookie holds what its CQE repeats of it. */
#define MLX5_COOKIE_INDEX	GENMASK(15, 0)
#define MLX5_COOKIE_OPCODE	GENMASK(23, 16)

/**
 * struct mlx5_context - one open of the device
 * @clock: a struct mlx5_ib_clock_info, if the process could afford its page
 * @uars: how many it has allocated
 * @dynamic_uars: the provider allocates its UARs, and does not just map the first
 */
struct mlx5_context {
	struct softhca_mem clock;
	atomic_t uars;
	bool dynamic_uars;
};

/**
 * struct mlx5_qp - a queue pair
 * @buffer: the receive queue, and then the send queue, whose slots are blocks
 * @record: a struct mlx5_qp_record
 * @user_index: the provider's own number for it, by which it looks a CQE's queue up
 */
struct mlx5_qp {
	struct softhca_mem buffer;
	struct softhca_mem record;
	struct mlnx_ring sq;
	struct mlnx_ring rq;
	u32 user_index;
};

/* Only an XRC SRQ has a @user_index. Any other's CQEs carry that of their QP. */
struct mlx5_srq {
	struct mlnx_srq queue;
	u32 user_index;
};

/**
 * struct mlx5_cq - a completion queue
 * @record: a struct mlnx_cq_record
 * @shift: log2 of a slot's size
 * @produced: the index of the next CQE; it runs freely
 * @consumed: the most that @record is known to have reached, on the same scale
 * @events: how many have been raised
 * @ignores_overrun: it is never full, and its consumer need not report what it has polled
 */
struct mlx5_cq {
	struct softhca_mem record;
	u32 shift;
	u32 produced;
	u32 consumed;
	u32 events;
	bool timestamps;
	bool ignores_overrun;
};

/* wqe.c and umr.c */
ssize_t mlx5_lay_out_qp(struct softhca_qp *qp, u32 sq_blocks, u32 rq_slots, u32 rq_shift);
bool mlx5_fetch_send(struct softhca_qp *qp, struct softhca_send *wr);
bool mlx5_fetch_recv(struct softhca_qp *qp, struct softhca_wqe *wqe);
void mlx5_reset_qp(struct softhca_qp *qp);
bool mlx5_take_umr(struct mlnx_reader *reader, const struct softhca_qp *qp, u32 key,
		   struct softhca_send *wr);

/* cqe.c */
void mlx5_start_cq(struct softhca_cq *cq, u32 flags);
bool mlx5_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc);
enum softhca_arm mlx5_cq_armed(struct softhca_cq *cq);
void mlx5_disarm_cq(struct softhca_cq *cq);
bool mlx5_cq_empty(struct softhca_cq *cq);
int mlx5_switch_ring(struct softhca_cq *cq);

/* context.c and ioctl.c */
int mlx5_open(struct softhca_context *ctx, struct ib_udata *udata);
void mlx5_describe_context(const struct softhca_context *ctx,
			   struct mlx5_ib_alloc_ucontext_resp *response);
int mlx5_alloc_dm(struct softhca_dm *dm, struct uverbs_attr_bundle *attrs);
int mlx5_query_context(struct softhca_context *ctx, struct uverbs_attr_bundle *attrs);
extern const struct uapi_definition mlx5_ioctls[];

extern const struct softhca_format mlx5_format;
extern const struct softhca_doorbell_layout mlx5_doorbells;
extern const struct softhca_abi mlx5_abi;

#endif
