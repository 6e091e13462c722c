# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NVMe over Fabrics, host and target, also across a controller reset.
# quick: irdma ocrdma
# kernel: 6.12 debug
# timeout: 400

. tests/lib-storage.sh

writes()
{
	awk '{ print $5 }' "/sys/block/${DISK##*/}/stat" /sys/block/nvme0*n1/stat | paste -sd +
}

has_written()
{
	(($(writes) > $1))
}

reset_under_load()
{
	local before=$(($(writes))) fio

	verified /dev/nvme0n1 --loops=2 &
	fio=$!
	wait_for has_written $((before + 50))
	nvme reset /dev/nvme0
	wait "$fio"
}

add_dummy a
add_disk
add_nvme_subsystem
add_nvme_port a
fabric=(-t rdma -a "${ADDR[a]}" -s 4420)

check 'nvme discover' prints 'subnqn: +test' nvme discover "${fabric[@]}"
check 'nvme connect' nvme connect "${fabric[@]}" -n test
wait_for test -b /dev/nvme0n1
check_both_links /dev/nvme0n1
check 'the target holds what the host reads' cmp -n 18M "$DISK" /dev/nvme0n1
check 'fio verifies across nvme reset' reset_under_load
check 'nvme disconnect' prints 'disconnected 1 ' nvme disconnect -n test
remove_nvme_ports
