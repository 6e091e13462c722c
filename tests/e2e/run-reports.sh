# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # the guest's shell expands these texts
# What softhca run reports at its end: the log, the verdict of --strict, and a capture.
# types: none
# quick: no
# kernel: host

. tests/lib/check.sh
. tests/lib/command.sh

PATH=$PWD/build/tests/strict:$PATH
ERRORS=$SCRATCH/errors
# Shell text for a guest.
REFUSED_VERB='softhca fault mlx4_0 verb alloc_pd 1 ENOMEM; ibv_rc_pingpong'
MISTAKE='strict -d mlx4_0 rule/mtu_mismatch'
ENDLESS_TRAFFIC='rping -s -S 20000 -V & until rping -c -a 10.0.1.1 -S 20000 -V; do :; done &
	until [ "$(cat /sys/class/infiniband/*/ports/1/hw_counters/sent_packets)" -gt 500 ]; do :; done'

# runs STATUS ARGUMENT...
runs()
{
	exits "$1" softhca run --type mlx4 --kernel uml --timeout 60 "${@:2}" 2>"$ERRORS" || ! cat "$ERRORS"
}

said()
{
	prints "^softhca: $1" cat "$ERRORS"
}

# holds_packets FILE COUNT: at least so many, and tshark has nothing to object to.
holds_packets()
{
	tshark -r "$PROJECT/$1" -T fields -e infiniband.bth.opcode >"$SCRATCH/opcodes"
	(($(grep -c . "$SCRATCH/opcodes") >= $2))
}

refuses_bad_input()
{
	refuses "takes off, sample or on, not 'yes'" softhca run --strict=yes true
	refuses 'write --strict=Sample' softhca run --strict Sample true
	refuses 'up to 64 bits' softhca run --seed 18446744073709551616 true
	refuses 'up to 64 bits' softhca run --seed 'a[$(false)]' true
	refuses 'name of a file' softhca run --pcap -- true
	refuses "cannot write to '/no/file'" softhca run --pcap /no/file true
	refuses 'whole number of MiB' softhca run --pcap-limit 0 true
}

# completions WORD...
completions()
{
	COMP_WORDS=("${SOFTHCA[0]}" "$@") COMP_CWORD=$#
	_softhca || true
	echo "${COMPREPLY[*]}"
}

completes()
{
	. scripts/completion.bash
	equal "$(completions run --strict --pcap-)" --pcap-limit
	equal "$(completions run --strict = o)" 'off on'
	equal "$(completions run --strict =)" 'off sample on'
	equal "$(completions run --strict = on --ti)" --timeout
	prints ibv_devinfo completions run --strict ibv_devi
	equal "$(completions log --f)" --follow
}

# A guest that is killed can leave its last block unfinished.
cuts_a_broken_block()
{
	local size cut

	. scripts/command/lib-pcap.sh
	size=$(stat -c %s "$PROJECT/nodes.pcapng")
	copy_whole_blocks "$PROJECT/nodes.pcapng" | cmp - "$PROJECT/nodes.pcapng"
	for cut in 1 4 4096 $((size - 40)); do
		head -c $((size - cut)) "$PROJECT/nodes.pcapng" >"$SCRATCH/broken"
		copy_whole_blocks "$SCRATCH/broken" >"$PROJECT/mended.pcapng"
		holds_packets mended.pcapng 0
		(($(stat -c %s "$PROJECT/mended.pcapng") > size - cut - PCAP_BLOCK_BYTES))
	done
}

captures_nodes()
{
	runs 0 --type qedr --nodes 2 --pcap nodes.pcapng -- bash -c "[[ ! -e /dev/fd/8 ]] || exit; $PING_NODE2"
	said 'nodes.pcapng: [0-9]+ packets captured, 0 lost'
	holds_packets nodes.pcapng 100
	said "nodes.pcapng: $(grep -c . "$SCRATCH/opcodes") packets"
}

says_why_it_failed()
{
	runs 1 -- sh -c "$REFUSED_VERB"
	said 'mlx4_0: ibv_rc_pingpong\[[0-9]+\]: alloc_pd refused'
	runs 0 -- sh -c "$REFUSED_VERB; true"
	refuses '' grep 'alloc_pd refused' "$ERRORS"
}

reports_after_a_timeout()
{
	runs 124 --timeout 4 --pcap timeout.pcapng --pcap-limit 50 -- sh -c "$REFUSED_VERB; $ENDLESS_TRAFFIC; wait"
	said 'mlx4_0: ibv_rc_pingpong\[[0-9]+\]: alloc_pd refused'
	said 'timeout.pcapng: [0-9]+ packets captured'
	holds_packets timeout.pcapng 500
}

leaves_a_capture_on_ctrl_c()
{
	exits 130 at_terminal '\003' run --type mlx4 --timeout 100 --pcap interrupted.pcapng -- \
		sh -c "$ENDLESS_TRAFFIC; : >ready; wait"
	prints 'the capture was cut short' cat "$SCRATCH/screen"
	holds_packets interrupted.pcapng 100
}

fails_on_an_error()
{
	runs 123 --strict -- sh -c "$MISTAKE"
	said 'mlx4_0: .*: qp [0-9]+: error \[mtu-mismatch\] '
	said 'mlx4_0: sent .* misuses?$'
	said '--strict found [0-9]+ error'
	runs 7 --strict=On -- sh -c "$MISTAKE; exit 7"
	runs 123 --strict -- sh -c "$MISTAKE; rdma link del mlx4_0"
}

ignores_rules()
{
	runs 0 --strict --ignore MTU-mismatch --seed 007 -- \
		sh -c "$MISTAKE --wait 1; grep -x 7 /sys/class/infiniband/*/faults/seed"
	runs 2 --ignore '*' true
	said "there is no rule '\*'; choose from .*send-buffer-changed"
}

make_project
check 'bad input is refused' refuses_bad_input
check 'bash completes' completes
scripts/build 6.12
scripts/build uml
take_turn
check '--pcap has the packets of all nodes' captures_nodes
check 'a broken block is cut off' cuts_a_broken_block
check 'Ctrl-C leaves a readable capture' leaves_a_capture_on_ctrl_c
check 'the log is printed if the command fails, and only then' says_why_it_failed
check 'a timeout leaves the log and a readable capture' reports_after_a_timeout
check '--strict fails on an error' fails_on_an_error
check 'rules can be ignored' ignores_rules
((failures == 0))
