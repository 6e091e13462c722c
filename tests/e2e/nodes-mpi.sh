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
	for node in ${HOSTS//,/ }; do
		prints "^softhca: $node: .* sent ([5-9]|[1-9][0-9]+)\.[0-9] MiB" echo "$output"
	done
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
	check "$mpi" runs_on_three_nodes "$mpi"
done
for mpi; do
	[[ $mpi != debian-* ]] || check "$mpi on mlx4-ib" runs_on_three_nodes "$mpi" --type mlx4-ib
	[[ $mpi != conda-mpich ]] || check "$mpi on irdma" runs_on_three_nodes "$mpi" --type irdma
done
((failures == 0))
