# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A guest survives its kernel patching code that the other CPU is running.
# types: none
# kernel: 6.12
# quick: no
# debug: no, it tests the emulator

. tests/lib/check.sh

REPAIRS=/sys/module/qemu_int3/parameters/repairs

run_kernel_code()
{
	taskset -pc 1 "$BASHPID" >/dev/null
	while :; do
		read -r _ </proc/self/stat
		read -rt 0.0001 _ <>/run/guest/silence || true
	done
}

# Each of these is a static key with sites all over the scheduler or the allocators.
toggle_keys()
{
	local deadline=$((SECONDS + 30)) value key rounds=0

	taskset -pc 0 "$BASHPID" >/dev/null
	run_kernel_code &
	while ((SECONDS < deadline && $(<"$REPAIRS") < 3)); do
		for value in 1 0; do
			for key in /proc/sys/kernel/sched_schedstats \
				/sys/kernel/tracing/events/kmem/{kmalloc,kfree,kmem_cache_alloc}/enable; do
				echo "$value" >"$key"
			done
		done
		rounds=$((rounds + 1))
	done
	((rounds > 0))
}

check 'both CPUs are on line' equal "$(nproc)" 2
check 'static keys are toggled under the other CPU' toggle_keys
echo "# $(<"$REPAIRS") stale translations were discarded"
((failures == 0))
