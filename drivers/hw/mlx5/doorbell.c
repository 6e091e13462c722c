// SPDX-License-Identifier: GPL-2.0
/* The doorbell page: which queue a store is for. */

#include <linux/swab.h>

#include "mlx5.h"

/* Each doorbell has two words, which programs store at once or in turn. */
#define MLX5_SECOND_WORD	sizeof(__be32)

/* The second word names a queue. Its doorbell record tells the rest. */
static bool mlx5_decode_doorbell(const struct softhca_context *ctx,
				 const struct softhca_store *store,
				 struct softhca_doorbell *doorbell)
{
	u32 word = swab32(store->value >> (store->size - sizeof(word)) * BITS_PER_BYTE);
	u32 start = store->offset + store->size - sizeof(word) - MLX5_SECOND_WORD;

	if (start >= MLX5_SEND_DOORBELLS && start < MLX5_SEND_DOORBELLS_END &&
	    IS_ALIGNED(start, MLX5_SEND_STRIDE)) {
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

/* The provider uses the first send register, and UCX alternates between that and the next. */
const struct softhca_doorbell_layout mlx5_doorbells = {
	.ranges = { { PAGE_SIZE, SOFTHCA_PAGE_LEVEL } },
	.send_registers = {
		MLX5_SEND_DOORBELLS + MLX5_SECOND_WORD,
		MLX5_SEND_DOORBELLS + MLX5_SEND_STRIDE + MLX5_SECOND_WORD,
	},
	.num_send_registers = 2,
	.decode = mlx5_decode_doorbell,
};
