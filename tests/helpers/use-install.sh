# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# usage: tests/helpers/use-install.sh deb|rpm|dkms|make
#
# The guest's half of tests/e2e/install.sh: use what has been installed in its root.

. tests/lib/guest.sh

# As after a boot: the root's own modules, and none of RDMA's loaded.
umount /usr/lib/modules
rmmod rdma_ucm rdma_cm iw_cm ib_cm ib_uverbs ib_core

loads_itself()
{
	refuses '' grep -E '^(softhca|ib_)' /proc/modules
	ip link add e0 type dummy
	rdma link add irdma0 type irdma netdev e0
	prints 'hca_id:.irdma0' ibv_devinfo
	ip link del e0
	wait_for is_gone irdma0
}

# udev_adds DEVICE COMMAND...: COMMAND brings the netdev that the manual's rule names.
udev_adds()
{
	"${@:2}"
	wait_for test -e "/sys/class/infiniband/$1"
	udevadm settle
	prints 'netdev enp1s0' rdma link show "$1/1"
	ip link del enp1s0
	wait_for is_gone "$1"
}

add_and_rename()
{
	ip link add e0 type dummy
	ip link set e0 name enp1s0
}

# The package's program serves, and one built against its library connects.
umap_exchange()
{
	set -- -d "${DEV[mlx4]}" -g "${GID[mlx4]}" -c -n 20
	converse mlx4 umap_pingpong "$@" -- mlx4 /root/pingpong "$@" "${ADDR[mlx4]}"
}

check 'rdma link add loads the modules' loads_itself
for type in $(roce_types); do
	add_dummy "$type" "$type"
	check "$type moves checked data" rping_between "$type" "$type"
done

case $1 in
deb)
	check 'the umap library and tool move checked data' umap_exchange
	;;
make)
	remove_ends irdma
	grep '^ACTION==' Documentation/install.md >/etc/udev/rules.d/99-softhca.rules
	/lib/systemd/systemd-udevd --daemon
	check "the manual's udev rule adds a device" udev_adds irdma0 ip link add enp1s0 type dummy
	check 'also to a netdev that gets its name later' udev_adds irdma0 add_and_rename
	udevadm control --exit
	;;
esac
