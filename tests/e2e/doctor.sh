# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# softhca doctor names each lack, and its remedy, in a guest that is dressed up as such a host.
# types: none
# kernel: uml
# debug: no, it loads no module

. tests/lib/check.sh

FAKES=/run/fakes
PATH=$FAKES:$PWD/scripts:$PATH

# fake PROGRAM TEXT
fake()
{
	printf '#!/bin/sh\n%s\n' "$2" >"$FAKES/$1"
	chmod +x "$FAKES/$1"
}

# examine DISTRIBUTION STATUS [ARGUMENT]
examine()
{
	local status=0

	rm -f /etc/os-release
	echo "ID=$1" >/etc/os-release
	softhca doctor "${@:3}" >/run/report || status=$?
	cat /run/report
	equal "$status" "$2"
}

says()
{
	grep -qE -- "$1" /run/report || { echo "expected: $1" && false; }
}

a_healthy_host()
{
	fake nft 'echo "type filter hook input priority filter; policy drop;"; echo "udp dport 4791 accept"'
	examine debian 0 up
	equal "$(grep -cvE '^(For|  ok) ' /run/report || true)" 0
}

an_old_ubuntu()
{
	fake uname 'echo 5.15.0-1-azure'
	fake qemu-system-x86_64 'exit 127'
	fake iptables 'echo "-P INPUT DROP"'
	mkdir -p /etc/ufw /sys/firmware/efi/efivars
	echo ENABLED=yes >/etc/ufw/ufw.conf
	printf '\6\0\0\0\1' >/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
	grep -v NETFILTER "/boot/config-$RELEASE" >/boot/config-5.15.0-1-azure
	ulimit -l 8192
	examine ubuntu 1
	says 'sudo apt install qemu-system-x86$'
	says 'no KVM'
	says 'Linux 5.15.0-1-azure is older than 6.1'
	says 'built without CONFIG_NETFILTER$'
	says 'sudo apt install linux-modules-extra-5.15.0-1-azure$'
	says 'sudo apt install linux-headers-5.15.0-1-azure;'
	says 'mokutil --import /var/lib/shim-signed/mok/MOK.der'
	says 'only 8192 KiB'
	says 'sudo ufw allow 4791/udp'
}

a_red_hat()
{
	fake uname 'echo 5.14.0-503.el9.x86_64'
	# shellcheck disable=SC2016 # for that shell
	fake firewall-cmd '[ "$1" = --state ]'
	rm /etc/libibverbs.d/{mthca,ocrdma}.driver
	examine rhel 1
	says 'sudo dnf install qemu-system-x86-core$'
	says 'no provider for arbel arbel-ib tavor tavor-ib ocrdma,'
	says 'ok +Linux 5.14'
	says 'sudo dnf install kernel-devel-5.14.0-503.el9.x86_64;'
	says 'firewall-cmd --permanent --add-port=4791/udp'
}

RELEASE=$(uname -r)
mkdir -p "$FAKES" /boot
printf 'CONFIG_%s=y\n' 64BIT INFINIBAND_{USER_ACCESS,VIRT_DMA} NETFILTER IPV6 CRC32 >"/boot/config-$RELEASE"
check 'a healthy host' a_healthy_host
mount -t tmpfs none /sys
check 'an old Ubuntu with Secure Boot and ufw' an_old_ubuntu
check 'a Red Hat with firewalld' a_red_hat
((failures == 0))
