/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_QUEUE_AH_H
#define SOFTHCA_QUEUE_AH_H

#include "base/device.h"

bool softhca_ah_exists(const struct softhca_qp *qp, const struct softhca_send *wr);
void softhca_av_from_attr(struct softhca_av *av, const struct rdma_ah_attr *attr);
void softhca_av_to_attr(struct softhca_device *dev, const struct softhca_av *av,
			struct rdma_ah_attr *attr);

#endif
