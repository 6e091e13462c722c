# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# IPoIB between two namespaces, in datagram and connected mode, with rdma_cm on top.
# types: ib
# quick: mlx4-ib
# debug: arbel-ib
# timeout: 300

. tests/lib/tools.sh

# ping compares what comes back with what it sent.
pings()
{
	prints ' 3 received, 0% ' at "$1" ping -c 3 -i 0.05 -w 20 "${@:3}" "${ADDR[$2]}"
}

# Random bytes over TCP arrive as they were sent.
streams()
{
	head -c 8M /dev/urandom >/run/sent
	converse "$1" busybox nc -l -p 7000 -e cmp /run/sent - -- \
		"$2" busybox nc "${ADDR[$1]}" 7000 -e cat /run/sent
}

# The broadcast group, and no port but its members'.
has_group()
{
	local switch

	switch=$(from a smpquery -D portinfo 0,1 0 | field Lid)
	prints '^0xc000 +x x *$' from a ibroute --Multicast "$switch"
}

connections()
{
	rdma resource show qp link "${DEV[a]}/1" | grep -c 'type RC.*ib_ipoib' || true
}

add_subnet a "$TYPE" b "$TYPE" c "$TYPE"
add_netns a ns-a
add_netns b ns-b
add_ipoib a 10.1.0.1
add_ipoib b 10.1.0.2
check 'the switch forwards the broadcast group' has_group
for mode in datagram connected; do
	set_ipoib_mode a "$mode"
	set_ipoib_mode b "$mode"
	check "$mode: ping" pings a b
	check "$mode: ping of the whole MTU" pings b a -M 'do' -s $((IPOIB_MTU[$mode] - 28))
	check "$mode: TCP" streams a b
	check "$mode: rping" rping_between a b
	[[ $mode != datagram ]] || check "$mode: no RC QP" equal "$(connections)" 0
done
check 'connected: RC QPs' test "$(connections)" -gt 0
[[ -z $FULL ]] || check_cm_tools a b
check 'a port that has not joined hears no multicast' \
	equal "$(port_file c counters/multicast_rcv_packets)" 0
