# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checked data crosses veths between every two types, and between each and rxe.
# "make test" pairs each type only with the next, and with rxe.
# types: none
# kernel: 6.12
# timeout: 600

. tests/lib/guest.sh

# add_switched END: a device of that type, on a veth to the bridge.
add_switched()
{
	# rxe works only in the initial namespace.
	[[ $1 == rxe ]] || add_netns "$1" "ns-$1"
	ip -n switch link add "to-$1" mtu 9000 master br0 up type veth \
		peer name "v$1" netns "${NETNS[$1]-1}"
	configure "$1" "v$1" 1 $((++hosts))
	add_device "$1" "$1"
}

add_netns switch switch
ip -n switch link add br0 up type bridge
mapfile -t types < <(roce_types && echo rxe)
hosts=0
for type in "${types[@]}"; do
	add_switched "$type"
done

for ((i = 0; i < ${#types[@]}; i++)); do
	one=${types[i]}
	for other in "${types[@]:i + 1}"; do
		[[ $FULL || $other == @(rxe|${types[i + 1]}) ]] || continue
		introduce "$one" "$other"
		check "$one and $other, in both roles" crosses "$one" "$other"
		[[ $FULL || $other == rxe ]] || continue
		check "rdma_cm from $one to $other" rping_between "$other" "$one"
		check "rdma_cm from $other to $one" rping_between "$one" "$other"
	done
done

# Only this shows that another implementation agrees with our ICRC over IPv6.
for end in "${types[0]}" rxe; do
	use_address "$end" "${ADDR6[$end]}"
done
check "${types[0]} and rxe, over IPv6" crosses "${types[0]}" rxe
