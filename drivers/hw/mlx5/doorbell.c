// SPDX-License-Identifier: GPL-2.0
/* The doorbell page: which queue a store is for. */

#include <linux/swab.h>

#include "mlx5.h"

/* Each doorbell has two words, which programs store at once or in turn. */
#define MLX5_SECOND_WORD	sizeof(__be32)
/* Only BlueFlame stores past a WQE's first segment. Nothing in the ring tells of it. */
#define MLX5_PUSHED_WORD	sizeof(struct mlx5_control_seg)

static bool mlx5_starts_buffer(u32 offset)
{
	return offset >= MLX5_SEND_DOORBELLS && offset < MLX5_SEND_DOORBELLS_END &&
	       IS_ALIGNED(offset, MLX5_SEND_STRIDE);
}

/* The second word names a queue. Its doorbell record tells the rest. */
static bool mlx5_decode_doorbell(const struct softhca_context *ctx,
				 const struct softhca_store *store,
				 struct softhca_doorbell *doorbell)
{
	u32 word = swab32(store->value >> (store->size - sizeof(word)) * BITS_PER_BYTE);
	u32 start = store->offset + store->size - sizeof(word) - MLX5_SECOND_WORD;

	if (mlx5_starts_buffer(store->offset - MLX5_PUSHED_WORD)) {
		doorbell->queue = SOFTHCA_QUEUE_NONE;
		doorbell->pushed = true;
	} else if (mlx5_starts_buffer(start)) {
		doorbell->queue = SOFTHCA_QUEUE_SEND;
		doorbell->id = FIELD_GET(MLX5_WQE_QPN, word);
	} else if (start == MLX5_ARM_DOORBELL) {
		doorbell->queue = SOFTHCA_QUEUE_CQ;
		doorbell->id = FIELD_GET(MLX5_NUMBER, word);
	} else {
		return false;
	}
	doorbell->value = 0;
	return true;
}

#define MLX5_BUFFER(number)	(MLX5_SEND_DOORBELLS + (number) * MLX5_SEND_STRIDE)

const struct softhca_doorbell_layout mlx5_doorbells = {
	.ranges = { { PAGE_SIZE, SOFTHCA_PAGE_LEVEL } },
	.send_registers = {
		MLX5_BUFFER(0) + MLX5_SECOND_WORD, MLX5_BUFFER(0) + MLX5_PUSHED_WORD,
		MLX5_BUFFER(1) + MLX5_SECOND_WORD, MLX5_BUFFER(1) + MLX5_PUSHED_WORD,
		MLX5_BUFFER(2) + MLX5_SECOND_WORD, MLX5_BUFFER(2) + MLX5_PUSHED_WORD,
		MLX5_BUFFER(3) + MLX5_SECOND_WORD, MLX5_BUFFER(3) + MLX5_PUSHED_WORD,
	},
	.num_send_registers = 8,
	/* UCX pushes with vector stores, which cannot be trapped, and is far slower for it. */
	.push = {
		SOFTHCA_PUSH_ON_REQUEST, MLX5_SEND_DOORBELLS,
		MLX5_SEND_DOORBELLS_END - MLX5_SEND_DOORBELLS, MLX5_SEND_STRIDE,
	},
	.decode = mlx5_decode_doorbell,
};
