# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Servers die and links flap under load.
# quick: irdma
# debug: arbel
# timeout: 300

. tests/lib/guest.sh

has_ended()
{
	! kill -0 "$1" 2>/dev/null
}

# $SERVER is timeout(1), which leads a process group with the server.
kill_server()
{
	kill -KILL -- "-$SERVER"
	wait "$SERVER" || true
}

killed_with_cm()
{
	start_load a b
	kill_server
	wait_for has_ended "$CLIENT"
	grep -aqE 'DISCONNECT EVENT|cq completion failed status 12' /run/load
	rping_between a b
}

has_sent()
{
	(($(packets_sent "$1") > $2))
}

# No one tells this client, so its retries run out.
killed_without_cm()
{
	local writer=(ib_write_bw -F --run_infinitely -s 4096) before

	before=$(packets_sent b)
	serve a "${writer[@]}" -d "${DEV[a]}" -x "${GID[a]}"
	start b stdbuf -oL "${writer[@]}" -d "${DEV[b]}" -x "${GID[b]}" "${ADDR[a]}" &>/run/client
	wait_for has_sent b $((before + 500))
	kill_server
	wait_for grep -q 'Failed status' /run/client
	grep -q 'Failed status 12' /run/client
	stop "$JOB"
	transfer b a
}

# flap END: the other end of the veth loses its carrier meanwhile.
flap()
{
	local link=(ip ${NETNS[$1]:+-n "${NETNS[$1]}"} link set "${NETDEV[$1]}")

	start_load a b
	"${link[@]}" down
	sleep 0.1
	"${link[@]}" up
	load_advances
	stop_load
}

add_pair a "$TYPE" b "$TYPE"
check 'a killed server disconnects, and a new one works' killed_with_cm
check 'a killed server exhausts the retries, and a new one works' killed_without_cm
check "a connection outlives a 100 ms flap of the server's link" flap a
check "a connection outlives a 100 ms flap of the client's link" flap b
