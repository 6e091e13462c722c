# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# usage: [TYPE=NAME...] [ROUNDS=N] tests/bench/measure.sh ROW...
#
# Runs in a guest. Each round measures every row once on each type and on rxe, so
# that a slow moment of the machine falls on all alike. Prints "sample ROW SUBJECT VALUE".

subjects="rxe ${TYPE:-}"
TYPE=none
. tests/lib/storage.sh

[[ $subjects != 'rxe ' ]] || subjects+=$(roce_types)
SAMPLE_MS=600
MIB=1048576
declare -A iterations

sample()
{
	[[ $3 =~ ^[0-9.]+$ ]] || fail "no figure for $1 on $2"
	((round == 0)) || echo "sample $*"
}

# perftest ROW SERVER CLIENT PROGRAM BYTES: messages a second, or the median latency.
# Each run sets the length of the next, which is why round 0 does not count.
perftest()
{
	local key="$1 $subject" options=(-F -s "$5") columns value rate

	[[ $4 == *_lat ]] || options+=(--noPeak)
	[[ $4 == ib_read_* ]] || options+=(-I 0)
	# Its timing of the cycle counter can fail when both ends share a CPU.
	for _ in {1..10}; do
		exchange "$2" "$3" "$4" "${options[@]}" -n "${iterations[$key]:-$(($5 > 32768 ? 8 : 200))}" \
			&>/run/perftest || fail "$(</run/perftest)"
		[[ $(</run/perftest) == *'Correlation coefficient'* ]] || break
	done
	# Both ends report. A receiver that got the CPU late sees all arrive at once, so take the slower.
	read -ra columns < <(awk -v bytes="$5" '$1 == bytes' /run/perftest | sort -gk 4) || true
	((${#columns[@]})) || fail "$(</run/perftest)"
	if [[ $4 == *_lat ]]; then
		value=${columns[4]}
		rate=$(awk "BEGIN { printf \"%d\", 500000 / $value }")
	else
		value=$(awk "BEGIN { printf \"%.1f\", ${columns[3]} * $MIB / $5 }")
		rate=${value%.*}
	fi
	((rate)) || fail "$(</run/perftest)"
	iterations[$key]=$((rate * SAMPLE_MS / 1000 + 8))
	sample "$1" "$subject" "$value"
}

# on_itself ROW PROGRAM BYTES [PARAMETER VALUE DEFAULT]
on_itself()
{
	(($# == 3)) || set_parameter "$4" "$5"
	perftest "$1" "$subject" "$subject" "$2" "$3"
	(($# == 3)) || set_parameter "$4" "$6"
}

# tcp ROW SERVER CLIENT TEST BYTES: once a round, for scale.
tcp()
{
	local figure

	[[ $subject == rxe ]] && ((round)) || return 0
	serve "$2" qperf
	figure=$(at "$3" qperf "${ADDR[$2]}" -t 1 -uu -m "$5" "$4" | awk '$2 == "=" { print $3 }')
	stop "$SERVER"
	[[ $4 == tcp_lat ]] && figure=$((figure / 1000)) || figure=$((figure / $5))
	sample "$1" TCP "$figure"
}

row_write()
{
	on_itself write ib_write_bw $MIB
	tcp write rxe rxe tcp_bw $MIB
	[[ $subject != rxe ]] ||
		sample write memcpy "$(gauge -vd "${DEV[rxe]}" memory | sed -n 's/.*sample memcpy //p')"
}

row_read()	{ on_itself read ib_read_bw $MIB; }
row_send()	{ on_itself send ib_send_bw $MIB; }
row_small()	{ on_itself small ib_write_bw 64; }
row_packets()	{ on_itself packets ib_write_bw 65536 direct 0 1; }

row_polled()
{
	[[ $subject != @(rxe|irdma|qedr|mlx4|mlx5) ]] || on_itself polled ib_write_bw 64 doorbell poll auto
}

row_latency()
{
	on_itself latency ib_send_lat 64
	tcp latency rxe rxe tcp_lat 64
}

row_veth()
{
	[[ ${DEV[x$subject]-} ]] || add_pair "x$subject" "$subject" "y$subject" "$subject"
	perftest veth "x$subject" "y$subject" ib_write_bw 65536
	[[ ${ADDR[here]-} ]] || { add_netns there there && add_veth here there; }
	tcp veth here there tcp_bw 65536
}

# One type stands for all, since they share the code. The modes take turns at going first.
row_strict()
{
	local modes=(off sample on off sample) end=$subject mode subject

	[[ $end == "${subjects##*[[:space:]]}" ]] || return 0
	for mode in "${modes[@]:round % 3:3}"; do
		subject=$mode
		set_parameter strict "$mode"
		perftest strict-write "$end" "$end" ib_write_bw $MIB
		perftest strict-small "$end" "$end" ib_write_bw 64
		perftest strict-latency "$end" "$end" ib_send_lat 64
		set_parameter direct 0
		perftest strict-packets "$end" "$end" ib_write_bw 65536
		set_parameter direct 1
	done
	set_parameter strict sample
}

row_sizes()
{
	local bytes

	for bytes in 64 512 4096 32768 262144 $MIB; do
		on_itself "bandwidth-$bytes" ib_write_bw "$bytes"
		on_itself "latency-$bytes" ib_send_lat "$bytes"
	done
}

# Reads and writes in equal shares. Prints requests a second.
fio_rate()
{
	fio --name=bench --filename=/dev/nvme0n1 --ioengine=libaio --direct=1 --iodepth=16 \
		--rw=randrw --bs="$1" --time_based --runtime=$((2 * SAMPLE_MS))ms --thread \
		--output-format=terse | awk -F ';' '{ print $8 + $49 }'
}

row_nvme()
{
	# These cards have no fast registration, which the NVMe-oF client needs.
	[[ $subject != @(tavor|arbel) ]] || return 0
	if [[ ! -b $DISK ]]; then
		add_disk
		add_nvme_subsystem
		dd if=/dev/zero of="$DISK" bs=1M count=64 oflag=direct status=none
	fi
	((round)) || { add_nvme_port "$subject" && return; }
	nvme connect -t rdma -a "${ADDR[$subject]}" -s 4420 -n test >/dev/null
	wait_for test -b /dev/nvme0n1
	sample nvme-4k "$subject" "$(fio_rate 4k)"
	sample nvme-1m "$subject" "$(fio_rate 1M)"
	nvme disconnect -n test >/dev/null
}

row_qps()
{
	local count name value

	[[ $subject != rxe ]] && ((round)) || return 0
	for count in 1000 10000; do
		gauge -vd "${DEV[$subject]}" "qps/$count" >/run/gauge || fail "$(</run/gauge)"
		while read -r name value; do
			sample "$name-$count" "$subject" "$value"
		done < <(sed -n 's/.*sample //p' /run/gauge)
	done
}

# perftest times the cycle counter itself, but gives no figures unless this file names a speed too.
if ! grep -q '^cpu MHz' /proc/cpuinfo; then
	printf 'cpu MHz\t\t: 1\n' >/run/cpuinfo
	mount --bind /run/cpuinfo /proc/cpuinfo
fi
for subject in $subjects; do
	add_dummy "$subject" "$subject"
done
for ((round = 0; round <= ${ROUNDS:-5}; round++)); do
	for row; do
		for subject in $subjects; do
			"row_$row"
		done
	done
done
[[ ! -b $DISK ]] || remove_nvme_ports
