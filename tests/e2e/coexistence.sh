# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The in-tree drivers share our driver ids and rxe our UDP port, and all of them
# watch netdevs. None may touch our devices, as it loads, runs or unloads.
# quick: ocrdma
# kernel: 6.12 6.1
# debug: no, that kernel has no in-tree drivers
# timeout: 600

. tests/lib/tools.sh

IN_TREE=(irdma ocrdma qedr ib_mthca mlx4_ib rdma_rxe)

works()
{
	check "$1: transfers" crosses a b
	check "$1: transfers with rxe" crosses soft c
	check "$1: rdma_cm to rxe" rping_between soft c
	if [[ $FULL ]]; then
		check "$1: rdma_cm from rxe" rping_between c soft
		check_verbs_tools a b "$1: "
		check_cm_tools a b "$1: "
		check_perftest a b "$1: "
	else
		check "$1: rdma_cm" rping_between a b
	fi
}

# The in-tree drivers hear of the addresses and the MTU too.
bounce()
{
	at "$1" ip link set "${NETDEV[$1]}" down
	wait_for port_is "$1" DOWN
	at "$1" ip -batch - <<-EOF
		address add 10.9.9.9/32 dev ${NETDEV[$1]}
		address del 10.9.9.9/32 dev ${NETDEV[$1]}
		link set ${NETDEV[$1]} mtu 8000 up
	EOF
	wait_for port_is "$1" ACTIVE
}

modprobe -a "${IN_TREE[@]}"
add_pair a "$TYPE" b "$TYPE"
add_pair soft rxe c "$TYPE"
works 'in-tree drivers loaded'

for end in a b c; do
	check "port $end follows its netdev down and up" bounce "$end"
done
wait_for port_is a ACTIVE
wait_for port_is soft ACTIVE
works 'after down and up'

remove_ends soft c
rmmod "${IN_TREE[@]}"
check 'in-tree drivers unloaded' rping_between a b
modprobe -a "${IN_TREE[@]}"
check 'in-tree drivers loaded after ours' rping_between a b
