# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Results and assertions, for tests inside a guest and outside.

set -Eeuo pipefail
failures=0
SCRATCH=/run
[[ -d /run/guest ]] || SCRATCH=$SOFTHCA_OUT

# check NAME COMMAND...: one result. COMMAND runs in a subshell, where any
# failing step fails it, and its output is shown only then.
check()
{
	local name=$1 log=$SCRATCH/check.$BASHPID start=$SECONDS status

	shift
	trap - ERR
	set +e
	(
		set -e
		trap report_error ERR
		trap stop_jobs EXIT
		"$@"
	) &>"$log"
	status=$?
	set -e
	trap report_error ERR
	if ((status == 0)); then
		echo "ok - $name # $((SECONDS - start)) s"
		return
	fi
	echo "not ok - $name"
	tail -n 30 "$log" | sed 's/^/# /'
	failures=$((failures + 1))
}

# skip NAME REASON
skip()
{
	echo "ok - $1 # SKIP $2"
}

# tap PREFIX COMMAND...: take the results of a program that prints TAP itself.
tap()
{
	local prefix=$1

	shift
	"$@" 2>&1 | sed -uE "/^(1\.\.|TAP version)/d; s|^((not )?ok)( [0-9]+)?( -)? |\1 - $prefix: |" &&
		return
	echo "# $prefix: $1 failed"
	failures=$((failures + 1))
}

# equal GOT EXPECTED
equal()
{
	[[ $1 == "$2" ]] && return
	echo "got '$1', expected '$2'"
	return 1
}

# prints PATTERN COMMAND...: it succeeds, with a line that matches.
prints()
{
	local output

	output=$("${@:2}" 2>&1) && grep -qE -- "$1" <<<"$output" && return
	printf '%s\nexpected success and: %s\n' "$output" "$1"
	return 1
}

# refuses PATTERN COMMAND...: it fails, with a line that matches.
refuses()
{
	local output

	! output=$("${@:2}" 2>&1) && grep -qE -- "$1" <<<"$output" && return
	printf '%s\nexpected failure and: %s\n' "$output" "$1"
	return 1
}

report_error()
{
	echo "# ${BASH_SOURCE[1]-}:${BASH_LINENO[0]}: failed: $BASH_COMMAND" >&2
}

stop_jobs()
{
	local job

	for job in $(jobs -p); do
		kill "$job" 2>/dev/null || true
		wait "$job" || true
	done
}

trap report_error ERR
