# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each allocation of each verb and of a transfer fails in turn.
# quick: no
# kernel: debug
# timeout: 400

. tests/lib/faults.sh

spare_no_allocation
add_dummy a
resources=$(rdma resource show)
tap direct withstand a a -v allocation/in_each_verb allocation/in_a_transfer
set_parameter direct 0
tap packets withstand a a -v allocation/in_a_transfer
check 'no object is left' wait_for has_resources "$resources"
