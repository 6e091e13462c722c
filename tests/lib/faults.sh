# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests that break devices share. It sources tests/lib/guest.sh.

[[ -v failures ]] || . tests/lib/guest.sh

# A device is gone within 5 seconds, a promise that a kernel full of checkers need not keep.
LIMIT_MS=5000
[[ $SOFTHCA_KERNEL != debug ]] || LIMIT_MS=60000
export RDMAV_ALLOW_DISASSOC_DESTROY=1

# withstand END PEER [ARGUMENT...]: the cases of tests/robustness, as "conform" runs its own.
withstand()
{
	PROGRAM=${PROGRAM:-robustness} conform "$@"
}

# fault END NAME [VALUE]: set a fault, or print it.
fault()
{
	local file=/sys/class/infiniband/${DEV[$1]}/faults/$2

	if (($# > 2)); then
		echo "$3" >"$file"
	else
		echo "$(<"$file")"
	fi
}

# calm END: every fault off.
calm()
{
	local name

	for name in {drop,duplicate,reorder,corrupt}_ppm delay_us port_down fail_qp fail_verb fatal; do
		fault "$1" "$name" off
	done
}

# statistic END NAME
statistic()
{
	rdma statistic show link "${DEV[$1]}/1" | grep -oP "\b$2 \K\d+"
}

# has_resources TEXT: "rdma resource" counts what it did when it printed TEXT.
has_resources()
{
	[[ $(rdma resource show) == "$1" ]]
}

# removes CASE END PEER COMMAND: COMMAND removes END under that case of removal/, in time.
removes()
{
	local output

	output=$(REMOVE=$4 withstand "$2" "$3" -v "removal/$1") || fail "$output"
	[[ $output =~ gone\ after\ ([0-9]+)\ ms ]] || fail "$output"
	echo "${BASH_REMATCH[1]}" >>/run/times
	((BASH_REMATCH[1] < LIMIT_MS)) || fail "$output"
}

# Unless told so, the kernel spares those that may sleep, and single pages.
spare_no_allocation()
{
	local kind

	for kind in failslab fail_page_alloc fail_usercopy; do
		echo 0 >"/sys/kernel/debug/$kind/verbose"
	done
	echo N | tee /sys/kernel/debug/{failslab,fail_page_alloc}/ignore-gfp-wait >/dev/null
	echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem
	echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
}
