# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# softhca capture writes each packet of every link once. tests/helpers/check-pcapng has tshark
# read the files. "make test-full", or the argument "all", adds other hosts, losses and limits.
# types: mlx4
# timeout: 200
# after: tests/helpers/check-pcapng

. tests/lib/capture.sh

PATH=$PWD/scripts:$PATH

# begin NAME [OPTION...]
begin()
{
	file=$SOFTHCA_OUT/$1.pcapng log=/run/$1.log
	softhca capture "$file" "${@:2}" 2>"$log" &
	capture=$!
	wait_for holds "$log" 'capturing to'
}

# end: sets $captured and $lost, and keeps them for the check outside.
end()
{
	kill "$capture" 2>/dev/null || true
	wait "$capture"
	cat "$log"
	[[ $(<"$log") =~ ([0-9]+)\ packets\ captured,\ ([0-9]+)\ lost ]]
	captured=${BASH_REMATCH[1]} lost=${BASH_REMATCH[2]}
	echo "$captured $lost" >"$file.counts"
}

# expect FILTER COUNT: tshark is to find so many packets of $file by that filter; + is some.
expect()
{
	printf '%s\t%s\n' "$2" "$1" >>"$file.expected"
}

both_links()
{
	local before

	begin both
	before=$(total sent_packets a)
	converse_briefly a a
	converse_briefly x y
	from x smpquery nodedesc "${LID[y]}"
	from x smpquery -D nodeinfo 0,1
	end
	equal "$lost $(total direct_bytes a x y) $(stat -c %a "$file")" '0 0 600'
	expect "frame.interface_name == \"${DEV[a]}\" && ip && infiniband.bth" $(($(total sent_packets a) - before))
	# Each end sends three messages, and each of those has a last packet.
	expect "infiniband.lrh.slid == ${LID[x]} && infiniband.bth.opcode == 2" 3
	expect "infiniband.lrh.slid == ${LID[y]} && infiniband.bth.opcode == 2" 3
	expect "frame.interface_name == \"${DEV[y]}\" && infiniband.nodedescription.nodestring contains \"softhca\"" +
	expect 'frame.interface_name == "switch" && infiniband.nodeinfo.nodetype == 2' +
	goes_directly a a
}

refuses_bad_use()
{
	refuses 'to which file' softhca capture
	refuses "takes no 'b'" softhca capture a b
	refuses 'whole number of MiB' softhca capture --limit 1G /run/file
	refuses "cannot write to '/no/file'" softhca capture /no/file
	refuses 'cannot write all' softhca capture /dev/full
	refuses 'needs root' setpriv --reuid 65534 softhca capture /dev/null
	refuses 'Permission denied' setpriv --reuid 65534 cat /dev/softhca_capture
	refuses 'not permitted' setpriv --bounding-set -sys_admin cat /dev/softhca_capture
	refuses 'Invalid argument' bash -c 'echo much >/dev/softhca_capture'
}

between_namespaces()
{
	local before

	begin veth
	before=$(total sent_packets near)
	converse_briefly near far
	end
	expect "ip.src == ${ADDR[near]}" $(($(total sent_packets near) - before))
	expect "ip.src == ${ADDR[far]} && infiniband.bth.opcode == 2" 3
}

from_another_driver()
{
	begin rxe
	converse_briefly other ours
	end
	expect "ip.src == ${ADDR[other]} && infiniband.bth.opcode == 2 && frame.packet_flags_direction == 1" 3
	expect "ip.src == ${ADDR[ours]} && infiniband.bth.opcode == 2 && frame.packet_flags_direction == 2" 3
}

across_a_trunk()
{
	begin trunk
	converse_briefly x z
	end
	expect "infiniband.lrh.slid == ${LID[z]} && infiniband.bth.opcode == 2" 3
}

stops_at_its_limit()
{
	begin limit --limit 1
	exchange a a ibv_rc_pingpong -n 2 -s 1000000
	wait_for holds "$log" 'packets captured'
	end
	holds "$log" 'limit of 1 MiB'
	(($(stat -c %s "$file") <= 1 << 20 && $(stat -c %s "$file") > 1000000))
	goes_directly a a
}

# The reader of the pipe starts only when more has been sent than the kernel keeps.
counts_its_losses()
{
	local before pipe

	mkfifo /run/pipe
	exec {pipe}<>/run/pipe
	file=$SOFTHCA_OUT/losses.pcapng log=/run/losses.log
	softhca capture - >/run/pipe 2>"$log" {pipe}>&- &
	capture=$!
	wait_for holds "$log" 'capturing to'
	before=$(total sent_packets a)
	exchange a a ibv_rc_pingpong -n 20 -s 1000000 -m 4096
	cat /run/pipe >"$file" {pipe}>&- &
	wait_for is_longer "$file" 30000000
	converse_briefly a a
	end
	exec {pipe}>&-
	wait
	((lost > 0))
	equal $((captured + lost)) $(($(total sent_packets a) - before))
	expect 'frame.drop_count > 0' +
}

is_longer()
{
	(($(stat -c %s "$1") > $2))
}

# timeout signals the whole process group.
ends_on_a_signal()
{
	file=$SOFTHCA_OUT/signal.pcapng log=/run/signal.log
	start_load a a
	timeout --preserve-status -s INT 2 softhca capture "$file" 2>"$log" &
	capture=$!
	wait_for holds "$log" 'packets captured'
	end
	stop_load
	expect 'infiniband.bth.opcode == 12' +
}

add_dummy a
add_subnet x "$TYPE-ib" y "$TYPE-ib"
check 'RoCE and InfiniBand in one file' both_links
[[ $FULL || ${1-} == all ]] || exit 0

check 'bad use is refused' refuses_bad_use
check 'a capture stops at its limit' stops_at_its_limit
check 'a slow reader loses packets, which are counted' counts_its_losses
check 'SIGINT ends a capture under traffic' ends_on_a_signal
add_pair near "$TYPE" far "$TYPE"
check 'between namespaces' between_namespaces
add_pair other rxe ours "$TYPE"
check 'to and from another driver' from_another_driver

ip link add cable up type veth peer name cable-far
ip link set cable-far up
kill_manager
remove_ends x y
NETDEV[x]=cable NETDEV[z]=cable-far
plug x "$TYPE-ib"
plug z "$TYPE-ib"
allow_trunks x
allow_trunks z
start_manager x
await_active x z
check 'across a trunk between two switches of this machine' across_a_trunk
