/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_RELAXED_H
#define SOFTHCA_RELAXED_H

#include "transport/ib/qp.h"

bool softhca_write_last_word_early(struct softhca_qp_priv *sqp, struct softhca_pass *pass);

#endif
