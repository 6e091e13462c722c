# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A guest with no snapshot cached starts every time, on a busy machine.
# The argument is how often; the default is 50.
# types: none
# kernel: host
# quick: no

. tests/lib/check.sh
. tests/lib/cache.sh

# Every CPU is kept busy, but only while it is this guest's turn.
# shellcheck disable=SC2016 # for the shell that holds the lock
UNDER_LOAD='trap "kill \$(jobs -p)" EXIT
for ((n = $(nproc); n > 0; n--)); do
	timeout 600 sh -c "while :; do :; done" &
done
"$@"'

starts_cold()
{
	local output

	rm -rf "$OWN_CACHE"/{snapshot,initramfs}
	output=$(SOFTHCA_CACHE=$OWN_CACHE flock "$SHARED_CACHE/guest.lock" \
		bash -c "$UNDER_LOAD" load scripts/guest --no-build -- sh -c \
		'ip link add d0 type dummy && rdma link add mlx4_0 type mlx4 netdev d0 && ibv_devices' \
		2>&1) || { echo "$output" && return 1; }
	prints mlx4_0 echo "$output"
	# A second boot would mean that the first snapshot was bad.
	equal "$(grep -c 'booting Linux' <<<"$output")" 1
}

make_own_cache
for ((n = 1; n <= ${1:-50}; n++)); do
	check "cold start $n" starts_cold
done
rm -rf "$OWN_CACHE"
((failures == 0))
