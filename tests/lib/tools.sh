# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's RDMA programs, run between two ends. It sources tests/lib/guest.sh.

. tests/lib/guest.sh

MCKEY_RUNS=10

# over_cm SERVER CLIENT PROGRAM [OPTION...]: those that take -b to serve and -s to connect.
over_cm()
{
	converse "$1" "${@:3}" -b "${ADDR[$1]}" -- "$2" "${@:3}" -s "${ADDR[$1]}"
}

# multicast RECEIVER SENDER: mckey's sender posts, then tears down without polling.
# Each run sleeps for three seconds, so they overlap, in a group each.
multicast()
{
	local run jobs=() job

	for ((run = 1; run <= MCKEY_RUNS; run++)); do
		: >"/run/mckey.$run"
		start "$1" stdbuf -oL mckey -m "239.1.1.$run" -b "${ADDR[$1]}" >"/run/mckey.$run"
		jobs+=("$JOB")
		wait_for holds "/run/mckey.$run" 'joined dgid'
		start "$2" mckey -m "239.1.1.$run" -b "${ADDR[$2]}" -s
		jobs+=("$JOB")
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
	equal "$(cat /run/mckey.* | grep -c 'data transfers complete')" "$MCKEY_RUNS"
}

# check_verbs_tools SERVER CLIENT [PREFIX]
check_verbs_tools()
{
	local run=(exchange "$1" "$2") sizes='1 1048576' size

	# These programs connect their QPs by hand.
	offers by-hand || return 0
	[[ -z $FULL ]] || sizes='1 4097 65536 1048576'
	for size in $sizes; do
		check "${3-}ibv_rc_pingpong, $size bytes" \
			"${run[@]}" ibv_rc_pingpong -c -n 10 -s "$size"
		check "${3-}ibv_rc_pingpong -e, $size bytes" \
			"${run[@]}" ibv_rc_pingpong -c -n 10 -s "$size" -e
	done
	check_with uc "${3-}ibv_uc_pingpong" "${run[@]}" ibv_uc_pingpong -c -n 10
	check_with ud "${3-}ibv_ud_pingpong" "${run[@]}" ibv_ud_pingpong -c -n 10
	check_with srq "${3-}ibv_srq_pingpong" "${run[@]}" ibv_srq_pingpong -c -n 32
}

# check_cm_tools SERVER CLIENT [PREFIX]
check_cm_tools()
{
	check "${3-}rping" rping_between "$1" "$2"
	check "${3-}ucmatose" over_cm "$1" "$2" ucmatose -c 16 -C 10
	check "${3-}rstream" over_cm "$1" "$2" rstream -S 4096 -C 20 -I 1 -T v
	check_with ud "${3-}udaddy" over_cm "$1" "$2" udaddy
	check_with multicast "${3-}mckey, $MCKEY_RUNS runs" multicast "$1" "$2"
}

# despite_early_client COMMAND...: COMMAND runs perftest with -R. Its server listens only after
# a handshake that also lets the client connect. A client that comes first is rejected, and in
# perftest 4.5 crashes as it tries again. Only that failure is given another try.
despite_early_client()
{
	local output try

	for try in 1 2 3 4 5; do
		output=$("$@" 2>&1) && return
		echo "try $try: $output"
		[[ $output == *'RDMA_CM_EVENT_REJECTED; error: '@(8|-111).* ]] || break
	done
	return 1
}

# check_perftest SERVER CLIENT [PREFIX]: it checks no data, and nothing is timed.
check_perftest()
{
	local run=(exchange "$1" "$2") verb inline most=64

	[[ $TYPE != x722 ]] || most=48
	! is_iwarp || run=(despite_early_client "${run[@]}")
	for verb in send write read; do
		# perftest asks for more inline bytes than some adapters have.
		inline=(-I "$most")
		[[ $verb != read ]] || inline=()
		check "${3-}ib_${verb}_bw" "${run[@]}" "ib_${verb}_bw" -F -n 200
		check "${3-}ib_${verb}_lat" "${run[@]}" "ib_${verb}_lat" -F -n 20 "${inline[@]}"
	done
	check_with atomics "${3-}ib_atomic_bw" "${run[@]}" ib_atomic_bw -F -n 200
	check_with by-hand "${3-}ib_write_bw through rdma_cm" \
		despite_early_client "${run[@]}" ib_write_bw -F -n 200 -R
}
