# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A peer on a plain TCP socket judges every byte that an iWARP device sends, and then misbehaves.
# Not on siw, whose kernel some of these frames crash.
# types: iwarp
# quick: irdma-iw
# debug: qedr-iw
# timeout: 240

. tests/lib/faults.sh

# This leaves out the case that waits for the device's timers.
[[ $FULL || $# != 0 ]] || set -- --quick

add_dummy a
PROGRAM=mock-peer tap 'on one host' conform a a "$@"
PROGRAM=mock-peer check 'rdma link del, with peers stuck at each stage' \
	removes peers_hold_nothing a a "rdma link del ${DEV[a]}"
