# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Switches whose netdevs share an Ethernet segment form one subnet.
# types: mlx4-ib
# timeout: 300

. tests/lib/guest.sh

switches()
{
	from a ibnetdiscover --Switch_list | wc -l
}

recovers()
{
	ip link set "${NETDEV[a]}" down
	wait_for is_forgotten b
	ip link set "${NETDEV[a]}" up
	wait_for is_known b
	wait_for prints 'To ca' from a ibtracert "${LID[a]}" "${LID[b]}"
	transfer a b
}

MTU=1500 add_pair a "$TYPE" b "$TYPE"
check 'one OpenSM finds both switches' equal "$(switches)" 2
check 'packets of 4096 bytes cross a netdev of 1500' crosses a b
check 'IPoIB and rdma_cm cross' rping_between a b

FABRIC=other plug c
check 'another netdev is another subnet' equal "$(switches) $(port_file c state)" '2 2: INIT'
check 'the trunk comes back with its netdev' recovers

add_veth d far
plug d
start_manager d
await_active d
tap 'a switch built from the manual' tests/helpers/ib-far-switch "${NETDEV[far]}"
check 'its malformed packets are counted' \
	test "$(from d perfquery "$(from d smpquery -D portinfo 0,1 0 | field Lid)" 96 |
		field PortRcvErrors)" -ge 4
