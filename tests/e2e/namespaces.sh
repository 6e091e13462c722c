# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Namespaces with the same addresses do not see each other's traffic.
# quick: irdma
# debug: ocrdma
# timeout: 300

. tests/lib/guest.sh

# at_once END PEER END PEER: with different data, and mostly the same QP numbers.
at_once()
{
	local first

	transfer "$1" "$2" --seed 1 &
	first=$!
	transfer "$3" "$4" --seed 2
	wait "$first"
}

# The client dials the server's address, but on a network where no one listens.
cannot_connect()
{
	serve "$1" rping -s -a "${ADDR[$1]}" -C 1
	refuses 'RDMA_CM_EVENT_(REJECTED|UNREACHABLE)' at "$2" rping -c -a "${ADDR[$1]}" -C 1
}

# Two QPs are told of each other out of band, but no network joins them.
cannot_send()
{
	local pingpong=(ibv_rc_pingpong -n 1 -g "${GID[$1]}")

	serve outside "${pingpong[@]}" -d "${DEV[$1]}"
	refuses 'retry counter exceeded' "${pingpong[@]}" -d "${DEV[$2]}" 127.0.0.1
}

for ends in a:b c:d; do
	subnets=0
	add_netns "${ends%:*}" "ns-${ends%:*}"
	add_pair "${ends%:*}" "$TYPE" "${ends#*:}" "$TYPE"
done
equal "${ADDR[a]} ${ADDR[b]}" "${ADDR[c]} ${ADDR[d]}"
check 'two veths carry their own data' at_once a b c d
check 'two direct paths carry their own data' at_once a a c c
check 'rdma_cm does not reach the twin of a peer' cannot_connect d a
check "rdma_cm does not reach the host's twin" cannot_connect c a
check 'a QP does not reach the twin of its peer' cannot_send d a

ip netns del ns-d
check 'a device goes with its namespace' wait_for is_gone "${DEV[d]}"
check 'the device at the other end of its veth goes too' wait_for is_gone "${DEV[c]}"
check 'the twins carry on' crosses a b
