# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034 # shared with those who source this
# A capture of all devices in the file $pcap, of at most $pcap_limit MiB. The kernel makes
# the pcapng, and its device is open as descriptor 8.

CAPTURE_DEVICE=/dev/softhca_capture
PCAP_LIMIT=1024
# No block is longer than this.
PCAP_BLOCK_BYTES=8400

# set_pcap_limit OPTION VALUE
set_pcap_limit()
{
	[[ $2 =~ ^0*([1-9][0-9]{0,6})$ ]] || die "$1 takes a whole number of MiB, not '$2'"
	pcap_limit=${BASH_REMATCH[1]}
}

# create_pcap: set $pcap_fd.
create_pcap()
{
	{ exec {pcap_fd}>"$pcap"; } 2>/dev/null || die "cannot write to '$pcap'"
}

need_capture_device()
{
	[[ -c $CAPTURE_DEVICE ]] || die "there is no $CAPTURE_DEVICE; is softhca loaded?"
}

# start_capture: to the standard output. No signal stops the copy before the capture's end.
start_capture()
{
	need_capture_device
	exec 8<>"$CAPTURE_DEVICE" || die 'cannot start a capture'
	echo $((pcap_limit << 20)) >&8
	(trap '' HUP INT QUIT TERM && exec setpriv --pdeathsig KILL cat <&8) &
	copier=$!
}

end_capture()
{
	echo 0 >&8
}

# finish_capture: wait until it has ended and is written, and say what it holds.
finish_capture()
{
	local key value status=0
	local -A info

	# A signal with a trap ends a wait early.
	while kill -0 "$copier" 2>/dev/null; do
		wait "$copier" || true
	done
	wait "$copier" || status=$?
	while read -r key value; do
		info[${key%:}]=$value
	done <"/proc/$$/fdinfo/8"
	exec 8>&-
	if ((status)); then
		say "cannot write all of $pcap"
		return 1
	fi
	((!info[full])) || say "the capture ended at its limit of $pcap_limit MiB"
	say "$pcap: ${info[packets]} packets captured, ${info[lost]} lost"
}

# copy_whole_blocks FILE: a guest that is ended may leave a part of one. A block starts with
# its type and its length, and ends with that length again.
copy_whole_blocks()
{
	local size start words end length

	size=$(stat -Lc %s "$1")
	start=$((size > 2 * PCAP_BLOCK_BYTES ? (size - 2 * PCAP_BLOCK_BYTES) / 4 * 4 : 0))
	read -rd '' -a words < <(od -An -v -t u4 -j "$start" -N $((size / 4 * 4 - start)) "$1") || true
	for ((end = ${#words[@]}; end > 0; end--)); do
		length=$((words[end - 1] / 4))
		((length < 3 || length > end || words[end - length + 1] != length * 4)) || break
	done
	head -c $((start + end * 4)) "$1"
}
