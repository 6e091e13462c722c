# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# IPv6, link-local GIDs, VLANs and routers, and changes of address and MTU.
# quick: mlx4
# debug: qedr
# timeout: 400

. tests/lib/guest.sh

link_local()
{
	at "$1" ip -6 -brief address show dev "${NETDEV[$1]}" scope link | grep -o 'fe80[^/]*'
}

has_no_gid()
{
	! gid_index "$@"
}

# mtu_is END MTU
mtu_is()
{
	prints "active_mtu:\s*$2 " ibv_devinfo -d "${DEV[$1]}"
}

# both_ways NAME END PEER
both_ways()
{
	check "$1: transfers" crosses "$2" "$3"
	check "$1: rdma_cm" rping_between "$2" "$3"
}

set_mtu()
{
	at a ip link set "${NETDEV[a]}" mtu "$1"
	at b ip link set "${NETDEV[b]}" mtu "$1"
}

add_pair a "$TYPE" b "$TYPE"
old=${ADDR[b]}
at b ip address del "$old/24" dev "${NETDEV[b]}"
check 'a removed address loses its GID' wait_for has_no_gid b "$old"
at b ip address add "${old%.*}.77/24" dev "${NETDEV[b]}"
use_address b "${old%.*}.77"
both_ways 'a new address' a b

# Headers take up to 96 bytes of the netdev's MTU.
for sizes in 1500:1024 700:512 400:256 2200:2048; do
	set_mtu "${sizes%:*}"
	check "netdev MTU ${sizes%:*} gives ${sizes#*:}" wait_for mtu_is a "${sizes#*:}"
	check "netdev MTU ${sizes%:*}: rdma_cm" rping_between a b
done
remove_ends a b

add_pair a "$TYPE" b "$TYPE"
use_address a "${ADDR6[a]}"
use_address b "${ADDR6[b]}"
both_ways IPv6 a b

use_address a "$(link_local a)"
use_address b "$(link_local b)"
check 'link-local GIDs: transfers' crosses a b

host=1
for end in a b; do
	at "$end" ip link add link "${NETDEV[$end]}" name "vlan$end" type vlan id 42
	configure "$end" "vlan$end" 42 $((host++))
	use_address "$end" "${ADDR[$end]}"
done
both_ways VLAN a b
check_with ud 'VLAN: datagrams' converse a udaddy -b "${ADDR[a]}" -- b udaddy -s "${ADDR[a]}"

add_routed x "$TYPE"
add_routed y "$TYPE"
both_ways 'routed IPv4' x y
use_address x "${ADDR6[x]}"
use_address y "${ADDR6[y]}"
both_ways 'routed IPv6' x y
