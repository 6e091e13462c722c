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

# warn_of_old_ucx PROGRAM: as on the cards, such a UCX takes a datagram for IPv4 only if its
# completion has the mark that mlx5 gives it. The job then hangs without a word.
# shellcheck disable=SC2016 # dpkg expands it
warn_of_old_ucx()
{
	local version

	[[ $nodes && ${types[0]} != @(*-ib|mlx5) && ! -v UCX_UD_VERBS_ETH_DGID_CHECK &&
		$(type -P -- "$1") == @(|/usr)/bin/mpi@(exec|run)* ]] || return 0
	version=$(dpkg-query -Wf '${source:Upstream-Version}' libucx0 2>/dev/null) || return 0
	[[ $version != 1.1[1-7].* ]] ||
		say "this host's UCX $version drops the IPv4 datagrams of ${types[0]}, as it does a card's;" \
			"if the job hangs, set UCX_UD_VERBS_ETH_DGID_CHECK=n, or use --type mlx5"
}

# require_for_guest: of $types, and of the command in $operands.
require_for_guest()
{
	local lacking=()

	lacks_emulator
	lacks_guest_tools
	! has_infiniband || lacks opensm:opensm
	((${#lacking[@]} == 0)) ||
		die "this host lacks programs; to get them: $(install_command "${lacking[@]}")"
	warn_of_old_ucx "${operands[0]-}"
}
