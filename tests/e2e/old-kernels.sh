# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The modules build against the oldest headers that they support, and name what is older.
# types: none
# kernel: host

. tests/lib/check.sh
. scripts/lib.sh

kdir=$(scripts/old-headers)

# link_sources DIR: Kbuild writes beside its sources.
link_sources()
{
	mkdir -p "$1"
	find "$1" -xtype l -delete
	cp -rsn "$TOP"/{Kbuild,Makefile,drivers,include} "$1"
}

# Every checkout builds through one path, so that ccache serves them all.
build()
{
	local path=$CACHE/build/old-headers

	lock "$path.lock" 'another build against the oldest headers'
	link_sources "$TOP/build/old-headers"
	ln -sfn "$TOP/build/old-headers" "$path"
	PATH=/usr/lib/ccache:$PATH CCACHE_DIR=$CACHE/ccache CCACHE_DEPEND=1 \
		make -s -j "$(nproc)" -C "$kdir" M="$path" KCFLAGS=-Werror CONFIG_DEBUG_INFO= \
		CONFIG_DEBUG_INFO_BTF_MODULES=
}

# The same headers pass for 5.15 with its number, and without what the probe looks for.
is_too_old()
{
	local tree=$SOFTHCA_OUT/too-old output

	link_sources "$tree"
	output=$(make -s -C "$tree" KDIR="$kdir" VERSION=5 PATCHLEVEL=15 KERNELRELEASE=5.15.0 \
		KCPPFLAGS=-DIBK_ALLOW_USER_UNREG= 2>&1) && return 1
	equal "$(grep -Ev '^(make|Building)' <<<"$output")" \
		'softhca needs Linux 6.1 or later, and this is 5.15.0'
}

# dkms_builds RELEASE: DKMS sources the file, and skips a kernel that does not match.
dkms_builds()
{
	# shellcheck source=dkms.conf
	(. ./dkms.conf && [[ $1 =~ ${BUILD_EXCLUSIVE_KERNEL-} ]])
}

dkms_chooses()
{
	local release

	for release in 4.18.0-553.el8_10.x86_64 5.15.0-91-generic 5.16.1 6.0.12; do
		! dkms_builds "$release" || equal "$release is built" "$release is skipped"
	done
	for release in 5.14.0-503.el9_5.x86_64 6.1.0-47-amd64 6.12.122+deb12-amd64 7.0 10.1.0; do
		dkms_builds "$release"
	done
}

check "the modules build against $(basename "$(realpath "$kdir")")" build
check 'an older kernel gets one line' is_too_old
check 'DKMS skips older kernels' dkms_chooses
((failures == 0))
