# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The programs of ibverbs-utils and rdmacm-utils, on one device.
# quick: irdma ocrdma qedr tavor mlx4
# kernel: any 6.12
# timeout: 300

. tests/lib.sh

# Vendor id and part id, as ibv_devinfo prints them.
declare -A IDS=([irdma]='0x8086 5522' [ocrdma]='0x10df 1824' [qedr]='0x1077 32880'
	[tavor]='0x02c9 23108' [arbel]='0x02c9 25218' [mlx4]='0x02c9 4103' [rxe]='0xffffff 0')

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

# over_cm PROGRAM [OPTION...]: the programs that take -b to serve and -s to connect.
over_cm()
{
	converse a "$@" -b "${ADDR[a]}" -- a "$@" -s "${ADDR[a]}"
}

# mckey's sender posts, then tears down without polling.
multicast()
{
	local RUN_SECONDS=$WAIT_SECONDS mckey=(stdbuf -oL mckey -m 239.1.1.1 -b "${ADDR[a]}")

	start a "${mckey[@]}" >/run/receiver
	wait_for grep -q 'joined dgid' /run/receiver
	"${mckey[@]}" -s
	wait "$JOB"
	grep -q 'return status 0' /run/receiver
}

add_dummy a
check 'ibv_devinfo shows the adapter' identity

sizes='1 1048576' runs=1
[[ -z $FULL ]] || sizes='1 4095 4096 4097 65536 1048576' runs=10
for size in $sizes; do
	check "ibv_rc_pingpong, $size bytes" exchange a a ibv_rc_pingpong -c -n 10 -s "$size"
	check "ibv_rc_pingpong -e, $size bytes" exchange a a ibv_rc_pingpong -c -n 10 -s "$size" -e
done
check_with uc 'ibv_uc_pingpong' exchange a a ibv_uc_pingpong -c -n 10
check_with ud 'ibv_ud_pingpong' exchange a a ibv_ud_pingpong -c -n 10
check_with srq 'ibv_srq_pingpong' exchange a a ibv_srq_pingpong -c -n 32
check "rping to the host's own address" rping_between a a
check 'ucmatose' over_cm ucmatose -c 16 -C 10
check 'rstream' over_cm rstream -S 4096 -C 20 -I 1 -T v
check_with ud 'udaddy' over_cm udaddy
for ((run = 1; run <= runs; run++)); do
	check_with ud "mckey, run $run" multicast
done

GID[a]=0
check 'ibv_rc_pingpong on GID 0' exchange a a ibv_rc_pingpong -c -n 10
