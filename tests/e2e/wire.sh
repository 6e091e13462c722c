# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Capture traffic for tests/check-capture, which has tshark and scapy judge it.
# quick: irdma
# after: tests/check-capture

. tests/lib.sh

captured_all()
{
	(($(tcpdump -r /run/wire.pcap 2>/dev/null ip6 | wc -l) > 20))
}

MTU=1500 add_pair a "$TYPE" b "$TYPE"
tcpdump=(tcpdump -Z root -U --immediate-mode -B 16384 -s 1600 -i "${NETDEV[a]}")
start a "${tcpdump[@]}" -w /run/wire.pcap udp port 4791 2>/run/tcpdump
capture=$JOB
wait_for grep -q listening /run/tcpdump

ROUNDS=2
check 'rdma_cm, SEND, WRITE and READ' rping_between a b
check 'one padded byte' exchange a b ibv_rc_pingpong -n 2 -s 1
check 'a SEND of several packets' exchange a b ibv_rc_pingpong -n 2 -s 3001
check_with ud 'datagrams' exchange a b ibv_ud_pingpong -n 2 -s 101
check_with uc 'unreliable connections' exchange a b ibv_uc_pingpong -n 2 -s 3001
check_with atomics 'atomics' exchange a b ib_atomic_lat -F -n 5
use_address a "${ADDR6[a]}"
use_address b "${ADDR6[b]}"
check 'IPv6' rping_between a b

wait_for captured_all
stop "$capture"
cp /run/wire.pcap "$SOFTHCA_OUT"
