# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# No UDP socket of this host reaches a QP, from any namespace.
# types: irdma

. tests/lib/guest.sh

# send END ADDRESS [PORT]: as long as a RoCE packet, from an ordinary user's socket.
send()
{
	at "$1" setpriv --reuid 65534 bash -c "printf %32s '' >/dev/udp/$2/${3:-4791}"
}

# is_kept_out END ADDRESS
is_kept_out()
{
	send "$1" "$2" 9
	refuses 'Operation not permitted' send "$1" "$2"
	equal "$(port_file a hw_counters/received_packets)" 0
}

add_netns b ns-b
add_veth a b
add_device a "$TYPE"
wait_for gid_index a "${ADDR6[a]}" >/dev/null
for end in a b; do
	at "$end" ip route add 239.0.0.0/8 dev "${NETDEV[$end]}"
	for address in "${ADDR[a]}" "::ffff:${ADDR[a]}" "${ADDR6[a]}" 239.1.2.3 ff0e::1; do
		check "from the namespace of $end to $address" is_kept_out "$end" "$address"
	done
done
check 'the port is free at an address with no device' send a "${ADDR[b]}"
