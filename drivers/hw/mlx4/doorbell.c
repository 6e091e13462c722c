// SPDX-License-Identifier: GPL-2.0
/* The doorbell page: which queue a store is for. */

#include <linux/swab.h>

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
	.send_registers = { MLX4_SEND_DOORBELL },
	.num_send_registers = 1,
	.decode = decode_doorbell,
};
