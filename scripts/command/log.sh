# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/softhca and the libraries set variables
# softhca log

# shellcheck source=scripts/command/status.sh
. "$TOP/scripts/command/status.sh"
# shellcheck source=scripts/command/lib-log.sh
. "$TOP/scripts/command/lib-log.sh"

follow='' json=''

usage_log()
{
	cat <<EOF
usage: softhca log [--follow] [--json] [NODE|DEVICE]

Shows why requests and verbs failed, and the mistakes that the devices found in
programs, oldest first. The log is always on, and keeps the last 2048 entries.

  --follow   wait for more, until Ctrl-C
  --json     an object on each line
EOF
}

set_flag()
{
	printf -v "$1" y
}

set_option()
{
	die "--$1 takes no value"
}

# choose_device NAME: one that has been removed may still have entries.
choose_device()
{
	local target entry entries

	mapfile -t entries <"$LOG"
	for entry in "${entries[@]}"; do
		if parse_entry "$entry" && [[ ${device,,} == "${1,,}" ]]; then
			only_devices[$device]=y
			return
		fi
	done
	find_devices
	((${#devices[@]})) || die "there is no node or device '$1'"
	find_target "$1"
	only_devices[${target##*/}]=y
}

# add_string KEY TEXT: to $line.
add_string()
{
	local text=${2//[[:cntrl:]]/ } backslash=\\

	text=${text//"$backslash"/"$backslash$backslash"}
	text=\"${text//\"/"$backslash"\"}\"
	[[ $2 ]] || text=null
	line+=",\"$1\":$text"
}

print_json()
{
	line="{\"sequence\":$sequence,\"time\":$time"
	add_string node "${node_of_device[$device]-}"
	add_string device "$device"
	add_string level "$level"
	add_string rule "$rule"
	line+=",\"pid\":${pid:-null}"
	add_string command "$program"
	line+=",\"qp\":${qp:-null}"
	add_string text "$text"
	printf '%s}\n' "$line"
}

print_text()
{
	describe_entry
	printf '%(%F %T)T.%s %s\n' "${time%.*}" "${time#*.}" "$line"
}

# print_new: what has come since $log was last read. $last is the number of that entry.
print_new()
{
	local entry entries

	mapfile -t -u "$log" entries
	for entry in "${entries[@]}"; do
		sequence=${entry%%$'\t'*}
		((sequence == last + 1)) || say "entries $((last + 1)) to $((sequence - 1)) have been overwritten"
		last=$sequence
		parse_entry "$entry" || continue
		if [[ $json ]]; then
			print_json
		else
			print_text
		fi
	done
}

softhca_log()
{
	local log last=0

	parse_around_operand 'follow? json?' "$@"
	need_root 'reading the log'
	[[ -d /sys/module/softhca ]] || die "softhca is not loaded here; see 'softhca --help'"
	[[ -e $LOG ]] || die "the log is in debugfs: mount -t debugfs none /sys/kernel/debug"
	[[ -z $operand ]] || choose_device "$operand"
	find_nodes_of_devices
	exec {log}<"$LOG"
	print_new
	while [[ $follow ]]; do
		for _ in {1..10}; do
			pause
		done
		print_new
	done
}
