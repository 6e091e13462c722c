# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bridges, lo, addresses that return, path MTUs, groups, and rxe on our netdev.
# types: irdma mlx4
# quick: irdma
# debug: irdma
# timeout: 300

. tests/lib/faults.sh

# passes END PEER CASE
passes()
{
	prints '^ok [^#]*$' withstand "$1" "$2" --wait 5 "network/$3"
}

add_pair a "$TYPE" b "$TYPE"
address="${ADDR[a]}/24 dev ${NETDEV[a]}"
DISTURBANCE="ip address del $address && ip address add $address" \
	check 'QPs and address handles outlive their GID index' passes a b address_returns
remove_ends a b

add_dummy wide
MTU=1500 add_dummy narrow
for direct in 1 0; do
	set_parameter direct "$direct"
	for ends in 'narrow narrow' 'wide narrow' 'narrow wide'; do
		# shellcheck disable=SC2086 # two ends
		check "a path MTU above the netdev's fails: $ends, direct=$direct" \
			passes $ends '*_above_mtu'
	done
done
set_parameter direct 1
check "a user's groups are limited and charged" passes wide wide groups_of_a_user
check "a port's groups are limited" passes wide wide groups_of_a_port

# Each of two hosts is behind one port of a bridge, and each port has a device.
behind_a_bridge()
{
	local port

	ip link add bridge0 type bridge
	configure bridge bridge0 77 1
	for port in 2 3; do
		add_netns "far$port" "ns-far$port"
		ip link add "port$port" mtu 9000 master bridge0 up type veth \
			peer name "far$port" index "30$port" netns "ns-far$port"
		configure "far$port" "far$port" 77 "$port"
		NETDEV[near$port]=port$port ADDR[near$port]=${ADDR[bridge]}
		add_device "far$port" "$TYPE"
		add_device "near$port" "$TYPE"
		introduce "far$port" bridge
	done
	for port in 2 3; do
		transfer "near$port" "far$port" --wait 5
		for direct in 0 1; do
			set_parameter direct "$direct"
			transfer "near$port" "near$port" --wait 5
		done
	done

	use_address near3 "${ADDR6[bridge]}"
	use_address far3 "${ADDR6[far3]}"
	transfer near3 far3 --wait 5

	# rdma_cm binds the first device that has the address.
	: >/run/mckey
	start near2 stdbuf -oL mckey -m 239.1.1.1 -b "${ADDR[near2]}" >/run/mckey
	wait_for holds /run/mckey 'joined dgid'
	at far2 mckey -m 239.1.1.1 -b "${ADDR[far2]}" -s
	wait_for holds /run/mckey 'data transfers complete'
}

check 'a packet belongs to the port of a bridge that it came in by' behind_a_bridge

# The address of "wide" is in this namespace, but the packets come in by the netdev of "c".
by_another_netdev()
{
	at d ip route add default via "${ADDR[c]}"
	received=$(port_file wide hw_counters/received_packets)
	at d python3 -c "from socket import *; from struct import pack
socket(AF_INET, SOCK_RAW, IPPROTO_UDP).sendto(pack('!4H24x', 1, 4791, 32, 0), ('${ADDR[wide]}', 0))"
	transfer d c
	equal "$(port_file wide hw_counters/received_packets)" "$received"
}

add_pair c "$TYPE" d "$TYPE"
check 'and not to a device on another netdev' by_another_netdev

# lo is down in a new namespace, and gets its addresses as it comes up.
on_lo()
{
	NETNS[lo]=ns-lo DEV[lo]=on_lo
	ip netns add ns-lo
	at lo rdma link add on_lo type "$TYPE" netdev lo
	at lo ip link set lo up
	for address in 127.0.0.1 ::1; do
		use_address lo "$address"
		for direct in 0 1; do
			set_parameter direct "$direct"
			transfer lo lo
		done
	done
	ip netns del ns-lo
	wait_for is_gone on_lo
}

check 'a device works on lo, and goes with its namespace' on_lo

# rxe's first QP of its own is number 17, which an idle device of ours does not have.
beside_rxe()
{
	NETDEV[soft]=${NETDEV[c]} ADDR[soft]=${ADDR[c]}
	add_device soft rxe
	prints "${DEV[soft]} shares ${NETDEV[c]} with ${DEV[c]}" dmesg
	transfer soft d --wait 5
	transfer c d
}

check 'rxe, added to our netdev, gets the packets for its QPs' beside_rxe
