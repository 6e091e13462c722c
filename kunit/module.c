// SPDX-License-Identifier: GPL-2.0
/* Every suite in this directory is linked into one module, and runs when it loads. */
#include <linux/module.h>

MODULE_DESCRIPTION("KUnit suites for softhca");
MODULE_LICENSE("GPL");
