/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_QUEUE_RELAXED_H
#define SOFTHCA_QUEUE_RELAXED_H

#include "queue/sq.h"

bool softhca_write_last_word_early(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
bool softhca_store_relaxed(struct softhca_qp_priv *target, const struct ib_sge *range,
			   const struct softhca_sgl *data);

#endif
