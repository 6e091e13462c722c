# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# 1,000 devices and 10,000 connections come and go, and the kernel's memory stays flat.
# quick: no
# debug: no, KASAN holds freed memory back
# timeout: 1500

. tests/lib/faults.sh

CYCLES=${1:-1000} CONNECTIONS=${2:-10000}
AT_ONCE=100
# Less than 512 bytes for each device, and 52 for each connection.
SLACK_KIB=500

# In KiB: all that is neither free, nor a file's, nor a process's.
kernel_memory()
{
	echo 3 >/proc/sys/vm/drop_caches
	awk '/^MemTotal:/ { used += $2 }
		/^(MemFree|Buffers|Cached|AnonPages):/ { used -= $2 }
		$1 == "count:" { used -= 4 * $2 }
		END { print used }' /proc/meminfo /proc/zoneinfo
}

is_flat()
{
	kernel_memory >/run/after
	(($(</run/after) - $1 < SLACK_KIB))
}

# stays_flat COMMAND COUNT: a tenth as many come first, to fill the kernel's caches.
stays_flat()
{
	local before

	"$1" $(($2 / 10))
	before=$(kernel_memory)
	"$1" "$2"
	wait_for is_flat "$before" || fail "it grew from $before to $(</run/after) KiB"
	echo "# $1 $2: from $before to $(</run/after) KiB" >>/run/figures
}

add_and_delete()
{
	local i

	for ((i = 0; i < $1; i++)); do
		rdma link add cycled0 type "$TYPE" netdev spare
		rdma link del cycled0
	done
}

# Each connection has its own PD, CQs, region and QP, and carries a message each way.
connect()
{
	local options=(-c "$AT_ONCE" -C 1 -S 1000) i

	for ((i = 0; i < $1; i += AT_ONCE)); do
		converse a ucmatose -b "${ADDR[a]}" "${options[@]}" -- \
			a ucmatose -s "${ADDR[a]}" "${options[@]}" >/dev/null
	done
}

[[ ! -e /sys/kernel/rcu_expedited ]] || echo 1 >/sys/kernel/rcu_expedited
add_dummy a
ip link add spare type dummy
ip link set spare up
check "$CYCLES add and delete cycles leave memory flat" stays_flat add_and_delete "$CYCLES"
check "$CONNECTIONS connections leave memory flat" stays_flat connect "$CONNECTIONS"
cat /run/figures
