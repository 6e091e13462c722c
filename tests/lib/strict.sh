# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the strict modes share. It sources tests/lib/faults.sh.

. tests/lib/faults.sh

# expose END PEER [ARGUMENT...]: the cases of tests/strict, as "conform" runs its own.
expose()
{
	PROGRAM=strict conform "$@"
}

# add_subject END TYPE: a device, with the second address that the cases mistake for its first.
add_subject()
{
	add_dummy "$1" "$2"
	[[ $2 == *-ib ]] || ip address add "${ADDR[$1]%.*}.101/24" dev "${NETDEV[$1]}"
}

# under_strict TEST [ARGUMENT...]: another test passes with strict=on, and nothing is an error.
under_strict()
{
	tap "$1" env STRICT=on bash "tests/e2e/$1.sh" "${@:2}"
	# The next test makes the same netdevs again.
	ip -oneline link show type dummy | awk -F ': ' '{ print "link delete", $2 }' | ip -batch -
}
