// SPDX-License-Identifier: GPL-2.0
/* ocrdma's doorbell page: which queue a store is for. */
#include "ocrdma.h"

static bool ocrdma_decode_cq_doorbell(u32 word, struct softhca_doorbell *doorbell)
{
	doorbell->queue = SOFTHCA_QUEUE_CQ;
	doorbell->id = FIELD_GET(OCRDMA_DB_CQ_ID_HIGH, word) << fls(OCRDMA_DB_CQ_ID_LOW) |
		       FIELD_GET(OCRDMA_DB_CQ_ID_LOW, word);
	doorbell->value = word & OCRDMA_DB_CQ_SOLICITED ? SOFTHCA_ARM_SOLICITED : SOFTHCA_ARM_ANY;
	return word & OCRDMA_DB_CQ_ARM;
}

static bool ocrdma_decode_doorbell(const struct softhca_context *ctx,
				   const struct softhca_store *store,
				   struct softhca_doorbell *doorbell)
{
	u32 word = store->value;

	if (store->size != sizeof(word))
		return false;

	switch (store->offset) {
	case OCRDMA_DB_SQ:
		doorbell->queue = SOFTHCA_QUEUE_SEND;
		doorbell->value = FIELD_GET(OCRDMA_DB_SEND_COUNT, word);
		break;
	case OCRDMA_DB_RQ:
		doorbell->queue = SOFTHCA_QUEUE_RECV;
		doorbell->value = FIELD_GET(OCRDMA_DB_RECV_COUNT, word);
		break;
	case OCRDMA_DB_SRQ:
		doorbell->queue = SOFTHCA_QUEUE_SRQ;
		doorbell->value = FIELD_GET(OCRDMA_DB_RECV_COUNT, word);
		break;
	case OCRDMA_DB_CQ:
		return ocrdma_decode_cq_doorbell(word, doorbell);
	default:
		return false;
	}
	doorbell->id = FIELD_GET(OCRDMA_DB_QUEUE_ID, word);
	return true;
}

/* A doorbell says "one more", and nothing in a ring shows that an entry is finished. */
const struct softhca_doorbell_layout ocrdma_doorbells = {
	.ranges = { { PAGE_SIZE, SOFTHCA_PAGE_EXACT } },
	.push.mode = SOFTHCA_PUSH_BY_DEFAULT,
	.decode = ocrdma_decode_doorbell,
};
