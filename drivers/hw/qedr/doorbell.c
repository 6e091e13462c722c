// SPDX-License-Identifier: GPL-2.0
/* qedr's doorbell area: which queue a store is for. */
#include "qedr.h"

static void qedr_name_wq(struct softhca_doorbell *doorbell, u32 wq_id)
{
	doorbell->queue = wq_id % 2 ? SOFTHCA_QUEUE_SEND : SOFTHCA_QUEUE_RECV;
	doorbell->id = QEDR_FIRST_QPN + wq_id / 2;
}

/* A slot names its queue, whose hooks read the value from there. Only a push passes one on. */
static bool qedr_decode_doorbell(const struct softhca_context *ctx,
				 const struct softhca_store *store,
				 struct softhca_doorbell *doorbell)
{
	if (store->offset < QEDR_DB_WQS) {
		qedr_name_wq(doorbell, FIELD_GET(QEDR_DB_WQ_ID, store->value));
		doorbell->pushed = true;
		doorbell->value = lower_32_bits(store->value);
		return store->offset == QEDR_DB_PUSH && doorbell->queue == SOFTHCA_QUEUE_SEND;
	}
	if (store->offset < QEDR_DB_NOTIFYING_CQS) {
		qedr_name_wq(doorbell, (store->offset - QEDR_DB_WQS) / QEDR_DB_WQ_SLOT);
		return store->size == QEDR_DB_WQ_SLOT;
	}

	doorbell->queue = SOFTHCA_QUEUE_CQ;
	doorbell->id = (store->offset - QEDR_DB_NOTIFYING_CQS) / QEDR_DB_CQ_SLOT;
	return store->offset < QEDR_DB_SILENT_CQS && store->size == QEDR_DB_CQ_SLOT &&
	       (store->value & QEDR_DB_CQ_ARM);
}

/* Before a poller has seen it, a poll can overwrite a request for an event, and a push a push. */
const struct softhca_doorbell_layout qedr_doorbells = {
	.ranges = {
		{ QEDR_DB_WQS - QEDR_DB_PUSH, SOFTHCA_PAGE_PREFER_TRAP },
		{ QEDR_DB_NOTIFYING_CQS - QEDR_DB_WQS, SOFTHCA_PAGE_LEVEL },
		{ QEDR_DB_SILENT_CQS - QEDR_DB_NOTIFYING_CQS, SOFTHCA_PAGE_PREFER_TRAP },
		{ QEDR_DB_SIZE - QEDR_DB_SILENT_CQS, SOFTHCA_PAGE_PASSIVE },
	},
	.send_registers = { QEDR_DB_PUSH },
	.num_send_registers = 1,
	.slots_length = QEDR_DB_NOTIFYING_CQS,
	.push = { SOFTHCA_PUSH_ON_REQUEST, QEDR_DB_PUSH, PAGE_SIZE, PAGE_SIZE },
	.decode = qedr_decode_doorbell,
};
