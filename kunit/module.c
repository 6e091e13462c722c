// SPDX-License-Identifier: GPL-2.0
/* Every suite in this directory is linked into one module, and runs when it loads. */
#include <linux/module.h>

#include "seeded.h"

unsigned long long seeded_seed = 1;
module_param_named(seed, seeded_seed, ullong, 0444);
MODULE_PARM_DESC(seed, "Seed of the random tests");

MODULE_DESCRIPTION("KUnit suites for softhca");
MODULE_LICENSE("GPL");
