# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Whatever a process does to its rings and doorbells, it harms no other and leaves nothing behind.
# quick: irdma
# quick-debug: tavor
# kernel: any 6.12
# debug: irdma tavor
# timeout: 240

. tests/lib/faults.sh

[[ $FULL || $SOFTHCA_KERNEL == uml ]] || set -- --quick "$@"

add_dummy a
resources=$(rdma resource show)
tap default withstand a a "$@" misuse doorbell unprivileged
if [[ $FULL && $SOFTHCA_KERNEL != uml && $TYPE =~ irdma|qedr|mlx[45] ]]; then
	set_parameter doorbell poll
	tap doorbell=poll withstand a a "$@" misuse doorbell
fi
check 'no object is left' wait_for has_resources "$resources"
