# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/softhca and the libraries set variables
# softhca on

# shellcheck source=scripts/command/lib-state.sh
. "$TOP/scripts/command/lib-state.sh"

usage_on()
{
	cat <<EOF
usage: softhca on NODE [--] [COMMAND [ARGUMENT...]]

Runs COMMAND, or a shell, on node1, node2 and so on, in the same directory and
with the same environment. The exit status is COMMAND's.
EOF
}

softhca_on()
{
	local node

	parse_options '' "$@"
	set -- "${operands[@]}"
	(($#)) || die "which node? See 'softhca on --help'"
	node=${1,,}
	shift
	[[ ${1-} != -- ]] || shift
	find_nodes
	((${#node_names[@]})) || die "there are no nodes; give --nodes to 'softhca run', 'shell' or 'up'"
	[[ $node =~ ^node[0-9]+$ && -d $STATE/nodes/$node ]] ||
		die "there is no node '$node'; choose from ${node_names[*]}"
	need_root 'entering a node'
	(($#)) || set -- "${SHELL:-/bin/bash}"
	on_node "$node" "$@"
	exec "${launch[@]}"
}
