# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # for the shells that it starts
# --kernel host boots the installed kernel, from an installed command. Debian's 6.1
# stands in for it, in a mount namespace, with a module compressed as many hosts have them.
# types: none
# kernel: host
# quick: no

. tests/lib/check.sh
. tests/lib/command.sh

kernel=$(scripts/kernel 6.1)
release=$(<"$kernel/release")
host=$SOFTHCA_OUT/host
modules=$host/lib/modules/$release

# on_that_host COMMAND...
on_that_host()
{
	unshare --mount --map-root-user sh -ec '
		mount --bind "$0/boot" /boot
		mount -t overlay -o "lowerdir=$0/lib:/usr/lib" none /usr/lib
		exec "$@"' "$host" env -C "$PROJECT" SOFTHCA_CACHE="$SOFTHCA_OUT/cache" "$@"
}

make_project
scripts/install "$SOFTHCA_OUT/prefix"
mkdir -p "$modules"
cp -r "$kernel/root/boot" "$host"
cp -r "$kernel"/modules/{kernel,modules.*} "$modules"
zstd -q --rm "$modules/kernel/fs/9p/9p.ko"

check 'it asks for the headers' refuses "has no headers.*-$release" \
	on_that_host "$SOFTHCA_OUT/prefix/bin/softhca" run --kernel host true
ln -s "$(realpath "$kernel/build")" "$modules/build"
check 'the modules build for it' on_that_host "$SOFTHCA_OUT/prefix/share/softhca/scripts/build" host
take_turn
check 'it boots, and has a device' prints "^$release PORT_ACTIVE" \
	on_that_host "$SOFTHCA_OUT/prefix/bin/softhca" run --kernel host -- \
	sh -c 'echo "$(uname -r)" "$(ibv_devinfo | grep -o PORT_ACTIVE)"'
rm -rf "$host" "$SOFTHCA_OUT/cache"
((failures == 0))
