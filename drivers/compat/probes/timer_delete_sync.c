// SPDX-License-Identifier: GPL-2.0
#include <linux/timer.h>

typeof(timer_delete_sync) *probe;
