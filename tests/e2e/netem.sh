# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checked transfers survive loss, duplicates, reordering and corruption.
# quick: irdma
# debug: mlx4
# timeout: 600

. tests/lib/guest.sh

RUN_SECONDS=300

lossy()
{
	transfer "$1" "$2" --lossy
	was_impaired "$1"
	was_impaired "$2"
}

two_writers()
{
	local first

	transfer y x --lossy --seed 1 &
	first=$!
	transfer z x --lossy --seed 2
	wait "$first"
	was_impaired rx
}

for other in "$TYPE" rxe; do
	add_pair a "$other" b "$TYPE"
	# This also fills the neighbour tables.
	check "with $other, on a clean link" rping_between a b
	impair a b
	check "$TYPE and $other, in both roles" lossy b a
	remove_ends a b
done

for end in x y z; do
	add_routed "$end" "$TYPE"
done
check 'the first writer, on a clean link' rping_between x y
check 'the second writer, on a clean link' rping_between x z
impair rx ry rz
check 'two writers to one server' two_writers
