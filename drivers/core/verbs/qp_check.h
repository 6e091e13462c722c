/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_QP_CHECK_H
#define SOFTHCA_QP_CHECK_H

#include <softhca/softhca.h>

int softhca_check_qp_change(const struct softhca_qp *qp, struct softhca_qp_change *change,
			    enum ib_qp_state now, enum ib_qp_state next);

#endif
