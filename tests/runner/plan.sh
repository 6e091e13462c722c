# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which runs there are. A run is one test of tests/e2e/ on one type and one kernel.
# $SUITE is quick, full or debug, and $T, $TYPE and $KERNEL narrow it.

# UML cannot trap a store, so it serves only the types whose doorbells can be polled.
UML_TYPES='irdma qedr mlx4 mlx4-ib mlx5 mlx5-ib irdma-iw x722 qedr-iw rxe siw none'
HEADER_KEYS='types quick kernel debug quick-debug timeout guest packages after'

declare -A HEADERS

# is_in WORD WORDS
is_in()
{
	[[ " ${2//$'\n'/ } " == *" $1 "* ]]
}

# read_header TEST: a misspelt key or type would silently leave runs out, so it is fatal.
read_header()
{
	local line key type

	while read -r line && [[ $line ]]; do
		[[ $line =~ ^#\ ([a-z-]+):\ *(.*) ]] || continue
		key=${BASH_REMATCH[1]}
		is_in "$key" "$HEADER_KEYS" || die "tests/e2e/$1.sh has the unknown key '$key'"
		HEADERS[$1 $key]=${BASH_REMATCH[2]}
	done <"tests/e2e/$1.sh"
	for key in types quick debug quick-debug; do
		line=${HEADERS[$1 $key]-}
		line=${line%%,*}
		for type in ${line%% -- *}; do
			is_in "$type" "$KNOWN_TYPES rxe siw roce ib iwarp none no yes" ||
				die "tests/e2e/$1.sh names the unknown type '$type'"
		done
	done
}

# header TEST KEY [DEFAULT]
header()
{
	echo "${HEADERS[$1 $2]:-${3-}}"
}

# find_types: the link types that the adapters' sources define.
find_types()
{
	sed -nE 's/^SOFTHCA_LINK_TYPE\([^,]*, *"([^"]*)".*/\1/p' drivers/hw/*/*.c | sort | xargs
}

# chooses WORDS TYPE: whether the value of a key includes that type.
chooses()
{
	local class=roce

	[[ $2 != *-ib ]] || class=ib
	[[ $2 != @(*-iw|x722|siw) ]] || class=iwarp
	[[ $2 != none ]] || class=none
	[[ $1 == yes ]] || is_in "$2" "$1" || is_in "$class" "$1"
}

# in_suite TEST TYPE: a test that is named runs on all its types, and a type that is named
# runs all the suite's tests.
in_suite()
{
	local types

	[[ -z $T && $SUITE != full ]] || return 0
	if [[ $SUITE == quick ]]; then
		types=${HEADERS[$1 quick]:-yes}
	else
		types=${HEADERS[$1 quick-debug]:-no}
	fi
	if [[ $TYPE ]]; then
		[[ ${types%%,*} != no ]]
	else
		chooses "${types%% -- *}" "$2"
	fi
}

# types_of TEST
types_of()
{
	local wanted=${HEADERS[$1 types]:-roce} types=${TYPE:-$KNOWN_TYPES} type

	if [[ $wanted == none ]]; then
		[[ -z $TYPE || $T ]] || return 0
		types=none
	fi
	for type in $types; do
		! { chooses "$wanted" "$type" && in_suite "$1" "$type"; } || echo "$type"
	done
}

# kernels_of TEST TYPE: the full suite takes all of them, and the others the first.
kernels_of()
{
	local kernels=${HEADERS[$1 kernel]:-any} debugged=${HEADERS[$1 debug]:-yes} kernel seen=''

	if [[ $kernels != host ]]; then
		! chooses "${debugged%%,*}" "$2" || kernels+=' debug'
		[[ $SUITE != debug ]] || kernels=debug
		kernels=${KERNEL:-$kernels}
	fi
	for kernel in $kernels; do
		if [[ $kernel == any ]]; then
			kernel=6.12
			! is_in "$2" "$UML_TYPES" || kernel=uml
		fi
		is_in "$kernel" "$seen" || echo "$kernel"
		seen+=" $kernel"
		[[ $SUITE == full ]] || break
	done
}

# plan TEST...: print "TEST TYPE KERNEL" for each run. UML comes first, as it is the quickest
# to find a fault, and it leaves the other CPUs to lint. Tests on the host come last.
plan()
{
	local test type kernel
	local -A rank=([uml]=1 [debug]=3 [host]=4)

	for test; do
		for type in $(types_of "$test"); do
			for kernel in $(kernels_of "$test" "$type"); do
				echo "${rank[$kernel]-2} $test $type $kernel"
			done
		done
	done | sort -sk 1,1 | cut -c 3-
}
