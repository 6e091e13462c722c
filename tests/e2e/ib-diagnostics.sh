# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# OpenSM brings up an adapter of each type, and infiniband-diags describe the subnet.
# types: none
# kernel: any 6.12
# timeout: 300

. tests/lib/guest.sh

declare -A PORT=([a]=1 [b]=2 [c]=3 [d]=4)
declare -A PART=([mlx4-ib]=0x1007 [tavor-ib]=0x5a44 [arbel-ib]=0x6282)
declare -A RATE=([mlx4-ib]=40 [tavor-ib]=10 [arbel-ib]=20)
declare -A SPEED=([mlx4-ib]=QDR [tavor-ib]=SDR [arbel-ib]=DDR)
declare -A LANE=([mlx4-ib]=10.0 [tavor-ib]=2.5 [arbel-ib]=5.0)

each()
{
	local end

	for end in a b c d; do
		"$1" "$end"
	done
}

waits_in_init()
{
	equal "$(port_file "$1" state), $(port_file "$1" lid)" '2: INIT, 0x0'
}

in_ibstat()
{
	equal "$(ibstat "${DEV[$1]}" 1 | sed -nE 's/^(State|Rate|.* lid|Port GUID|Link layer): //p' |
		xargs)" "Active ${RATE[${KIND[$1]}]} ${LID[$1]} ${LID[a]} ${GUID[$1]} InfiniBand"
}

in_ibnetdiscover()
{
	prints "^CA +${LID[$1]} +1 ${GUID[$1]} 4x ${SPEED[${KIND[$1]}]} - SW +$switch +${PORT[$1]} " \
		from b ibnetdiscover --ports
}

in_iblinkinfo()
{
	prints " ${PORT[$1]}\[.*4X +${LANE[${KIND[$1]}]} Gbps Active/ +LinkUp.* ${GUID[$1]} +${LID[$1]} " \
		from c iblinkinfo --line
}

in_smpquery()
{
	equal "$(from b smpquery nodeinfo "${LID[$1]}" | field DevId)" "${PART[${KIND[$1]}]}"
	equal "$(from a smpquery -D nodeinfo "0,1,${PORT[$1]}" | field PortGuid)" "${GUID[$1]}"
	equal "$(from c smpquery -c portinfo "$switch" "0,${PORT[$1]}" 1 | field Lid)" "${LID[$1]}"
}

# A path has the lesser MTU and rate of its ends. 0x84 is 2048 bytes, and 0x83 10 Gb/s.
in_saquery()
{
	equal "$(from c saquery "${LID[$1]}" | field port_guid)" "${GUID[$1]}"
	from b saquery --src-to-dst "${LID[b]}:${LID[$1]}" >/run/path
	equal "$(field dlid </run/path) $(field mtu </run/path) $(field rate </run/path)" \
		"${LID[$1]} 0x84 0x83"
}

in_ibroute()
{
	prints "^$(printf '0x%04x %03d' "${LID[$1]}" "${PORT[$1]}") .*${GUID[$1]}" \
		from b ibroute "$switch"
}

traces()
{
	prints "^\[3\] -> ca port \{${GUID[c]}\}\[1\] lid ${LID[c]}-" \
		from a ibtracert "${LID[b]}" "${LID[c]}"
}

pongs()
{
	start c ibping -C "${DEV[c]}" -P 1 --Server
	wait_for prints '1 received' from b ibping -c 1 -t 200 "${LID[c]}"
}

words()
{
	from b perfquery -x "${LID[a]}" 1 | field PortXmitData
	from b perfquery -x "$switch" "${PORT[a]}" | field PortRcvData
	from b perfquery "$switch" "${PORT[d]}" | field PortXmitData
	port_file d counters/port_rcv_data
}

# 4 MiB each way is 2^20 words. Headers and acknowledgements add a few per cent.
counters_follow_traffic()
{
	local before after i

	mapfile -t before < <(words)
	exchange a d ibv_rc_pingpong -n 64 -s 65536
	mapfile -t after < <(words)
	for i in 0 1 2 3; do
		echo "counter $i: ${before[i]} to ${after[i]}"
		((after[i] - before[i] > 1048576 && after[i] - before[i] < 1150000))
	done
}

counters_reset()
{
	from b perfquery --Reset_only "${LID[d]}" 1
	(($(from b perfquery "${LID[d]}" 1 | field PortRcvData) < 1000))
}

renames()
{
	printf 'a new name' >"/sys/class/infiniband/${DEV[c]}/node_desc"
	wait_for prints 'a new name' from b saquery "${LID[c]}"
}

disables()
{
	from b ibportstate "$switch" "${PORT[c]}" disable
	port_is c DOWN
	wait_for is_forgotten c
	from b ibportstate "$switch" "${PORT[c]}" enable
	await_active c
}

is_misrouted()
{
	prints "^$(printf 0x%04x "${LID[d]}") 003" from a ibroute "$switch"
}

follows_the_table()
{
	local before

	before=$(port_file c counters/port_rcv_errors)
	refuses 'transport retry counter exceeded' exchange a d ibv_rc_pingpong -n 1 -e
	(($(port_file c counters/port_rcv_errors) > before))
}

plug a mlx4-ib
plug b tavor-ib
plug c arbel-ib
plug d mlx4-ib
check 'ports wait in INIT' each waits_in_init
start_manager a
await_active a b c d
switch=$(from a smpquery -D portinfo 0,1 0 | field Lid)

for tool in ibstat ibnetdiscover iblinkinfo smpquery saquery ibroute; do
	check "$tool" each "in_$tool"
done
check 'ibtracert' traces
check 'ibping' pongs
for direct in 0 1; do
	set_parameter direct "$direct"
	check "perfquery follows traffic, direct=$direct" counters_follow_traffic
done
check 'perfquery resets' counters_reset
check 'OpenSM logs no error' prints 'SUBNET UP' awk '/ ERR / { bad = 1 } 1; END { exit bad }' \
	/run/opensm/a/log
check 'a trap tells OpenSM of a new description' renames
check 'ibportstate disables and enables a port' disables

# Have OpenSM load a table that sends what is meant for d to c.
from a ibroute "$switch" | sed "/${GUID[d]}/s/ 004 / 003 /" >/run/tables
stop "$MANAGER"
start_manager a --routing_engine file --lfts_file /run/tables
wait_for is_misrouted >/dev/null
check 'the forwarding table decides, on the direct path too' follows_the_table
