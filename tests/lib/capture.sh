# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of captures share. It sources tests/lib/guest.sh.

. tests/lib/guest.sh

# total COUNTER END...
total()
{
	local end sum=0

	for end in "${@:2}"; do
		sum=$((sum + $(port_file "$end" "hw_counters/$1")))
	done
	echo "$sum"
}

# converse_briefly END END: with no connection manager, no packet follows the programs' end.
converse_briefly()
{
	exchange "$1" "$2" ibv_rc_pingpong -n 3 -s 3001 -c
}

# goes_directly END END
goes_directly()
{
	local before

	before=$(total direct_bytes "$1")
	converse_briefly "$1" "$2"
	(($(total direct_bytes "$1") > before))
}
