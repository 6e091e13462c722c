# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The in-tree drivers share our driver ids and rxe our UDP port, and all of them
# watch netdevs. None may touch our devices, as it loads, runs or unloads.
# quick: irdma ocrdma
# kernel: 6.12 6.1
# timeout: 400

. tests/lib.sh

IN_TREE=(irdma ocrdma qedr ib_mthca mlx4_ib rdma_rxe)

works()
{
	check "$1: rdma_cm across a veth" rping_between a b
	check "$1: transfers" crosses a b
	[[ -z $FULL ]] || check "$1: rdma_cm on one device" rping_between a a
}

bounce()
{
	at "$1" ip link set "${NETDEV[$1]}" down
	check "port $1 follows its netdev down" wait_for port_is "$1" DOWN
	at "$1" ip address add "10.9.9.9/32" dev "${NETDEV[$1]}"
	at "$1" ip address del "10.9.9.9/32" dev "${NETDEV[$1]}"
	at "$1" ip link set "${NETDEV[$1]}" mtu 8000 up
	check "port $1 follows its netdev up" wait_for port_is "$1" ACTIVE
}

modprobe -a "${IN_TREE[@]}"
add_pair a "$TYPE" b "$TYPE"
works 'in-tree drivers loaded'

bounce a
bounce b
wait_for port_is a ACTIVE
works 'after down and up'

rmmod "${IN_TREE[@]}"
check 'in-tree drivers unloaded' rping_between a b
modprobe -a "${IN_TREE[@]}"
check 'in-tree drivers loaded after ours' rping_between a b
