// SPDX-License-Identifier: GPL-2.0
/* The code that the InfiniBand suites test. */
#include "link/ib/agent.c"
#include "link/ib/directed.c"
#include "link/ib/frame.c"
#include "link/ib/node.c"
#include "link/ib/pma.c"
#include "link/ib/sma.c"
#include "link/ib/sma_port.c"
#include "link/ib/sma_switch.c"
