# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# perftest's programs run to their end.
# types: roce iwarp
# quick: irdma
# kernel: any 6.12
# debug: arbel
# timeout: 300

. tests/lib/tools.sh

add_dummy a
check_perftest a a
