# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# "rdma link add" and "del", right and wrong.
# quick: irdma
# kernel: any 6.12
# debug: ocrdma

. tests/lib/guest.sh

state()
{
	ls /sys/class/infiniband /sys/class/infiniband_verbs /dev/infiniband
	find /sys/devices -maxdepth 3 -path '*softhca*' | sort
	grep '^softhca' /proc/modules
}

# rejected ERROR CAUSE NAME NETDEV: one log line names CAUSE, and nothing is left.
rejected()
{
	local before

	before=$(state)
	dmesg -C
	refuses "$1" rdma link add "$3" type "$TYPE" netdev "$4"
	dmesg
	equal "$(dmesg | grep -vc 'speed is unknown')" 1
	prints "$2" dmesg
	equal "$(state)" "$before"
}

add_dummy a
ip link add spare type dummy
ip link set spare up

if modprobe -q tun; then
	ip tuntap add tun0 mode tun
	check 'a netdev that is not Ethernet is refused' \
		rejected 'Operation not supported' 'tun0.*Ethernet' new0 tun0
fi
check 'a second device on a netdev is refused' \
	rejected 'Device or resource busy' "${NETDEV[a]}" new0 "${NETDEV[a]}"
ip link add link "${NETDEV[a]}" name above type vlan id 5
check 'so is one on its VLAN' rejected 'Device or resource busy' 'above.*RoCE' new0 above
check 'a name in use is refused' \
	rejected 'Too many open files in system|File exists' "${DEV[a]}" "${DEV[a]}" spare

ip link add link spare name vlan6 type vlan id 6
rdma link add on_vlan type "$TYPE" netdev vlan6
check 'a netdev whose VLAN has a device is refused' \
	rejected 'Device or resource busy' 'spare.*RoCE' new0 spare
rdma link del on_vlan

add_dummy other rxe
check "rxe's netdev is refused" \
	rejected 'Device or resource busy' "${NETDEV[other]}" new0 "${NETDEV[other]}"
remove_ends other

check 'the first device is unharmed' rping_between a a
rdma link del "${DEV[a]}"
check 'a deleted device is gone at once' is_gone "${DEV[a]}"
add_device a "$TYPE"
check 'its name and netdev serve again' rping_between a a
check 'a netdev that was refused once is accepted' \
	rdma link add new0 type "$TYPE" netdev spare
ip link del spare
check 'a device goes with its netdev' wait_for is_gone new0

start_load a a
check 'a device in use can be deleted' timeout "$WAIT_SECONDS" rdma link del "${DEV[a]}"
stop_load

add_device a "$TYPE"
module=$(modprobe -R "rdma-link-$TYPE")
check 'the module unloads with a device present' rmmod "$module"
check 'and takes the device with it' is_gone "${DEV[a]}"
add_device a "$TYPE"
check 'it loads again' rping_between a a
