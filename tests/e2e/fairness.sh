# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# No user's traffic starves other processes, and QPs that only wait cost next to nothing.
# It measures time, so it needs a quiet machine.
# types: mlx4 qedr
# quick: no
# kernel: 6.12
# debug: no, it measures time
# timeout: 400

. tests/lib/faults.sh

add_dummy a
if (($#)); then
	tap chosen withstand a a -v "$@"
elif [[ $TYPE == qedr ]]; then
	set_parameter doorbell poll
	tap doorbell=poll withstand a a -v fairness/polled_among_many
else
	tap direct=1 withstand a a -v fairness/{long_writes,multicast,resize_among_many} \
		fairness/{idle_in_error,waiting_for_receives}
	set_parameter direct 0
	tap direct=0 withstand a a -v fairness/{long_writes,multicast}
fi
