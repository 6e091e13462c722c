# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# UCX, libfabric and Open MPI, told which transport to use. On InfiniBand and on mlx5 they are
# otherwise untuned. The arguments may pick some of ucx, libfabric and mpi.
# Not on UML: with one CPU, rxm can see a disconnection before the last message, and drop it.
# types: roce mlx4-ib mlx5-ib iwarp
# kernel: 6.12
# quick: no
# debug: mlx4
# packages: middleware
# timeout: 900

. tests/lib/guest.sh

MIB=1048576

# What the manual says that each type needs.
declare -A SETTINGS=([qedr]=UCX_RC_VERBS_TX_MIN_SGE=3
	[ocrdma]=FI_UNIVERSE_SIZE=16 [tavor]=FI_UNIVERSE_SIZE=16 [arbel]=FI_UNIVERSE_SIZE=16)

# moves COUNT bytes|packets COMMAND...: it succeeds, and the device receives that many.
moves()
{
	local before moved

	before=$(port_file a "hw_counters/received_$2")
	"${@:3}"
	moved=$(($(port_file a "hw_counters/received_$2") - before))
	((moved >= $1)) || fail "the device received $moved $2, expected $1"
}

# uct TRANSPORT TEST SIZE [OPTION...]: one of UCX's transports by itself.
uct()
{
	local least=($((20 * $3)) bytes)
	local test=(ucx_perftest -n 20 -w 2 -d "${DEV[a]}:1" -x "$1" -t "$2" -s "${@:3}")

	# An atomic has no payload.
	[[ $2 != fadd ]] || least=(20 packets)
	moves "${least[@]}" converse a "${test[@]}" -- a "${test[@]}" "${ADDR[a]}"
}

# ucp TRANSPORTS TEST SIZE: UCX's protocols over those transports.
ucp()
{
	export UCX_TLS=$1
	moves $((20 * $3)) bytes converse a ucx_perftest -- a ucx_perftest "${ADDR[a]}" \
		-n 20 -w 2 -t "$2" -s "$3"
}

# fabric PROVIDER ENDPOINT SIZE
fabric()
{
	local pingpong=(fi_pingpong -p "$1" -e "$2" -S "$3" -I 10 -c)

	moves $((20 * $3)) bytes converse a "${pingpong[@]}" -- a "${pingpong[@]}" "${ADDR[a]}"
}

# mpi OPTION...: each rank sends more than 5 MiB.
mpi()
{
	moves $((10 * MIB)) bytes prints '^2 ranks agree$' timeout -k 5 "$RUN_SECONDS" \
		mpirun --allow-run-as-root --oversubscribe -np 2 "$@" /run/mpi-check
}

test_ucx()
{
	check_with srq 'UCX rc_verbs, active messages' uct rc_verbs am_lat 8
	check_with srq 'UCX rc_verbs, put' uct rc_verbs put_bw 65536 -D zcopy
	check_with srq 'UCX rc_verbs, get' uct rc_verbs get 65536 -D zcopy
	if [[ $TYPE == qedr ]]; then
		skip 'UCX rc_verbs, fetch and add' 'UCX takes IBV_ATOMIC_GLOB for no atomics'
	else
		check_with atomics 'UCX rc_verbs, fetch and add' uct rc_verbs fadd 8
	fi
	check_with inline-ud 'UCX ud_verbs, active messages' uct ud_verbs am_lat 8
	check_with "$RC_NEEDS" 'UCX tag matching over rc_verbs' ucp rc_verbs,ud_verbs tag_bw "$MIB"
	check_with inline-ud 'UCX tag matching over ud_verbs' ucp ud_verbs tag_bw 65536
}

test_libfabric()
{
	check 'libfabric msg' fabric verbs msg "$MIB"
	check_with ud 'libfabric dgram' fabric verbs dgram 1024
	check 'libfabric rdm, eager' fabric 'verbs;ofi_rxm' rdm 1024
	check 'libfabric rdm, rendezvous' fabric 'verbs;ofi_rxm' rdm "$MIB"
}

test_mpi()
{
	local ucx=(--mca pml ucx -x)

	mpicc -O1 -Wall -Wextra -Werror -o /run/mpi-check tests/helpers/mpi-check.c
	check_with "$RC_NEEDS" 'Open MPI over UCX rc_verbs' mpi "${ucx[@]}" UCX_TLS=rc_verbs,ud_verbs,self
	check_with inline-ud 'Open MPI over UCX ud_verbs' mpi "${ucx[@]}" UCX_TLS=ud_verbs,self
	[[ $TYPE != mlx5* ]] || check 'Open MPI over UCX rc_mlx5' mpi "${ucx[@]}" UCX_TLS=rc_x,self
	[[ $TYPE != mlx5* ]] || check 'Open MPI over UCX dc_mlx5' mpi "${ucx[@]}" UCX_TLS=dc_x,self
	check 'Open MPI over libfabric' mpi --mca pml cm --mca mtl ofi \
		--mca mtl_ofi_provider_include verbs
}

# UCX's protocols set up each RC connection over UD.
RC_NEEDS=srq
offers inline-ud || RC_NEEDS=inline-ud
[[ $TYPE == @(*-ib|mlx5) ]] || export UCX_UD_VERBS_ETH_DGID_CHECK=n
[[ -z ${SETTINGS[$TYPE]-} ]] || export "${SETTINGS[$TYPE]?}"

add_dummy a
# UCX has no transport for iWARP.
! is_iwarp || (($#)) || set -- libfabric
(($#)) || set -- ucx libfabric mpi
for part; do
	"test_$part"
done
