/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_VERBS_ODP_H
#define SOFTHCA_VERBS_ODP_H

#include "mem/mkey.h"

extern const struct ib_device_ops softhca_odp_ops;

static inline bool softhca_model_has_odp(const struct softhca_model *model)
{
	return SOFTHCA_HAS_ODP && model->attrs.odp_caps.general_caps;
}

struct ib_mr *softhca_reg_odp_mr(struct ib_pd *ibpd, const char *verb, u64 address, u64 length,
				 u64 iova, int access);

#endif
