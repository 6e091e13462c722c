# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# perftest's programs run to their end. They check no data, and nothing is timed.
# quick: irdma ocrdma
# kernel: any 6.12
# timeout: 300

. tests/lib.sh

add_dummy a
for verb in send write read; do
	# perftest asks for more inline bytes than some adapters have.
	inline=(-I 64)
	[[ $verb != read ]] || inline=()
	check "ib_${verb}_bw" exchange a a "ib_${verb}_bw" -F -n 200
	check "ib_${verb}_lat" exchange a a "ib_${verb}_lat" -F -n 20 "${inline[@]}"
done
check_with atomics 'ib_atomic_bw' exchange a a ib_atomic_bw -F -n 200
[[ -z $FULL ]] || check 'ib_write_bw through rdma_cm' exchange a a ib_write_bw -F -n 200 -R
