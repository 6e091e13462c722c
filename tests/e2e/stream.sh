# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Under doorbell=auto, a stream's doorbells move from trapping to polling and back.
# Only a quick stream moves, so it needs a quiet machine.
# types: irdma qedr mlx4 mlx5
# quick: no
# kernel: 6.12 6.1
# debug: no, no stream is quick enough there
# timeout: 200

. tests/lib/faults.sh

add_dummy a
tap auto withstand a a 'stream/*'
fault a strict on
tap strict=on withstand a a unmoved/stream
fault a strict default
set_parameter doorbell trap
tap doorbell=trap withstand a a unmoved/stream
