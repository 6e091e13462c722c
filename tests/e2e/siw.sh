# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checked data goes to and from the kernel's siw, with each as the initiator, also over a bad
# network under "make test-full" or with the argument "all". Debian's kernels lack siw.
# types: iwarp
# quick: x722
# kernel: uml
# debug: no, siw itself fails lockdep, and has the race that Documentation/iwarp.md describes
# timeout: 600

. tests/lib/guest.sh

RUN_SECONDS=300

lossy()
{
	transfer a b --lossy
	was_impaired a
	was_impaired b
}

add_pair a siw b "$TYPE"
tap 'on a clean link' conform b a transfer cm/connect_and_transfer cm/reject iwarp/ipv6 \
	iwarp/read_depths_are_negotiated iwarp/no_reads_either_way iwarp/large_reads_both_ways \
	iwarp/passive_side_sends_first
check 'rping, served by siw' rping_between a b
check "rping, served by $TYPE" rping_between b a
[[ $FULL || ${1-} == all ]] || exit 0
impair a b
check 'under loss, duplicates, reordering and corruption' lossy
