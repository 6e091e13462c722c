# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Mistakes show by default, and strict=on names them. $RUNS repeats each wrong program and its twin.
# types: roce ib iwarp
# quick: irdma
# kernel: 6.12
# debug: mlx4
# timeout: 600

. tests/lib/strict.sh

[[ -z $FULL ]] || export RUNS=${RUNS:-100}

settings_are_checked()
{
	equal "$(fault a strict)" sample
	fault a strict ON
	equal "$(fault a strict)" on
	refuses 'Invalid argument' fault a strict harsh
	fault a ignored_rules 'No-Receive, wrong-state'
	refuses 'Invalid argument' fault a ignored_rules no-such-rule
	equal "$(fault a ignored_rules)" wrong-state,no-receive
	fault a ignored_rules off
	fault a strict default
	equal "$(fault a strict)" sample
}

findings_count()
{
	local all errors

	all=$(statistic a misuses) errors=$(statistic a misuse_errors)
	RUNS=1 expose a a rule/unfenced_read rule/write_behind_read
	equal "$(($(statistic a misuses) - all)) $(($(statistic a misuse_errors) - errors))" '2 1'
	fault a ignored_rules unfenced-read
	RUNS=1 refuses 'the log has no' expose a a --wait 1 rule/unfenced_read
	equal "$(($(statistic a misuses) - all))" 2
	fault a ignored_rules off
}

add_subject a "$TYPE"
if (($#)); then
	[[ $* == *late* ]] || fault a strict on
	tap chosen expose a a "$@"
	exit
fi
check 'the settings take any letter case, and refuse nonsense' settings_are_checked
check 'only root reads the log' equal "$(stat -c %a:%u "$LOG")" 400:0
tap sample expose a a late
fault a strict on
tap on expose a a rule order
check 'findings are counted, unless their rule is ignored' findings_count
fault a strict default
if [[ $FULL ]]; then
	set_parameter direct 0
	RUNS=10 tap 'with packets' expose a a late
	set_parameter doorbell poll
	RUNS=10 tap 'with packets, polled' expose a a late
	set_parameter direct 1
	RUNS=10 tap polled expose a a late
fi
