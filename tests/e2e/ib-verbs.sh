# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The conformance program, the pingpong tools and perftest between two adapters, by LID.
# types: ib
# quick: mlx4-ib
# debug: mlx4-ib
# timeout: 600

. tests/lib/tools.sh

[[ $FULL && $SOFTHCA_KERNEL == uml ]] || set -- --quick "$@"

add_subnet a "$TYPE" b "$TYPE"
add_netns b ns-b
add_ipoib a 10.1.0.1
add_ipoib b 10.1.0.2
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" conform a b "$@"
done
tap 'one adapter' conform a a --quick multicast

set_parameter direct 1
check_verbs_tools a b
check_perftest a b

GID[a]=0 GID[b]=0
check 'transfers with a GRH' transfer a b
check 'ibv_ud_pingpong with a GRH' exchange a b ibv_ud_pingpong -c -n 10
