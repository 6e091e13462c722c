# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # the guest's shell expands these texts
# The softhca command, tried from outside a guest. Each function is a check that
# runs "${SOFTHCA[@]}" in $PROJECT, a directory of the user $OWNER.

# shellcheck source=tests/lib/cache.sh
. tests/lib/cache.sh

SOFTHCA=("$PWD/scripts/softhca") OWNER=$EUID PROJECT="$SOFTHCA_OUT/a project, with \$ and '"

make_project()
{
	mkdir -p "$PROJECT" "$PROJECT.shared" "$PROJECT.other"
	printf 'check:\n\t@ibv_devices >junit.xml\n' >"$PROJECT/Makefile"
	((EUID == OWNER)) || chown -R "$OWNER" "$PROJECT"{,.shared,.other}
}

softhca()
{
	(cd "$PROJECT" && exec "${SOFTHCA[@]}" "$@")
}

# exits STATUS COMMAND...
exits()
{
	local status=0

	"${@:2}" || status=$?
	equal "$status" "$1"
}

# at_terminal KEYS ARGUMENT...: softhca with a terminal, at which KEYS are typed once
# the file "ready" is there, or a prompt has been shown.
at_terminal()
{
	local keys=$1 command=("${SOFTHCA[@]}" "${@:2}") screen=$SCRATCH/screen

	cd "$PROJECT" || return
	rm -f ready
	: >"$screen"
	SHELL=/bin/bash timeout 300 script -qefc "exec ${command[*]@Q}" "$screen" < <(
		timeout 300 bash -c 'until [[ -e ready ]] || grep -q "root@.*#" "$0"; do sleep 0.2; done' "$screen"
		printf %b "$keys")
}

behaves_like_running_here()
{
	local words=('two words' "it's" '"$HOME"' '' '*' $'a\nb') expected

	head -c 300000 /dev/urandom >"$SCRATCH/input"
	export MY_VARIABLE=$'a $b\n"c"' PATH=/no/such/dir:$PATH
	exits 7 softhca run --share "$PROJECT.shared" -- bash -c '
		printf "<%s>" "$@" "$MY_VARIABLE" "$PWD" "${PATH%%:*}" >seen
		make -s check
		echo kept >"$PWD.shared/file"
		echo lost >"$PWD.other/file"
		stat -fc %T /sys/kernel/{tracing,debug,config} >system
		{ ulimit -l; hostname -i; } >>system
		cat
		echo complaint >/dev/stderr
		sleep 1000 &
		exit 7' bash "${words[@]}" <"$SCRATCH/input" >"$SCRATCH/output" 2>"$SCRATCH/errors"

	printf -v expected '<%s>' "${words[@]}" "$MY_VARIABLE" "$PROJECT" /no/such/dir
	equal "$(<"$PROJECT/seen")" "$expected"
	cmp "$SCRATCH"/{input,output}
	equal "$(tail -n 2 "$SCRATCH/errors")" $'complaint\nsofthca: mlx5_0: sent 0 B, received 0 B, 0 errors'
	equal "$(grep -o '[a-z0-9_]*[a-z_]0\b' "$PROJECT/junit.xml")" mlx5_0
	equal "$(stat -c %u "$PROJECT/junit.xml" "$PROJECT.shared/file" | xargs)" "$OWNER $OWNER"
	equal "$(ls "$PROJECT.other")" ''
	equal "$(xargs <"$PROJECT/system")" 'tracefs debugfs configfs unlimited 10.0.1.1'
}

# Shell text for node1: checked transfers with node2.
PING_NODE2='softhca on node2 rping -s -C 10 -S 20000 -V &
until softhca on node2 rdma resource show cm_id | grep -q LISTEN; do :; done
rping -c -a node2 -C 10 -S 20000 -V -v | grep -c "^ping data"
wait'

# nodes_talk OPTION...
nodes_talk()
{
	local output

	output=$(softhca run --type IRDMA,qedr --nodes 2 --timeout 120 "$@" -- bash -c '
		softhca fault node2 drop 2%
		'"$PING_NODE2"'
		softhca fault node2 port down
		softhca status
		softhca fault clear
		echo "left: <$(softhca fault)>"' 2>&1)
	echo "$output"
	prints '^10$' echo "$output"
	prints '^node2 +qedr0 +qedr +eth0 +10.0.0.2 +GID [0-9]+ +DOWN ' echo "$output"
	prints '^node2 has the fault drop_ppm: 20000$' echo "$output"
	prints '^left: <>$' echo "$output"
	prints '^softhca: node1: irdma0: sent [0-9.]+ KiB, received [0-9.]+ KiB' echo "$output"
	prints '^softhca: node2: qedr0: sent [0-9.]+ KiB' echo "$output"
}

# gives_prompt OPTION...
gives_prompt()
{
	rm -f "$PROJECT/answer"
	exits 5 at_terminal '{ hostname; sminfo; softhca on node2 ibstat; } >answer; exit 5\n' \
		shell --type mlx4-ib --nodes 2 --timeout 200 "$@"
	prints '^node1$' cat "$PROJECT/answer"
	prints SMINFO_MASTER cat "$PROJECT/answer"
	prints 'State: Active' cat "$PROJECT/answer"
}

# times_out OPTION...
times_out()
{
	exits 124 softhca run --timeout 8 "$@" -- sleep 1000 2>"$SCRATCH/errors"
	prints '^softhca: mlx5_0: sent 0 B' cat "$SCRATCH/errors"
	prints 'timed out after 8 s' cat "$SCRATCH/errors"
}

ends_on_ctrl_c()
{
	local -x TMPDIR=$PROJECT.other

	exits 130 at_terminal '\003' run --timeout 200 -- bash -c 'trap "" INT; : >ready; sleep 1000'
	equal "$(ls "$TMPDIR")" ''
	equal "$(find /proc/[0-9]*/cwd -maxdepth 0 -printf '%l\n' 2>/dev/null | grep -cF "$TMPDIR")" 0
}

# Each ends only once it has seen the other.
several_run_at_once()
{
	local meet=(run --timeout 120 -- sh -c ': >"$0"; until [ -e "$1" ]; do sleep 0.2; done') first

	rm -f "$PROJECT"/{one,two}
	softhca "${meet[@]}" one two &
	first=$!
	softhca "${meet[@]}" two one
	wait "$first"
}

doctor_is_content()
{
	prints '^  ok +QEMU' softhca doctor
}
