# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/softhca and the libraries set variables
# softhca status, and the lines that end a run

# shellcheck source=scripts/command/lib-state.sh
. "$TOP/scripts/command/lib-state.sh"

# Each device's counters when the command began, by DEVICE/COUNTER.
declare -A baseline=()

usage_status()
{
	cat <<EOF
usage: softhca status

Shows each softhca device: its node, its address and the GID index or LID that
goes with it, its QPs, the bytes moved, how strict it is, the mistakes that it has
found, and any fault that is on.
EOF
}

# read_counters DIR: set $counts to the bytes, misuses and each kind of error, since the baseline.
read_counters()
{
	local dir=$1/ports/1/hw_counters file value

	counts=([sent_bytes]=0 [received_bytes]=0 [misuses]=0 [misuse_errors]=0)
	for file in "$dir"/{{sent,received}_bytes,icrc_errors,ack_timeouts,dropped_*,misuse{s,_errors}} \
		"$dir"/{sent,received}_{sequence,invalid,access,operation}_naks; do
		read -r value 2>/dev/null <"$file" || continue
		counts[${file##*/}]=$((value - ${baseline[${1##*/}/${file##*/}]-0}))
	done
}

# A subnet manager's traffic has been counted before the command begins.
take_baseline()
{
	local dir counter
	local -A counts

	find_devices
	for dir in "${devices[@]}"; do
		read_counters "$dir"
		for counter in "${!counts[@]}"; do
			baseline[${dir##*/}/$counter]=${counts[$counter]}
		done
	done
}

# as_size VARIABLE BYTES
as_size()
{
	local units=(B KiB MiB GiB TiB) unit=0 tenths=$(($2 * 10))

	while ((tenths >= 10240 && unit < 4)); do
		tenths=$((tenths / 1024)) unit=$((unit + 1))
	done
	if ((unit)); then
		printf -v "$1" '%d.%d %s' $((tenths / 10)) $((tenths % 10)) "${units[unit]}"
	else
		printf -v "$1" '%d B' "$2"
	fi
}

# as_count VARIABLE NUMBER NOUN
as_count()
{
	printf -v "$1" '%d %ss' "$2" "$3"
	(($2 != 1)) || printf -v "$1" '1 %s' "$3"
}

# measure DIR: set $sent, $received, $errors, $error_kinds, $misuses and $misuse_errors.
measure()
{
	local counter
	local -A counts

	read_counters "$1"
	as_size sent "${counts[sent_bytes]}"
	as_size received "${counts[received_bytes]}"
	errors=0 error_kinds='' misuses=${counts[misuses]} misuse_errors=${counts[misuse_errors]}
	for counter in "${!counts[@]}"; do
		[[ $counter != @(*_bytes|misuse*) && ${counts[$counter]} != 0 ]] || continue
		errors=$((errors + ${counts[$counter]}))
		error_kinds+="${error_kinds:+, }$counter ${counts[$counter]}"
	done
}

report_traffic()
{
	local dir found

	find_devices
	for dir in "${devices[@]}"; do
		node_of "$dir"
		measure "$dir"
		as_count errors "$errors" error
		as_count found "$misuses" misuse
		((misuses)) || found=''
		say "${node:+$node: }${dir##*/}: sent $sent, received $received," \
			"$errors${error_kinds:+ ($error_kinds)}${found:+, $found}"
	done
}

# describe DIR: set $type, $netdev, $address, $namespace and $index, its GID index or LID.
describe()
{
	local name found=''

	if [[ -r $STATE/devices ]]; then
		while [[ -z $found ]] && read -r name type netdev address namespace; do
			[[ $name != "${1##*/}" ]] || found=y
		done <"$STATE/devices"
	fi
	[[ $found ]] || type=- netdev=- address=- namespace=''
	index=-
	if [[ $(<"$1/ports/1/link_layer") == InfiniBand ]]; then
		index="LID $(($(<"$1/ports/1/lid")))"
	elif find_ipv4_gid "$1"; then
		index="GID $gid_index" address=$gid_address
		netdev=$(<"$1/ports/1/gid_attrs/ndevs/$gid_index")
	fi
}

# count_qps DEVICE NODE: those of programs and kernel consumers, and not the port's own.
count_qps()
{
	local list line count=0

	if ! list=$(${2:+nsenter "--net=/run/netns/$2"} rdma resource show qp link "$1" 2>/dev/null); then
		echo '?'
		return
	fi
	while read -r line; do
		[[ -z $line || $line == *' type '@(GSI|SMI)' '* ]] || count=$((count + 1))
	done <<<"$list"
	echo "$count"
}

# find_target NAME: set $target to the directory of that device, or of that node's.
find_target()
{
	local names=()

	for target in "${devices[@]}"; do
		node_of "$target"
		[[ -z $node || ${1,,} != "$node" ]] || return 0
		[[ $1 != "${target##*/}" && ${1,,} != "${target##*/}" ]] || return 0
		names+=(${node:+"$node"} "${target##*/}")
	done
	die "there is no node or device '$1'; choose from ${names[*]}"
}

# is_fault FILE: the other files beside the faults are settings.
is_fault()
{
	[[ ${1##*/} != @(seed|strict|ignored_rules) ]]
}

# show_faults DIR: those that are on.
show_faults()
{
	local file value

	node_of "$1"
	for file in "$1"/faults/*; do
		is_fault "$file" || continue
		read -r value 2>/dev/null <"$file" || continue
		[[ $value == 0 || $value == off ]] || echo "${node:-${1##*/}} has the fault ${file##*/}: $value"
	done
}

print_row()
{
	printf '%-7s %-8s %-9s %-9s %-11s %-7s %-7s %4s %10s %10s %6s %-6s %7s\n' "$@"
}

show_devices()
{
	local dir state mode ignored notes=()

	find_devices
	if ((${#devices[@]} == 0)); then
		echo "There is no softhca device here. 'softhca shell' and 'sudo softhca up' add one."
		return
	fi
	print_row NODE DEVICE TYPE NETDEV ADDRESS INDEX PORT QPS SENT RECEIVED ERRORS STRICT MISUSES
	for dir in "${devices[@]}"; do
		node_of "$dir"
		describe "$dir"
		measure "$dir"
		read -r _ state <"$dir/ports/1/state"
		read -r mode 2>/dev/null <"$dir/faults/strict" || mode=-
		read -r ignored 2>/dev/null <"$dir/faults/ignored_rules" || ignored=off
		print_row "${node:--}" "${dir##*/}" "$type" "$netdev" "$address" "$index" "$state" \
			"$(count_qps "${dir##*/}" "$node")" "$sent" "$received" "$errors" "$mode" "$misuses"
		[[ -z $namespace ]] || notes+=("$netdev is in the network namespace $namespace")
		[[ ${ignored:-off} == off ]] || notes+=("${node:-${dir##*/}} ignores the rules $ignored")
	done
	((${#notes[@]} == 0)) || printf '%s\n' "${notes[@]}"
	for dir in "${devices[@]}"; do
		show_faults "$dir"
	done
}

softhca_status()
{
	parse_options '' "$@"
	no_operands
	show_devices
}
