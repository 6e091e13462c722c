# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each allocation of each verb, of a transfer and of "rdma link add" fails in turn.
# quick: no
# kernel: debug
# timeout: 400

. tests/lib-faults.sh

# Unless told so, the kernel spares those that may sleep, and single pages.
for kind in failslab fail_page_alloc fail_usercopy; do
	echo 0 >"/sys/kernel/debug/$kind/verbose"
done
echo N | tee /sys/kernel/debug/{failslab,fail_page_alloc}/ignore-gfp-wait >/dev/null
echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem
echo 0 >/sys/kernel/debug/fail_page_alloc/min-order

add_dummy a
resources=$(rdma resource show)
tap direct withstand a a -v allocation/in_each_verb allocation/in_a_transfer
set_parameter direct 0
tap packets withstand a a -v allocation/in_a_transfer
check 'no object is left' wait_for has_resources "$resources"

ip link add spare type dummy
ip link set spare up
SPARE_NETDEV=spare tap spare withstand a a -v --wait 30 allocation/in_link_add
check 'the first device is unharmed' rping_between a a
