# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib-guest.sh has the settings
# What a host needs to run a guest. Packages go by their Debian names.

# shellcheck source=scripts/lib-distro.sh
. "$TOP/scripts/lib-distro.sh"

# lacks PROGRAM:PACKAGE...: add the package of each program that is missing to $lacking.
lacks()
{
	local pair

	for pair; do
		type -P "${pair%:*}" >/dev/null || [[ " ${lacking[*]} " == *" ${pair#*:} "* ]] ||
			lacking+=("${pair#*:}")
	done
}

lacks_emulator()
{
	if [[ $name == arm64 || $name == host && $HOSTTYPE == aarch64 ]]; then
		lacks qemu-system-aarch64:qemu-system-arm
	elif [[ $name != uml ]]; then
		lacks qemu-system-x86_64:qemu-system-x86
	fi
}

lacks_guest_tools()
{
	lacks {setpriv,flock,nsenter,unshare}:util-linux mount:mount find:findutils
	! is_bundled || return 0
	lacks {ip,rdma}:iproute2 modprobe:kmod busybox:busybox-static cpio:cpio \
		gcc:gcc make:make xz:xz-utils zstd:zstd
	! ldd "$(type -P busybox)" &>/dev/null || lacking+=(busybox-static)
	[[ $name == host ]] || lacks apt-get:apt dpkg-deb:dpkg
	[[ $name == host || -r $DEBIAN_KEYRING ]] || lacking+=(debian-archive-keyring)
	[[ $name != uml && $name != debug ]] || lacks bc:bc bison:bison flex:flex
}

# require_for_guest: of $types.
require_for_guest()
{
	local lacking=()

	lacks_emulator
	lacks_guest_tools
	! has_infiniband || lacks opensm:opensm
	((${#lacking[@]} == 0)) ||
		die "this host lacks programs; to get them: $(install_command "${lacking[@]}")"
}
