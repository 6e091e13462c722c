# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the arrays are for those who source this
# Devices, networks and client/server runs inside a guest.
#
# An "end" is an RDMA device with its netdev. Its name indexes these arrays.
declare -A DEV KIND NETDEV NETNS ADDR ADDR6 GID

[[ ${SOFTHCA_KERNEL-} != debug ]] || : "${WAIT_SECONDS:=120}" "${RUN_SECONDS:=240}"
WAIT_SECONDS=${WAIT_SECONDS:-30}	# for a condition
RUN_SECONDS=${RUN_SECONDS:-60}		# for a client or a server
subnets=0

[[ -d /run/guest ]] || { echo "$0 runs only in a guest; see 'make help'" >&2 && exit 2; }

# shellcheck source=tests/lib/ib.sh
. "$(dirname "${BASH_SOURCE[0]}")/ib.sh"

fail()
{
	echo "$*" >&2
	exit 1
}

# Starting a program is slow under emulation, so what polls keeps to the shell's
# builtins. Nothing ever comes through this pipe.
exec {SILENCE}<> <(:)

# wait_for COMMAND...: until it succeeds.
wait_for()
{
	local deadline=$((SECONDS + WAIT_SECONDS))

	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "gave up waiting for: $*" >&2
			return 1
		fi
		read -rt 0.05 -u "$SILENCE" || true
	done
}

# Every link type that the modules offer, but for KUnit's fake one.
link_types()
{
	local types

	types=$(sed -n '/_kunit$/d; s/^alias rdma-link-\([^ ]*\) softhca.*/\1/p' \
		"/lib/modules/$(uname -r)/modules.alias" | sort -u)
	# UML cannot trap doorbells, which the others need.
	[[ $SOFTHCA_KERNEL != uml ]] || types=$(grep -xE '(irdma|qedr)(-iw)?|x722|mlx[45](-ib)?' <<<"$types")
	echo "$types"
}

roce_types()
{
	link_types | grep -vE -e '-i[bw]$|^x722$'
}

iwarp_types()
{
	link_types | grep -E -e '-iw$|^x722$'
}

# is_iwarp [TYPE]
is_iwarp()
{
	[[ ${1:-$TYPE} == @(*-iw|x722|siw) ]]
}

# at END COMMAND...: run a program in END's network namespace.
at()
{
	local netns=${NETNS[$1]-}

	shift
	${netns:+ip netns exec "$netns"} "$@"
}

# read_at END FILE: a file of /proc or /sys, as END's namespace sees it.
read_at()
{
	if [[ ${NETNS[$1]-} ]]; then
		at "$1" cat "$2"
	else
		echo "$(<"$2")"
	fi
}

# holds FILE TEXT
holds()
{
	[[ -e $1 && $(<"$1") == *"$2"* ]]
}

# free_name TYPE: irdma0, mlx4_1 and so on.
free_name()
{
	local stem=${1%-i[bw]} n=0

	[[ $stem != *[0-9] ]] || stem+=_
	while [[ -e /sys/class/infiniband/$stem$n ]]; do
		n=$((n + 1))
	done
	echo "$stem$n"
}

# as_gid ADDRESS: the way sysfs writes it.
as_gid()
{
	local groups=$1 gid

	if [[ $1 != *:* ]]; then
		# shellcheck disable=SC2086 # four numbers
		printf -v groups ::ffff:%x%02x:%x%02x ${1//./ }
	fi
	until [[ $groups != *::* || ${groups//[^:]/} == :::::::: ]]; do
		groups=${groups/::/::0:}
	done
	[[ $groups != ::* ]] || groups=0${groups#:}
	groups=${groups/::/:}
	# shellcheck disable=SC2086 # eight numbers
	printf -v gid %04x: 0x${groups//:/ 0x}
	echo "${gid%:}"
}

# gid_index END ADDRESS: fails while the address has no GID.
gid_index()
{
	local gids=/sys/class/infiniband/${DEV[$1]}/ports/1/gids wanted gid n

	wanted=$(as_gid "$2")
	for ((n = 0; n < 128; n++)); do
		read -r gid 2>/dev/null <"$gids/$n" && [[ $gid == "$wanted" ]] && echo "$n" && return
	done
	return 1
}

port_is()
{
	[[ $(<"/sys/class/infiniband/${DEV[$1]}/ports/1/state") == *": $2" ]]
}

# is_gone DEVICE
is_gone()
{
	[[ ! -e /sys/class/infiniband/$1 ]]
}

# use_address END ADDRESS: what ADDR and GID name from now on. iWARP has no use for GIDs.
use_address()
{
	ADDR[$1]=$2 GID[$1]=''
	is_iwarp "${KIND[$1]-}" || GID[$1]=$(wait_for gid_index "$1" "$2")
}

# add_netns END NAME
add_netns()
{
	NETNS[$1]=$2
	ip netns add "$2"
	ip -n "$2" link set lo up
}

# configure END NETDEV SUBNET HOST: 10.0.SUBNET.HOST and fd00:SUBNET::HOST.
configure()
{
	NETDEV[$1]=$2 ADDR[$1]=10.0.$3.$4 ADDR6[$1]=fd00:$3::$4
	# Without duplicate address detection, addresses work at once.
	at "$1" sh -c "echo 0 >/proc/sys/net/ipv6/conf/$2/accept_dad"
	at "$1" ip -batch - <<-EOF
		address add ${ADDR[$1]}/24 dev $2
		address add ${ADDR6[$1]}/64 dev $2 nodad
		link set $2 mtu ${MTU:-9000} up
	EOF
}

# add_device END TYPE: on END's netdev.
add_device()
{
	if [[ $2 == *-ib ]]; then
		add_ib_device "$@"
		return
	fi
	KIND[$1]=$2 DEV[$1]=$(free_name "$2")
	at "$1" rdma link add "${DEV[$1]}" type "$2" netdev "${NETDEV[$1]}"
	wait_for port_is "$1" ACTIVE
	use_address "$1" "${ADDR[$1]}"
}

# add_dummy END [TYPE]: a device that talks to itself.
add_dummy()
{
	local netdev=d$((subnets++))

	at "$1" ip link add "$netdev" type dummy
	configure "$1" "$netdev" "$subnets" 1
	add_device "$1" "${2:-$TYPE}"
}

# add_veth END END: join two ends, each in its namespace if it has one.
add_veth()
{
	local netdev=v$((subnets++))

	# rdma_cm takes a neighbour of any namespace for its own if the index is the same.
	ip link add "$netdev$1" index $((1000 + subnets)) ${NETNS[$1]:+netns "${NETNS[$1]}"} \
		type veth \
		peer name "$netdev$2" index $((2000 + subnets)) ${NETNS[$2]:+netns "${NETNS[$2]}"}
	configure "$1" "$netdev$1" "$subnets" 1
	configure "$2" "$netdev$2" "$subnets" 2
}

# introduce END PEER [ADDRESS]: make them neighbours. The RDMA core misses an answer as
# quick as a veth's, and then sits out its timeout of seconds.
introduce()
{
	at "$1" bash -c "echo >/dev/udp/${3:-${ADDR[$2]}}/9"
}

# add_pair END TYPE END TYPE: two devices across a veth, the second in a
# namespace of its own. rxe works only in the initial one, so it goes first.
add_pair()
{
	if [[ $4 == rxe ]]; then
		sysctl -qw net.ipv4.conf.{all,default}.{accept_local=1,rp_filter=0}
	else
		add_netns "$3" "ns-$3"
	fi
	add_veth "$1" "$3"
	add_device "$1" "$2"
	add_device "$3" "$4"
	[[ $2 == *-ib ]] || introduce "$1" "$3"
	! is_iwarp "$2" || introduce "$1" "$3" "${ADDR6[$3]}"
}

# add_routed END TYPE: a device in a namespace and subnet of its own, behind the
# router that all such ends share. The router's side is the end "rEND".
add_routed()
{
	if [[ ! -e /run/netns/router ]]; then
		add_netns router router
		at router sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1
	fi
	NETNS[r$1]=router
	add_netns "$1" "ns-$1"
	add_veth "$1" "r$1"
	at "$1" ip route add default via "${ADDR[r$1]}"
	at "$1" ip route add default via "${ADDR6[r$1]}"
	add_device "$1" "$2"
}

# impair END...: spoil what leaves by each end's netdev.
impair()
{
	local end

	for end; do
		at "$end" tc qdisc add dev "${NETDEV[$end]}" root netem limit 10000 \
			delay 200us loss 5% duplicate 2% reorder 10% corrupt 1%
	done
}

# was_impaired END: netem has dropped some of its packets.
was_impaired()
{
	[[ $(at "$1" tc -s qdisc show dev "${NETDEV[$1]}") == *'dropped '[1-9]* ]]
}

# remove_ends END...: their devices, netdevs and namespaces.
remove_ends()
{
	local end

	for end; do
		[[ -z ${DEV[$end]-} ]] || rdma link del "${DEV[$end]}"
	done
	for end; do
		# A veth goes with its peer.
		at "$end" ip link del "${NETDEV[$end]-}" 2>/dev/null || true
		[[ -z ${NETNS[$end]-} ]] || ip netns del "${NETNS[$end]}"
		unset "DEV[$end]" "NETDEV[$end]" "NETNS[$end]"
	done
}

# listeners END: how many TCP sockets and rdma_cm ids are listening.
listeners()
{
	local line count=0

	while read -r line; do
		[[ $line != *' 0A '* && $line != *LISTEN* ]] || count=$((count + 1))
	done <<<"$(read_at "$1" /proc/net/tcp && read_at "$1" /proc/net/tcp6 &&
		rdma resource show cm_id)"
	echo "$count"
}

server_is_ready()
{
	(($(listeners "$1") > $2)) || ! kill -0 "$SERVER" 2>/dev/null
}

# start END COMMAND...: in the background, for at most RUN_SECONDS. Sets JOB.
start()
{
	local netns=${NETNS[$1]-}

	shift
	${netns:+ip netns exec "$netns"} timeout -k 5 "$RUN_SECONDS" "$@" &
	JOB=$!
}

# serve END COMMAND...: start a server and wait until it listens. Sets SERVER.
serve()
{
	local before

	before=$(listeners "$1")
	start "$@"
	SERVER=$JOB
	wait_for server_is_ready "$1" "$before"
}

# stop PID: end what start or serve began.
stop()
{
	kill "$1" 2>/dev/null || true
	wait "$1" || true
}

# converse END SERVER... -- END CLIENT...: both must succeed.
converse()
{
	local command=()

	while [[ $1 != -- ]]; do
		command+=("$1")
		shift
	done
	shift
	serve "${command[@]}" || return
	start "$@"
	if ! wait "$JOB"; then
		echo "the client failed: ${*:2}"
		stop "$SERVER"
		return 1
	fi
	wait "$SERVER" && return
	echo "the server failed: ${command[*]:1}"
	return 1
}

# lost_exit_race: the output on stdin is that of an rping which failed only in leaving. Before
# rdma-core 59 it closes its event channel while a thread may be about to read it again.
lost_exit_race()
{
	grep -q 'rdma_get_cm_event: Bad file descriptor'
}

# completes_rounds N COMMAND...: COMMAND runs rping -V, with -v on the client.
# rping exits with 0 after some failures, so the rounds it prints are counted.
completes_rounds()
{
	local output

	{ output=$("${@:2}" 2>&1) || lost_exit_race <<<"$output"; } &&
		[[ $output != *mismatch* ]] &&
		(($(grep -c 'ping data: rdma-ping-' <<<"$output") == $1)) && return
	cut -c 1-100 <<<"$output"
	return 1
}

# rping_between SERVER CLIENT [OPTION...]: SEND, READ and WRITE through rdma_cm.
rping_between()
{
	local server=$1 client=$2 rounds=${ROUNDS:-10}

	shift 2
	set -- -a "${ADDR[$server]}" -C "$rounds" -S 20000 -V "$@"
	completes_rounds "$rounds" converse "$server" rping -s "$@" -- \
		"$client" rping -c -v -I "${ADDR[$client]}" "$@"
}

# exchange SERVER CLIENT PROGRAM [OPTION...]: ibv_*_pingpong or a perftest program.
# On iWARP only perftest will do, which connects through rdma_cm there.
exchange()
{
	local server=$1 client=$2 gid=-g

	shift 2
	[[ $1 == ibv_* ]] || gid=-x
	! is_iwarp "${KIND[$server]-}" || set -- "$@" -R
	converse "$server" "$@" -d "${DEV[$server]}" ${GID[$server]:+"$gid" "${GID[$server]}"} -- \
		"$client" "$@" -d "${DEV[$client]}" ${GID[$client]:+"$gid" "${GID[$client]}"} \
		"${ADDR[$server]:-127.0.0.1}"
}
