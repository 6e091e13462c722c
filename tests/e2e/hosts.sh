# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # the root's shell expands these texts
# The command works on other hosts, from the archive, the .deb and a clone of the last commit.
# Each host is a root with its own QEMU. The arguments may pick some of the names below.
# types: none
# kernel: host
# quick: no
# packages: packaging

. tests/lib/check.sh
. tests/lib/cache.sh

if ((EUID)); then
	echo 'not ok - only root can install packages into a chroot'
	exit 1
fi

# inside TEXT: $account types it, in an empty directory.
inside()
{
	local shared=() as=(HOME=/root SOFTHCA_CACHE="$SHARED_CACHE")

	if [[ $account == root ]]; then
		shared=("$SHARED_CACHE"/{kernel/6.12,ccache})
	else
		as=(HOME="/home/$account" setpriv --reuid "$account" --regid "$account" --init-groups)
	fi
	scripts/chroot "$root" "${shared[@]}" -- env -i -C /project PATH=/usr/bin:/usr/sbin \
		DEBIAN_FRONTEND=noninteractive "${as[@]}" bash -ec "$1" </dev/null
}

# make_host NAME ACCOUNT: root shares our kernel and ccache. Any other starts with nothing.
make_host()
{
	root=$SOFTHCA_OUT/$1 account=root
	cp -a "$(scripts/root "$1")" "$root"
	mkdir -p "$root"/{opt/softhca,project,srv}
	tar -xf dist/softhca-*.tar.gz -C "$root/opt/softhca" --strip-components=1
	[[ $1 != bare ]] || return 0

	cp dist/softhca_*.deb "$root/srv"
	git clone -q --bare --no-local . "$root/srv/softhca.git"
	[[ $2 == root ]] || inside "apt-get -qq update; apt-get -qq install passwd
		useradd -m $2; chown -R $2 /project /srv
		echo '$2 ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/$2" >/dev/null
	account=$2
}

# finds_device COMMAND
finds_device()
{
	prints 'state:.*PORT_ACTIVE' inside "$1 run --timeout 120 -- ibv_devinfo"
}

is_bare()
{
	equal "$(inside 'type -P dpkg apt-get cc gcc ld make ip rdma modprobe busybox || true')" ''
}

nodes_talk()
{
	prints '^softhca: node2: qedr0: sent [0-9.]+ KiB' inside '
		/opt/softhca/bin/softhca run --type irdma,qedr --nodes 2 --timeout 120 -- bash -ec "
			softhca on node2 rping -s -C 10 -S 20000 -V &
			until softhca on node2 rdma resource show cm_id | grep -q LISTEN; do :; done
			rping -c -a node2 -C 10 -S 20000 -V -v | grep -c \"^ping data\" >rounds"'
	equal "$(<"$root/project/rounds")" 10
}

try_bare()
{
	make_host bare
	check 'bare: it has no dpkg, compiler, iproute2 or kmod' is_bare
	take_turn
	check 'bare: the archive' finds_device /opt/softhca/bin/softhca
	check 'bare: nodes, set up by the tools of the archive' nodes_talk
	end_turn
}

# Without what it recommends, so that its dependencies have to be enough.
installs_deb()
{
	inside 'sudo apt-get -qq update
		sudo DEBIAN_FRONTEND=noninteractive apt-get -qq --no-install-recommends \
			install /srv/softhca_*.deb ccache
		softhca doctor run
		/usr/share/softhca/scripts/build 6.12'
}

removes_deb()
{
	inside 'sudo apt-get -qq purge softhca'
	[[ ! -e $root/usr/share/softhca && ! -L $root/usr/bin/softhca ]]
}

# prepares_clone PURPOSE: what make would do first, while other guests can still run.
prepares_clone()
{
	inside "git clone -q file:///srv/softhca.git ~/softhca
		cd ~/softhca
		scripts/install-packages $1
		scripts/build 6.12"
	[[ $1 != test ]] || inside 'cd ~/softhca
		for makefile in tests/*/Makefile; do
			mkdir -p "build/${makefile%/*}"
			make -s -j "$(nproc)" -C "${makefile%/*}" O="$PWD/build/${makefile%/*}"
		done'
}

# try_debian SUITE ACCOUNT PURPOSE
try_debian()
{
	make_host "$1" "$2"
	echo "# $1: $(inside 'qemu-system-x86_64 -version | head -n 1')"
	check "$1: apt installs the .deb, whose modules build" installs_deb
	take_turn
	check "$1: the archive" finds_device /opt/softhca/bin/softhca
	check "$1: the .deb" finds_device softhca
	end_turn
	check "$1: apt removes the .deb" removes_deb
	check "$1: a clone installs what it lacks, and builds" prepares_clone "$3"
	take_turn
	check "$1: the clone" finds_device '$HOME/softhca/scripts/softhca'
	if [[ $3 == test ]]; then
		check "$1: make demo" inside 'make -C ~/softhca demo'
		check "$1: make test, for two tests" \
			inside 'make -C ~/softhca test T="link tools" TYPE=irdma KERNEL=6.12'
	fi
	end_turn
}

(($#)) || set -- bare bookworm trixie unstable
rm -f dist/softhca-*.tar.gz
scripts/dist >/dev/null
scripts/deb >/dev/null
for host; do
	before=$failures
	case $host in
	bare)		try_bare ;;
	bookworm)	try_debian bookworm root demo ;;
	trixie)		try_debian trixie root test ;;
	unstable)	try_debian unstable user test ;;
	*)		echo "not ok - there is no host '$host'" && exit 1 ;;
	esac
	((failures > before)) || rm -rf --one-file-system "$root"
done
((failures == 0))
