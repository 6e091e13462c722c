# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The conformance program again, posting each send through ibv_wr_*().
# types: mlx5 mlx5-ib
# quick: no
# kernel: any 6.12
# debug: no, the device sees the same WQEs as in conformance.sh
# timeout: 600

. tests/lib/guest.sh

[[ $FULL || $SOFTHCA_KERNEL == uml ]] || set -- --quick "$@"

add_dummy a
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" conform a a --wr-api "$@"
done
