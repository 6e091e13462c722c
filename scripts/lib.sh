# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts in this directory.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# shellcheck source=scripts/lib-base.sh
. "$TOP/scripts/lib-base.sh"

CACHE=$(realpath -m "${SOFTHCA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/softhca}")
PATH=$PATH:/usr/sbin:/sbin
export TOP CACHE

# What packages and the archive are built from.
# shellcheck disable=SC2034 # for those who source this
PACKAGED=(.gitignore COPYING Documentation Kbuild Makefile README.md dkms.conf drivers examples include
	kunit scripts tools)

# A calling make's variables and job server must not reach the kernel's.
unset MAKEFLAGS MAKELEVEL MFLAGS

# lock FILE WHAT: hold FILE until this shell and its children have exited.
lock()
{
	mkdir -p "$(dirname "$1")"
	exec {LOCK_FD}>>"$1"
	flock -n "$LOCK_FD" && return
	say "waiting for $2"
	flock "$LOCK_FD"
}

# logged LOG COMMAND...: run a long step, with a line of progress now and then.
logged()
{
	local log=$1 next=$((SECONDS + 15)) start=$SECONDS line

	shift
	: >"$log"
	"$@" 2>&1 | tee "$log" | while read -r line; do
		((SECONDS >= next)) || continue
		next=$((SECONDS + 15))
		say "$((SECONDS - start)) s: ${line:0:100}"
	done && return
	tail -n 30 "$log" >&2
	die "failed; the whole log is $log"
}

digest()
{
	local sum

	sum=$(md5sum <<<"$*")
	echo "${sum:0:16}"
}

# copy_sources DIR PATH...: those of this tree, without what a build has left among them.
copy_sources()
{
	mkdir -p "$1"
	tar -c -C "$TOP" --exclude-from=<(sed '/\/$/d; s|^/||' "$TOP/.gitignore") \
		--mode=u+w,a+rX,go-w "${@:2}" | tar -x -C "$1" --no-same-owner
}

# sum_of_sources: it changes whenever the modules have to be built again.
sum_of_sources()
{
	digest "$TOP" "$(cd "$TOP" &&
		find Kbuild drivers include kunit scripts/build -type f -printf '%p %s %T@\n' 2>&1)"
}

# build_dir KERNEL: in a clone that we may write, or else in the cache. An upgrade
# can bring sources that look older than the objects, so each gets its own there.
build_dir()
{
	if [[ -f $TOP/Makefile && -w $TOP ]]; then
		echo "$TOP/build/$1"
	else
		echo "$CACHE/modules/$1-$(sum_of_sources)"
	fi
}

# shellcheck source=scripts/lib-cache.sh
. "$TOP/scripts/lib-cache.sh"
