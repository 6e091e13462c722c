# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A subnet of 64 adapters comes up.
# types: none
# quick: no
# kernel: any 6.12
# timeout: 600

. tests/lib/guest.sh

TYPES=(mlx4-ib tavor-ib arbel-ib)
WAIT_SECONDS=120
ends=(e{0..63})

# timed WHAT COMMAND...
timed()
{
	local start=${EPOCHREALTIME/./}

	"${@:2}"
	echo "# $1: $(((${EPOCHREALTIME/./} - start) / 1000)) ms"
}

plug_all()
{
	local end

	for end; do
		plug "$end" "${TYPES[${end#e} % 3]}"
	done
}

bring_up()
{
	start_manager e0
	await_active "${ends[@]}"
}

all_are_found()
{
	equal "$(from e1 ibnetdiscover --ports | awk '$1 == "CA" { print $2, $4 }' | sort -n)" \
		"$(for end in "${ends[@]}"; do echo "${LID[$end]} ${GUID[$end]}"; done | sort -nu)"
	equal "$(from e2 saquery | grep -c 'Channel Adapter')" 64
}

switch_fills_up()
{
	plug_all e{64..95}
	refuses 'Exchange full' rdma link add extra type mlx4-ib netdev "$FABRIC"
	prints 'its switch has no free port' dmesg
}

timed 'adding 64 adapters' plug_all "${ends[@]}"
timed 'from starting OpenSM until all are active' bring_up
check 'discovery and the SA find each, with a LID of its own' all_are_found
check 'checked data moves between the first and the last' transfer e0 e63
[[ -z $FULL ]] || check 'the 97th is refused' switch_fills_up
