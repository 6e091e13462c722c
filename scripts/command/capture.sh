# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034 # shared with scripts/softhca and the libraries
# softhca capture

# shellcheck source=scripts/command/lib-state.sh
. "$TOP/scripts/command/lib-state.sh"
# shellcheck source=scripts/command/lib-pcap.sh
. "$TOP/scripts/command/lib-pcap.sh"

pcap_limit=$PCAP_LIMIT

usage_capture()
{
	cat <<EOF
usage: softhca capture [--limit N] FILE

Writes the packets of every device, on every node and on both kinds of link, to FILE
for Wireshark, until Ctrl-C or SIGTERM. "-" is the standard output.

  --limit N   end the file at N MiB (default $PCAP_LIMIT)
EOF
}

set_option()
{
	set_pcap_limit "--$1" "$2"
}

# interrupt: a reader of the output may never take the rest, so a later signal gives up.
# "timeout" sends two at once.
interrupt()
{
	((SECONDS < ${interrupted:=$SECONDS} + 2)) || kill -KILL "$copier" 2>/dev/null || true
	[[ ! -e /dev/fd/8 ]] || end_capture
}

softhca_capture()
{
	local interrupted=''

	parse_around_operand limit "$@"
	pcap=$operand
	[[ $pcap ]] || die "to which file? See 'softhca capture --help'"
	need_root capturing
	need_capture_device
	# It holds the data of every user.
	umask 077
	if [[ $pcap == - ]]; then
		[[ ! -t 1 ]] || die 'a capture is binary; give a file, or a pipe'
		pcap='the standard output' pcap_fd=1
	else
		create_pcap
	fi
	start_capture >&"$pcap_fd"
	trap interrupt HUP INT TERM
	say "capturing to $pcap"
	finish_capture
}
