# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The conformance program passes under strict=on. No finding is an error, once the cases are
# left out that misuse verbs on purpose, to see what the adapter then does.
# types: roce iwarp
# quick: no
# kernel: 6.12
# debug: mlx4
# timeout: 900

STRICT=on
. tests/lib/strict.sh

LEFT_OUT='cq/overflow|state/nothing_is_sent_before_rts|region/deregister_(write_source|read_target)'
LEFT_OUT+='|driver/responder_depth_of_zero|mlx4/early_send_waits.*|field/multicast_send_then_.*|huge/.*'
# Only push.sh asks for these.
LEFT_OUT+='|push/.*'

add_dummy a
mapfile -t lawful < <(conformance --list | grep -vxE "$LEFT_OUT")
for direct in 1 0; do
	set_parameter direct "$direct"
	tap "direct=$direct" conform a a --quick "$@" "${lawful[@]}"
done
