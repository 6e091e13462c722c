# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The direct path crosses the switch of "softhca up", but never whatever else is on the way.
# Each obstacle comes and goes in the middle of one connection, which moves checked data.
# The arguments may pick checks by their names.
# types: irdma
# kernel: 6.12
# timeout: 400

. tests/lib/guest.sh

PATH=$PWD/scripts:$PATH
WANTED=("${@:-*}")
NETNS=([a]=node1 [b]=node2 [switch]=softhca-switch) ADDR=([a]=10.0.0.1 [b]=10.0.0.2)

# counter END NAME: sets $count.
counter()
{
	local file=(/run/softhca/nodes/"${NETNS[$1]}"/sys/class/infiniband/*/ports/1/hw_counters/"$2")

	echo 0 >"${file[0]%/*}/lifespan"
	read -r count <"${file[0]}"
}

# exceeds END NAME VALUE
exceeds()
{
	counter "$1" "$2" && ((count > $3))
}

# rises END NAME [AMOUNT]
rises()
{
	counter "$1" "$2"
	wait_for exceeds "$1" "$2" $((count + ${3:-50000}))
}

# In rping, the server's READs and WRITEs make both ends send the data.
goes_directly()
{
	rises a direct_bytes && rises b direct_bytes
}

# stands_still NAME COMMAND...: at both ends, while COMMAND runs.
stands_still()
{
	local before

	counter a "$1" && before=$count && counter b "$1" && before+=" $count"
	"${@:2}"
	counter a "$1" && equal "$count" "${before% *}"
	counter b "$1" && equal "$count" "${before#* }"
}

goes_as_packets()
{
	rises a sent_bytes
	stands_still direct_bytes rises a sent_bytes
}

# slows 'END COMMAND' 'END UNDO' [PROOF...]: traffic passes the obstacle, as packets.
# shellcheck disable=SC2086 # words
slows()
{
	at $1
	goes_as_packets
	"${@:3}"
	at $2
	goes_directly
}

# stops 'END COMMAND' 'END UNDO': nothing gets through. rping's retries last for seconds.
# shellcheck disable=SC2086 # words
stops()
{
	at $1
	read -rt 0.1 -u "$SILENCE" || true
	stands_still direct_bytes sleep 0.3
	at $2
	goes_directly
}

# meets_qdisc END NETDEV
meets_qdisc()
{
	slows "$1 tc qdisc add dev $2 root netem" "$1 tc qdisc del dev $2 root" \
		prints 'Sent [0-9]{5,} bytes' at "$1" tc -s qdisc show dev "$2"
}

# meets_firewall END PROGRAM CHAIN
meets_firewall()
{
	slows "$1 $2 -A $3 -j ACCEPT" "$1 $2-restore /run/no-rules"
}

# meets_tcpdump END NETDEV: it sees whole packets, none of them longer than a wire's.
meets_tcpdump()
{
	start "$1" tcpdump -Z root -qnti "$2" -s 100 -c 200 udp port 4791 >/run/seen 2>/run/tcpdump
	wait "$JOB"
	prints 'length 41[0-9][0-9]$' cat /run/seen
	equal "$(awk '$NF > 4200' /run/seen)" ''
	goes_directly
}

meets_capture()
{
	start host cat /dev/softhca_capture >/run/capture
	wait_for test -s /run/capture
	goes_as_packets
	stop "$JOB"
	(($(stat -c %s /run/capture) > 50000))
	goes_directly
}

# try NAME COMMAND...
try()
{
	local pattern

	# The debug kernel has no firewall of any kind.
	[[ $SOFTHCA_KERNEL != debug || $1 != firewall:* ]] || return 0
	for pattern in "${WANTED[@]}"; do
		# shellcheck disable=SC2053 # a pattern
		[[ $1 != $pattern ]] || check "$@"
	done
}

is_listening()
{
	[[ $(at a rdma resource show cm_id) == *LISTEN* ]]
}

connect()
{
	RUN_SECONDS=400 start a rping -s -a "${ADDR[a]}" -S 30000 -V &>/run/server
	SERVER=$JOB
	wait_for is_listening
	RUN_SECONDS=400 start b rping -c -a "${ADDR[a]}" -S 30000 -V &>/run/client
	CLIENT=$JOB
}

# Only a message's last packet gets through, so the retries are soon used up.
meets_small_mtu()
{
	at switch ip link set node2 mtu 1500
	wait_for grep -q 'status 12' /run/client /run/server
	at switch ip link set node2 mtu 9000
}

meets_ebtables()
{
	goes_directly
	at switch ebtables -A FORWARD -j ACCEPT
	goes_as_packets
}

softhca up --type "$TYPE" --nodes 2 >/dev/null
connect
printf '%s\n' '*filter' COMMIT >/run/no-rules
printf '%s\n' 'qdisc add dev eth0 clsact' 'filter add dev eth0 ingress matchall action drop' >/run/drop

check 'with nothing in the way, data is copied' goes_directly
try 'a bridge that has not asked gets packets' \
	slows 'switch ip link set switch alias mine' 'switch ip link set switch alias softhca-direct'
try 'qdisc: on a node' meets_qdisc a eth0
try 'qdisc: on a port of the switch' meets_qdisc switch node2
try 'firewall: a tc filter that drops' stops 'b tc -batch /run/drop' 'b tc qdisc del dev eth0 clsact'
try 'firewall: on a node' meets_firewall a iptables INPUT
try 'firewall: on the switch' meets_firewall switch iptables FORWARD
try 'firewall: a rule that drops' stops 'b iptables -A OUTPUT -p udp -j DROP' 'b iptables-restore /run/no-rules'
try 'firewall: an IPsec policy' stops 'a ip xfrm policy add dir in action block' 'a ip xfrm policy flush'
try 'capture: tcpdump on a node' meets_tcpdump b eth0
try 'capture: tcpdump on the switch' meets_tcpdump switch any
try "capture: softhca's own" meets_capture
try 'fault: a delay' slows 'host softhca fault node2 delay 10us' 'host softhca fault clear'
try "dead port: a node's" stops 'host softhca fault node2 port down' 'host softhca fault clear'
try "dead port: the switch's" stops 'switch ip link set node2 down' 'switch ip link set node2 up'
try 'dead port: one that has left the switch' \
	stops 'switch ip link set node2 nomaster' 'switch ip link set node2 master switch'
try 'route: through a gateway' \
	stops 'b ip route add 10.0.0.1 via 10.0.0.9' 'b ip route del 10.0.0.1'
check 'the connection has lasted, with its data intact' kill -0 "$CLIENT" "$SERVER"
try 'a port with a small MTU breaks the connection' meets_small_mtu
stop_load
# This comes last, since ebtables cannot remove its chains.
connect
try "firewall: the bridge's own" meets_ebtables
stop_load
softhca down
