# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NVMe over Fabrics keeps its data across port_down, and lets its device go.
# types: irdma ocrdma qedr mlx4 mlx5 rxe
# quick: no
# kernel: 6.12
# debug: ocrdma
# timeout: 300

. tests/lib/storage.sh
. tests/lib/faults.sh

controller_is()
{
	[[ $(</sys/class/nvme/nvme0/state) == "$1" ]]
}

has_sent()
{
	(($(statistic a sent_bytes) > $1))
}

# start_fio [OPTION...]: the delay keeps it from finishing before the fault. Sets FIO.
start_fio()
{
	local sent

	sent=$(statistic a sent_bytes)
	fault a delay_us 100000
	verified /dev/nvme0n1 "$@" &
	FIO=$!
	wait_for has_sent $((sent + 100000))
}

# It lasts until the host has given up on its connection.
outage()
{
	start_fio --verify=pattern --verify_pattern=%o0x7e01
	fault a port_down 1
	fault a delay_us 0
	wait_for controller_is connecting
	kill -0 "$FIO"
	fault a port_down 0
	wait "$FIO"
	controller_is live
	cmp -n 18M "$DISK" /dev/nvme0n1
}

removal_ends_io()
{
	start_fio
	rdma link del "${DEV[a]}"
	wait "$FIO" && fail 'fio has succeeded without a device'
	wait_for test ! -e /sys/class/nvme/nvme0
}

add_dummy a
add_disk
add_nvme_subsystem
add_nvme_port a
nvme connect -t rdma -a "${ADDR[a]}" -s 4420 -n test --reconnect-delay 1
wait_for test -b /dev/nvme0n1

check 'fio verifies across an outage and a new connection' outage
check 'deleting the device under I/O ends the I/O' removal_ends_io
remove_nvme_ports
