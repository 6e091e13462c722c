// SPDX-License-Identifier: GPL-2.0
/* The code that the InfiniBand suites test. */
#include "link/ib/mad/agent.c"
#include "link/ib/mad/directed.c"
#include "proto/lrh.c"
#include "link/ib/node.c"
#include "link/ib/mad/pma.c"
#include "link/ib/mad/sma.c"
#include "link/ib/mad/sma_port.c"
#include "link/ib/mad/sma_switch.c"
