# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Entries of the cache, which are made again when they are unfinished or damaged.
#
# An entry is a directory with two files of ours. "stamp" names the recipe and is
# written last. "seal" has a checksum of the files' contents, and one of their
# sizes and times, which spares reading them while nothing has touched them.

# Patterns for the paths within an entry that its seal covers.
SEALED=(root)

# sealed_files DIR FIND-ACTION...
# shellcheck disable=SC2068 # they are patterns
sealed_files()
{
	(cd "$1" && find -H ${SEALED[@]} -type f "${@:2}") 2>/dev/null | LC_ALL=C sort -z || true
}

sum_of_listing()
{
	sealed_files "$1" -printf '%p %s %T@\0' | cksum
}

sum_of_contents()
{
	sealed_files "$1" -print0 | (cd "$1" && xargs -0r cksum) | cksum
}

# seal DIR [SUM-OF-CONTENTS]
seal()
{
	local new=$1/seal.$BASHPID

	printf '%s\n' "${2:-$(sum_of_contents "$1")}" "$(sum_of_listing "$1")" >"$new"
	mv "$new" "$1/seal"
}

# is_intact DIR: an entry with no seal gets one.
is_intact()
{
	local sums

	[[ -e $1/seal ]] || seal "$1"
	mapfile -t sums <"$1/seal"
	[[ ${sums[1]-} != "$(sum_of_listing "$1")" ]] || return 0
	[[ ${sums[0]-} == "$(sum_of_contents "$1")" ]] && seal "$1" "${sums[0]}"
}

# distrust DIR: have its contents read when it is next used.
distrust()
{
	[[ ! -w $1/seal ]] || sed -i 2d "$1/seal"
}

has_stamp()
{
	[[ -f $1/stamp && $(<"$1/stamp") == "$2" ]]
}

# cached DIR STAMP RECIPE...: run RECIPE unless what it made is in DIR.
cached()
{
	local dir=$1 stamp=$2 LOCK_FD

	shift 2
	! { has_stamp "$dir" "$stamp" && is_intact "$dir"; } || return 0
	lock "$dir.lock" "another process to prepare $dir"
	if has_stamp "$dir" "$stamp" && ! is_intact "$dir"; then
		say "$dir is damaged, so it is made again"
		rm "$dir/stamp"
	fi
	if ! has_stamp "$dir" "$stamp"; then
		rm -f "$dir/stamp"
		"$@"
		seal "$dir"
		echo "$stamp" >"$dir/stamp"
	fi
	exec {LOCK_FD}>&-
}

# evict DIR COUNT: keep only the entries of DIR that were used last.
evict()
{
	find "$1" -mindepth 1 -maxdepth 1 -type d -printf '%T@ %p\0' | sort -zrn |
		tail -zn +$(($2 + 1)) | cut -zd ' ' -f 2- | xargs -0r -I {} rm -rf {} {}.lock
}
