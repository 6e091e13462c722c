# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The checks of ucx.sh, with conda-forge's UCX. Unlike Debian's it is a release build, which
# never tells a CQ what it has polled.
# types: mlx5 mlx5-ib
# quick: no
# kernel: any 6.12
# debug: no, it is about another UCX
# guest: --rdma-core 65
# timeout: 600

# Without DEVX, this UCX adds an offset to an atomic's address that only a DEVX key would undo.
ATOMIC_SETTING=UCX_IB_INDIRECT_ATOMIC=n
. tests/e2e/ucx.sh

check "all that ran on conda-forge's UCX" test -d "$prefix/conda-meta"
