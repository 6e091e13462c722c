# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # shared with those who source this
# The devices and nodes that are there, and the way into a node.
#
# $STATE holds:
#   devices        a line for each device that was set up: name, type, netdev, address, namespace
#   undo           a line for each thing that "down" is to remove
#   hosts, ssh     the nodes' /etc/hosts, and their launcher for MPI
#   nodes/NAME/    a node's namespaces, its /sys and its /dev/shm
#
# A node's /sys is mounted there for all to read, so looking at a node starts no program.

STATE=/run/softhca

# What an administrator would set on such a cluster, so that MPI needs only a host list.
# Nothing here may tune a transport, for that could hide a failure that a card has.
SITE_SETTINGS=(
	{HYDRA_LAUNCHER_EXEC,OMPI_MCA_plm_rsh_agent,PRTE_MCA_plm_ssh_agent}"=$STATE/ssh"
	OMPI_ALLOW_RUN_AS_ROOT{,_CONFIRM}'=1'
	# The nodes share the CPUs, so each must not bind its first rank to the first of them.
	{OMPI_MCA_hwloc_base,PRTE_MCA_hwloc_default}_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
	# Debian's configuration excludes UCX, so its Open MPI would use TCP on any adapter.
	OMPI_MCA_pml=
)

need_root()
{
	((EUID == 0)) || die "$1 needs root; use sudo, or do it inside 'softhca run'"
}

# find_nodes: set $node_names.
find_nodes()
{
	local n

	node_names=()
	for ((n = 1; ; n++)); do
		[[ -d $STATE/nodes/node$n ]] || break
		node_names+=("node$n")
	done
}

# find_devices: set $devices to the sysfs directory of each of ours, on any node.
find_devices()
{
	local node dir roots=() seen=' '

	find_nodes
	for node in "${node_names[@]}"; do
		roots+=("$STATE/nodes/$node/sys")
	done
	devices=()
	for node in "${roots[@]}" /sys; do
		for dir in "$node"/class/infiniband/*; do
			[[ -d $dir/faults && $seen != *" ${dir##*/} "* ]] || continue
			devices+=("$dir")
			seen+="${dir##*/} "
		done
	done
}

# node_of DIR: set $node to the device's, or to nothing.
node_of()
{
	node=''
	[[ $1 != "$STATE"/nodes/* ]] || node=${1#"$STATE"/nodes/}
	node=${node%%/*}
}

# find_ipv4_gid DIR: set $gid_index and $gid_address to the first such GID.
find_ipv4_gid()
{
	local gid

	for ((gid_index = 0; ; gid_index++)); do
		[[ -e $1/ports/1/gids/$gid_index ]] || return
		read -r gid 2>/dev/null <"$1/ports/1/gids/$gid_index" || continue
		[[ $gid != 0000:0000:0000:0000:0000:ffff:* ]] || break
	done
	printf -v gid_address %d.%d.%d.%d "0x${gid:30:2}" "0x${gid:32:2}" "0x${gid:35:2}" "0x${gid:37:2}"
}

# with_environment COMMAND...: set $launch to run it with exactly $environment.
with_environment()
{
	launch=(/usr/bin/env -i -- "${environment[@]}")
	# env would take such a name for one more variable.
	# shellcheck disable=SC2016 # for that shell
	[[ $1 != *=* ]] || launch+=(/bin/bash -c 'exec -- "$@"' bash)
	launch+=("$@")
}

# on_node NODE COMMAND...: set $launch to run it there.
on_node()
{
	# The user's own settings come later, and so win.
	local dir=$STATE/nodes/$1 environment=("${SITE_SETTINGS[@]}" "${environment[@]}")

	with_environment "${@:2}"
	# shellcheck disable=SC2016 # for that shell
	launch=(nsenter --net="/run/netns/$1" --uts="$dir/uts" --ipc="$dir/ipc"
		unshare --mount --propagation slave
		/bin/sh -ec 'mount --rbind "$0/sys" /sys
			mount --bind "$0/shm" /dev/shm
			[ /etc/hosts -ef "$1" ] || mount --bind "$1" /etc/hosts
			shift
			exec "$@"' "$dir" "$STATE/hosts" "${launch[@]}")
}
