# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each file of faults/ takes what it should and does what it says, and the counters agree.
# types: roce iwarp
# quick: mlx4
# debug: irdma
# timeout: 240

. tests/lib/faults.sh

CASES=(packets fail_qp fail_verb port_down fatal counters)

settings()
{
	(cd "/sys/class/infiniband/${DEV[a]}/faults" && grep . -- *)
}

off_by_default()
{
	equal "$(settings | xargs)" "corrupt_ppm:0 delay_us:0 drop_ppm:0 duplicate_ppm:0 \
fail_qp:off fail_verb:off fatal:0 ignored_rules:off port_down:0 reorder_ppm:0 seed:0 strict:sample"
}

# takes NAME VALUE READING
takes()
{
	fault a "$1" "$2"
	equal "$(fault a "$1")" "$3"
}

# rejects NAME VALUE...
rejects()
{
	local name=$1 before value

	shift
	before=$(settings)
	for value; do
		refuses 'Invalid argument' fault a "$name" "$value"
	done
	equal "$(settings)" "$before"
}

numbers()
{
	local name

	for name in {drop,duplicate,reorder,corrupt}_ppm delay_us; do
		takes "$name" 1000000 1000000
		takes "$name" ' 010 ' 10
		rejects "$name" 1000001 -1 1.5 2% '1 2' '' 4294967296 "$(printf %0200d 1)"
		takes "$name" OFF 0
	done
	takes seed 18446744073709551615 18446744073709551615
	takes seed 0x10 16
	rejects seed 18446744073709551616 random
	for name in port_down fatal; do
		takes "$name" On 1
		rejects "$name" 2 -1 down ''
		takes "$name" 0 0
	done
}

words()
{
	takes fail_verb 'IBV_Create_QP 2 enomem' 'create_qp 2 12'
	takes fail_verb 'alloc_mr 4294967295 -5' 'alloc_mr 4294967295 5'
	rejects fail_verb reg_mr 'reg_mr 1' 'reg_mr 0 EIO' 'reg_mr 1 0' 'reg_mr 1 EBOGUS' \
		'reg_mr 1 512' 'post_send 1 EIO' 'reg_mr 1 EIO now'
	takes fail_verb off off
	rejects fail_qp '1 GENERAL_ERR' '999 GENERAL_ERR' '16777216 5'
}

statuses()
{
	local qpn

	if is_iwarp; then
		start_load a a
	else
		serve a ibv_rc_pingpong -d "${DEV[a]}" -g "${GID[a]}"
	fi
	# A QP that is idle keeps the fault for as long as it takes to read it.
	kill -STOP -- "-$SERVER" ${CLIENT:+"-$CLIENT"}
	qpn=$(rdma resource show qp link "${DEV[a]}/1" type RC | grep -m 1 -oP 'lqpn \K\d+')
	takes fail_qp "$qpn 12" "$qpn RETRY_EXC_ERR"
	rejects fail_qp "$qpn" "$qpn 0" "$qpn SUCCESS" "$qpn 99" "$qpn BOGUS" "$qpn 5 5"
	kill -KILL -- "-$SERVER" ${CLIENT:+"-$CLIENT"}
}

root_only()
{
	local file

	for file in "/sys/class/infiniband/${DEV[a]}"/faults/*; do
		equal "$(stat -c %a:%U "$file")" 644:root
	done
}

reconnects_after_fatal()
{
	start_load a a
	# Or they would notice, and destroy their QPs.
	kill -STOP -- "-$SERVER" "-$CLIENT"
	fault a fatal 1
	equal "$(rdma resource show qp type RC | grep -c 'state ERR')" 2
	kill -CONT -- "-$SERVER" "-$CLIENT"
	stop_load
	rping_between a a
}

# A fault that was on leaves no trace: the direct path is back, and nothing more is injected.
free_when_off()
{
	local copied delayed

	fault a delay_us 1
	rping_between a a
	calm a
	copied=$(statistic a direct_bytes) delayed=$(statistic a injected_delays)
	rping_between a a
	(($(statistic a direct_bytes) > copied && delayed > 0))
	equal "$(statistic a injected_delays)" "$delayed"
}

add_dummy a
check 'every fault starts off' off_by_default
check 'only root may write' root_only
check 'numbers and switches read back, and bad ones change nothing' numbers
check 'so do verbs and errnos' words
check 'and QPs and statuses' statuses
calm a
tap direct withstand a a "${CASES[@]}"
calm a
check 'a fault that is off again costs nothing' free_when_off
check 'rdma_cm connects again after fatal' reconnects_after_fatal
remove_ends a

if [[ $FULL || $SOFTHCA_KERNEL != 6.12 ]]; then
	add_pair a "$TYPE" b "$TYPE"
	tap veth withstand a b "${CASES[@]}"
fi
