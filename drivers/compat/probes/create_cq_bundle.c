// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

void probe(const struct ib_device_ops *ops, struct uverbs_attr_bundle *bundle)
{
	ops->create_cq(NULL, NULL, bundle);
}
