/* SPDX-License-Identifier: GPL-2.0 */
/* What the QP contexts of Tavor, Arbel and Hermon have in common. */
#ifndef MLNX_QP_H
#define MLNX_QP_H

#include <softhca/softhca.h>

void mlnx_round_read_depths(const struct softhca_qp *qp, struct ib_qp_attr *attr);

#endif
