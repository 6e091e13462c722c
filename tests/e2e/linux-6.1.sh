# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every type moves checked data on the oldest kernel that softhca supports.
# types: none
# kernel: 6.1
# debug: no, it is about other kernels
# timeout: 400

. tests/lib/guest.sh

add_dummy self irdma
check 'irdma: over the direct path' transfer self self
for type in $(roce_types); do
	add_pair a "$type" b "$type"
	check "$type: across a veth" rping_between a b
	remove_ends a b
done
