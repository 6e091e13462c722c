// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

typeof(vm_flags_set) *probe;
