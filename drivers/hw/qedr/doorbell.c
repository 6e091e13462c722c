// SPDX-License-Identifier: GPL-2.0
/* qedr's doorbell area: which queue a store is for. */
#include "qedr.h"

/* The slot names the queue. Its hooks read the value from there, so none is passed on. */
static bool qedr_decode_doorbell(const struct softhca_context *ctx,
				 const struct softhca_store *store,
				 struct softhca_doorbell *doorbell)
{
	if (store->offset < QEDR_DB_NOTIFYING_CQS) {
		u32 wq_id = (store->offset - QEDR_DB_WQS) / QEDR_DB_WQ_SLOT;

		doorbell->queue = wq_id % 2 ? SOFTHCA_QUEUE_SEND : SOFTHCA_QUEUE_RECV;
		doorbell->id = QEDR_FIRST_QPN + wq_id / 2;
		return store->size == QEDR_DB_WQ_SLOT;
	}

	doorbell->queue = SOFTHCA_QUEUE_CQ;
	doorbell->id = (store->offset - QEDR_DB_NOTIFYING_CQS) / QEDR_DB_CQ_SLOT;
	return store->offset < QEDR_DB_SILENT_CQS && store->size == QEDR_DB_CQ_SLOT &&
	       (store->value & QEDR_DB_CQ_ARM);
}

/* A poll can overwrite a request for an event before a poller has seen it. */
const struct softhca_doorbell_layout qedr_doorbells = {
	.ranges = {
		{ QEDR_DB_NOTIFYING_CQS - QEDR_DB_WQS, SOFTHCA_PAGE_LEVEL },
		{ QEDR_DB_SILENT_CQS - QEDR_DB_NOTIFYING_CQS, SOFTHCA_PAGE_PREFER_TRAP },
		{ QEDR_DB_SIZE - QEDR_DB_SILENT_CQS, SOFTHCA_PAGE_PASSIVE },
	},
	.slots_length = QEDR_DB_NOTIFYING_CQS,
	.decode = qedr_decode_doorbell,
};
