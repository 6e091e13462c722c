# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Building what a run needs, and running it.

DEBUG_SLOWDOWN=4

declare -A built

# build_program DIR OUT [VARIABLE=VALUE...]
build_program()
{
	local make=(make --no-print-directory -C "$1" O="$TOP/build/$2" "${@:3}")

	[[ ${V-} ]] || make+=(-s)
	mkdir -p "build/$2"
	! "${make[@]}" -q &>/dev/null || return 0
	[[ ${built[announced]-} ]] || say 'compiling the test programs'
	built[announced]=y
	"${make[@]}" -j "$(nproc)"
}

build_programs()
{
	local makefile

	for makefile in tests/*/Makefile; do
		build_program "${makefile%/*}" "${makefile%/*}" || die "${makefile%/*} does not build"
	done
}

build_modules()
{
	[[ ! ${built[$1]-} && $1 != host ]] || return 0
	scripts/build "$1" || return
	[[ $1 != arm64 ]] || build_program tests/conformance tests/conformance/aarch64 \
		CC="aarch64-linux-gnu-gcc --sysroot=$(scripts/root arm64)" || return
	built[$1]=y
}

# prepare TEST KERNEL
prepare()
{
	local purpose

	purpose=$(header "$1" packages)
	{ [[ -z $purpose ]] || scripts/install-packages "$purpose"; } && build_modules "$2"
}

# execute TEST TYPE KERNEL OUT: a test on the host starts its own guests, if it needs any.
execute()
{
	local file=tests/e2e/$1.sh full='' words=${ARGS-} selection='' args options after timeout

	[[ $SUITE != full || $3 == debug ]] || full=y
	[[ $SUITE != debug ]] || selection=$(header "$1" quick-debug)
	[[ $SUITE != quick || $T ]] || selection=$(header "$1" quick)
	[[ $words || $selection != *' -- '* ]] || words=${selection#* -- }
	read -ra args <<<"$words"
	rm -rf "$4"
	mkdir -p "$4"
	if [[ $3 == host ]]; then
		SOFTHCA_OUT=$4 TYPE=$2 FULL=$full bash "$file" "${args[@]}"
		return
	fi

	timeout=$(header "$1" timeout 120)
	[[ $3 != debug ]] || timeout=$((timeout * DEBUG_SLOWDOWN))
	read -ra options <<<"$(header "$1" guest)"
	SOFTHCA_OUT=$4 scripts/guest --no-build --kernel "$3" "${options[@]}" \
		--timeout "$timeout" -- env TYPE="$2" FULL="$full" bash "$file" "${args[@]}" || return
	after=$(header "$1" after)
	[[ -z $after ]] || SOFTHCA_OUT=$4 TYPE=$2 bash "$after"
}
