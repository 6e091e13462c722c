# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each way of installing works on a clean Debian 12; ARGS picks from deb, rpm, dkms and make.
# An emulated compiler is too slow, so a chroot installs and a guest then uses its files.
# types: none
# quick: no
# kernel: host

. tests/lib/check.sh

if ((EUID)); then
	echo 'not ok - only root can install packages into a chroot'
	exit 1
fi

scripts/install-packages packaging
KERNEL_DIR=$(scripts/kernel 6.1)
RELEASE=$(<"$KERNEL_DIR/release")
VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
ROOT=$SOFTHCA_OUT/root
MODULES=/usr/lib/modules/$RELEASE
OPTIONS=(INFINIBAND_USER_ACCESS INFINIBAND_VIRT_DMA NETFILTER IPV6 CRC32)

# inside TEXT: a user types it, in root's home.
inside()
{
	scripts/chroot "$ROOT" "$CACHE" "$PWD" -- env -i -C /root HOME=/root \
		PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive DEBIAN_KERNEL_USE_CCACHE=1 \
		CCACHE_DIR="$CACHE/ccache" CCACHE_DEPEND=1 bash -ec "$1"
}

make_root()
{
	rm -rf "$ROOT"
	cp -a "$(scripts/root clean)" "$ROOT"
	# What the kernel's own package would bring.
	ln -s "$KERNEL_DIR/modules/kernel" "$ROOT$MODULES"
	cp "$KERNEL_DIR"/modules/modules.{order,builtin,builtin.modinfo} "$ROOT$MODULES"
	inside "depmod $RELEASE"
	git clone -q --bare --no-local . "$ROOT/srv/softhca.git"
}

clone()
{
	inside 'rm -rf softhca; git clone file:///srv/softhca.git'
}

installed_modules()
{
	find "$ROOT$MODULES" -name 'softhca*.ko*' -printf '%f\n' | sed 's/\..*//' | sort | xargs
}

all_installed()
{
	equal "$(installed_modules)" \
		"$(sed -n 's/^obj-m += \(.*\)\.o$/\1/p' drivers/{core,hw/*}/Kbuild | sort | xargs)"
}

# use WAY
use()
{
	check "$1: every module is there" all_installed
	tap "$1" scripts/guest --kernel 6.1 --root "$ROOT" --timeout 400 -- \
		bash tests/helpers/use-install.sh "$1"
}

# removes TEXT
removes()
{
	inside "$1"
	equal "$(installed_modules)" ''
}

# stops_without OPTION
stops_without()
{
	local config=$MODULES/build/include/generated/autoconf.h

	refuses "softhca needs a kernel with CONFIG_$1" inside "
		sed -E -i.whole '/ CONFIG_$1(_MODULE)? /d' $config
		trap 'mv $config.whole $config' EXIT
		make -C softhca KDIR=$MODULES/build"
}

way_deb()
{
	check 'make deb' make deb
	check 'lintian finds nothing' lintian --fail-on error,warning,info -I dist/*.deb
	# The command's own package is for hosts.sh.
	install -D -m 644 -t "$ROOT/root/dist" dist/{libsofthca,softhca}-*.deb
	check 'apt installs the packages' inside 'apt-get -y install ./dist/*.deb'
	check 'DKMS has signed the modules' prints DKMS inside "modinfo -k $RELEASE -F signer softhca"
	check 'a program links to the library through pkg-config' inside "
		cc -D_GNU_SOURCE -o pingpong ${PWD@Q}/tools/umap/pingpong/*.c \
			\$(pkg-config --cflags --libs softhca-umap)"
	use deb
	check 'apt removes them' removes 'apt-get -y purge softhca-dkms libsofthca-umap1 softhca-umap-utils'
}

# Debian's rpm knows no installed package, so it cannot check dependencies.
way_rpm()
{
	local rpm='rpm --force-debian --nodeps'

	check 'make rpm' make rpm
	install -D -m 644 -t "$ROOT/root/rpms" dist/*.{noarch,"$HOSTTYPE"}.rpm
	inside 'apt-get -qq update; apt-get -qq --no-install-recommends install rpm'
	check 'rpm installs the packages' inside "$rpm --install rpms/*.rpm"
	check 'the command is there' equal "$(inside 'softhca --version')" "softhca $VERSION"
	use rpm
	check 'rpm removes them' removes "$rpm --erase softhca{,-dkms,-umap,-umap-devel}"
}

way_dkms()
{
	clone
	check 'dkms installs a clone' inside "dkms install -k $RELEASE ./softhca; rm -r softhca"
	use dkms
	check 'dkms removes it' removes "dkms remove softhca/$VERSION --all"
}

way_make()
{
	local make="make -C softhca KDIR=$MODULES/build" option

	clone
	check 'make installs a clone' inside "$make -j $(nproc); $make modules_install"
	check 'make clean leaves nothing' equal \
		"$(inside "$make clean >&2; git -C softhca status --short --ignored")" ''
	for option in "${OPTIONS[@]}"; do
		check "without CONFIG_$option the build names it" stops_without "$option"
	done
	inside 'rm -r softhca'
	use make
}

(($#)) || set -- deb rpm dkms make
make_root
for way; do
	"way_$way"
done
rm -rf "$ROOT"
((failures == 0))
