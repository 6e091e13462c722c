# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each allocation of "rdma link add" fails in turn. No vendor makes one of its own there.
# types: mlx4 mlx4-ib
# quick: no
# kernel: debug
# timeout: 400

. tests/lib/faults.sh

spare_no_allocation
add_dummy a "${TYPE%-ib}"
ip link add spare type dummy
ip link set spare up
SPARE_NETDEV=spare tap spare withstand a a -v --wait 30 allocation/in_link_add
check 'the first device is unharmed' rping_between a a
