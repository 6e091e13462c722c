# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The KUnit suites, or those that match the argument.
# types: none
# quick-debug: yes -- *teardown*
# kernel: uml
# timeout: 300

. tests/lib/guest.sh

[[ -z ${1-} ]] || printf %s "$1" >/sys/module/kunit/parameters/filter_glob
for module in "/lib/modules/$(uname -r)"/updates/*{kunit,test}*.ko; do
	[[ ! -e $module ]] || modprobe "$(basename "$module" .ko)"
done

# A suite's cases are indented once.
for results in /sys/kernel/debug/kunit/*/results; do
	[[ -e $results ]] || fail 'no suite has run'
	tap "$(basename "${results%/*}")" sed -nE 's/^    ((not )?ok )/\1/p' "$results"
	! grep -q '^not ok' "$results" || fail "$(grep -v '^ *ok ' "$results")"
done
