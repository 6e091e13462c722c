# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A kernel booted without IPv6 still has GID 0, which is an IPv6 address.
# types: irdma tavor
# quick: irdma
# guest: --append ipv6.disable=1

. tests/lib/faults.sh

ip link add d0 mtu 9000 up type dummy
ip address add 10.0.1.1/24 dev d0
NETDEV[a]=d0 ADDR[a]=10.0.1.1
add_device a "$TYPE"
for direct in 1 0; do
	set_parameter direct "$direct"
	check "IPv6 leads nowhere, direct=$direct" \
		prints '^ok [^#]*$' withstand a a -g 0 -G 0 network/without_ipv6
	check "IPv4 works, direct=$direct" transfer a a
done
check 'namespaces come and go' unshare --net true
