// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>

typeof(hrtimer_setup) *probe;
