# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034 # shared with scripts/softhca and the libraries
# softhca up, and softhca down

# shellcheck source=scripts/command/lib-setup.sh
. "$TOP/scripts/command/lib-setup.sh"
# shellcheck source=scripts/command/status.sh
. "$TOP/scripts/command/status.sh"
# shellcheck source=scripts/command/lib-strict.sh
. "$TOP/scripts/command/lib-strict.sh"

# A real host may be on 10.0.0.0/8. This range is set aside for tests (RFC 2544).
NETDEV_STEM=softhca ROCE_NETWORK=198.18 IPOIB_NETWORK=198.19.0

usage_up()
{
	cat <<EOF
usage: softhca up [OPTION...]

Adds devices to this machine's own kernel, whose modules must be installed.

  --type LIST     a device of each of these, with commas between; the default is one ${ALL_TYPES[0]}
                  (${ALL_TYPES[*]}; roce, iwarp, all)
  --nodes N       N nodes on a switch, each with one device; see "softhca on"
$(usage_strict)
EOF
}

usage_down()
{
	cat <<EOF
usage: softhca down

Removes all that "softhca up" made, and nothing else. The modules stay loaded.
After "up --strict" it prints the findings, and exits with $STRICT_STATUS if one is an error.
EOF
}

set_option()
{
	case $1 in
	type)	type_list+=,$2 ;;
	nodes)	nodes=${2:-0} ;;
	*)	set_strict_option "$@" ;;
	esac
}

# Those whose modules are installed for the running kernel.
installed_types()
{
	local type names

	names=$(modinfo -F name "${MODULE[@]}" 2>/dev/null) || true
	for type in "${ALL_TYPES[@]}"; do
		[[ $'\n'$names$'\n' != *$'\n'${MODULE[$type]}$'\n'* ]] || echo "$type"
	done
}

# One "up" or "down" at a time.
lock_state()
{
	exec 9>>"$STATE.lock"
	flock 9
}

softhca_up()
{
	local type_list='' nodes='' strict='' ignore='' seed='' present type modules=()

	parse_options "type nodes $STRICT_OPTIONS" "$@"
	no_operands
	choose_types "$type_list" "${ALL_TYPES[@]}"
	check_nodes "$nodes"
	need_root up
	mapfile -t present < <(installed_types)
	((${#present[@]})) ||
		die "the modules are not installed for Linux $(uname -r); see 'softhca doctor up'"
	choose_types "$type_list" "${present[@]}"
	for type in "${types[@]}"; do
		modules+=("${MODULE[$type]}")
	done
	modprobe -a ib_uverbs rdma_ucm "${modules[@]}" ||
		die "the modules do not load; see 'softhca doctor up'"
	# Or that module would add a dummy0 of its own.
	if [[ -z $nodes ]] || has_infiniband; then
		modprobe dummy numdummies=0
	fi

	umask 022
	lock_state
	[[ ! -e $STATE ]] || die "there is a set-up already; 'softhca down' removes it"
	mkdir "$STATE"
	trap take_down EXIT
	# OpenSM must not inherit the lock.
	set_up 9>&-
	[[ -z $strict$ignore$seed ]] || start_strict_set_up
	trap - EXIT
	show_devices
}

# Once its adapter has gone, OpenSM may hang on any gentler signal.
undo_opensm()
{
	local pid

	read -r pid 2>/dev/null <"$STATE/opensm/pid" || return 0
	! grep -qsaF "$STATE/opensm" "/proc/$pid/cmdline" || kill -KILL "$pid"
}

undo_device()
{
	local dir

	find_devices
	for dir in "${devices[@]}"; do
		[[ ${dir##*/} == "$1" ]] || continue
		node_of "$dir"
		${node:+nsenter "--net=/run/netns/$node"} rdma link del "$1" || return
	done
}

undo_netdev()
{
	[[ ! -e /sys/class/net/$1 ]] || ip link del "$1"
}

undo_namespace()
{
	[[ ! -e /run/netns/$1 ]] || ip netns del "$1"
}

undo_mounts()
{
	umount --lazy "$STATE/nodes"
}

# The kernel frees a namespace some time after its last user has gone.
undo_exclusive_mode()
{
	within 10 rdma system set netns shared 2>/dev/null && return
	say "the RDMA core stays in exclusive mode while a network namespace exists, such as that" \
		"of a program which still runs on a node; end it, and run 'softhca down' again"
	return 1
}

# take_down: undo each step, the last first. Those that fail stay on the list.
take_down()
{
	local steps=() left=() n kind argument

	[[ ! -e $STATE/undo ]] || mapfile -t steps <"$STATE/undo"
	for ((n = ${#steps[@]} - 1; n >= 0; n--)); do
		read -r kind argument <<<"${steps[n]}"
		"undo_$kind" "$argument" || left=("${steps[n]}" "${left[@]}")
	done
	if ((${#left[@]})); then
		printf '%s\n' "${left[@]}" >"$STATE/undo"
		return 1
	fi
	rm -rf --one-file-system "$STATE"
}

softhca_down()
{
	local verdict=0

	parse_options '' "$@"
	no_operands
	need_root down
	lock_state
	if [[ ! -e $STATE ]]; then
		say 'nothing is up'
		return
	fi
	[[ ! /etc/hosts -ef $STATE/hosts ]] || die "this is a node; leave it first"
	[[ ! -e $STATE/strict ]] || judge_strict_set_up || verdict=$?
	take_down
	return "$verdict"
}
