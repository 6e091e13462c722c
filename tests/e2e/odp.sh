# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# On-demand paging, with swap, on the direct path and by packets; and faults in device memory.
# types: mlx5 mlx5-ib
# quick: mlx5
# quick-debug: mlx5
# kernel: 6.12 6.1
# debug: mlx5
# timeout: 400

. tests/lib/faults.sh

# The counts are of pages, and the program has one buffer of four.
faults_are_counted()
{
	serve a ibv_rc_pingpong -d "${DEV[a]}" ${GID[a]:+-g "${GID[a]}"} --odp -s 16384 -n 100000000
	start a ibv_rc_pingpong -d "${DEV[a]}" ${GID[a]:+-g "${GID[a]}"} -s 16384 -n 100000000 localhost
	wait_for prints 'page_faults 4 page_invalidations 0 page_prefetch 0' rdma statistic show mr
	stop "$JOB"
	stop "$SERVER"
}

allocation_fails_once()
{
	fault a fail_verb 'alloc_dm 1 ENOMEM'
	refuses 'try_dm' conform a a dm/atomic
	prints 'alloc_dm refused, ENOMEM' cat "$LOG"
	conform a a dm/atomic
}

[[ $FULL ]] || set -- --quick "$@"

modprobe brd rd_nr=1 rd_size=32768
mkswap -q /dev/ram0
swapon /dev/ram0
add_dummy a
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" conform a a "$@" odp 'mlx5dc/on_demand*'
done
check "'rdma statistic' counts a region's faults" faults_are_counted
check 'fail_verb reaches alloc_dm' allocation_fails_once
if [[ $FULL ]]; then
	fault a drop_ppm 20000
	tap lossy conform a a --lossy --quick odp/{explicit,atomics,follows_mappings,invalidated*}
fi
swapoff /dev/ram0
