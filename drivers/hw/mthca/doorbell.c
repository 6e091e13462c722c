// SPDX-License-Identifier: GPL-2.0
/* The doorbell page: which queue a store is for. */
#include <linux/swab.h>

#include "mthca.h"

static bool mthca_decode_store(const struct softhca_context *ctx,
			       const struct softhca_store *store, struct softhca_doorbell *doorbell)
{
	u64 value = swab64(store->value);

	if (store->size != sizeof(value))
		return false;

	doorbell->value = value;
	doorbell->id = FIELD_GET(MTHCA_DB_QUEUE, value);
	switch (store->offset) {
	case MTHCA_SEND_DOORBELL:
		doorbell->queue = SOFTHCA_QUEUE_SEND;
		return true;
	case MTHCA_RECV_DOORBELL:
		doorbell->queue = value & MTHCA_RECV_DB_SIZE ? SOFTHCA_QUEUE_RECV :
							       SOFTHCA_QUEUE_SRQ;
		return true;
	case MTHCA_CQ_DOORBELL:
		doorbell->queue = SOFTHCA_QUEUE_CQ;
		doorbell->id = FIELD_GET(MTHCA_CQ_DB_CQN, value);
		return true;
	default:
		return false;
	}
}

/* The send doorbell's second word names the QP, and the QP's record says the rest. */
#define ARBEL_SEND_QUEUE_WORD	(MTHCA_SEND_DOORBELL + sizeof(u32))

static bool arbel_decode_store(const struct softhca_context *ctx,
			       const struct softhca_store *store, struct softhca_doorbell *doorbell)
{
	struct softhca_store whole = *store;

	if (store->offset == MTHCA_RECV_DOORBELL)
		return false;
	if (store->offset == ARBEL_SEND_QUEUE_WORD) {
		whole.offset = MTHCA_SEND_DOORBELL;
		whole.size = sizeof(u64);
		whole.value <<= 32;
	}
	return mthca_decode_store(ctx, &whole, doorbell);
}

/* Nothing in memory says that a CQ is armed, or how many receives are posted. */
const struct softhca_doorbell_layout tavor_doorbells = {
	.ranges = { { PAGE_SIZE, SOFTHCA_PAGE_EXACT } },
	.decode = mthca_decode_store,
};

/* The records would do, but only the doorbell has the opcode after a refused post. */
const struct softhca_doorbell_layout arbel_doorbells = {
	.ranges = { { PAGE_SIZE, SOFTHCA_PAGE_PREFER_TRAP } },
	.send_registers = { ARBEL_SEND_QUEUE_WORD },
	.num_send_registers = 1,
	.decode = arbel_decode_store,
};
