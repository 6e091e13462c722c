# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Capture iWARP with tcpdump and with softhca capture, for tests/helpers/check-iwarp to judge.
# types: iwarp
# quick: x722
# debug: x722
# after: tests/helpers/check-iwarp

. tests/lib/capture.sh

PATH=$PWD/scripts:$PATH

# Every opcode that a program can cause, two kinds of Terminate, a refusal, and IPv6.
traffic()
{
	conform "$1" "$2" --quick transfer/{send,write,read} notify/solicited_send cm/reject \
		iwarp/{ipv6,send_without_a_receive,bad_rkey_fails_its_read}
}

# A last datagram, for the discard port, shows that all before it is written.
with_tcpdump()
{
	local file=/run/veth.pcap

	start a tcpdump -Z root -U --immediate-mode -B 32768 -i "${NETDEV[a]}" -w "$file" \
		tcp or udp port 9 2>"$file.log"
	wait_for holds "$file.log" listening
	traffic a b
	echo 'end of capture' >"/dev/udp/${ADDR[b]}/9"
	wait_for grep -q 'end of capture' "$file"
	stop "$JOB"
	prints '^0 packets dropped' cat "$file.log"
	mv "$file" "$SOFTHCA_OUT"
}

# with_the_command NAME END PEER
with_the_command()
{
	local log=/run/$1.log direct

	direct=$(total direct_bytes "$2" "$3")
	softhca capture "$SOFTHCA_OUT/$1.pcapng" 2>"$log" &
	wait_for holds "$log" 'capturing to'
	traffic "$2" "$3"
	kill $!
	wait $!
	prints '[1-9][0-9]* packets captured, 0 lost' cat "$log"
	equal "$(total direct_bytes "$2" "$3")" "$direct"
}

MTU=1500 add_pair a "$TYPE" b "$TYPE"
check 'tcpdump, on a veth' with_tcpdump
check 'softhca capture, between namespaces' with_the_command between a b
check 'softhca capture, on one device' with_the_command within a a
