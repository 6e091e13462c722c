/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_QUEUE_HAZARD_H
#define SOFTHCA_QUEUE_HAZARD_H

#include "queue/sq.h"

void softhca_find_hazards(struct softhca_qp_priv *sqp, struct softhca_send_wqe *request);

#endif
