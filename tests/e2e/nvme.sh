# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NVMe over Fabrics, host and target, also across a controller reset.
# quick: irdma ocrdma
# kernel: 6.12 debug
# timeout: 400

. tests/lib-storage.sh

SUBSYSTEM=$CONFIGFS/nvmet/subsystems/test
PORT=$CONFIGFS/nvmet/ports/1

add_target()
{
	mkdir "$SUBSYSTEM" "$SUBSYSTEM/namespaces/1" "$PORT"
	echo 1 >"$SUBSYSTEM/attr_allow_any_host"
	printf %s "$DISK" >"$SUBSYSTEM/namespaces/1/device_path"
	echo 1 >"$SUBSYSTEM/namespaces/1/enable"
	echo rdma >"$PORT/addr_trtype"
	echo ipv4 >"$PORT/addr_adrfam"
	echo "${ADDR[a]}" >"$PORT/addr_traddr"
	echo 4420 >"$PORT/addr_trsvcid"
	ln -s "$SUBSYSTEM" "$PORT/subsystems/test"
}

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
modprobe -a nvmet-rdma nvme-rdma
add_target
fabric=(-t rdma -a "${ADDR[a]}" -s 4420)

check 'nvme discover' prints 'subnqn: +test' nvme discover "${fabric[@]}"
check 'nvme connect' nvme connect "${fabric[@]}" -n test
wait_for test -b /dev/nvme0n1
check_both_links /dev/nvme0n1
check 'the target holds what the host reads' cmp -n 18M "$DISK" /dev/nvme0n1
check 'fio verifies across nvme reset' reset_under_load
check 'nvme disconnect' prints 'disconnected 1 ' nvme disconnect -n test
rm "$PORT/subsystems/test"
