# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Connections outlive the failover of an active-backup bond.
# types: irdma
# quick: no
# kernel: 6.12
# debug: no, that kernel has no bonding
# timeout: 300

. tests/lib/faults.sh

add_netns b ns-b
ip link add bond1 type bond mode active-backup miimon 100
at b ip link add bridge0 index 300 type bridge
for n in 0 1; do
	ip link add "leg$n" type veth peer name "far$n" netns ns-b
	ip link set "leg$n" master bond1
	at b ip link set "far$n" master bridge0 up
done
MTU=1500 configure a bond1 1 1
MTU=1500 configure b bridge0 1 2
add_device a "$TYPE"
add_device b "$TYPE"
wait_for ping -c 1 -W 1 "${ADDR[b]}" >/dev/null

ip link set bond1 type bond active_slave leg0
use_address a "${ADDR[a]}"
DISTURBANCE='ip link set bond1 type bond active_slave leg1' check 'QPs and address handles go on' \
	prints '^ok [^#]*$' withstand a b network/address_returns
