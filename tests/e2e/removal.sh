# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A device goes in each possible way, while programs go on using it.
# types: roce iwarp
# quick: qedr
# quick-debug: qedr
# kernel: any 6.12
# debug: qedr

. tests/lib/faults.sh

# With the connection manager's ids open, and the program too stopped to let go of anything.
stopped_program_holds_nothing()
{
	start_load a a
	kill -STOP -- "-$SERVER" "-$CLIENT"
	timeout $((LIMIT_MS / 1000)) rdma link del "${DEV[a]}"
	is_gone "${DEV[a]}"
	kill -KILL -- "-$SERVER" "-$CLIENT"
}

# A delayed packet holds its netdev.
delayed_packets_hold_nothing()
{
	# On iWARP the faults begin once there is a connection.
	! is_iwarp || serve a rping -s -a "${ADDR[a]}"
	fault b delay_us 1000000
	start b rping -c -a "${ADDR[a]}"
	wait_for has_delayed b
	timeout $((LIMIT_MS / 1000)) ip -n "${NETNS[b]}" link del "${NETDEV[b]}"
	wait_for is_gone "${DEV[b]}"
}

# An iWARP connection needs an id, and an id keeps its namespace.
closed_connections_hold_nothing()
{
	start_load c c
	kill -KILL -- "-$SERVER" "-$CLIENT"
	ip netns del ns-c
	wait_for is_gone "${DEV[c]}"
}

has_delayed()
{
	(($(statistic "$1" injected_delays)))
}

module=$(modprobe -R "rdma-link-$TYPE")

add_dummy a
check 'rdma link del' removes program_is_told a a "rdma link del ${DEV[a]}"
add_device a "$TYPE"
check 'rdma link del, then post and poll' \
	removes later_posts_are_flushed a a "rdma link del ${DEV[a]}"
add_device a "$TYPE"
check 'rdma link del, with a stopped program' stopped_program_holds_nothing
add_device a "$TYPE"
check 'deleting the netdev' removes program_is_told a a "ip link del ${NETDEV[a]}"

add_pair a "$TYPE" b "$TYPE"
check 'rdma link del, under packets' removes program_is_told a b "rdma link del ${DEV[a]}"
add_device a "$TYPE"
check 'deleting the netdev, under delayed packets' delayed_packets_hold_nothing
ip netns del "${NETNS[b]}"

add_netns c ns-c
add_dummy c
if is_iwarp; then
	check 'deleting the namespace' closed_connections_hold_nothing
else
	# A process that is in a namespace keeps it, so this one only uses its device.
	unset 'NETNS[c]'
	check 'deleting the namespace' removes program_is_told c c 'ip netns del ns-c'
fi

add_dummy a
check 'rmmod' removes program_is_told a a "rmmod $module"
add_device a "$TYPE"
check 'the core stays until the last mapping goes' \
	removes last_mapping_holds_the_core a a \
	"rmmod $module $(awk '$1 == "softhca_mellanox" { print $1 }' /proc/modules)"
add_device a "$TYPE"
check 'it all loads and works again' rping_between a a
echo "# milliseconds until each device was gone: $(xargs </run/times)"
