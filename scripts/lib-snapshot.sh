# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034 # lib-guest.sh has the settings
# Booting takes seconds, so it is done once, up to where init asks for its job.
# Every run resumes from a snapshot of that moment.

BOOT_SECONDS=300
RESUME_SECONDS=60
ENTRIES_KEPT=8
BOOT_MODULES=(virtio_pci virtio_console qemu_fw_cfg 9pnet_virtio 9p overlay ib_uverbs rdma_ucm
	bridge dummy veth)
OPTIONAL_BOOT_MODULES=(vmgenid)

# boot_module_files: in the order of loading.
boot_module_files()
{
	local modprobe=(modprobe -C /dev/null -d "$kernel/root" -S "$(<"$kernel/release")" -aD)

	{
		"${modprobe[@]}" "${BOOT_MODULES[@]}" ||
			die "the $name kernel lacks a module that a guest needs; on Ubuntu, try linux-modules-extra"
		"${modprobe[@]}" -q "${OPTIONAL_BOOT_MODULES[@]}" || true
	} | sed -n 's/^insmod \(.*\.ko\) *$/\1/p' | awk '!seen[$0]++'
}

# make_initramfs DIR: busybox, our init and the modules that it needs.
make_initramfs()
{
	local tree=$1/tree files='' module n=10

	[[ $busybox ]] || die "needs busybox"
	! ldd "$busybox" &>/dev/null || die "needs a busybox that is linked statically"
	rm -rf "$1"
	mkdir -p "$tree"/{bin,dev,modules,proc,sys}
	cp "$busybox" "$tree/bin/busybox"
	install "$TOP/scripts/guest-init" "$tree/init"
	[[ $name == uml ]] || files=$(boot_module_files)
	while read -r module; do
		[[ -z $module ]] || cp "$module" "$tree/modules/$((n++))-${module##*/}"
	done <<<"${helper[*]}"$'\n'"$files"
	(cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$1/initramfs"
	rm -rf "$tree"
	evict "${1%/*}" $((2 * ENTRIES_KEPT))
}

# find_initramfs: set $initramfs.
find_initramfs()
{
	local dir SEALED=(initramfs) helper=()

	[[ $name == uml || $arch != x86_64 ]] || helper=("$modules/$(<"$kernel/release")/updates/qemu_int3.ko")
	dir=$CACHE/initramfs/$(digest "${BOOT_MODULES[*]}" "$kernel" "$(head -n 1 "$kernel/seal")" \
		"$(cat "$TOP/scripts/guest-init" "$busybox" "${helper[@]}" | cksum)")
	cached "$dir" initramfs make_initramfs "$dir"
	touch "$dir"
	initramfs=$dir/initramfs
}

# await SECONDS COMMAND...: until it succeeds, unless the emulator ends first.
await()
{
	local deadline=$((SECONDS + $1))

	until "${@:2}"; do
		if ((SECONDS > deadline)) || ! is_running; then
			"${@:2}"
			return
		fi
		pause
	done
}

has_booted()
{
	[[ $(<boot/console) == *'waiting for a job'* ]]
}

# resume JOB SNAPSHOT SECONDS TTY STDIN: succeeds once init has taken the job.
resume()
{
	ln -sf "$2/state" "$1/state"
	start_qemu "$1" "${@:3}" -incoming defer &&
		migrate migrate-incoming "exec:cat $1/state" && qmp cont &&
		await "$RESUME_SECONDS" test -e "$1/started"
}

# save_boot DIR: the guest is stopped first, since QEMU can miss a page that an
# emulated CPU writes while it is being saved.
save_boot()
{
	mkdir -p boot
	: >boot/console
	start_qemu boot "$BOOT_SECONDS" null null && await "$BOOT_SECONDS" has_booted &&
		qmp stop && qmp migrate-set-parameters '"max-bandwidth": 10000000000' &&
		ln -sfn "$1" boot/saved && migrate migrate 'exec:cat >boot/saved/state' &&
		qmp quit && wait "$pid"
}

# prove_snapshot DIR: a guest that resumes from it does a job to its end.
prove_snapshot()
{
	local streams=merged timeout=$RESUME_SECONDS

	write_job job-proof true
	resume job-proof "$1" $((2 * RESUME_SECONDS)) null null && wait "$pid" && verdict job-proof
}

make_snapshot()
{
	local attempt

	for attempt in first last; do
		say "booting Linux $(<"$kernel/release") once, to resume from"
		rm -rf "$1"
		mkdir -p "$1"
		if ! save_boot "$1" </dev/null; then
			cat boot/console >&2
			die "the $name kernel does not boot"
		fi
		! prove_snapshot "$1" </dev/null || break
		stop_emulator
		cat job-proof/console >&2
		say "the $name kernel does not resume, so its snapshot is not kept"
		[[ $attempt != last ]] || exit 2
	done
	evict "${1%/*}" "$ENTRIES_KEPT"
}

# find_snapshot: set $snapshot to the entry for $emulator.
find_snapshot()
{
	local SEALED=(state)

	snapshot=$CACHE/snapshot/$(digest "${emulator[*]}" "$("${emulator[0]}" -version)" \
		"$(<"$kernel/stamp")" \
		"$(grep -m 1 -iE '^(flags|features)' /proc/cpuinfo)")
	cached "$snapshot" snapshot make_snapshot "$snapshot"
	touch "$snapshot"
}
