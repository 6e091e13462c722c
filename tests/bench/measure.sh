# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# usage: [TYPE=NAME...] [ROUNDS=N] [SAMPLE_MS=N] [FAR=y] tests/bench/measure.sh ROW...
#
# Runs in a guest, for rows that share a network. Each round measures every row once on each
# subject, so that a slow moment of the machine falls on all alike. Prints
# "sample ROW SUBJECT VALUE". FAR is for the second of two guests.

types=${TYPE-}
TYPE=none
. tests/lib/storage.sh
# shellcheck source=tests/bench/lib.sh
. tests/bench/lib.sh

export SAMPLE_MS=${SAMPLE_MS:-250}
MIB=1048576
PARAMETERS=/sys/module/softhca/parameters
network=${NETWORK[$1]} port=20000
declare -A subjects_of

# sample ROW SUBJECT VALUE
sample()
{
	[[ $3 =~ ^[0-9.]+$ ]] || fail "no figure for $1 on $2"
	echo "sample $*"
}

# Each network has a function that gives a subject its ends, "sSUBJECT" and "cSUBJECT".

network_host()
{
	add_dummy "s$1" "$1"
	DEV[c$1]=${DEV[s$1]} GID[c$1]=${GID[s$1]}
}

network_veth()
{
	if [[ $1 == TCP ]]; then
		add_netns cTCP tcp
		add_veth sTCP cTCP
	else
		add_pair "s$1" "$1" "c$1" "$1"
	fi
}

# As "softhca run --nodes" has it, but in the RDMA core's shared mode, which rxe needs.
network_nodes()
{
	local end host=0

	if [[ ! -e /run/netns/switch ]]; then
		add_netns switch switch
		ip -n switch link add switch mtu 9000 up type bridge
		ip -n switch link set switch alias softhca-direct
		sysctl -qw net.ipv4.conf.{all,default}.{accept_local=1,rp_filter=0}
	fi
	subnets=$((subnets + 1))
	for end in "s$1" "c$1"; do
		[[ $1 == rxe ]] || add_netns "$end" "$end"
		host=$((host + 1))
		ip -n switch link add "to-$end" mtu 9000 master switch up type veth \
			peer name "$end" index $((1000 * host + subnets)) netns "${NETNS[$end]-1}"
		configure "$end" "$end" "$subnets" "$host"
		[[ $1 == TCP ]] || add_device "$end" "$1"
	done
	introduce "s$1" "c$1"
}

# The subjects take turns on eth0, and the far guest has their servers.
network_guests()
{
	[[ ${NETDEV[here]-} ]] || configure here eth0 1 $((${FAR:+1} + 1))
	ADDR[s$1]=10.0.1.2
}

# run_gauge CASE: sets $output.
run_gauge()
{
	local near=c$subject far=s$subject

	output=$(gauge -vd "${DEV[$near]}" -D "${DEV[$far]}" \
		${GID[$near]:+-g "${GID[$near]}"} ${NETNS[$near]:+-n "${NETNS[$near]}"} \
		${GID[$far]:+-G "${GID[$far]}"} ${NETNS[$far]:+-N "${NETNS[$far]}"} "$1" 2>&1) ||
		fail "$row on $subject: $output"
}

# traffic write|read|send|latency BYTES [inline] [+tcp] [+memcpy]: messages a second, or µs.
traffic()
{
	local output inline=0

	[[ ${3-} != inline ]] || inline=$2
	BYTES=$2 INLINE=$inline run_gauge "traffic/$1"
	[[ $output =~ sample\ [a-z]+\ ([0-9.]+) ]] || fail "$row on $subject: $output"
	sample "$row" "${column:-$subject}" "${BASH_REMATCH[1]}"
}

# perftest PROGRAM BYTES: messages a second between the two guests, which go through the same
# rounds. A client that comes before its server tries again.
perftest()
{
	local deadline=$((SECONDS + RUN_SECONDS)) options output

	[[ -z ${DEV[here]-} ]] || rdma link del "${DEV[here]}"
	add_device here "$subject"
	port=$((port + 1))
	# Left to itself, perftest halves the MTU of a ConnectX-3.
	read -rd '' -a options <<<"-F --noPeak -m 4096 -s $2 -n $((SAMPLE_MS * 65536 / $2)) -p $port
		-d ${DEV[here]} ${GID[here]:+-x ${GID[here]}}" || true
	if [[ ${FAR-} ]]; then
		timeout "$RUN_SECONDS" "$1" "${options[@]}" >/dev/null || true
		return
	fi
	until output=$(timeout "$RUN_SECONDS" "$1" "${options[@]}" "${ADDR[s$subject]}" 2>&1); do
		((SECONDS < deadline)) || fail "$row on $subject: $output"
	done
	# Its timing of the cycle counter can fail on a busy machine, which costs only this sample.
	[[ $output != *'Correlation coefficient'* ]] || return 0
	sample "$row" "$subject" "$(awk -v bytes="$2" '$1 == bytes { print $4 * 1048576 / bytes }' <<<"$output")"
}

# UCX writes its own WQEs, and pushes them with other instructions than the provider's.
ucx_latency()
{
	local program=(ucx_perftest -f -n 500 -w 20 -d "${DEV[s$subject]}:1" -x rc_mlx5 -t am_lat -s 8)

	sample "$row" "$subject" "$(converse "s$subject" "${program[@]}" -c 0 -- \
		"s$subject" "${program[@]}" -c 1 localhost | awk '$1 == 500 { median = $2 } END { print median }')"
}

# pushing COMMAND...: the provider must take the path that the row is named for.
pushing()
{
	local counter=hw_counters/pushed_requests before

	before=$(port_file "c$subject" $counter)
	"$@"
	(($(port_file "c$subject" $counter) > before)) || fail "$row on $subject: nothing was pushed"
}

# tcp KIND BYTES: its like, for scale.
tcp()
{
	local test=tcp_bw figure

	[[ $1 != latency ]] || test=tcp_lat
	if [[ -z ${qperf-} ]]; then
		ADDR[sTCP]=127.0.0.1
		[[ $network == host ]] || "network_$network" TCP
		RUN_SECONDS=0 serve sTCP qperf
		qperf=$SERVER
	fi
	figure=$(at cTCP qperf "${ADDR[sTCP]}" -t 1 -uu -m "$2" "$test" | awk '$2 == "=" { print $3 }')
	[[ $test == tcp_lat ]] && figure=$((figure / 1000)) || figure=$((figure / $2))
	sample "$row" TCP "$figure"
}

memcpy()
{
	sample "$row" memcpy "$(gauge -vd "${DEV[s$subject]}" memory | sed -n 's/.*sample memcpy //p')"
}

# by_strict COMMAND...: a column for each mode. They take turns at going first.
by_strict()
{
	local modes=(off sample on off sample) column

	[[ ${BASELINE[$subject]} ]] || return 0
	for column in "${modes[@]:round % 3:3}"; do
		measure "strict=$column" "$@"
	done
}

sizes()
{
	local bytes

	for bytes in 64 512 4096 32768 262144 $MIB; do
		row=bandwidth-$bytes traffic write "$bytes"
		row=latency-$bytes traffic latency "$bytes"
	done
}

# Reads and writes in equal shares, of 4 KiB and then of 1 MiB.
nvme_of()
{
	local small large

	if ((nvme_ports == 0)); then
		add_disk
		add_nvme_subsystem
		dd if=/dev/zero of="$DISK" bs=1M count=64 oflag=direct status=none
	fi
	((round > 1)) || add_nvme_port "s$subject"
	nvme connect -t rdma -a "${ADDR[s$subject]}" -s 4420 -n test >/dev/null
	wait_for test -b /dev/nvme0n1
	read -r small large < <(fio --filename=/dev/nvme0n1 --ioengine=libaio --direct=1 --iodepth=16 \
		--rw=randrw --time_based --runtime=$((2 * SAMPLE_MS))ms --thread --output-format=terse \
		--name=small --bs=4k --name=large --bs=1M --stonewall |
		awk -F ';' '{ printf "%d ", $8 + $49 } END { print "" }')
	sample nvme-4k "$subject" "$small"
	sample nvme-1m "$subject" "$large"
	nvme disconnect -n test >/dev/null
}

# Memory hardly varies, and 10,000 QPs take long, so two rounds do.
crowds()
{
	local count name value

	[[ ${BASELINE[$subject]} ]] && ((round <= 2)) || return 0
	for count in 1000 10000; do
		gauge -vd "${DEV[s$subject]}" "qps/$count" >/run/gauge || fail "$(</run/gauge)"
		while read -r name value; do
			sample "$name-$count" "$subject" "$value"
		done < <(sed -n 's/.*sample //p' /run/gauge)
	done
}

# measure [PARAMETER=VALUE...] COMMAND...
measure()
{
	local file=$PARAMETERS/${1%%=*} before

	if [[ $1 != *=* ]]; then
		"$@"
		return
	fi
	read -r before <"$file"
	echo "${1#*=}" >"$file"
	measure "${@:2}"
	echo "$before" >"$file"
}

# choose_subjects ROW: its types, each after its baseline.
choose_subjects()
{
	local subject baseline list=' '

	for subject in "${SUBJECTS[@]}"; do
		# shellcheck disable=SC2053 # a pattern
		[[ $types == *" $subject "* && $subject == ${WANTS[$1]} ]] || continue
		baseline=${BASELINE[$subject]}
		# A push is compared with its own doorbell.
		if [[ $baseline && $list != *" $baseline "* && ${TABLE[$1]} != push ]] &&
			{ [[ -d /sys/module/$baseline ]] || modprobe -q "rdma-link-$baseline"; }; then
			list+="$baseline "
		fi
		list+="$subject "
	done
	subjects_of[$1]=$list
}

# perftest times the cycle counter itself, but gives no figures unless this file names a speed too.
if ! grep -q '^cpu MHz' /proc/cpuinfo; then
	printf 'cpu MHz\t\t: 1\n' >/run/cpuinfo
	mount --bind /run/cpuinfo /proc/cpuinfo
fi
modprobe softhca
[[ $SOFTHCA_KERNEL != 6.12 ]] || insmod build/bench/siw/siw.ko
types=${types:-$(link_types)}
types=" ${types//$'\n'/ } "
for row; do
	choose_subjects "$row"
	for subject in ${subjects_of[$row]}; do
		[[ ${ADDR[s$subject]-} ]] || "network_$network" "$subject"
	done
done
for ((round = 1; round <= ${ROUNDS:-5}; round++)); do
	for row; do
		read -ra how <<<"${HOW[$row]}"
		for subject in ${subjects_of[$row]}; do
			measure "${how[@]}"
		done
		[[ ${HOW[$row]} != *+tcp* ]] || tcp "${how[@]:1:2}"
		[[ ${HOW[$row]} != *+memcpy* ]] || memcpy
	done
	echo "# round $round ended after $SECONDS s"
done
((nvme_ports == 0)) || remove_nvme_ports
