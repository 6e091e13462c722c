// SPDX-License-Identifier: GPL-2.0
/* Intel E810: the doorbell page. */
#include "irdma.h"

/* A store that arms a CQ needs no action: the shadow area is read after each CQE. */
static bool irdma_decode_doorbell(const struct softhca_context *ctx,
				  const struct softhca_store *store,
				  struct softhca_doorbell *doorbell)
{
	if (store->offset != IRDMA_DB_SEND || store->size != sizeof(u32))
		return false;

	*doorbell = (struct softhca_doorbell){ .queue = SOFTHCA_QUEUE_SEND, .id = store->value };
	return true;
}

const struct softhca_doorbell_layout irdma_doorbells = {
	.ranges = { { PAGE_SIZE, SOFTHCA_PAGE_LEVEL } },
	.send_registers = { IRDMA_DB_SEND },
	.num_send_registers = 1,
	.push.mode = SOFTHCA_PUSH_ON_REQUEST,
	.decode = irdma_decode_doorbell,
};
