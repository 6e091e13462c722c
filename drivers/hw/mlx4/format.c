// SPDX-License-Identifier: GPL-2.0
/* The doorbell page, and the queue format that both ABIs use. */

#include <linux/swab.h>

#include "../mellanox/umap.h"
#include "mlx4.h"

#define MLX4_SEND_DOORBELL	0x14
#define MLX4_SEND_DOORBELL_QPN	GENMASK(31, 8)
#define MLX4_ARM_DOORBELL	0x20
#define MLX4_ARM_DOORBELL_CQN	GENMASK(23, 0)

/* Finds the big-endian word at @offset, which programs store alone or with its neighbour. */
static bool stored_word(const struct softhca_store *store, u32 offset, u32 *word)
{
	if (offset < store->offset || offset >= store->offset + store->size)
		return false;
	*word = swab32(store->value >> (offset - store->offset) * BITS_PER_BYTE);
	return true;
}

/* A doorbell only names a queue. Its WQEs or its arm record tell the rest. */
static bool decode_doorbell(const struct softhca_context *ctx, const struct softhca_store *store,
			    struct softhca_doorbell *doorbell)
{
	u32 word;

	if (stored_word(store, MLX4_SEND_DOORBELL, &word)) {
		doorbell->queue = SOFTHCA_QUEUE_SEND;
		doorbell->id = FIELD_GET(MLX4_SEND_DOORBELL_QPN, word);
	} else if (stored_word(store, MLX4_ARM_DOORBELL, &word)) {
		doorbell->queue = SOFTHCA_QUEUE_CQ;
		doorbell->id = FIELD_GET(MLX4_ARM_DOORBELL_CQN, word);
	} else {
		return false;
	}
	doorbell->value = 0;
	return true;
}

const struct softhca_doorbell_layout mlx4_doorbells = {
	.ranges = { { PAGE_SIZE, SOFTHCA_PAGE_LEVEL } },
	.has_send_register = true,
	.send_register = MLX4_SEND_DOORBELL,
	.decode = decode_doorbell,
};

const struct softhca_format mlx4_format = {
	.context_size = sizeof(struct mlnx_umap_context),
	.cq_size = sizeof(struct mlx4_cq),
	.qp_size = sizeof(struct mlx4_qp),
	.srq_size = sizeof(struct mlx4_srq),

	.fetch_send = mlx4_fetch_send,
	.fetch_recv = mlx4_fetch_recv,
	.reset = mlx4_reset_qp,

	.fetch_srq = mlx4_fetch_srq,
	.srq_posted = mlx4_srq_posted,

	.write_cqe = mlx4_write_cqe,
	.armed = mlx4_cq_armed,
	.disarm = mlx4_disarm_cq,
	.cq_empty = mlx4_cq_empty,
	.switch_ring = mlx4_switch_ring,
};
