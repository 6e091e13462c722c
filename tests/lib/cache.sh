# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # for those who source this
# A cache of a test's own, for those that empty or damage one.

SHARED_CACHE=${SOFTHCA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/softhca}
OWN_CACHE=$SOFTHCA_OUT/cache

# make_own_cache: it has only the 6.12 kernel, as hard links where that is possible.
make_own_cache()
{
	local kernel

	kernel=$(scripts/kernel 6.12)
	mkdir -p "$OWN_CACHE/kernel"
	cp -al "$kernel" "$OWN_CACHE/kernel" 2>/dev/null || cp -af "$kernel" "$OWN_CACHE/kernel"
}
