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

# What an InfiniBand adapter sends to itself does not cross its port, whose counters are checked.
if [[ $TYPE == *-ib ]]; then
	add_subnet a "$TYPE" b "$TYPE"
	PEER=b
else
	add_dummy a
	PEER=a
fi
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" conform a "$PEER" --wr-api "$@"
done
