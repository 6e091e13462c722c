# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A connection that checks its data goes on while the subnet changes around it.
# types: ib
# quick: mlx4-ib
# debug: arbel-ib
# timeout: 400

. tests/lib/guest.sh

RUN_SECONDS=400

# A stream that had stopped for good would not advance, and one that had failed would say so.
undisturbed()
{
	load_advances
	equal "$(port_file a counters/link_downed) $(port_file b counters/link_downed)" '0 0'
}

cable_is_pulled()
{
	echo 1 >"/sys/class/infiniband/${DEV[c]}/faults/port_down"
	port_is c DOWN
	wait_for is_forgotten c
	echo 0 >"/sys/class/infiniband/${DEV[c]}/faults/port_down"
	await_active c
	undisturbed
}

# No copy may stand in for packets that the cable would not carry.
mtu_is_lowered()
{
	exchange a b ibv_rc_pingpong -n 2 -m 1024
	# Its next sweep would put the MTU back.
	kill -STOP "$MANAGER"
	from m ibportstate "${LID[b]}" 1 mtu 1
	exchange a b ibv_rc_pingpong -n 2 -m 256
	refuses 'retry counter exceeded' exchange a b ibv_rc_pingpong -n 2 -m 1024
}

is_master()
{
	[[ $(port_file b sm_lid) -eq ${LID[$1]} ]] &&
		grep -qs 'SUBNET UP' "/run/opensm/$1/log"
}

add_subnet m "$TYPE" a "$TYPE" b "$TYPE"
add_netns b ns-b
add_ipoib a 10.1.0.1
add_ipoib b 10.1.0.2

for direct in 1 0; do
	set_parameter direct "$direct"
	start_load a b

	plug c
	await_active c
	check "a device is added, direct=$direct" undisturbed
	((direct)) || check 'its port goes down and comes back' cable_is_pulled
	rdma link del "${DEV[c]}"
	wait_for is_forgotten c
	check "a device is deleted, direct=$direct" undisturbed

	stop "$MANAGER"
	check "OpenSM is stopped, direct=$direct" undisturbed
	# The second time it comes back on another port, and with no memory of the subnet.
	manager=m
	((direct)) || manager=b
	start_manager "$manager"
	wait_for is_master "$manager"
	check "OpenSM is started again, direct=$direct" undisturbed
	stop_load
done
check 'new connections are made' rping_between a b

set_parameter direct 1
check 'an MTU that is set on a port holds' mtu_is_lowered
kill -CONT "$MANAGER"
