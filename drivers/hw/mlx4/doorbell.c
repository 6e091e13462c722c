// SPDX-License-Identifier: GPL-2.0
/* The doorbell page and the BlueFlame page: which queue a store is for. */

#include <linux/swab.h>

#include "mlx4.h"

#define MLX4_SEND_DOORBELL	0x14
#define MLX4_SEND_DOORBELL_QPN	GENMASK(31, 8)
#define MLX4_ARM_DOORBELL	0x20
#define MLX4_ARM_DOORBELL_CQN	GENMASK(23, 0)

/* The second word of a pushed WQE has its QP's number, placed as in the send doorbell. */
#define MLX4_BLUEFLAME		PAGE_SIZE
#define MLX4_BLUEFLAME_BUFFER	(MLX4_BLUEFLAME_SIZE / 2)
#define MLX4_BLUEFLAME_QPN	sizeof(__be32)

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
	u32 send = MLX4_SEND_DOORBELL, word;

	if (store->offset >= MLX4_BLUEFLAME)
		send = round_down(store->offset, MLX4_BLUEFLAME_BUFFER) + MLX4_BLUEFLAME_QPN;

	if (stored_word(store, send, &word)) {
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
	.ranges = { { 2 * PAGE_SIZE, SOFTHCA_PAGE_LEVEL } },
	.send_registers = {
		MLX4_SEND_DOORBELL,
		MLX4_BLUEFLAME + MLX4_BLUEFLAME_QPN,
		MLX4_BLUEFLAME + MLX4_BLUEFLAME_BUFFER + MLX4_BLUEFLAME_QPN,
	},
	.num_send_registers = 3,
	.window_length = PAGE_SIZE,
	.push = { SOFTHCA_PUSH_BY_DEFAULT, MLX4_BLUEFLAME, PAGE_SIZE, MLX4_BLUEFLAME_BUFFER },
	.decode = decode_doorbell,
};
