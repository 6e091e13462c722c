# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Push modes: the providers take them when they are on, and only then, and no data changes.
# Arguments choose among the parts: counter, cases, umap, row and conformance.
# types: irdma ocrdma qedr mlx4 mlx5 irdma-iw qedr-iw
# quick: qedr mlx4 -- cases
# kernel: 6.12
# debug: qedr mlx4
# timeout: 600

. tests/lib/guest.sh

PARAMETER=/sys/module/softhca/parameters/push

pushed()
{
	# The RDMA core keeps hw_counters for a tick.
	sleep 0.011
	port_file a hw_counters/pushed_requests
}

# pushes LEAST MOST COMMAND...: the counter of a grows by so much while it runs.
pushes()
{
	local before growth

	before=$(pushed)
	"${@:3}"
	growth=$(($(pushed) - before))
	echo "$growth requests were pushed"
	((growth >= $1 && growth <= $2))
}

send_lat()
{
	exchange a b ib_send_lat -F -s 64 -n 100 "$@"
}

run_cases()
{
	prints '^ok [^#]*$' conform a b --wait 5 "$@"
}

parameter_is_read_leniently()
{
	echo OFF >$PARAMETER
	equal "$(<$PARAMETER)" off
	printf On >$PARAMETER
	equal "$(<$PARAMETER)" on
	refuses 'Invalid argument' tee $PARAMETER <<<sometimes
	equal "$(<$PARAMETER)" on
}

part_counter()
{
	check 'the parameter takes any case, and only its words' parameter_is_read_leniently
	set_parameter push off
	check 'push=off: ib_send_lat pushes nothing' pushes 0 0 send_lat -I 64
	set_parameter push auto
	if [[ $TYPE != @(ocrdma|mlx4) ]]; then
		check 'push=auto: nothing is pushed' pushes 0 0 run_cases push/sends_of_every_size
	else
		check 'push=auto: each is pushed' pushes 96 96 run_cases push/sends_of_every_size
	fi
	set_parameter push on
	# With rdma_cm, perftest also sends its settings through QPs.
	[[ $TYPE == qedr-iw ]] || check 'push=on: ib_send_lat pushes' pushes 50 120 send_lat -I 64
	[[ $TYPE != qedr* ]] || check 'push=on: ib_send_lat uses LDPM' pushes 50 120 send_lat -I 0
}

part_cases()
{
	check 'SENDs of every size' pushes 96 96 run_cases push/sends_of_every_size
	check 'two threads' pushes 960 960 run_cases push/threads_share_the_buffers
	[[ $TYPE == ocrdma ]] ||
		check 'a store that cannot be decoded' run_cases push/after_an_unknown_store
	[[ $TYPE != qedr* ]] || check 'the log warns of it' grep -q 'cannot be decoded' "$LOG"
	[[ $TYPE != ocrdma ]] || check 'a DPP CQ' run_cases 'ocrdma_dpp/*'
	[[ $TYPE != ocrdma ]] || return 0
	set_parameter doorbell poll
	check 'polled doorbells' pushes 1 96 run_cases push/sends_of_every_size
	set_parameter doorbell auto
}

umap_transfers()
{
	at a umap-tests "${DEV[a]}" "${GID[a]}" transfer
}

part_umap()
{
	[[ $TYPE == mlx4 ]] || return 0
	set_parameter push auto
	check 'push=auto: the umap library pushes' pushes 400 1000000 umap_transfers
	set_parameter push off
	check 'push=off: it rings instead' pushes 0 0 umap_transfers
}

part_row()
{
	# The debug kernel takes longer over it than any case may.
	[[ $SOFTHCA_KERNEL != debug ]] || return 0
	check '100,000 pushes in a row' pushes 100000 100000 run_cases push/in_a_row
}

part_conformance()
{
	local options=(--quick)

	[[ -z $FULL ]] || options=()
	tap 'push=on' conform a b "${options[@]}"
}

# qedr pushes inline data only from one GID to another.
add_pair a "$TYPE" b "$TYPE"
(($#)) || set -- counter cases umap row conformance
for part; do
	set_parameter push on
	"part_$part"
done
