# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# conda-forge's UCX has no error under strict=on, on any of its transports.
# types: mlx5
# kernel: 6.12
# quick: no
# debug: no, it is about another UCX
# guest: --rdma-core 65
# timeout: 900

. tests/lib/strict.sh

# ucx_perftest writes its end mark into a buffer that its last put has yet to send.
EXCUSED=ucx_perftest:send-buffer-changed under_strict middleware ucx
under_strict ucx-conda
