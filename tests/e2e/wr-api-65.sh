# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Both interfaces for posting, direct and by packets, with the provider of rdma-core 65.
# types: mlx5 mlx5-ib
# quick: no
# kernel: 6.1
# debug: no, it is about another provider
# guest: --rdma-core 65
# timeout: 900

. tests/e2e/wr-api.sh

for direct in 1 0; do
	set_parameter direct "$direct"
	tap "ibv_post_send, direct=$direct" conform a "$PEER" "$@"
done
check 'all that ran on rdma-core 65' equal "$(rdma_core_release)" 65
