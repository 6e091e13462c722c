# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The first thing that a test in tests/e2e/ sources. A command that fails
# outside "check" ends the test as a failure. When a test ends, its devices and
# the modules are removed, which must leave the kernel log clean.

# shellcheck source=tests/lib/check.sh
. tests/lib/check.sh
# shellcheck source=tests/lib/net.sh
. tests/lib/net.sh

TYPE=${TYPE:-none} FULL=${FULL-} STRICT=${STRICT-}
for dir in "$PWD"/build/tests/*/; do
	PATH=$dir$HOSTTYPE:$dir:$PATH
done

LOG=/sys/kernel/debug/softhca/log

declare -A FEATURES

# offers FEATURE: whether user programs have it on $TYPE, as the adapter's profile says.
offers()
{
	local table name answer

	if [[ -z ${FEATURES[$TYPE $1]-} ]]; then
		table=$(conformance --features "${TYPE%-ib}") || exit
		while read -r name answer; do
			FEATURES[$TYPE $name]=$answer
		done <<<"$table"
	fi
	[[ ${FEATURES[$TYPE $1]-} ]] || fail "no feature is called '$1'; see conformance --features"
	[[ ${FEATURES[$TYPE $1]} == yes ]]
}

# check_with FEATURE NAME COMMAND...: a check that applies only to types with that feature.
check_with()
{
	if offers "$1"; then
		check "${@:2}"
	fi
}

# transfer END PEER [OPTION...]: checked SEND, WRITE and READ, begun by each in turn.
transfer()
{
	prints '^ok [^#]*$' conform "$@" --quick 'transfer*'
}

# crosses END PEER [OPTION...]: the same, and packets leave by both netdevs.
crosses()
{
	local here there

	here=$(packets_sent "$1") there=$(packets_sent "$2")
	transfer "$@"
	(($(packets_sent "$1") > here + 20 && $(packets_sent "$2") > there + 20))
}

# start_load SERVER CLIENT: an endless checked rping. Sets SERVER and CLIENT.
start_load()
{
	serve "$1" rping -s -a "${ADDR[$1]}" -S 5000 -V
	start "$2" rping -c -a "${ADDR[$1]}" -I "${ADDR[$2]}" -S 5000 -V -v &>/run/load
	CLIENT=$JOB
	load_advances
}

load_exceeds()
{
	(($(stat -c %s /run/load) > $1))
}

load_advances()
{
	wait_for load_exceeds $(($(stat -c %s /run/load) + 50000)) &&
		! grep -av '^ping data: ' /run/load | grep -aE 'mismatch|error|failed|EVENT'
}

stop_load()
{
	stop "$CLIENT"
	stop "$SERVER"
}

# conform END PEER [ARGUMENT...]: the conformance program between two ends.
conform()
{
	local end=$1 peer=$2

	shift 2
	! is_iwarp "${KIND[$end]-}" || set -- -a "${ADDR[$end]}" -A "${ADDR[$peer]}" "$@"
	"${PROGRAM:-conformance}" -d "${DEV[$end]}" -D "${DEV[$peer]}" \
		${GID[$end]:+-g "${GID[$end]}"} ${NETNS[$end]:+-n "${NETNS[$end]}"} \
		${GID[$peer]:+-G "${GID[$peer]}"} ${NETNS[$peer]:+-N "${NETNS[$peer]}"} "$@"
}

# rdma_core_release: of the library, and so the providers, that test programs load.
rdma_core_release()
{
	LD_TRACE_LOADED_OBJECTS=1 conformance | awk '/libibverbs/ { print $3 }' | xargs realpath |
		awk -F . '{ print $(NF - 1) }'
}

# set_parameter NAME VALUE: of the core module, which rxe and siw do without.
set_parameter()
{
	[[ $TYPE != @(rxe|siw) ]] || return 0
	modprobe softhca
	echo "$2" >"/sys/module/softhca/parameters/$1"
}

# packets_sent END
packets_sent()
{
	read_at "$1" "/sys/class/net/${NETDEV[$1]}/statistics/tx_packets"
}

remove_modules()
{
	local link modules

	dmesg -C
	for link in /sys/class/infiniband/*; do
		[[ ! -e $link ]] || rdma link del "${link##*/}"
	done
	# The newest come first, so each goes before what it depends on.
	mapfile -t modules < <(grep -o '^softhca[^ ]*' /proc/modules || true)
	((${#modules[@]} == 0)) || rmmod "${modules[@]}"
	equal "$(ls /sys/class/infiniband)" ''
	equal "$(dmesg --level emerg,alert,crit,err,warn)" ''
}

# $EXCUSED may be the RULE, or the PROGRAM:RULE, that a known bug of the client breaks.
no_error_findings()
{
	awk -F '\t' -v excused="${EXCUSED-}" '$4 == "error" && $5 != excused && $7 ":" $5 != excused {
		print; found = 1 }
		END { exit found }' "$LOG"
}

no_leaks()
{
	# An object is reported once it is 5 s old, and two scans have found it unchanged.
	sleep 5 &
	echo scan >/sys/kernel/debug/kmemleak
	wait $!
	echo scan >/sys/kernel/debug/kmemleak
	equal "$(head -n 60 /sys/kernel/debug/kmemleak)" ''
}

finish()
{
	local status=$?

	((status == 0)) || echo "not ok - the test ended early"
	remove_ipoib
	stop_jobs
	if [[ $STRICT ]]; then
		awk -F '\t' '$4 == "warning" && !seen[$5, $7]++ { print "#", $7, $5, $9 }' "$LOG"
		check 'no finding is an error' no_error_findings
	fi
	check 'teardown: devices and modules go without a word' remove_modules
	[[ ! -e /sys/kernel/debug/kmemleak ]] || check 'teardown: no memory leaks' no_leaks
	exit $((status || failures))
}

trap finish EXIT
[[ -z $STRICT ]] || set_parameter strict "$STRICT"
