# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The checks of kernels.sh, on Debian 13: its providers, and its newest backported kernel.
# quick: no
# kernel: backports
# debug: no, it is about other kernels
# guest: --rdma-core 56
# timeout: 900

. tests/e2e/kernels.sh

check 'all that ran on rdma-core 56' equal "$(rdma_core_release)" 56
