# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What every script needs. It starts no program, since that is slow in an emulated guest.

set -euo pipefail

say()
{
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die()
{
	say "$@"
	exit 2
}

# pause: for a moment, on a pipe through which nothing ever comes.
pause()
{
	[[ -v silence ]] || exec {silence}<> <(:)
	read -rt 0.02 -u "$silence" || true
}
unset silence

# within SECONDS COMMAND...: wait until it succeeds.
within()
{
	local deadline=$((SECONDS + $1))

	until "${@:2}"; do
		((SECONDS <= deadline)) || return
		pause
	done
}
