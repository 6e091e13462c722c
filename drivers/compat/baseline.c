// SPDX-License-Identifier: GPL-2.0
/* Among the newest things that softhca cannot do without. RHEL 9 has them under an older number. */
#include <linux/random.h>
#include <rdma/ib_verbs.h>

typeof(get_random_u8) *probe;
u64 flags = IBK_ALLOW_USER_UNREG;
