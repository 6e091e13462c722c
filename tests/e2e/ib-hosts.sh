# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Two guests that share only an Ethernet link form one subnet.
# The other runs tests/helpers/ib-far-host.
# types: none
# quick: no
# kernel: 6.12
# guest: --peer tests/helpers/ib-far-host
# timeout: 300

. tests/lib/guest.sh

WAIT_SECONDS=120
rping=(rping -C 20 -S 60000 -V)

finds_the_other_host()
{
	prints 'InfiniHost III' from a saquery
	equal "$(from a ibnetdiscover --Switch_list | wc -l)" 2
}

ip link set eth0 up
NETDEV[a]=eth0
add_subnet a mlx4-ib
allow_trunks a
add_ipoib a 10.1.0.1
RUN_SECONDS=240 serve a "${rping[@]}" -s -a 10.1.0.1 -v &>/run/server

# The other guest serves this last, so all its servers then listen.
check 'ibv_rc_pingpong by LID' wait_for ibv_rc_pingpong -d "${DEV[a]}" -c -n 10 10.1.0.2
check 'one OpenSM manages both hosts' finds_the_other_host
check 'rping checks data there and back' completes_rounds 20 "${rping[@]}" -c -a 10.1.0.2 -v
wait "$SERVER" || lost_exit_race </run/server
check 'and so does the other host' \
	equal "$(grep -c '^server ping data: rdma-ping-' /run/server)" 20
