// SPDX-License-Identifier: GPL-2.0
/* ocrdma's doorbell page, and the table of its queue hooks. */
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
	.decode = ocrdma_decode_doorbell,
};

const struct softhca_format ocrdma_format = {
	.context_size = sizeof(struct ocrdma_context),
	.cq_size = sizeof(struct ocrdma_cq),
	.qp_size = sizeof(struct ocrdma_qp),
	.srq_size = sizeof(struct ocrdma_queue),
	/* The provider pins an error on its oldest request, and makes up the flushes. */
	.flush_whole_queue = true,

	.ring_send = ocrdma_ring_send,
	.fetch_send = ocrdma_fetch_send,
	.ring_recv = ocrdma_ring_recv,
	.fetch_recv = ocrdma_fetch_recv,
	.reset = ocrdma_reset,

	.ring_srq = ocrdma_ring_srq,
	.fetch_srq = ocrdma_fetch_srq,
	.srq_posted = ocrdma_srq_posted,

	.ring_cq = ocrdma_ring_cq,
	.write_cqe = ocrdma_write_cqe,
	.armed = ocrdma_armed,
	.disarm = ocrdma_disarm,
	.cq_empty = ocrdma_cq_empty,
};
