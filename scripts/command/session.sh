# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # run.sh writes out the settings
# The guest's half of "softhca run": set up, run the user's command, and report.

BASH_ARGV0=softhca
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
# shellcheck source=scripts/lib-base.sh
. "$TOP/scripts/lib-base.sh"
# shellcheck source=scripts/command/lib-setup.sh
. "$TOP/scripts/command/lib-setup.sh"
# shellcheck source=scripts/command/status.sh
. "$TOP/scripts/command/status.sh"

# init has a busybox in memory, which starts several times as fast as the host's programs.
BUSYBOX=/run/guest
# The runner's directory on the host.
JOBS=/run/guest/jobs

# The archive brings the programs that a host with only rdma-core lacks.
add_bundled_tools()
{
	local tools=$TOP/guest/tools tool

	for tool in ip rdma modprobe; do
		! type -P "$tool" >/dev/null || continue
		printf '#!/bin/bash\nexec %q --library-path %q %q "$@"\n' \
			"$tools/lib/ld.so" "$tools/lib" "$tools/$tool" >"/sbin/$tool"
		"$BUSYBOX/chmod" +x "/sbin/$tool"
	done
}

prepare_system()
{
	local variable dirs=("$STATE")

	for variable in "${environment[@]}"; do
		[[ $variable != @(TMPDIR|XDG_RUNTIME_DIR)=/?* ]] || dirs+=("${variable#*=}")
	done
	"$BUSYBOX/mkdir" -p "${dirs[@]}"
	"$BUSYBOX/ln" -sf "$TOP/scripts/softhca" /usr/bin/softhca
	[[ ! -d $TOP/guest/tools ]] || add_bundled_tools
	# OpenSM writes to the console if there is no system log.
	! has_infiniband || "$BUSYBOX/syslogd" -O /run/syslog
}

# rdma_cm can then be given the host's name.
name_first_address()
{
	local address

	read -r _ _ _ address _ <"$STATE/devices"
	printf '%s\n' '127.0.0.1 localhost' '::1 localhost' "$address softhca" >/etc/hosts
}

# What follows is loaded only when it is needed, since each file delays the start.
start_checking()
{
	# shellcheck source=scripts/command/lib-strict.sh
	. "$TOP/scripts/command/lib-strict.sh"
	find_devices
	apply_strictness
	# The command may add devices of its own.
	[[ -z $strict ]] || echo "$strict" >/sys/module/softhca/parameters/strict
}

start_capturing()
{
	# shellcheck source=scripts/command/lib-pcap.sh
	. "$TOP/scripts/command/lib-pcap.sh"
	start_capture >"$JOBS/capture"
}

# report: $status is still 124 if the command has not ended.
report()
{
	local verdict=0

	if [[ $pcap ]]; then
		end_capture
		finish_capture || true
		: >"$JOBS/capture.complete"
	fi
	if ((status)) || [[ $strict == on ]]; then
		# shellcheck source=scripts/command/lib-log.sh
		. "$TOP/scripts/command/lib-log.sh"
		report_log "$began" "$((status != 0))"
	fi
	report_traffic
	[[ $strict != on ]] || judge_strictly || verdict=$?
	exit $((status ? status : verdict))
}

trap 'exit 125' EXIT
prepare_system
set_up
# A wrong rule name is the user's mistake, and not the guest's.
trap - EXIT
[[ -z $strict$ignore$seed ]] || start_checking
trap 'exit 125' EXIT
if [[ $nodes ]]; then
	on_node node1 "${command[@]}"
else
	name_first_address
	with_environment "${command[@]}"
fi
[[ -z $greeting ]] || { show_devices && echo "$greeting"; } >&2
! has_infiniband || take_baseline
[[ -z $pcap ]] || start_capturing

# init sends this process SIGTERM at the timeout.
echo $$ >/run/guest/reporter
began=$EPOCHREALTIME status=124
trap report EXIT
if "${launch[@]}" 8>&-; then
	status=0
else
	status=$?
fi
