// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_umem.h>

typeof(ib_umem_get_va) *probe;
