# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What each real driver does with a path MTU that the netdev cannot carry, and its counters.
# types: none
# kernel: any

. tests/lib/guest.sh

# shows_counter END NAME: all of a port's counters must fit one netlink message.
shows_counter()
{
	prints "sent_packets .* $2 " rdma statistic show link "${DEV[$1]}/1"
}

for type in irdma qedr mlx4 mlx5; do
	MTU=1500 add_dummy "$type" "$type"
	tap "$type" conform "$type" "$type" driver/largest_path_mtu
done
check "rdma statistic has irdma's names" shows_counter irdma RxECNMrkd
check "rdma statistic has mlx4's names" shows_counter mlx4 sq_num_to
check "rdma statistic has mlx5's names" shows_counter mlx5 rx_icrc_encapsulated
