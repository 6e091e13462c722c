/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_DOORBELL_DISPATCH_H
#define SOFTHCA_DOORBELL_DISPATCH_H

#include "doorbell/area.h"

void softhca_doorbell_take_push(struct softhca_context *ctx,
				const struct softhca_doorbell *doorbell);
void softhca_doorbell_dispatch(struct softhca_doorbells *area, const struct softhca_store *store);

#endif
