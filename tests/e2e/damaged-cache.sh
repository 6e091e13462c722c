# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Whatever is damaged in the cache is made again, and the command runs once.
# types: none
# kernel: host
# quick: no

. tests/lib/check.sh
. tests/lib/cache.sh

# runs_once PATTERN: with a module of the kernel's and ours, saying what matches.
runs_once()
{
	rm -f "$SOFTHCA_OUT/runs"
	# shellcheck disable=SC2016 # the guest's shell expands it
	prints "$1" env SOFTHCA_CACHE="$OWN_CACHE" scripts/guest --no-build -- sh -c \
		'echo ran >>"$SOFTHCA_OUT/runs" && modprobe -a 8021q softhca_mlx4'
	equal "$(<"$SOFTHCA_OUT/runs")" ran
}

# fetches_kernel PATTERN
fetches_kernel()
{
	prints "$1" env SOFTHCA_CACHE="$OWN_CACHE" scripts/kernel 6.12
}

# heals FILE [fetches_kernel]: after it has lost its second half. It may be a hard link, so it is replaced.
heals()
{
	local size

	size=$(stat -c %s "$1")
	head -c $((size / 2)) "$1" >"$1.half"
	mv "$1.half" "$1"
	"${2:-runs_once}" 'is damaged, so it is made again'
	(($(stat -c %s "$1") > size * 3 / 4))
}

# The size and time stay, so nothing shows before QEMU reads it.
heals_unseen_damage()
{
	touch -r "$1" "$SOFTHCA_OUT/time"
	dd if=/dev/zero of="$1" bs=1M count=4 conv=notrunc status=none
	touch -r "$SOFTHCA_OUT/time" "$1"
	runs_once 'the command has not begun; discarding the snapshot'
}

survives_new_times()
{
	local output

	touch "$OWN_CACHE"/snapshot/*/state "$OWN_CACHE"/initramfs/*/initramfs
	output=$(SOFTHCA_CACHE=$OWN_CACHE scripts/guest --no-build -- echo ran 2>&1)
	equal "$output" ran
}

heals_our_module()
{
	local module=build/6.12/drivers/hw/mlx4/softhca_mlx4.ko sum

	sum=$(cksum <"$module")
	truncate -s 1000 "$module"
	prints 'are damaged, so they are made again' scripts/build 6.12
	equal "$(cksum <"$module")" "$sum"
}

make_own_cache
kernel=$OWN_CACHE/kernel/6.12
check 'a truncated kernel' heals "$kernel/image" fetches_kernel
check 'a truncated module' heals "$kernel/modules/kernel/net/8021q/8021q.ko" fetches_kernel
check 'a truncated module of ours' heals_our_module
take_turn
check 'a first run fills the cache' runs_once 'booting Linux'
check 'files that only have new times are kept' survives_new_times
check 'a truncated snapshot' heals "$OWN_CACHE"/snapshot/*/state
check 'a snapshot that is damaged within' heals_unseen_damage "$OWN_CACHE"/snapshot/*/state
check 'a truncated initramfs' heals "$OWN_CACHE"/initramfs/*/initramfs
rm -rf "$OWN_CACHE"
((failures == 0))
