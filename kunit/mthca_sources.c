// SPDX-License-Identifier: GPL-2.0
/* The code that the mthca suites test. */
#include "../drivers/hw/mthca/cqe.c"
#include "../drivers/hw/mthca/doorbell.c"
#include "../drivers/hw/mthca/format.c"
#include "../drivers/hw/mthca/layout.c"
#include "../drivers/hw/mthca/wqe.c"
