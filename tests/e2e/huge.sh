# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Counters wrap, the largest message arrives, and objects run out at their limit.
# quick: mlx4
# debug: ocrdma
# timeout: 300

. tests/lib/guest.sh

add_dummy a
tap huge conform a a -v "${@:-huge}"
