# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdma-core's example programs, on one device.
# kernel: 6.12

. tests/lib.sh

add_dummy a
check 'rping' rping_between a a
check 'ibv_rc_pingpong' exchange a a ibv_rc_pingpong -c -n 20
