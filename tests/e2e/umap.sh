# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The mlnx_umap interface, its library, umap_pingpong and the manual's example.
# types: tavor arbel mlx4 tavor-ib arbel-ib mlx4-ib
# quick: arbel mlx4
# kernel: any 6.12
# debug: arbel mlx4
# timeout: 300

. tests/lib/guest.sh

GROUP=/sys/fs/cgroup/umap

# run_cases LABEL GROUP...: those of tests/umap/cases/.
run_cases()
{
	tap "$1" umap-tests "${DEV[a]}" "${GID[a]:-0}" "${@:2}"
}

# rally END PROGRAM END PROGRAM [OPTION...]: a server and a client. The stock
# server exits with 0 even when it finds wrong data, so its words are read too.
rally()
{
	local server=$1 client=$3 options=(-c -n 10 "${@:5}") output

	output=$(converse \
		"$server" "$2" "${options[@]}" -d "${DEV[$server]}" ${GID[$server]:+-g "${GID[$server]}"} -- \
		"$client" "$4" "${options[@]}" -d "${DEV[$client]}" ${GID[$client]:+-g "${GID[$client]}"} \
		"${ADDR[$server]}" 2>&1) || fail "$output"
	echo "$output"
	equal "$(grep -c '^10 iters in' <<<"$output") $(grep -c 'invalid data' <<<"$output")" '2 0'
}

# against END [OPTION...]: umap_pingpong at a, and the stock program at END.
against()
{
	local name="ibv_rc_pingpong on ${KIND[$1]}${2:+, ${*:2}}"

	check "umap_pingpong serves $name" rally a umap_pingpong "$1" ibv_rc_pingpong "${@:2}"
	check "umap_pingpong calls $name" rally "$1" ibv_rc_pingpong a umap_pingpong "${@:2}"
}

# A stock client without -c leaves its pages as they were.
notices_wrong_data()
{
	local options=(-d "${DEV[a]}" ${GID[a]:+-g "${GID[a]}"} -n 1)

	serve a umap_pingpong "${options[@]}" -c 2>/run/server
	start a ibv_rc_pingpong "${options[@]}" -e "${ADDR[a]}"
	wait "$SERVER" || true
	grep 'invalid data in page 0' /run/server
}

wrong_arguments()
{
	refuses 'size must be a number' umap_pingpong -s 4k
	refuses 'power of two' umap_pingpong -m 1000
	refuses 'cannot open nothing0: No such device' umap_pingpong -d nothing0
	refuses 'does not offer mlnx_umap' umap_pingpong -d "${DEV[peer]}"
	refuses 'cannot use GID index 20' umap_pingpong -g 20
	refuses 'cannot connect to port 1 of' at a umap_pingpong -p 1 "${ADDR[a]}"
}

wrong_handshake()
{
	serve peer umap_pingpong 2>/run/server
	printf '%052d' 0 >/dev/tcp/127.0.0.1/18515
	wait "$SERVER" || true
	grep "the peer's address is malformed" /run/server
}

links_only_libc()
{
	equal "$(ldd build/tests/umap/{umap_pingpong,prefix/lib/libsofthca-umap.so} |
		awk '/=>/ { print $1 }' | sort -u)" libc.so.6
}

resources()
{
	rdma resource show "${DEV[a]}"
}

# The kernel's memory in the group, less its caches of files.
kernel_kib()
{
	awk '$1 == "kernel" { all = $2 } $1 == "slab_reclaimable" { caches = $2 }
		END { print int((all - caches) / 1024) }' "$GROUP/memory.stat"
}

all_is_back()
{
	[[ $(resources) == "$1" ]] && (($(kernel_kib) < 256))
}

kill_leaks_nothing()
{
	local before load

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$GROUP"
	before=$(resources)
	(
		echo "$BASHPID" >"$GROUP/cgroup.procs"
		exec umap-load "${DEV[a]}" "${GID[a]:-0}"
	) >/run/load &
	load=$!
	wait_for grep -q running /run/load
	echo "$(kernel_kib) KiB in $(resources)"
	[[ $(resources) != "$before" ]]
	(($(kernel_kib) > 16384))

	kill -KILL "$load"
	wait "$load" || true
	wait_for all_is_back "$before"
	rmdir "$GROUP"
}

if [[ $TYPE == *-ib ]]; then
	add_subnet a "$TYPE"
	ADDR[a]=127.0.0.1
else
	add_dummy a
fi
run_cases library transfer srq cq error
run_cases interface layout refusal lifetime
check "the manual's example" prints '^hello, raw queues$' umap-example
check 'neither tool links libibverbs' links_only_libc

against a
against a -e -s 70000 -p 5000
check 'umap_pingpong at both ends' rally a umap_pingpong a umap_pingpong -e -s 1
check 'umap_pingpong notices wrong data' notices_wrong_data
if grep -qw memory /sys/fs/cgroup/cgroup.controllers; then
	check 'a kill leaks nothing' kill_leaks_nothing
else
	skip 'a kill leaks nothing' 'this kernel does not account for memory by group'
fi

if [[ $FULL ]]; then
	set_parameter direct 0
	run_cases 'with packets' transfer srq cq error
	set_parameter direct 1
	if [[ $TYPE == mlx4* ]]; then
		set_parameter doorbell poll
		run_cases 'with polled doorbells' transfer srq cq error
		set_parameter doorbell auto
	fi
fi
run_cases interface removal
ip link del "${NETDEV[a]}"
if [[ $TYPE == *-ib ]]; then
	kill_manager
	exit 0
fi

add_pair peer rxe a "$TYPE"
against peer -e
against peer -s 70000
check 'umap_pingpong explains wrong arguments' wrong_arguments
check 'umap_pingpong refuses a wrong handshake' wrong_handshake
remove_ends peer a
