# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The conformance program, and packets across a veth, on the oldest kernel and on arm64.
# quick: no
# kernel: 6.1 arm64
# debug: no, it is about other kernels
# timeout: 900

. tests/lib/guest.sh

add_dummy self
tap conformance conform self self --quick "$@"
add_pair a "$TYPE" b "$TYPE"
check 'transfers across a veth' crosses a b
check 'rdma_cm across a veth' rping_between a b
