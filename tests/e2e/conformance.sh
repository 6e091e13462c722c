# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The conformance program on one device, over the direct path and with real packets.
# types: roce iwarp
# quick: irdma qedr mlx4 mlx5 iwarp
# kernel: any 6.12
# timeout: 600

. tests/lib/guest.sh

# On iWARP, "make test" gives the direct path only the groups in which it matters most.
groups=()
! is_iwarp || [[ $FULL || $# != 0 ]] || groups=(transfer errors iwarp)
# It leaves out the slow cases under emulation, on mlx5, which has the most, and on iWARP.
[[ $FULL || $SOFTHCA_KERNEL == uml && $TYPE != @(mlx5|*-iw|x722) ]] || set -- --quick "$@"

add_dummy a
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" conform a a "$@" "${groups[@]}"
	groups=()
done
