# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The vendor-neutral tests of rdma-core's own suite and, on mlx5, those of that provider; or the
# tests that match the arguments.
# quick: mlx4
# debug: mlx4
# timeout: 600

. tests/lib/guest.sh

# Debian ships the suite as documentation, mostly compressed.
unpack_suite()
{
	mkdir /run/tests
	find /usr/share/doc/rdma-core/tests -type f -regextype egrep \
		! -regex '.*/test_(efa|cuda|mlx5_cuda).*' -exec cp -t /run/tests {} +
	gunzip /run/tests/*.gz
}

add_dummy a
unpack_suite
[[ ! -e /proc/sys/vm/nr_hugepages ]] || echo 16 >/proc/sys/vm/nr_hugepages
tap pyverbs tests/pyverbs/run /run/tests "$TYPE" "${DEV[a]}" "${GID[a]}" "$@"
