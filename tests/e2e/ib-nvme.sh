# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NVMe over Fabrics between two adapters, by their IPoIB addresses.
# types: mlx4-ib mlx5-ib
# quick: no
# kernel: 6.12
# debug: mlx4-ib
# timeout: 400

. tests/lib/storage.sh

# NVMe-oF knows only the initial namespace, where each end sees the other's address as its own.
sysctl -qw net.ipv4.conf.{all,default}.{accept_local=1,rp_filter=0}
add_subnet target "$TYPE" host "$TYPE"
add_ipoib target 10.1.0.1
add_ipoib host 10.1.0.2
add_disk
add_nvme_subsystem
add_nvme_port target

check 'nvme connect' nvme connect -t rdma -a "${ADDR[target]}" -w "${ADDR[host]}" -s 4420 -n test
wait_for test -b /dev/nvme0n1
for direct in 1 0; do
	set_parameter direct "$direct"
	check "fio verifies, direct=$direct" verified /dev/nvme0n1 \
		--verify=pattern --verify_pattern="%o0x5a0${direct}c3"
done
check 'the data has crossed the switch' \
	test $(($(port_file host counters/port_xmit_data) * 4)) -gt $((2 * VERIFIED_BYTES))
check 'nvme disconnect' prints 'disconnected 1 ' nvme disconnect -n test
remove_nvme_ports
