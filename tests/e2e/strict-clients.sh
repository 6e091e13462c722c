# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Real programs and kernel consumers pass under strict=on, and nothing that they do is an error.
# The arguments may pick some of rping, nvme, nfs and middleware.
# types: mlx4 irdma
# kernel: 6.12
# quick: no
# debug: no, strict-conformance.sh covers the same code there
# packages: middleware
# timeout: 1200

. tests/lib/strict.sh

(($#)) || set -- rping nvme nfs middleware
for client; do
	if [[ $client == rping ]]; then
		add_pair a "$TYPE" b "$TYPE"
		set_parameter strict on
		check 'rping on one device' rping_between a a
		check 'rping across a veth' rping_between a b
		check 'no finding of rping is an error' no_error_findings
		remove_ends a b
	else
		under_strict "$client"
	fi
done
