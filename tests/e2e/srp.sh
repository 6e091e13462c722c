# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The SCSI RDMA protocol, initiator and target, through rdma_cm.
# quick: no
# kernel: 6.12
# debug: tavor
# timeout: 300

. tests/lib/storage.sh

PORT=5555

# The target goes by its port's GUID, and knows an initiator by its address.
add_target()
{
	local gid tpg

	gid=$(<"/sys/class/infiniband/${DEV[a]}/ports/1/gids/0")
	tpg=$LIO/srpt/${gid:20}/tpgt_1
	mkdir "$LIO/srpt"
	echo "$PORT" >"$LIO/srpt/discovery_auth/rdma_cm_port"
	mkdir -p "$tpg/acls/${ADDR[a]}"
	add_lun "$tpg"
	mkdir "$tpg/acls/${ADDR[a]}/lun_0"
	ln -s "$tpg/lun/lun_0" "$tpg/acls/${ADDR[a]}/lun_0/disk"
	echo 1 >"$tpg/enable"
}

log_in()
{
	local guid

	guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	echo "id_ext=${guid#0x},ioc_guid=${guid#0x},dest=${ADDR[a]}:$PORT" \
		>"/sys/class/infiniband_srp/srp-${DEV[a]}-1/add_target"
	wait_for test -b /dev/sda
}

log_out()
{
	echo 1 | tee /sys/class/srp_remote_ports/*/delete
	wait_for test ! -e /dev/sda
}

add_dummy a
add_disk
modprobe -a target_core_iblock ib_srpt ib_srp sd_mod
add_target
check 'log in' log_in
test -b /dev/sda
check_both_links /dev/sda
check 'the target holds what the initiator reads' cmp -n "$VERIFIED_BYTES" "$DISK" /dev/sda
check 'log out' log_out
