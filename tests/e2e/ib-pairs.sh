# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checked data moves by LID between the types, in both roles.
# types: none
# quick: no
# kernel: 6.12
# timeout: 400

. tests/lib/guest.sh

add_subnet tavor tavor-ib arbel arbel-ib mlx4 mlx4-ib mlx5 mlx5-ib
for pair in 'tavor arbel' 'arbel mlx4' 'mlx4 mlx5' 'mlx5 tavor'; do
	read -r end peer <<<"$pair"
	for direct in 1 0; do
		set_parameter direct "$direct"
		tap "$end and $peer, direct=$direct" \
			conform "$end" "$peer" --quick transfer atomic uc ud
	done
	check "ibv_rc_pingpong, $end and $peer" exchange "$end" "$peer" ibv_rc_pingpong -c -n 10
	check "ib_write_bw, $end and $peer" exchange "$end" "$peer" ib_write_bw -F -n 100 -m 2048
done
