// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

typeof_member(const struct ib_device_ops, resize_user_cq) probe;
