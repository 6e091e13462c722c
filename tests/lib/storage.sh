# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of kernel storage share. It sources tests/lib/guest.sh.

. tests/lib/guest.sh

CONFIGFS=/sys/kernel/config
DISK=/dev/ram0
LIO=$CONFIGFS/target
NVMET=$CONFIGFS/nvmet
VERIFIED_BYTES=$((10 << 20))
nvme_ports=0

add_disk()
{
	modprobe brd rd_nr=1 rd_size=65536
	modprobe configfs
	mountpoint -q "$CONFIGFS" || mount -t configfs configfs "$CONFIGFS"
}

# verified FILE [OPTION...]: 4 KiB and 1 MiB blocks, each marked with its offset.
verified()
{
	local file=$1

	shift
	fio --filename="$file" --ioengine=libaio --direct=1 --iodepth=16 --rw=randwrite \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 --thread \
		--clocksource=clock_gettime "$@" \
		--name=small --bs=4k --size=2M \
		--name=large --bs=1M --offset=2M --size=8M
}

# verified_on_link FILE DIRECT: with data of its own, so that older data cannot pass for it.
verified_on_link()
{
	local counters=/sys/class/infiniband/${DEV[a]}/ports/1/hw_counters sent copied

	set_parameter direct "$2"
	sent=$(<"$counters/sent_bytes") copied=$(<"$counters/direct_bytes")
	verified "$1" --verify=pattern --verify_pattern="%o0x5a0${2}c3"
	(($(<"$counters/sent_bytes") - sent >= 2 * VERIFIED_BYTES))
	equal $(($(<"$counters/direct_bytes") - copied >= VERIFIED_BYTES)) "$2"
}

# check_both_links FILE: which the end "a" serves to itself.
check_both_links()
{
	if [[ $TYPE == rxe ]]; then
		check 'fio verifies' verified "$1"
		return
	fi
	check 'fio verifies, on the direct path' verified_on_link "$1" 1
	check 'fio verifies, with packets' verified_on_link "$1" 0
}

# add_lun TPG: export $DISK through this portal group of the kernel's SCSI target.
add_lun()
{
	local store=$LIO/core/iblock_0/disk

	mkdir -p "$store" "$1/lun/lun_0"
	echo "udev_path=$DISK" >"$store/control"
	echo 1 >"$store/enable"
	ln -s "$store" "$1/lun/lun_0/disk"
}

# add_nvme_subsystem: export $DISK as the subsystem "test".
add_nvme_subsystem()
{
	local subsystem=$NVMET/subsystems/test

	modprobe -a nvmet-rdma nvme-rdma
	mkdir "$subsystem" "$subsystem/namespaces/1"
	echo 1 >"$subsystem/attr_allow_any_host"
	printf %s "$DISK" >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/enable"
}

# add_nvme_port END: offer that subsystem at END's address.
add_nvme_port()
{
	local port=$NVMET/ports/$((++nvme_ports))

	mkdir "$port"
	echo rdma >"$port/addr_trtype"
	echo ipv4 >"$port/addr_adrfam"
	echo "${ADDR[$1]}" >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	ln -s "$NVMET/subsystems/test" "$port/subsystems/test"
}

remove_nvme_ports()
{
	rm "$NVMET"/ports/*/subsystems/test
}
