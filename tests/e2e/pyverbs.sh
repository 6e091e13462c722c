# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The vendor-neutral tests of rdma-core's own suite, or those that match the arguments.
# quick: irdma mlx4
# debug: mlx4
# timeout: 600

. tests/lib/guest.sh

# A test skips when a verb is refused, so a lost feature shows only in this count.
declare -A PASSES=([irdma]=60 [ocrdma]=53 [qedr]=44 [tavor]=67 [arbel]=64 [mlx4]=83 [rxe]=87)

# Debian ships the suite as documentation, mostly compressed.
unpack_suite()
{
	mkdir /run/tests
	find /usr/share/doc/rdma-core/tests -type f -regextype egrep \
		! -regex '.*/test_(mlx5|efa|cuda).*' -exec cp -t /run/tests {} +
	gunzip /run/tests/*.gz
}

run_suite()
{
	tests/pyverbs/run /run/tests "$TYPE" "${DEV[a]}" "${GID[a]}" "$@" | tee /run/results
}

add_dummy a
unpack_suite
[[ ! -e /proc/sys/vm/nr_hugepages ]] || echo 16 >/proc/sys/vm/nr_hugepages
tap pyverbs run_suite "$@"
(($#)) || check "at least ${PASSES[$TYPE]} pass" \
	test "$(grep -c '^ok [^#]*$' /run/results)" -ge "${PASSES[$TYPE]}"
