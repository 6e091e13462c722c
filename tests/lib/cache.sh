# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # for those who source this
# For tests that start guests past the shared cache's lock, or empty or damage a cache.

SHARED_CACHE=${SOFTHCA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/softhca}
OWN_CACHE=$SOFTHCA_OUT/cache

# take_turn: hold the lock of the other guests from now on.
take_turn()
{
	[[ /dev/fd/8 -ef $SHARED_CACHE/guest.lock ]] || exec 8>>"$SHARED_CACHE/guest.lock"
	flock 8
}

end_turn()
{
	exec 8>&-
}

# make_own_cache: it has only the 6.12 kernel, as hard links where that is possible.
make_own_cache()
{
	local kernel

	kernel=$(scripts/kernel 6.12)
	mkdir -p "$OWN_CACHE/kernel"
	cp -al "$kernel" "$OWN_CACHE/kernel" 2>/dev/null || cp -af "$kernel" "$OWN_CACHE/kernel"
}
