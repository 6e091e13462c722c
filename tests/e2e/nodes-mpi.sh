# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# MPI launches on three nodes with no flag but the host list, and each node's device
# moves the data. The arguments may pick some of the names below.
# types: none
# kernel: host
# quick: no
# packages: mpi

. tests/lib/check.sh
. tests/lib/command.sh

HOSTS=node1,node2,node3

# compile NAME: sets ${launcher[NAME]}.
compile()
{
	local mpi=${1#*-} bin=/usr/bin suffix=''

	if [[ $1 == conda-* ]]; then
		bin=$(scripts/root "$mpi")/bin
	else
		suffix=.$mpi
	fi
	MPICH_CC=gcc OMPI_CC=gcc "$bin/mpicc$suffix" -O1 -Wl,-rpath,"$bin/../lib" -o "$PROJECT/$1" \
		tests/helpers/mpi-check.c
	launcher[$1]=$bin/mpiexec$suffix
}

# runs_on_three_nodes NAME [OPTION...]: each rank sends more than 5 MiB.
runs_on_three_nodes()
{
	local option=-hosts output node

	[[ $1 == *mpich ]] || option=-host
	output=$(softhca run --nodes 3 --timeout 240 "${@:2}" -- \
		"${launcher[$1]}" -n 3 "$option" "$HOSTS" "./$1" 2>&1 </dev/null) || { echo "$output" && return 1; }
	prints '^3 ranks agree$' echo "$output"
	refuses '' grep 'drops the IPv4 datagrams' <<<"$output"
	for node in ${HOSTS//,/ }; do
		prints "^softhca: $node: .* sent ([5-9]|[1-9][0-9]+)\.[0-9] MiB" echo "$output"
	done
}

# with_old_ucx NAME: on RoCE the user has to set what the card needs, and is told so.
with_old_ucx()
{
	prints 'set UCX_UD_VERBS_ETH_DGID_CHECK=n' \
		softhca run --type mlx4 --nodes 1 -- "${launcher[$1]}" --version </dev/null
	UCX_UD_VERBS_ETH_DGID_CHECK=n runs_on_three_nodes "$1" --type mlx4
}

# over_libfabric NAME: Open MPI takes nothing but an rdm endpoint.
over_libfabric()
{
	OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi OMPI_MCA_mtl_ofi_provider_include=verbs runs_on_three_nodes "$1"
}

declare -A launcher
(($#)) || set -- {debian,conda}-{mpich,openmpi}
PROJECT=$SOFTHCA_OUT/project
make_project
for mpi; do
	compile "$mpi"
done
scripts/build 6.12
take_turn
for mpi; do
	check "$mpi, by default" runs_on_three_nodes "$mpi"
	if [[ $mpi == debian-* ]]; then
		check "$mpi, under --strict but for its UCX's bug" \
			runs_on_three_nodes "$mpi" --strict --ignore receive-buffer-changed
		check "$mpi on mlx4-ib" runs_on_three_nodes "$mpi" --type mlx4-ib
		check "$mpi on mlx4, with the setting for its UCX" with_old_ucx "$mpi"
	else
		check "$mpi, under --strict" runs_on_three_nodes "$mpi" --strict
		check "$mpi on mlx4" runs_on_three_nodes "$mpi" --type mlx4
	fi
	[[ $mpi != debian-openmpi ]] || check "$mpi over libfabric's rdm" over_libfabric "$mpi"
	[[ $mpi != conda-mpich ]] || check "$mpi on irdma" runs_on_three_nodes "$mpi" --type irdma
done
((failures == 0))
