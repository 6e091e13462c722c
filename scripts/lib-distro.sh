# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # for those who source this
# Which distribution this is, and its names for Debian's packages.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# debian, ubuntu, fedora or other. Derived distributions count as their parents.
# shellcheck source=/dev/null
case $(. /etc/os-release 2>/dev/null && echo " ${ID-} ${ID_LIKE-} ") in
*' ubuntu '*)			DISTRO=ubuntu ;;
*' debian '*)			DISTRO=debian ;;
*' fedora '* | *' rhel '*)	DISTRO=fedora ;;
*)				DISTRO=other ;;
esac

# Ubuntu has Debian's names, and Fedora has them but for these. It has none for an empty one.
declare -A FEDORA_NAME=(
	[build-essential]='gcc make' [busybox-static]=busybox [debian-archive-keyring]=debian-keyring
	[dh-dkms]='' [gnuplot-nox]=gnuplot-minimal [ibverbs-providers]=libibverbs
	[ibverbs-utils]=libibverbs-utils [iproute2]='iproute iproute-tc' [iputils-ping]=iputils
	[libc6-dev]=glibc-devel [libc6-dev-arm64-cross]='' [libclang-rt-dev]=compiler-rt
	[libdw1]=elfutils-libs [libelf1]=elfutils-libelf [libelf-dev]=elfutils-libelf-devel
	[libfabric-bin]=libfabric [libibverbs-dev]=rdma-core-devel [libmpich-dev]=mpich-devel
	[libopenmpi-dev]=openmpi-devel [librdmacm-dev]=rdma-core-devel [lintian]='' [mmdebstrap]=''
	[mawk]=gawk [mount]=util-linux [nfs-kernel-server]=nfs-utils [open-iscsi]=iscsi-initiator-utils
	[openmpi-bin]=openmpi [pkgconf]=pkgconf-pkg-config [procps]=procps-ng
	[qemu-system-arm]=qemu-system-aarch64-core [qemu-system-x86]=qemu-system-x86-core
	[rdmacm-utils]=librdmacm-utils [rpm]=rpm-build [shellcheck]=ShellCheck [tshark]=wireshark-cli
	[ucx-utils]='ucx ucx-ib ucx-rdmacm' [xz-utils]=xz
)

# local_names PACKAGE...: one to a line.
local_names()
{
	local package

	for package; do
		[[ $DISTRO != fedora ]] || package=${FEDORA_NAME[$package]-$package}
		[[ -z $package ]] || echo "${package// /$'\n'}"
	done
}

# kernel_package modules|headers RELEASE
kernel_package()
{
	case $DISTRO:$1 in
	ubuntu:modules)	echo "linux-modules-extra-$2" ;;
	fedora:modules)	echo "kernel-modules-$2" ;;
	fedora:headers)	echo "kernel-devel-$2" ;;
	*:modules)	echo "linux-image-$2" ;;
	*:headers)	echo "linux-headers-$2" ;;
	esac
}

# install_command PACKAGE...: what the user would type.
install_command()
{
	local names

	names=$(local_names "$@")
	case $DISTRO in
	fedora)	echo "sudo dnf install ${names//$'\n'/ }" ;;
	other)	echo "install what Debian calls ${names//$'\n'/ }" ;;
	*)	echo "sudo apt install ${names//$'\n'/ }" ;;
	esac
}
