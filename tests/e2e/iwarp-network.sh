# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# iWARP between namespaces and between types, and one listener for many devices.
# types: iwarp
# quick: no
# debug: qedr-iw
# timeout: 600

. tests/lib/guest.sh

PORT=7174

# reaches CLIENT ADDRESS: a persistent rping listens there.
reaches()
{
	completes_rounds 3 at "$1" timeout "$RUN_SECONDS" rping -c -a "$2" -p "$PORT" -C 3 -S 5000 -V -v
}

has_socket()
{
	[[ $(at "$1" ss -Hltn "sport = :$PORT") ]]
}

has_no_socket()
{
	! has_socket "$1"
}

# listen_to_all END ADDRESS
listen_to_all()
{
	serve "$1" rping -s -P -a "$2" -p "$PORT" -S 5000 -V
}

one_listener_for_all()
{
	local end

	listen_to_all a 0.0.0.0
	for end in a second roce; do
		reaches "$end" "${ADDR[$end]}"
	done
	reaches b "${ADDR[a]}"
	refuses REJECTED at a rping -c -a "${ADDR[b]}" -p "$PORT" -C 1
	stop "$SERVER"
	wait_for has_no_socket a
	wait_for has_no_socket b
}

# The RDMA core passes both listens to the devices of both namespaces.
a_listener_in_each_namespace()
{
	local first

	listen_to_all a 0.0.0.0
	first=$SERVER
	listen_to_all b 0.0.0.0
	reaches a "${ADDR[b]}"
	reaches b "${ADDR[a]}"
	stop "$first"
	reaches a "${ADDR[b]}"
	refuses REJECTED at b rping -c -a "${ADDR[a]}" -p "$PORT" -C 1
}

both_families()
{
	listen_to_all a ::
	reaches b "${ADDR6[a]}"
	reaches b "${ADDR[a]}"
}

devices_come_and_go()
{
	listen_to_all a 0.0.0.0
	add_dummy late
	reaches late "${ADDR[late]}"
	rdma link del "${DEV[second]}"
	remove_ends late
	reaches b "${ADDR[a]}"
}

lossy()
{
	impair a b
	transfer a b --lossy
	was_impaired a
	was_impaired b
}

[[ $FULL ]] || set -- --quick "$@"

add_pair a "$TYPE" b "$TYPE"
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "veth, direct=$direct" conform a b "$@"
done
set_parameter direct 1
# A case that takes a completion for an arrival fails here each time, and elsewhere only by luck.
if [[ $FULL ]]; then
	tc qdisc add dev "${NETDEV[a]}" root netem delay 3ms
	tap 'veth, delayed' conform a b --quick "$@"
	tc qdisc del dev "${NETDEV[a]}" root
fi

add_dummy second
add_dummy roce qedr
check 'a wildcard listen serves RoCE and each iWARP device of its namespace' one_listener_for_all
check 'each namespace has its own listener on a port' a_listener_in_each_namespace
check 'a wildcard listen on IPv6 serves IPv4 too' both_families
check 'devices come and go under a wildcard listen' devices_come_and_go
check 'checked transfers under loss, duplicates, reordering and corruption' lossy
remove_ends a b

for other in $(iwarp_types); do
	[[ $other != "$TYPE" ]] || continue
	add_pair a "$TYPE" b "$other"
	check "with $other, across a veth" crosses a b
	remove_ends a b
	add_dummy a
	add_dummy b "$other"
	check "with $other, in one namespace" transfer a b
	remove_ends a b
done
