# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# softhca log, and the strictness that up sets, status shows and down judges.
# types: mlx4
# quick: no
# debug: no, it tests the command

. tests/lib/guest.sh

PATH=$PWD/scripts:$PATH
DIRECTORY=/sys/kernel/debug/softhca

# entry FIELD...: a line as the kernel writes it.
entry()
{
	local IFS=$'\t'

	echo "$*" >>/run/log
}

with_own_log()
{
	: >/run/log
	entry 7 86400.000012 mlx4_0 failure - 412 myprog 17 'SEND #3 failed, LOC_PROT_ERR: * & [a]'
	entry 8 86401.500000 gone0 error send-buffer-changed 9 'a "b" \c' 0 'it changed'
	entry 9 86402.000000 mlx4_1 failure - 0 - - 'create_qp refused'
	mount --bind /run/log "$DIRECTORY/log"
	trap 'stop_jobs; umount "$DIRECTORY/log"' EXIT
	TZ=UTC "$@"
}

shows_text()
{
	equal "$(softhca log 2>&1)" 'softhca: entries 1 to 6 have been overwritten
1970-01-02 00:00:00.000012 node1: mlx4_0: myprog[412]: qp 17: SEND #3 failed, LOC_PROT_ERR: * & [a]
1970-01-02 00:00:01.500000 gone0: a "b" \c[9]: qp 0: error [send-buffer-changed] it changed
1970-01-02 00:00:02.000000 node2: mlx4_1: create_qp refused'
}

shows_json()
{
	softhca log --json | python3 -c 'import json, sys
entries = [json.loads(line) for line in sys.stdin]
assert [entry["sequence"] for entry in entries] == [7, 8, 9], entries
assert entries[1] == {"sequence": 8, "time": 86401.5, "node": None, "device": "gone0", "level": "error",
    "rule": "send-buffer-changed", "pid": 9, "command": "a \"b\" \\c", "qp": 0, "text": "it changed"}, entries
assert [entries[2][key] for key in ("node", "rule", "pid", "command", "qp")] == ["node2"] + 4 * [None]'
}

filters()
{
	equal "$(softhca log Node2 | cut -d ' ' -f 3-)" 'node2: mlx4_1: create_qp refused'
	equal "$(softhca log GONE0 --json | cut -d , -f 1)" '{"sequence":8'
	refuses "no node or device 'node3'; choose from node1 mlx4_0 node2 mlx4_1" softhca log node3
	refuses "takes no 'node2'" softhca log node1 node2
	refuses 'takes no value' softhca log --json=no
	refuses 'needs root' setpriv --reuid 65534 softhca log
}

# fail_once: a verb on node2.
fail_once()
{
	softhca fault node2 verb alloc_pd 1 ENOMEM
	refuses 'allocate PD' softhca on node2 ibv_rc_pingpong
}

has_lines()
{
	(($(grep -c 'node2: mlx4_1: ibv_rc_pingpong\[[0-9]*\]: alloc_pd refused' /run/followed) == $1))
}

follows()
{
	fail_once
	softhca log --follow node2 >/run/followed &
	wait_for has_lines 1
	fail_once
	fail_once
	wait_for has_lines 3
}

# settings NODE
settings()
{
	cat /run/softhca/nodes/"$1"/sys/class/infiniband/*/faults/{strict,ignored_rules,seed} | xargs
}

keeps_its_settings()
{
	equal "$(settings node2)" 'on no-receive,peer-not-ready 16'
	equal "$(softhca fault)" ''
	softhca fault clear
	equal "$(settings node2)" 'on no-receive,peer-not-ready 16'
	equal "$(</sys/class/infiniband/mine/faults/strict)" sample
}

# Its receives share one buffer, which is a warning.
ping_pong()
{
	softhca on node2 ibv_rc_pingpong -g 1 -n 3 &
	wait_for softhca on node1 ibv_rc_pingpong -g 1 -n 3 node2
	wait $!
}

shows_misuses()
{
	ping_pong
	prints '^node2 .* ACTIVE .* on +[1-9][0-9]*$' softhca status
	prints '^node2 ignores the rules no-receive,peer-not-ready$' softhca status
	prints ' node2: mlx4_1: ibv_rc_pingpong\[[0-9]+\]: qp [0-9]+: warning \[receives-overlap\] ' softhca log
}

refuses_a_wrong_rule()
{
	refuses "no rule 'typo'; choose from .*send-buffer-changed" softhca up --type "$TYPE" --ignore no-receive,typo
	prints 'nothing is up' softhca down
}

down_fails_on_an_error()
{
	local status=0

	softhca up --type "$TYPE" --strict
	strict -d mlx4_0 rule/send_buffer_changed_rc
	softhca down 2>/run/errors || status=$?
	equal "$status" 123
	prints '^softhca: mlx4_0: .*: error \[send-buffer-changed\] ' cat /run/errors
	prints 'nothing is up' softhca down
}

ip link add mine0 type dummy
rdma link add mine type irdma netdev mine0
check 'up --strict' softhca up --type "$TYPE" --nodes 2 --strict=ON --ignore 'No-Receive, peer-not-ready' --seed 0x10
check 'the settings are made, and are no faults' keeps_its_settings
check 'log shows text' with_own_log shows_text
check 'log shows JSON' with_own_log shows_json
check 'log shows one node or device' with_own_log filters
check 'log follows' follows
check 'status and log show a warning' shows_misuses
check 'down prints it, and passes' prints 'warning \[receives-overlap\]' softhca down
check 'a wrong rule is refused' refuses_a_wrong_rule
check 'down fails after an error' down_fails_on_an_error
