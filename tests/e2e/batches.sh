# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Packets go in batches only where nothing can tell, and are valid wherever a batch is cut up.
# The arguments may pick checks by their names.
# types: irdma
# kernel: 6.12
# debug: no, that kernel has no firewall to count batches with
# timeout: 400
# after: tests/helpers/check-capture

. tests/lib/guest.sh

WANTED=("${@:-*}")
MTU=1500 ROUNDS=3

counter()
{
	echo 0 >"/sys/class/infiniband/${DEV[$1]}/ports/1/hw_counters/lifespan"
	port_file "$1" "hw_counters/$2"
}

# The firewall sees a batch whole, so it can count them. This gives those since the last call.
batches_at()
{
	at "$1" "${IPTABLES:-iptables}" -Z -nvxL INPUT | awk '/length/ { print $1 }'
}

count_batches_at()
{
	at "$1" "${IPTABLES:-iptables}" -A INPUT -p udp -m length --length 2000:65535
}

# in_batches SERVER CLIENT [COMMAND]: checked data moves, some of it to the server in batches.
in_batches()
{
	batches_at "$1" >/dev/null
	"${3:-rping_between}" "$1" "$2"
	(($(batches_at "$1") > 0))
}

singly()
{
	batches_at "$1" >/dev/null
	rping_between "$1" "$2"
	equal "$(batches_at "$1")" 0
}

# with PARAMETER VALUE COMMAND...
with()
{
	local before

	before=$(<"/sys/module/softhca/parameters/$1")
	# shellcheck disable=SC2064 # the values of now
	trap "set_parameter $1 $before; stop_jobs" EXIT
	set_parameter "$1" "$2"
	"${@:3}"
}

is_faultless()
{
	in_batches a b transfer
	equal "$(counter a icrc_errors) $(counter b icrc_errors) $(counter a dropped_malformed)" '0 0 0'
}

over_ipv6()
{
	use_address a "${ADDR6[a]}"
	use_address b "${ADDR6[b]}"
	introduce a b
	IPTABLES=ip6tables count_batches_at a
	IPTABLES=ip6tables in_batches a b
}

through_lo()
{
	with direct 0 in_batches a a
}

spares_a_qdisc()
{
	at b tc qdisc add dev "${NETDEV[b]}" root netem
	singly a b
	at b tc qdisc del dev "${NETDEV[b]}" root
}

start_capture()
{
	start a tcpdump -Z root -U --immediate-mode -B 16384 -s 1600 -i "${NETDEV[a]}" \
		-w /run/batches.pcap udp port 4791 or udp port 9 2>/run/tcpdump
	capture=$JOB
	wait_for holds /run/tcpdump listening
}

spares_a_capture()
{
	start_capture
	singly a b
}

# offload END FEATURE on|off...
offload()
{
	at "$1" ethtool -K "${NETDEV[$1]}" "${@:2}" >/dev/null
}

# Only a packet that was in a batch has a UDP checksum.
is_cut_up()
{
	offload a tx-udp-segmentation off tx off
	offload b tx-udp-segmentation off tx off
	start_capture
	ROUNDS=5 singly a b
	exchange a b ibv_rc_pingpong -n 2 -s 7001 -c
	echo 'end of capture' >"/dev/udp/${ADDR[b]}/9"
	wait_for grep -q 'end of capture' /run/batches.pcap
	stop "$capture"
	(($(tcpdump -nr /run/batches.pcap 'udp port 4791 and udp[6:2] != 0' | wc -l) > 150))
	mv /run/batches.pcap "$SOFTHCA_OUT"
	offload a tx-udp-segmentation on tx on
	offload b tx-udp-segmentation on tx on
}

# is_merged_again FEATURE: by GRO, which that feature lets merge what no socket has asked for.
is_merged_again()
{
	# A veth leaves to GRO only what comes from a peer without TSO.
	offload b tx-udp-segmentation off tso off
	offload a gro on "$1" on
	is_faultless
	offload a gro off "$1" off
	offload b tx-udp-segmentation on tso on
}

# is_checked_after OFFSET: that byte changes in each batch of 4 to 8 KiB, or of 12 to 16, and so on.
is_checked_after()
{
	local errors

	errors=$(counter a icrc_errors)
	at b tc qdisc add dev "${NETDEV[b]}" clsact
	at b tc filter add dev "${NETDEV[b]}" egress protocol ip u32 match u16 0x1000 0x1000 at 2 \
		action pedit munge offset "$1" u8 invert
	exchange a b ibv_rc_pingpong -n 3 -s 6000 -c
	at b tc qdisc del dev "${NETDEV[b]}" clsact
	(($(counter a icrc_errors) > errors))
}

survives_netem()
{
	impair a b
	transfer a b --lossy
	was_impaired b
	tc qdisc del dev "${NETDEV[a]}" root
	at b tc qdisc del dev "${NETDEV[b]}" root
}

# forge PORT STRIDE:LENGTH...: an ordinary user sends a batch of zeroes for each.
forge()
{
	at b setpriv --reuid 65534 /usr/bin/python3 -IS - "${ADDR[a]}" "$@" <<-'EOF'
		import _socket as socket, sys
		UDP_SEGMENT = 103
		for shape in sys.argv[3:]:
		    stride, length = map(int, shape.split(":"))
		    s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
		    s.setsockopt(socket.SOL_UDP, UDP_SEGMENT, stride)
		    s.sendto(bytes(length), (sys.argv[1], int(sys.argv[2])))
	EOF
}

has_counted()
{
	(($(counter a "$1") == $2))
}

# No socket may send to the port, so the test's own firewall leads another port there.
takes_forged_batches()
{
	local malformed errors

	malformed=$(counter a dropped_malformed) errors=$(counter a icrc_errors)
	refuses 'not permitted' forge 4791 16:64
	iptables -t nat -A PREROUTING -p udp --dport 4790 -j REDIRECT --to-ports 4791
	forge 4790 1:60 15:600 16:33 1000:5015 16:1024 17:51 1400:63016
	wait_for has_counted dropped_malformed $((malformed + 4))
	wait_for has_counted icrc_errors $((errors + 64 + 3 + 46))
	rping_between a b
}

with_rxe()
{
	add_pair r rxe s "$TYPE"
	singly r s
	with batch always in_batches r s transfer
}

# try NAME COMMAND...
try()
{
	local pattern

	for pattern in "${WANTED[@]}"; do
		# shellcheck disable=SC2053 # a pattern
		[[ $1 != $pattern ]] || check "$@"
	done
}

add_pair a "$TYPE" b "$TYPE"
count_batches_at a
try 'auto: across a veth' is_faultless
try 'auto: over IPv6' over_ipv6
try 'auto: through lo' through_lo
try 'auto: not through a qdisc' spares_a_qdisc
try 'auto: not past a capture at the far end' spares_a_capture
try 'never' with batch never singly a b
try 'always: a netdev that cannot segment gets packets' with batch always is_cut_up
try 'GRO: into fragments' is_merged_again rx-udp-gro-forwarding
try 'GRO: into a list' is_merged_again rx-gro-list
try 'always: a changed payload is noticed' with batch always is_checked_after 3000
try 'always: a changed header is noticed' with batch always is_checked_after 21
try 'always: under netem' with batch always survives_netem
try 'forged batches are dropped, and counted' takes_forged_batches
try 'rxe gets batches only if asked to, and takes them' with_rxe
