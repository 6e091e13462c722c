/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_DOORBELL_PUSH_H
#define SOFTHCA_DOORBELL_PUSH_H

#include "doorbell/area.h"

bool softhca_push_offered(const struct softhca_doorbells *area);
bool softhca_push_trapped(struct softhca_doorbells *area, const struct softhca_store *store,
			  unsigned long address);
void softhca_push_polled(const struct softhca_doorbells *area, size_t offset);

#endif
