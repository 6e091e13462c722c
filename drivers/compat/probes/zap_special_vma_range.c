// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

typeof(zap_special_vma_range) *probe;
