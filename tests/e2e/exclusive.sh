# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# In the RDMA core's exclusive mode, a device is in one namespace, and can move.
# types: irdma mlx4-ib
# kernel: any 6.1
# timeout: 300

. tests/lib/guest.sh

# devices [NAMESPACE]
devices()
{
	${1:+ip netns exec "$1"} ls /sys/class/infiniband
}

is_released()
{
	! compgen -G "/sys/devices/softhca/$TYPE.*"
}

# port_reads END FILE TEXT
port_reads()
{
	[[ $(read_at "$1" "/sys/class/infiniband/${DEV[$1]}/ports/1/$2") == *"$3"* ]]
}

# works END: in its namespace, with the counters that only a device's own namespace has.
works()
{
	if [[ $TYPE == *-ib ]]; then
		wait_for port_reads "$1" state INIT
		prints 'softhca switch' at "$1" smpquery -C "${DEV[$1]}" -D nodedesc 0,1
	else
		wait_for port_reads "$1" gids/1 "$(as_gid "${ADDR[$1]}")"
		at "$1" conformance -d "${DEV[$1]}" -g 1 --quick 'transfer*'
	fi
	(($(read_at "$1" "/sys/class/infiniband/${DEV[$1]}/ports/1/hw_counters/sent_packets") > 0))
}

modprobe -a ib_core ib_umad
rdma system set netns exclusive

add_netns a ns-a
at a ip link add d0 type dummy
configure a d0 1 1
DEV[a]=inside
at a rdma link add inside type "$TYPE" netdev d0
check 'a device that is added in a namespace is there alone' \
	equal "$(devices ns-a):$(devices)" inside:
check 'it works there' works a
ip netns del ns-a
check 'it goes with the namespace' wait_for is_released

ip link add d1 type dummy
DEV[b]=mover
rdma link add mover type "$TYPE" netdev d1
add_netns b ns-b

moves_in()
{
	ip link set d1 netns ns-b name eth0
	configure b eth0 2 1
	rdma dev set mover netns ns-b
	equal "$(devices ns-b):$(devices)" mover:
	[[ $TYPE == *-ib ]] || equal "$(at b ls /sys/class/infiniband/mover/device/net)" eth0
	works b
}

comes_back()
{
	ip netns attach home 1
	ip -n ns-b link set eth0 netns home name d1
	at b rdma dev set mover netns home
	NETNS[b]=''
	configure b d1 3 1
	works b
}

check 'a device follows its netdev into a namespace' moves_in
check 'and comes back' comes_back
