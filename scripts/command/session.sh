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

trap 'exit 125' EXIT
prepare_system
set_up
if [[ $nodes ]]; then
	on_node node1 "${command[@]}"
else
	name_first_address
	with_environment "${command[@]}"
fi
[[ -z $greeting ]] || { show_devices && echo "$greeting"; } >&2
! has_infiniband || take_baseline

# init sends this process SIGTERM at the timeout.
echo $$ >/run/guest/reporter
trap report_traffic EXIT
"${launch[@]}" || exit
