# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034 # shared with those who source this
# Reading the devices' log, and the part of it that ends a run. It needs lib-state.sh.

LOG=/sys/kernel/debug/softhca/log
# A report has so many of the last failures, and of the first findings of each rule.
REPORTED_FAILURES=20
REPORTED_FINDINGS=5

# If $only_devices has names, the entries of other devices are left out.
declare -gA only_devices=() node_of_device=()

# find_nodes_of_devices: set $node_of_device.
find_nodes_of_devices()
{
	local dir devices node

	find_devices
	for dir in "${devices[@]}"; do
		node_of "$dir"
		node_of_device[${dir##*/}]=$node
	done
}

# parse_entry LINE: set the variables of its fields, to nothing where it has none.
# It fails if the entry's device is left out.
parse_entry()
{
	local - IFS=$'\t'

	set -f
	# shellcheck disable=SC2086 # its fields
	set -- $1
	(($# >= 9)) || return
	sequence=$1 time=$2 device=$3 level=$4 rule=${5#-} pid=${6#0} program=$7 qp=${8#-} text=${*:9}
	[[ $program != - ]] || program=''
	((${#only_devices[@]} == 0)) || [[ ${only_devices[$device]-} ]]
}

# describe_entry: set $line.
describe_entry()
{
	local node=${node_of_device[$device]-} process="$program${pid:+[$pid]}"

	line="${node:+$node: }$device: ${process:+$process: }${qp:+qp $qp: }${rule:+$level [$rule] }$text"
}

# report_log SINCE WITH_FAILURES: the findings from that $EPOCHREALTIME on, and if the flag
# is 1 the failures too. Sets $logged_errors.
report_log()
{
	local since=${1//[!0-9]/} entries n kept=() failures=() left=0 line
	local sequence time device level rule pid program qp text
	local -A findings=()

	logged_errors=0
	[[ -r $LOG ]] || return 0
	mapfile -t entries <"$LOG"
	for n in "${!entries[@]}"; do
		if ! parse_entry "${entries[n]}" || ((${time/./} < since)); then
			continue
		elif [[ $rule ]]; then
			[[ $level != error ]] || logged_errors=$((logged_errors + 1))
			findings[$rule]=$((${findings[$rule]-0} + 1))
			((${findings[$rule]} > REPORTED_FINDINGS)) && left=$((left + 1)) || kept[n]=y
		elif (($2)); then
			failures+=("$n")
		fi
	done
	n=$((${#failures[@]} > REPORTED_FAILURES ? ${#failures[@]} - REPORTED_FAILURES : 0))
	left=$((left + n))
	for n in "${failures[@]:n}"; do
		kept[n]=y
	done
	((${#kept[@]})) || return 0

	find_nodes_of_devices
	for n in "${!kept[@]}"; do
		parse_entry "${entries[n]}"
		describe_entry
		say "$line"
	done
	((left == 0)) || say "the log has $left more; to see all, end the command with 'softhca log'"
}
