# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034 # shared with scripts/softhca and the libraries
# softhca run, and softhca shell: the host's half. session.sh is the guest's.

# shellcheck source=scripts/lib.sh
. "$TOP/scripts/lib.sh"
# shellcheck source=scripts/lib-guest.sh
. "$TOP/scripts/lib-guest.sh"
# shellcheck source=scripts/command/lib-types.sh
. "$TOP/scripts/command/lib-types.sh"
# shellcheck source=scripts/command/lib-needs.sh
. "$TOP/scripts/command/lib-needs.sh"
# shellcheck source=scripts/command/lib-strict.sh
. "$TOP/scripts/command/lib-strict.sh"
# shellcheck source=scripts/command/lib-pcap.sh
. "$TOP/scripts/command/lib-pcap.sh"

OPTIONS="type nodes share timeout cpus memory kernel rdma-core append pcap pcap-limit $STRICT_OPTIONS"
MAX_SHARES=16

type_list='' nodes='' greeting='' strict='' ignore='' seed='' pcap='' pcap_limit=$PCAP_LIMIT

# usage_options TIMEOUT
usage_options()
{
	cat <<EOF
  --type LIST     a device of each of these, with commas between; the default is one ${ALL_TYPES[0]}
                  (${ALL_TYPES[*]}; roce, iwarp, all)
  --nodes N       N nodes on a switch, each with one device; you start on node1
$(usage_strict)
  --pcap FILE     write the packets of every device there, for Wireshark
  --pcap-limit N  end that file at N MiB (default $PCAP_LIMIT)
  --share DIR     keep what is written under DIR too
  --timeout S     end the guest after S seconds (default $1)
  --cpus N        default 2
  --memory MIB    default 2048
  --kernel NAME   6.12 (default), 6.1, backports, arm64, debug, uml, or host for this machine's
  --rdma-core N   56 in a Debian 13 root, or 65 from conda-forge; the default is this machine's
  --append TEXT   more kernel parameters, such as softhca.doorbell=poll
EOF
}

usage_run()
{
	cat <<EOF
usage: softhca run [OPTION...] [--] COMMAND [ARGUMENT...]

Runs COMMAND as root in a throw-away guest that has RDMA devices, with this
directory, environment and standard input. What it writes under this directory stays.

$(usage_options 3600)

If COMMAND fails, the devices' log says why. The exit status is COMMAND's, $STRICT_STATUS if
that is 0 but --strict found an error, 124 after a timeout, or 125 if the guest failed.
EOF
}

usage_shell()
{
	cat <<EOF
usage: softhca shell [OPTION...]

Gives a root prompt in a throw-away guest that has RDMA devices, with this
directory and environment. What you write under this directory stays.

$(usage_options 86400)
EOF
}

# can_share DIR: the guest needs its own of the others, and its set-up writes to them.
can_share()
{
	[[ $1 != @(/|/dev|/etc|/run|/usr|/usr/bin|/usr/sbin|/usr/lib) &&
		$1/ != /@(proc|sys|run/guest|run/netns|run/softhca)/* ]]
}

set_option()
{
	case $1 in
	type)		type_list+=,$2 ;;
	nodes)		nodes=${2:-0} ;;
	kernel)		name=${2,,} ;;
	append)		append+=" $2" ;;
	strict | ignore | seed)
			set_strict_option "$@" ;;
	pcap)		[[ $2 && $2 != -* ]] || die "--pcap takes the name of a file, not '$2'"
			pcap=$2 ;;
	pcap-limit)	set_pcap_limit "--$1" "$2" ;;
	share)		[[ -d $2 ]] || die "--share: '$2' is not a directory"
			shares+=("$(realpath -- "$2")")
			can_share "${shares[-1]}" || die "--share: the guest needs a ${shares[-1]} of its own"
			((${#shares[@]} <= MAX_SHARES)) || die "there can be at most $MAX_SHARES shares" ;;
	*)		printf -v "${1/-/_}" %s "$2" ;;
	esac
}

share_workdir()
{
	workdir=$(pwd -P)
	if can_share "$workdir"; then
		shares+=("$workdir")
	else
		say "what is written under $workdir will not be kept; see --share"
	fi
	# A directory is mounted before those within it.
	((${#shares[@]} == 0)) || mapfile -d '' shares < <(printf '%s\0' "${shares[@]}" | LC_ALL=C sort -zu)
}

# guest_types [DIR]: those that the kernel can have, and whose modules are in DIR.
guest_types()
{
	local type

	for type in "${ALL_TYPES[@]}"; do
		[[ $name != uml || ${DOORBELL[$type]} == polled ]] || continue
		[[ $# != 0 && ! -e $1/${MODULE[$type]}.ko ]] || echo "$type"
	done
}

# choose_guest_types [DIR]
choose_guest_types()
{
	local present

	mapfile -t present < <(guest_types "$@")
	choose_types "$type_list" "${present[@]}"
	check_nodes "$nodes"
}

# Later entries win. Git trusts a directory of the user whom sudo names.
adapt_environment()
{
	local variable path=/usr/local/bin:/usr/bin:/bin

	for variable in "${environment[@]}"; do
		[[ $variable != PATH=* ]] || path=${variable#PATH=}
	done
	((EUID == 0)) || environment+=(SUDO_UID="$EUID")
	environment=(OMPI_ALLOW_RUN_AS_ROOT{,_CONFIRM}'=1' "${environment[@]}" SOFTHCA_KERNEL="$name")
	[[ -z $prefix ]] || environment+=(PATH="$prefix/bin:$path"
		LD_LIBRARY_PATH="$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}")
}

session_text()
{
	echo "TOP=${TOP@Q} nodes=${nodes@Q} greeting=${greeting@Q} types=(${types[*]@Q})"
	echo "strict=${strict@Q} ignore=${ignore@Q} seed=${seed@Q} pcap=${pcap@Q} pcap_limit=$pcap_limit"
	echo "environment=(${environment[*]@Q}) command=(${*@Q})"
	# shellcheck disable=SC2016 # for the guest
	echo '. "$TOP/scripts/command/session.sh"'
}

# await_pcap: the guest's shares hold back what is written, and Ctrl-C ends it at once. So it
# writes to the directory of its job, which is copied from when the runner has finished.
await_pcap()
{
	# A signal can come while the standard error is redirected.
	exec {captured}<>"$run/capture" {own_stderr}>&2
	trap 'finish_with_pcap 2>&"$own_stderr"' EXIT
}

finish_with_pcap()
{
	local complete=''

	[[ ! -e $run/capture.complete ]] || complete=y
	clean_up
	copy_whole_blocks "/dev/fd/$captured" >&"$pcap_fd" || die "cannot write all of $pcap"
	[[ $complete || ! -s /dev/fd/$captured ]] ||
		say "the capture was cut short, so $pcap may lack packets"
}

# A job in the background would be stopped for touching its terminal.
is_in_background()
{
	local stat fields

	stat=$(</proc/$$/stat)
	read -ra fields <<<"${stat##*) }"
	((fields[5] > 0 && fields[2] != fields[5]))
}

# start_session STREAMS COMMAND...: STREAMS is for when all three are the terminal.
start_session()
{
	streams=separate
	if [[ -t 0 ]] && is_in_background; then
		exec </dev/null
	fi
	[[ ! -t 0 || ! -t 1 || ! -t 2 ]] || streams=$1
	shift

	choose_guest_types
	check_settings
	require_for_guest
	[[ -z $pcap ]] || create_pcap
	share_workdir
	prepare_guest
	[[ -z $pcap ]] || await_pcap
	choose_guest_types "$modules/$(<"$kernel/release")/updates"
	adapt_environment
	run_guest "$(session_text "$@")"
}

softhca_run()
{
	timeout=3600
	parse_options "$OPTIONS" "$@"
	((${#operands[@]})) || die "which command? See 'softhca run --help'"
	start_session terminal "${operands[@]}"
}

softhca_shell()
{
	local shell=${SHELL:-/bin/bash}

	timeout=86400
	parse_options "$OPTIONS" "$@"
	no_operands
	[[ -x $shell && $rdma_core != 56 && $name != arm64 ]] || shell=/bin/bash
	greeting="This machine's files are visible. Only changes under this directory"
	greeting+="${shares[*]:+ and ${shares[*]}} are kept."
	start_session keyboard "$shell"
}
