# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Capture traffic for tests/helpers/check-capture, which has tshark and scapy judge it.
# quick: irdma
# debug: tavor
# after: tests/helpers/check-capture

. tests/lib/guest.sh

ROUNDS=2

# start_capture TYPE: of what passes between a device of that type and one of $TYPE.
start_capture()
{
	MTU=1500 add_pair a "$1" b "$TYPE"
	file=/run/$1.pcap
	start a tcpdump -Z root -U --immediate-mode -B 16384 -s 1600 -i "${NETDEV[a]}" \
		-w "$file" udp port 4791 or udp port 9 2>"$file.log"
	capture=$JOB
	wait_for holds "$file.log" listening
}

# A last datagram, for the discard port, shows that all before it is written.
stop_capture()
{
	echo 'end of capture' >"/dev/udp/${ADDR[b]}/9"
	wait_for grep -q 'end of capture' "$file"
	stop "$capture"
	mv "$file" "$SOFTHCA_OUT"
	remove_ends a b
}

start_capture "$TYPE"
check 'rdma_cm, SEND, WRITE and READ' rping_between a b
check 'one padded byte' exchange a b ibv_rc_pingpong -n 2 -s 1
check 'a SEND of several packets' exchange a b ibv_rc_pingpong -n 2 -s 3001
check_with ud 'datagrams' exchange a b ibv_ud_pingpong -n 2 -s 101
check_with uc 'unreliable connections' exchange a b ibv_uc_pingpong -n 2 -s 3001
check_with atomics 'atomics' exchange a b ib_atomic_lat -F -n 5
use_address a "${ADDR6[a]}"
use_address b "${ADDR6[b]}"
introduce a b
check 'IPv6' rping_between a b
stop_capture

for other in irdma rxe; do
	[[ $other != "$TYPE" ]] || continue
	start_capture "$other"
	check "from $TYPE to $other" rping_between a b
	check "from $other to $TYPE" rping_between b a
	stop_capture
done
