# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# iSCSI over RDMA, initiator and target.
# types: irdma ocrdma qedr mlx4 mlx5 iwarp rxe
# quick: no
# kernel: 6.12
# debug: mlx4
# timeout: 300

. tests/lib/storage.sh

IQN=iqn.2000-01.invalid.softhca:disk
TPG=$LIO/iscsi/$IQN/tpgt_1

add_target()
{
	mkdir "$LIO/iscsi"
	mkdir -p "$TPG/np/$portal"
	add_lun "$TPG"
	echo 1 >"$TPG/np/$portal/iser"
	echo 0 >"$TPG/attrib/authentication"
	echo 0 >"$TPG/attrib/demo_mode_write_protect"
	echo 1 >"$TPG/attrib/generate_node_acls"
	echo 1 >"$TPG/enable"
}

node()
{
	iscsiadm -m node -T "$IQN" -p "$portal" -I iser "$@"
}

add_dummy a
add_disk
modprobe -a target_core_iblock ib_isert ib_iser sd_mod
portal=${ADDR[a]}:3260
add_target

echo "InitiatorName=${IQN%:*}:initiator" >/etc/iscsi/initiatorname.iscsi
iscsid
node -o new >/dev/null
check 'log in' node --login
check 'the session runs over RDMA' prints '^iser: ' iscsiadm -m session
wait_for test -b /dev/sda
check_both_links /dev/sda
check 'the target holds what the initiator reads' cmp -n "$VERIFIED_BYTES" "$DISK" /dev/sda
check 'log out' node --logout
rmdir "$TPG/np/$portal"
