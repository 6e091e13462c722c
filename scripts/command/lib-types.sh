# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # for those who source this
# The link types, and the choice among them.

# The most capable comes first.
# User-mode Linux cannot trap a store, so it has only the types that can be polled.
#	type		module		provider	device	doorbell
TYPE_TABLE=(
	'mlx5		softhca_mlx5	mlx5		mlx5_	polled'
	'mlx5-ib	softhca_mlx5	mlx5		mlx5_	polled'
	'mlx4		softhca_mlx4	mlx4		mlx4_	polled'
	'mlx4-ib	softhca_mlx4	mlx4		mlx4_	polled'
	'irdma		softhca_irdma	irdma		irdma	polled'
	'qedr		softhca_qedr	qedr		qedr	polled'
	'arbel		softhca_mthca	mthca		arbel	trapped'
	'arbel-ib	softhca_mthca	mthca		arbel	trapped'
	'tavor		softhca_mthca	mthca		tavor	trapped'
	'tavor-ib	softhca_mthca	mthca		tavor	trapped'
	'ocrdma		softhca_ocrdma	ocrdma		ocrdma	trapped'
	'irdma-iw	softhca_irdma	irdma		irdma	polled'
	'x722		softhca_irdma	irdma		irdma	polled'
	'qedr-iw	softhca_qedr	qedr		qedr	polled'
)
# An emulated InfiniBand switch has 64 ports for adapters.
MAX_DEVICES=64

# link_layer_of TYPE: prints ib, iwarp or roce.
link_layer_of()
{
	case $1 in
	*-ib)		echo ib ;;
	*-iw | x722)	echo iwarp ;;
	*)		echo roce ;;
	esac
}

ALL_TYPES=()
declare -A MODULE PROVIDER STEM DOORBELL

read_type_table()
{
	local row fields

	for row in "${TYPE_TABLE[@]}"; do
		# shellcheck disable=SC2206 # a list of words
		fields=($row)
		ALL_TYPES+=("${fields[0]}")
		MODULE[${fields[0]}]=${fields[1]} PROVIDER[${fields[0]}]=${fields[2]}
		STEM[${fields[0]}]=${fields[3]} DOORBELL[${fields[0]}]=${fields[4]}
	done
}
read_type_table

# add_types LAYERS PRESENT...: append to $types those whose link layer matches that pattern.
add_types()
{
	local type

	for type in $(printf '%s\n' "${@:2}" | LC_ALL=C sort); do
		# shellcheck disable=SC2053 # a pattern
		[[ $(link_layer_of "$type") != $1 ]] || types+=("$type")
	done
}

# choose_types LIST PRESENT...: set $types from what the user typed.
choose_types()
{
	local list=${1,,} word words

	shift
	types=()
	read -rd '' -a words <<<"${list//,/ }" || true
	for word in "${words[@]}"; do
		case $word in
		all)	add_types '@(ib|roce)' "$@"
			add_types iwarp "$@" ;;
		roce | iwarp)
			add_types "$word" "$@" ;;
		*)	[[ " $* " == *" $word "* ]] || die "there is no type '$word' here; choose from $*"
			types+=("$word") ;;
		esac
	done
	((${#types[@]})) || types=("$1")
	((${#types[@]} <= MAX_DEVICES)) || die "there can be at most $MAX_DEVICES devices"
}

# check_nodes COUNT: that many nodes can share out $types. None is the empty string.
check_nodes()
{
	local type

	[[ $1 ]] || return 0
	if [[ ! $1 =~ ^[1-9][0-9]?$ ]] || (($1 > MAX_DEVICES)); then
		die "--nodes takes a number from 1 to $MAX_DEVICES, not '$1'"
	fi
	((${#types[@]} <= $1)) || die "a node has one device, so ${#types[@]} types need as many nodes"
	for type in "${types[@]}"; do
		[[ $(link_layer_of "$type") == "$(link_layer_of "${types[0]}")" ]] ||
			die "nodes share one switch and its protocol, so ${types[0]} and $type cannot be mixed"
	done
}

# has_infiniband: one of $types does.
has_infiniband()
{
	[[ "${types[*]} " == *'-ib '* ]]
}
