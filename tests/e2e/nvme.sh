# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NVMe over Fabrics, host and target, also across a controller reset.
# types: irdma ocrdma qedr mlx4 mlx5 iwarp rxe
# quick: irdma
# kernel: 6.12
# debug: irdma
# timeout: 400

. tests/lib/storage.sh

# Both its reads and its writes, in sectors of 512 bytes.
bytes_moved()
{
	local paths=(/sys/block/nvme0*n1) stat

	read -ra stat <"${paths[0]}/stat"
	echo $(((stat[2] + stat[6]) * 512))
}

has_moved()
{
	(($(bytes_moved) >= $1))
}

# under_load COMMAND...: fio writes and verifies at both sizes before, during and after it.
under_load()
{
	local fio before

	before=$(bytes_moved)
	rm -f /run/enough
	verified /dev/nvme0n1 --loops=10000 --trigger-file=/run/enough --aux-path=/run &
	fio=$!
	wait_for has_moved $((before + 100000))
	"$@"
	wait_for has_moved $(($(bytes_moved) + 2 * VERIFIED_BYTES))
	touch /run/enough
	wait "$fio"
}

reset()
{
	dmesg -C
	nvme reset /dev/nvme0
	prints 'creating [0-9]+ I/O queues' dmesg
}

over_a_bad_network()
{
	local -A NETDEV=([a]=lo)

	impair a
	verified /dev/nvme0n1 --randseed=2
	was_impaired a
	tc qdisc del dev lo root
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
check 'the target holds what the host reads' cmp -n "$VERIFIED_BYTES" "$DISK" /dev/nvme0n1
check 'fio verifies across nvme reset' under_load reset
[[ -z $FULL ]] || check 'fio verifies over a bad network' over_a_bad_network
check 'nvme disconnect' prints 'disconnected 1 ' nvme disconnect -n test
remove_nvme_ports
