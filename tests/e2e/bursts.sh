# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An unreliable sender waits for a queue on its way, and does not overflow it.
# types: mlx4

. tests/lib/guest.sh

add_pair a "$TYPE" b "$TYPE"
tc qdisc add dev "${NETDEV[a]}" root netem limit 100 delay 2ms
tap 'a short queue' conform a b 'placement/*_burst'
