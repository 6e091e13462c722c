# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the settings are shared, and written out by name
# The one guest runner, behind scripts/guest and "softhca run". A caller changes
# these settings, and calls prepare_guest and then run_guest.

name=6.12 rdma_core=44 root=/ build=y
timeout=60 cpus=2 memory=2048 append=''
# Shell text for a second guest.
peer=''
# The directories that the guest can write, and the one that the job starts in.
shares=() workdir=$TOP
# "merged" gives the job no input and one output, "separate" connects each of
# the three streams, and "terminal" connects the terminal. "keyboard" is a
# terminal whose Ctrl-C goes to the job too.
streams=merged

# shellcheck source=scripts/lib-qemu.sh
. "$TOP/scripts/lib-qemu.sh"
# shellcheck source=scripts/lib-snapshot.sh
. "$TOP/scripts/lib-snapshot.sh"

# What a guest may take beyond its job's timeout.
GRACE_SECONDS=60
KERNEL_BUG='\] (WARNING:|BUG:|Oops|UBSAN:|Kernel panic|kernel BUG|INFO: task|watchdog: BUG|general protection)'
UML_CHATTER='epollctl add err|does not have kernel memory protection|out-of-tree module taints'

emulators=() helpers=() snapshots=()

is_running()
{
	kill -0 "$pid" 2>/dev/null
}

# start_emulator SECONDS COMMAND...: it ends with this shell, or after SECONDS. Sets $pid.
start_emulator()
{
	local errors

	exec {errors}> >(trap '' INT && exec sed -u '/terminating on signal/d' >&2)
	setpriv --pdeathsig TERM timeout --foreground -k 2 "$@" <&0 2>&"$errors" &
	pid=$!
	exec {errors}>&-
	emulators+=("$pid")
}

choose_root()
{
	arch=x86_64 prefix='' busybox=$(type -P busybox) || true
	[[ $name != host ]] || arch=$HOSTTYPE
	case $name:$rdma_core in
	arm64:44)	arch=aarch64 root=$("$TOP/scripts/root" arm64) busybox=$root/bin/busybox ;;
	arm64:*)	die "the arm64 guest has rdma-core 44 only" ;;
	*:44)		;;
	*:56)		root=$("$TOP/scripts/root" debian13) ;;
	*:65)		prefix=$("$TOP/scripts/root" conda) ;;
	*)		die "unknown rdma-core '$rdma_core'; choose 44, 56 or 65" ;;
	esac
	[[ -x $root/bin/bash ]] || die "--root $root has no /bin/bash"
	root=$(realpath "$root")
}

# is_bundled: the archive has this kernel, with its modules and its initramfs.
is_bundled()
{
	[[ $name == 6.12 && -d $TOP/guest ]]
}

check_settings()
{
	local option

	for option in timeout cpus memory; do
		[[ ${!option} =~ ^[1-9][0-9]{0,6}$ ]] ||
			die "--$option takes a whole number, not '${!option}'"
	done
	((cpus <= 64)) || die '--cpus takes at most 64'
	((memory >= 256)) || die '--memory takes at least 256 (MiB)'
	[[ -z $peer || $name != uml ]] || die "--peer needs a QEMU kernel"
}

# find_kernel: set $kernel, $modules and $initramfs.
find_kernel()
{
	if is_bundled; then
		kernel=$TOP/guest modules=$TOP/guest/root/lib/modules initramfs=$TOP/guest/initramfs
		return
	fi
	kernel=$("$TOP/scripts/kernel" "$name")
	[[ -z $build ]] || "$TOP/scripts/build" "$name"
	modules=$(build_dir "$name")/root/lib/modules
	[[ -d $modules ]] || die "nothing has been built for $name"
	find_initramfs
}

# prepare_guest: fetch and build what is missing. Sets $run, a directory for the jobs.
prepare_guest()
{
	check_settings
	choose_root
	find_kernel
	parameters="loglevel=5 oops=panic panic=-1 log_buf_len=4M printk.devkmsg=on $append"
	[[ $name != uml && $name != debug ]] || parameters+=" kunit.enable=1"

	run=$(realpath "$(mktemp -d -t softhca.XXXXXX)")
	trap clean_up EXIT
	link_shares
}

# Spare slots let guests with a few shares more or less use one snapshot.
link_shares()
{
	local slot

	share_slots=$((${#shares[@]} > 4 ? ${#shares[@]} : 4))
	for ((slot = 0; slot < share_slots; slot++)); do
		ln -s "${shares[slot]-.}" "$run/share$slot"
	done
}

terminal_size()
{
	local rows columns

	read -r rows columns < <(stty size)
	echo "rows $((rows ? rows : 24)) cols $((columns ? columns : 80))"
}

# write_job JOB TEXT: what scripts/guest-init reads. TEXT is for bash.
write_job()
{
	local dir=$1 now=$EPOCHSECONDS top=$TOP cache=$CACHE linked=${peer:+y} variable
	local tty=/dev/hvc0 tty_settings=-opost

	[[ $name != uml ]] || tty=/dev/tty1
	[[ $streams == merged || $streams == separate ]] ||
		tty_settings=$(terminal_size)
	mkdir -p "$dir"
	rm -f "$dir"/{started,status}
	for variable in console stdout stderr; do
		: >"$dir/$variable"
	done
	{
		for variable in now top cache root modules linked timeout workdir streams tty \
			tty_settings; do
			echo "$variable=${!variable@Q}"
		done
		echo "set -- ${shares[*]@Q}"
	} >"$dir/job"
	printf '%s\n' "$2" >"$dir/command"
}

# boot_uml JOB
boot_uml()
{
	local input=null console output

	# UML cannot poll a plain file, and signals its whole process group on exit.
	exec {console}> >(exec sed -uE "/$UML_CHATTER/d" >"$1/console")
	helpers+=($!)
	if [[ $streams == terminal || $streams == keyboard ]]; then
		exec {output}>&1
		input=fd:0
	else
		exec {output}> >(exec cat >>"$1/stdout")
		helpers+=($!)
	fi
	# It and its processes run in turns, which are quickest on one CPU: the one we are on.
	start_emulator $((timeout + GRACE_SECONDS)) taskset -c "$(cut -d ' ' -f 39 /proc/self/stat)" \
		setsid "$kernel/image" mem="${memory}M" initrd="$initramfs" \
		uml_dir="$run" con=null con0="null,fd:$console" con1="$input,fd:$output" \
		console=tty0 quiet initcall_blacklist=um_pci_init "$parameters" \
		job="$1" uml_jobs="\"$run\"" >/dev/null
	exec {console}>&- {output}>&-
}

# boot_qemu ROLE TEXT: a guest that fails before it takes its job has run nothing
# of it, so it is booted afresh.
boot_qemu()
{
	local job=job-$1 tty=file,append=on,path=job-$1/stdout stdin=null

	case $streams in
	separate)	stdin=stdio ;;
	terminal)	tty=stdio,signal=on ;;
	keyboard)	tty=stdio,signal=off ;;
	esac
	qemu_command "$1"
	find_snapshot
	snapshots+=("$snapshot")
	write_job "$job" "$2"
	resume "$job" "$snapshot" $((timeout + GRACE_SECONDS)) "$tty" "$stdin" && return
	stop_emulator
	[[ ! -e $job/started ]] || return 0

	cat "$job/console" >&2
	say "the guest did not resume, and the command has not begun; discarding the snapshot"
	rm -f "$snapshot/stamp"
	find_snapshot
	write_job "$job" "$2"
	resume "$job" "$snapshot" $((timeout + GRACE_SECONDS)) "$tty" "$stdin" || stop_emulator
}

stop_emulator()
{
	kill "$pid" 2>/dev/null || true
	wait "$pid" || true
}

# follow FILE: copy it to the standard output while the emulator runs. A reader
# that leaves ends the guest, as it would end the command.
follow()
{
	{
		[[ -z ${LOCK_FD-} ]] || exec {LOCK_FD}>&-
		tail -c +1 -f -s 0.05 --pid="$pid" "$1" || { : >broken-pipe && kill "$pid" 2>/dev/null; }
	} &
	helpers+=($!)
}

# start ROLE TEXT
start()
{
	local job=job-$1

	if [[ $name == uml ]]; then
		write_job "$job" "$2"
		boot_uml "$job"
	else
		boot_qemu "$1" "$2"
	fi
	follow "$job/stdout"
	follow "$job/stderr" >&2
	follow "$job/console" >&2
}

# start_main TEXT: QEMU would change the mode of our standard input, so cat stands between.
start_main()
{
	local input

	if [[ $streams == separate && $name != uml ]]; then
		exec {input}< <(exec setpriv --pdeathsig TERM cat)
		feeder=$!
		start main "$1" <&"$input"
		exec {input}<&-
	elif [[ $streams == terminal || $streams == keyboard ]]; then
		start main "$1"
	else
		start main "$1" </dev/null
	fi
}

# verdict JOB: a guest passes only on its own word, and with a quiet kernel.
verdict()
{
	local word='' status='' guest="the ${1#job-} guest"

	[[ $1 != job-main || $peer ]] || guest='the guest'
	[[ ! -f $1/status ]] || read -r word status <"$1/status"
	if grep -qE "$KERNEL_BUG" "$1/console"; then
		say "$guest's kernel reported a bug"
	elif [[ $word == timeout ]]; then
		say "$guest timed out after $timeout s"
		return 124
	elif [[ $word == exit ]]; then
		return "$status"
	elif [[ -e broken-pipe ]]; then
		return 141
	else
		say "$guest died or hung"
	fi
	for snapshot in "${snapshots[@]}"; do
		distrust "$snapshot"
	done
	return 125
}

clean_up()
{
	local running

	mapfile -t running < <(jobs -pr)
	for pid in "${running[@]}"; do
		[[ " ${emulators[*]} " != *" $pid "* ]] || stop_emulator
	done
	[[ -z ${feeder-} ]] || kill "$feeder" 2>/dev/null || true
	((${#helpers[@]} == 0)) || wait "${helpers[@]}" 2>/dev/null || true
	rm -rf "$run"
}

# run_guest TEXT: the status is TEXT's, 124 after a timeout, or 125.
run_guest()
{
	cd "$run" || return
	# Neither guest's clock may run while the other boots for the first time.
	if [[ $peer ]]; then
		qemu_command peer
		find_snapshot
	fi
	start_main "$1"
	[[ -z $peer ]] || streams=merged start peer "$peer" </dev/null
	wait "${emulators[@]}" 2>/dev/null || true
	[[ -z ${LOCK_FD-} ]] || exec {LOCK_FD}>&-
	wait "${helpers[@]}" 2>/dev/null || true
	verdict job-main
	[[ -z $peer ]] || verdict job-peer
}
