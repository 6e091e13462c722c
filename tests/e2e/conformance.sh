# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The conformance program on one device, over the direct path and with real packets.
# quick: irdma qedr mlx4 mlx5
# kernel: any 6.12
# timeout: 600

. tests/lib/guest.sh

# "make test" leaves out the slow cases under emulation, and on mlx5, which has the most.
[[ $FULL || $SOFTHCA_KERNEL == uml && $TYPE != mlx5 ]] || set -- --quick "$@"

add_dummy a
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" conform a a "$@"
done
