# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An ordinary user unpacks the archive anywhere, and the command works from there.
# types: none
# kernel: host
# quick: no

. tests/lib/check.sh
. tests/lib/command.sh

NOBODY=65534

# The clone may be in a directory that only its owner can enter.
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
tar -xf "$(scripts/dist)" -C "$home"
mv "$home"/softhca-* "$home/moved here"
PROJECT=$home/project
SOFTHCA=(env -u SOFTHCA_CACHE -u XDG_CACHE_HOME HOME="$home" SHELL=/bin/bash "$home/moved here/bin/softhca")
if ((EUID == 0)); then
	OWNER=$NOBODY
	chown "$OWNER" "$home"
	SOFTHCA=(setpriv --reuid "$OWNER" --regid "$OWNER" --clear-groups "${SOFTHCA[@]}")
fi

# Debian 12's MPICH needs an SRQ, which irdma lacks.
runs_mpi_on_irdma()
{
	local output n

	output=$(PATH=$mpich/bin:$PATH softhca run --type irdma --nodes 3 --timeout 240 -- \
		mpiexec -n 3 -hosts node1,node2,node3 ./ring 2>&1 </dev/null) || { echo "$output" && return 1; }
	for n in 1 2 3; do
		prints "^rank $((n - 1)) on node$n: every byte" echo "$output"
		prints "^softhca: node$n: irdma[0-9]: sent 4\.[0-9] MiB" echo "$output"
	done
}

make_project
mpich=$(SOFTHCA_CACHE=$home/conda scripts/root mpich)
MPICH_CC=gcc "$mpich/bin/mpicc" -O2 -Wl,-rpath,"$mpich/lib" -o "$PROJECT/ring" examples/mpi/ring.c
take_turn
check 'doctor' doctor_is_content
check 'run behaves like running here' behaves_like_running_here
check 'run with nodes, on, fault and status' nodes_talk
check 'MPI on three irdma nodes' runs_mpi_on_irdma
check 'shell with InfiniBand nodes' gives_prompt
check 'nothing was fetched or built' equal "$(ls "$home/.cache/softhca")" snapshot
check 'up needs root' refuses 'up needs root' softhca up
((failures == 0))
