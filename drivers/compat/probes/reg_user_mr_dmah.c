// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

void probe(const struct ib_device_ops *ops, struct ib_dmah *dmah)
{
	ops->reg_user_mr(NULL, 0, 0, 0, 0, dmah, NULL);
}
