# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tracepoints show each stage of a request, and why any has failed.
# quick: mlx4
# kernel: 6.12
# debug: mlx4

. tests/lib/faults.sh

TRACING=/sys/kernel/tracing

# record EVENTS COMMAND...: into /run/trace.
record()
{
	echo >"$TRACING/trace"
	tr ' ' '\n' <<<"$1" >"$TRACING/set_event"
	"${@:2}"
	echo >"$TRACING/set_event"
	sed -n 's/.* softhca_//p' "$TRACING/trace" >/run/trace
}

# shows PATTERN...: each is an event of our device.
shows()
{
	local pattern

	for pattern; do
		prints "^${pattern/: /: ${DEV[a]} }" cat /run/trace
	done
}

stages()
{
	ROUNDS=1 record 'softhca:*' rping_between a a
	shows 'doorbell: sq=[0-9]+ value=' 'send_request: qp=.* length=20000$' \
		'recv_request: qp=[0-9]+ cookie=' 'completion: qp=[0-9]+ send .* status=0' \
		'completion: qp=[0-9]+ recv .* status=0 length=16$' \
		'packet_direct: qp=.* length=20000' 'packet_sent: qp=1 opcode=0x64 .* length=256' \
		'packet_received: qp=1 opcode=0x64' 'qp_state: qp=[0-9]+ RTR -> RTS$' \
		'qp_state: qp=[0-9]+ RTS -> ERR$'
}

# Every completion in error, flushes too, comes after a reason for its QP.
all_explained()
{
	record 'softhca:softhca_error softhca:softhca_completion' "$@"
	awk '$1 == "error:" { explained[$3] = 1 }
		$1 == "completion:" && $6 != "status=0" {
			failed++
			if (!explained[$3]) { print "no reason for", $0; unexplained++ }
		}
		END { exit unexplained || !failed }' /run/trace
}

natural_failures()
{
	all_explained conform a a --quick errors 'retry/rnr_no*' retry/no_retries
	shows 'error: qp=[0-9]+ .* past the region of lkey' 'error: qp=[0-9]+ .* it has room for' \
		'error: qp=[0-9]+ .* no answer came'
}

injected_failures()
{
	all_explained withstand a a fail_qp/receive fatal
	shows 'error: qp=[0-9]+ .* injected through fail_qp' 'error: qp=[0-9]+ .* injected through fatal'
}

add_dummy a
check 'doorbells, requests, packets, completions and states' stages
check 'each failed request has a reason' natural_failures
check 'and so has each injected failure' injected_failures
if [[ $FULL ]]; then
	set_parameter direct 0
	check 'each failed request has a reason, with packets' natural_failures
fi
