# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Both interfaces for posting, direct and by packets, with the provider of rdma-core 56.
# types: mlx5 mlx5-ib
# quick: no
# kernel: backports
# debug: no, it is about another provider
# guest: --rdma-core 56
# timeout: 900

. tests/e2e/wr-api.sh

for direct in 1 0; do
	set_parameter direct "$direct"
	tap "ibv_post_send, direct=$direct" conform a "$PEER" "$@"
done
check 'all that ran on rdma-core 56' equal "$(rdma_core_release)" 56
