// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

#ifndef ib_alloc_device_with_net
#error
#endif
