# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034 # shared with those who source this
# The options that say how strict the devices are, and the verdict on what they found.

STRICT_OPTIONS='strict? ignore seed'
STRICT_STATUS=123
RULES=/sys/kernel/debug/softhca/rules

usage_strict()
{
	cat <<EOF
  --strict        be as hostile as a card may be, name each mistake, and fail on an error;
                  --strict=sample is the default, and --strict=off runs nothing late
  --ignore LIST   do not report these rules
  --seed N        for what --strict reorders, and for the packet faults
EOF
}

# set_flag strict NEXT
set_flag()
{
	[[ ${2,,} != @(off|sample|on) ]] ||
		die "write --strict=$2, or put -- before a command that is called '$2'"
	strict=on
}

# is_u64 TEXT: decimal, or hexadecimal after 0x.
is_u64()
{
	[[ $1 =~ ^0x0*[0-9a-f]{1,16}$ ]] && return
	[[ $1 =~ ^0*([0-9]{1,20})$ ]] || return
	# shellcheck disable=SC2071 # arithmetic would overflow
	[[ ${#BASH_REMATCH[1]} != 20 || ${BASH_REMATCH[1]} < 18446744073709551616 ]]
}

# set_strict_option NAME VALUE
set_strict_option()
{
	case $1 in
	strict)	strict=${2,,}
		[[ $strict == @(off|sample|on) ]] || die "--strict takes off, sample or on, not '$2'" ;;
	ignore)	ignore+=" ${2//,/ }" ;;
	seed)	seed=${2,,}
		is_u64 "$seed" || die "--seed takes a number of up to 64 bits, not '$2'" ;;
	esac
}

# check_rules NAME...
check_rules()
{
	local name known=()

	[[ -r $RULES ]] || return 0
	mapfile -t known <"$RULES"
	known=("${known[@]%%$'\t'*}")
	for name; do
		[[ " ${known[*]} " == *" $name "* ]] || die "there is no rule '$name'; choose from ${known[*]}"
	done
}

# apply_strictness: to $devices. The queues that they have already, such as OpenSM's, stay as they are.
apply_strictness()
{
	local dir names

	read -rd '' -a names <<<"${ignore,,}" || true
	check_rules "${names[@]}"
	for dir in "${devices[@]}"; do
		[[ -z $seed ]] || echo "$seed" >"$dir/faults/seed"
		[[ -z $strict ]] || echo "$strict" >"$dir/faults/strict"
		((${#names[@]} == 0)) || echo "${names[*]}" 2>/dev/null >"$dir/faults/ignored_rules" ||
			die "${dir##*/} refuses to ignore '${names[*]}'; $RULES lists the rules"
	done
}

# judge_strictly: fail if one of $devices found an error. The log may have lost it, so the
# counters decide. But they go with their device, so $logged_errors counts too.
judge_strictly()
{
	local dir total=0

	for dir in "${devices[@]}"; do
		measure "$dir"
		total=$((total + misuse_errors))
	done
	((total >= logged_errors)) || total=$logged_errors
	((total)) || return 0
	as_count total "$total" error
	say "--strict found $total"
	return "$STRICT_STATUS"
}

# find_set_up_devices: those of $devices that "up" added, and not the user's own.
find_set_up_devices()
{
	local dir made=()

	find_devices
	for dir in "${devices[@]}"; do
		[[ $'\n'$(<"$STATE/devices") != *$'\n'"${dir##*/} "* ]] || made+=("$dir")
	done
	devices=("${made[@]}")
}

start_strict_set_up()
{
	find_set_up_devices
	apply_strictness
	[[ $strict != on ]] || echo "$EPOCHREALTIME" >"$STATE/strict"
}

judge_strict_set_up()
{
	local name

	# shellcheck source=scripts/command/lib-log.sh
	. "$TOP/scripts/command/lib-log.sh"
	while read -r name _; do
		only_devices[$name]=y
	done <"$STATE/devices"
	report_log "$(<"$STATE/strict")" 0
	find_set_up_devices
	judge_strictly
}
