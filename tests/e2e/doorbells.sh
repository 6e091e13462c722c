# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The types whose doorbells can be either trapped or polled work in both ways.
# types: irdma qedr mlx4 mlx5
# quick: qedr
# kernel: 6.12
# debug: qedr
# timeout: 300

. tests/lib/guest.sh

for doorbell in trap poll; do
	set_parameter doorbell "$doorbell"
	add_dummy a
	if [[ $FULL ]]; then
		tap "doorbell=$doorbell" conform a a --quick
	else
		check "doorbell=$doorbell: transfers" transfer a a
	fi
	check "doorbell=$doorbell: completion events" rping_between a a
	remove_ends a
done
