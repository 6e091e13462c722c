# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib-guest.sh has the settings
# QEMU's command line, and its machine protocol (QMP). Paths are relative to the
# directory of the run, so that one snapshot serves every run of such a guest.

QMP_SECONDS=120

# /dev/kvm can exist on a CPU that cannot run a stock kernel in it.
kvm_usable()
{
	[[ -r /dev/kvm && -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# qemu_command ROLE: set $emulator to all that a snapshot depends on.
qemu_command()
{
	local role=$1 server=on mac=1 machine=pc,smm=off console=ttyS0 devices=(-device vmgenid)
	local export=security_model=none,multidevs=remap slot
	# init starts the other CPUs once it has loaded qemu_int3.
	local boot="mitigations=off cryptomgr.notests no_timer_check tsc=reliable norandmaps maxcpus=1"

	[[ $role == main ]] || server=off mac=2
	[[ $arch == x86_64 ]] || machine=virt console=ttyAMA0 devices=()
	emulator=("qemu-system-$arch" -nodefaults -no-user-config -display none -no-reboot
		-machine "$machine" -smp "$cpus" -m "$memory"
		-kernel "$kernel/image" -initrd "$initramfs"
		-append "console=$console $boot $parameters" "${devices[@]}"
		-device virtio-serial-pci -device "virtconsole,chardev=tty"
		-device "virtserialport,chardev=stdin,nr=1"
		-virtfs "local,path=/,mount_tag=host,readonly=on,$export"
		-virtfs "local,path=.,mount_tag=jobs,$export")
	for ((slot = 0; slot < share_slots; slot++)); do
		emulator+=(-virtfs "local,path=share$slot,mount_tag=share$slot,$export")
	done
	if [[ $arch != "$HOSTTYPE" || $arch == aarch64 ]] || ! kvm_usable; then
		emulator+=(-accel tcg -cpu "${EMULATED_CPU[$arch]}")
	else
		emulator+=(-accel kvm -cpu host)
	fi
	# QEMU reads many frames of a stream at once, where each datagram would wake it.
	[[ -z $peer ]] || emulator+=(
		-netdev "stream,id=link,server=$server,addr.type=unix,addr.path=link"
		-device "virtio-net-pci,netdev=link,romfile=,mac=02:00:00:00:00:0$mac")
}

# Emulated "rep movsb" is slow, so the flags that recommend it are hidden.
declare -A EMULATED_CPU=([x86_64]="max,-erms,-fsrm,-la57" [aarch64]=cortex-a72)

# start_qemu JOB SECONDS TTY STDIN [OPTION...]: run $emulator, with those two
# character devices, and connect to it. Sets $pid.
start_qemu()
{
	local job=$1 seconds=$2 tty=$3 stdin=$4 padded

	shift 4
	# The guest learns the length of this name once, before it is saved.
	printf -v padded %-16s "$job"
	rm -f "$job"/qmp.{in,out}
	mkfifo "$job"/qmp.{in,out}
	exec {QMP_IN}<>"$job/qmp.in" {QMP_OUT}<>"$job/qmp.out"
	start_emulator "$seconds" "${emulator[@]}" -qmp "pipe:$job/qmp" \
		-chardev "file,id=console,append=on,path=$job/console" -serial chardev:console \
		-chardev "$tty,id=tty" -chardev "$stdin,id=stdin" \
		-fw_cfg "name=opt/job,string=$padded" "$@"
	qmp qmp_capabilities
}

# qmp COMMAND [ARGUMENTS]: the answer is left in $REPLY. Events are passed over.
qmp()
{
	local deadline=$((SECONDS + QMP_SECONDS)) piece

	printf '{"execute": "%s", "arguments": {%s}}\n' "$1" "${2-}" >&"$QMP_IN"
	REPLY=''
	while ((SECONDS < deadline)); do
		if ! IFS='' read -rt 0.1 -u "$QMP_OUT" piece; then
			REPLY+=$piece
			is_running || return
			continue
		fi
		REPLY+=$piece
		case $REPLY in
		'{"return"'*)	return ;;
		'{"error"'*)	say "QEMU refused $1: $REPLY" && return 1 ;;
		esac
		REPLY=''
	done
	return 1
}

# migrate COMMAND URI: to or from a snapshot, and wait for the end.
migrate()
{
	local deadline=$((SECONDS + QMP_SECONDS))

	qmp "$1" "\"uri\": \"$2\"" || return
	while ((SECONDS < deadline)) && qmp query-migrate; do
		[[ $REPLY != *'"status": "completed"'* ]] || return 0
		[[ $REPLY != *'"status": "failed"'* ]] || break
		pause
	done
	return 1
}
