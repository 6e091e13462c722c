# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checked data crosses a veth to the other types and to rxe, in both roles.
# kernel: 6.12
# timeout: 600

. tests/lib.sh

# The types stand in a ring. "make test" joins each to the next one only.
mapfile -t others < <({ roce_types && roce_types; } | sed "0,/^$TYPE\$/d" | sed "/^$TYPE\$/q")
[[ $FULL ]] || others=("${others[@]:0:1}")

for other in rxe "${others[@]}"; do
	add_pair a "$other" b "$TYPE"
	check "$TYPE to $other" crosses b a
	check "$other to $TYPE" crosses a b
	check "rdma_cm from $TYPE to $other" rping_between a b
	check "rdma_cm from $other to $TYPE" rping_between b a
	remove_ends a b
done
