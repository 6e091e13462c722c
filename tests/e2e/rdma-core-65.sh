# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The checks of kernels.sh, with the newest providers on the oldest kernel.
# quick: no
# kernel: 6.1
# debug: no, it is about other kernels
# guest: --rdma-core 65
# timeout: 900

. tests/e2e/kernels.sh

check 'all that ran on rdma-core 65' equal "$(rdma_core_release)" 65
