# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# tcpdump sees the traffic within a namespace, once, and only a capture costs the direct path.
# "make test-full", or the argument "all", adds other netdevs and settings.
# types: irdma mlx4
# quick: irdma
# debug: irdma
# after: tests/helpers/check-taps

. tests/lib/capture.sh

declare -A LISTENER

# listen NAME NETDEV [FILTER...]
listen()
{
	start here tcpdump -Z root -U --immediate-mode -s 1600 -i "$2" -w "/run/$1.pcap" "${@:3}" 2>"/run/$1.log"
	LISTENER[$1]=$JOB
	wait_for holds "/run/$1.log" listening
}

count_in()
{
	tcpdump -nr "/run/$1.pcap" udp port 4791 2>/dev/null | wc -l
}

has_at_least()
{
	(($(count_in "$1") >= $2))
}

# seen_on END END NETDEV...: each netdev shows as many packets as the devices have sent.
seen_on()
{
	local ends=("$1") netdev before direct sent

	[[ $1 == "$2" ]] || ends+=("$2")
	for netdev in "${@:3}"; do
		listen "$netdev" "$netdev" ${FILTER:+"$FILTER"}
	done
	before=$(total sent_packets "${ends[@]}") direct=$(total direct_bytes "${ends[@]}")
	"${TRAFFIC:-converse_briefly}" "$1" "$2"
	equal "$(total direct_bytes "${ends[@]}")" "$direct"
	sent=$(($(total sent_packets "${ends[@]}") - before))
	for netdev in "${@:3}"; do
		wait_for has_at_least "$netdev" "$sent"
		stop "${LISTENER[$netdev]}"
		equal "$netdev: $(count_in "$netdev")" "$netdev: $sent"
		mv "/run/$netdev.pcap" "$SOFTHCA_OUT/$BASHPID-$netdev.pcap"
	done
}

datagrams()
{
	exchange "$1" "$2" ibv_ud_pingpong -n 3 -s 101
}

# This filter is a DHCP client's.
ignores_other_sockets()
{
	listen dhcp "${NETDEV[a]}" udp dst port 68
	listen elsewhere lo
	goes_directly a b
}

ignores_other_namespaces()
{
	add_netns here other
	listen other any
	unset 'NETNS[here]'
	goes_directly a b
}

# The device now has a tap of its own, which is no capture.
under_a_vlan()
{
	ip link add vlan7 link "${NETDEV[a]}" type vlan id 7
	configure vlan vlan7 77 1
	use_address a "${ADDR[vlan]}"
	goes_directly a b
	seen_on a b vlan7 any
	seen_on a b "${NETDEV[a]}"
}

over_ipv6()
{
	GID[a]=$(wait_for gid_index a "${ADDR6[a]}")
	GID[b]=$(wait_for gid_index b "${ADDR6[b]}")
	FILTER='ip6 and udp dst port 4791' seen_on a b "${NETDEV[a]}"
	ignores_other_sockets
}

meets_no_qdisc()
{
	tc qdisc add dev "${NETDEV[a]}" root netem loss 100%
	seen_on a b "${NETDEV[a]}"
	tc qdisc del dev "${NETDEV[a]}" root
}

# The capture starts and ends while a connection moves checked data.
joins_a_connection()
{
	local direct

	start_load a a
	listen late any -c 200 udp port 4791
	wait "${LISTENER[late]}"
	direct=$(total direct_bytes a)
	load_advances
	(($(total direct_bytes a) > direct))
	stop_load
}

[[ ${1-} != all ]] || FULL=y
add_dummy a
add_dummy b
check "each device's netdev, and any, show each packet once" seen_on a b "${NETDEV[a]}" "${NETDEV[b]}" any
check 'other packet sockets leave the direct path alone' ignores_other_sockets
[[ $FULL ]] || exit 0

check 'so do those of other namespaces' ignores_other_namespaces
check 'one device that talks to itself' seen_on a a "${NETDEV[a]}" any
FILTER='udp dst port 4791 and udp[8] < 200' check 'a filter that looks into the BTH' seen_on a b "${NETDEV[b]}"
TRAFFIC=datagrams check 'datagrams' seen_on a b "${NETDEV[b]}" any
check 'a capture of any alone' seen_on a b any
check 'IPv6' over_ipv6
check 'a capture does not change the way that packets take' meets_no_qdisc
check 'a capture can come and go under traffic' joins_a_connection
check 'a VLAN and the netdev below it' under_a_vlan
set_parameter direct 0
check 'direct=0' seen_on a b "${NETDEV[a]}" "${NETDEV[b]}" lo any
set_parameter direct 1
NETDEV[c]=lo ADDR[c]=127.0.0.1
add_device c "$TYPE"
check 'a device on lo' seen_on c c lo any
