# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Faults, counters and removal on InfiniBand.
# types: ib
# quick: mlx4-ib
# quick-debug: mlx4-ib
# debug: tavor-ib
# timeout: 240

. tests/lib/faults.sh

# The kernel sends the manager a query of its own a second after a port has come up.
is_quiet()
{
	local before

	before=$(statistic manager received_packets)
	sleep 1.5
	equal "$(statistic manager received_packets)" "$before"
}

add_subnet manager "$TYPE" a "$TYPE" b "$TYPE"

# Management packets would upset exact counts.
wait_for is_quiet >/dev/null
kill -STOP "$MANAGER"
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" withstand a b counters packets fail_qp fail_verb fatal
done
kill -CONT "$MANAGER"
set_parameter direct 1
tap switch withstand a b port_down

check 'rdma link del' removes program_is_told a b "rdma link del ${DEV[a]}"
check 'deleting the netdev' removes program_is_told b b "ip link del $FABRIC"
kill_manager
unset 'NETDEV[a]'
add_subnet a "$TYPE"
check rmmod removes program_is_told a a "rmmod $(modprobe -R "rdma-link-$TYPE")"
kill_manager
echo "# milliseconds until each device was gone: $(xargs </run/times)"
