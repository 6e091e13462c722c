# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Switches whose netdevs share an Ethernet segment form one subnet, if both allow it.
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

# A switch that allows trunks says hello at once, and every second.
stays_apart()
{
	sleep 2
	equal "$(switches) $(port_file b state)" '1 2: INIT'
	prints '^[1-9]' read_at b "/sys/class/net/${NETDEV[b]}/statistics/rx_packets"
}

add_netns b ns-b
MTU=1500 add_veth a b
plug a
plug b
start_manager a
await_active a
allow_trunks a
check 'a switch ignores its segment by default' stays_apart
allow_trunks b
await_active b
add_ipoib a 10.1.1.1
add_ipoib b 10.1.1.2
check 'one OpenSM finds both switches' equal "$(switches)" 2
check 'packets of 4096 bytes cross a netdev of 1500' crosses a b
check 'IPoIB and rdma_cm cross' rping_between a b

FABRIC=other plug c
check 'another netdev is another subnet' equal "$(switches) $(port_file c state)" '2 2: INIT'
check 'the trunk comes back with its netdev' recovers

add_veth d far
plug d
allow_trunks d
start_manager d
await_active d
tap 'a switch built from the manual' tests/helpers/ib-far-switch "${NETDEV[far]}"
check 'its malformed packets are counted' \
	test "$(from d perfquery "$(from d smpquery -D portinfo 0,1 0 | field Lid)" 96 |
		field PortRcvErrors)" -ge 4

# Its manager's next sweep would put the MTU back.
mtu_holds_within_an_adapter()
{
	from d ibportstate "${LID[d]}" 1 mtu 1
	exchange d d ibv_rc_pingpong -n 2 -m 256
	refuses 'retry counter exceeded' exchange d d ibv_rc_pingpong -n 2 -m 1024
	(($(port_file d hw_counters/dropped_over_mtu) > 0))
}

kill -STOP "$MANAGER"
check "a path MTU above the port's fails, even between its own QPs" mtu_holds_within_an_adapter
kill -CONT "$MANAGER"
