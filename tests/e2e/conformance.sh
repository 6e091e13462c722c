# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The conformance program on one device, over the direct path and with real packets.
# quick: irdma qedr mlx4 mlx5
# kernel: any 6.12
# timeout: 600

. tests/lib/guest.sh

# Emulation is slow, so there "make test" leaves out the largest sizes.
[[ $FULL || $SOFTHCA_KERNEL == uml ]] || set -- --quick "$@"

add_dummy a
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" conform a a "$@"
done
