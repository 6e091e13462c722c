# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The programs of ibverbs-utils and rdmacm-utils, on one device.
# types: roce iwarp
# quick: irdma tavor
# kernel: any 6.12
# debug: ocrdma
# timeout: 300

. tests/lib/tools.sh

# Vendor id and part id, as ibv_devinfo prints them.
declare -A IDS=([irdma]='0x8086 5522' [ocrdma]='0x10df 1824' [qedr]='0x1077 32880'
	[tavor]='0x02c9 23108' [arbel]='0x02c9 25218' [mlx4]='0x02c9 4103' [mlx5]='0x02c9 4119'
	[irdma-iw]='0x8086 5522' [x722]='0x8086 14288' [qedr-iw]='0x1077 32880' [rxe]='0xffffff 0')

attribute()
{
	awk -v key="$1:" '$1 == key { print $2; exit }' /run/devinfo
}

identity()
{
	local limit

	ibv_devinfo -v -d "${DEV[a]}" >/run/devinfo
	equal "$(attribute vendor_id) $(attribute vendor_part_id)" "${IDS[$TYPE]}"
	equal "$(attribute state) $(attribute link_layer)" 'PORT_ACTIVE Ethernet'
	equal "$(attribute phys_port_cnt) $(attribute active_mtu)" "1 $(attribute max_mtu)"
	for limit in max_qp max_qp_wr max_sge max_cq max_cqe max_mr max_pd; do
		(($(attribute "$limit") > 0))
	done
}

# rsockets asks for 64 inline bytes, and fails on a card that has fewer.
if [[ $TYPE == x722 ]]; then
	mkdir -p /etc/rdma/rsocket
	echo 48 >/etc/rdma/rsocket/inline_default
fi

add_dummy a
check 'ibv_devinfo shows the adapter' identity
check_verbs_tools a a
check_cm_tools a a

GID[a]=0
check_with by-hand 'ibv_rc_pingpong on GID 0' exchange a a ibv_rc_pingpong -c -n 10
