# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Real programs and kernel consumers pass under strict=on, and nothing that they do is an error.
# The arguments may pick some of rping, nvme, nfs, libfabric, ucx and mpi.
# types: mlx5 mlx4 irdma
# kernel: 6.12
# quick: no
# debug: no, strict-conformance.sh covers the same code there
# packages: middleware
# timeout: 1200

. tests/lib/strict.sh

# UCX 1.13 posts each receive some bytes into the next one's descriptor.
with_old_ucx()
{
	EXCUSED=receive-buffer-changed under_strict "$@"
}

(($#)) || set -- rping nvme nfs libfabric ucx mpi
for client; do
	case $client in
	rping)
		add_pair a "$TYPE" b "$TYPE"
		set_parameter strict on
		check 'rping on one device' rping_between a a
		check 'rping across a veth' rping_between a b
		check 'no finding of rping is an error' no_error_findings
		remove_ends a b ;;
	libfabric)
		under_strict middleware libfabric ;;
	ucx)
		with_old_ucx middleware ucx
		[[ $TYPE != mlx5 ]] || with_old_ucx ucx ;;
	mpi)
		with_old_ucx middleware mpi ;;
	*)
		under_strict "$client" ;;
	esac
done
