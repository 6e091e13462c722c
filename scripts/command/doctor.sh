# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/softhca and the libraries set variables
# softhca doctor

# shellcheck source=scripts/command/run.sh
. "$TOP/scripts/command/run.sh"

OLDEST_QEMU=7.2
OLDEST_LINUX=6.1
KERNEL_OPTIONS=(64BIT INFINIBAND_USER_ACCESS INFINIBAND_VIRT_DMA NETFILTER IPV6 CRC32)
ENOUGH_MEMLOCK_KIB=65536

usage_doctor()
{
	cat <<EOF
usage: softhca doctor [run|up]

Says what this host lacks for "softhca run" and for "softhca up", and the command
that gets it. It changes nothing. The exit status is 1 if the one that you name
cannot work, or, if you name neither, if "run" cannot.
EOF
}

# finding WORD TEXT [REMEDY]
finding()
{
	printf '  %-8s %s\n' "$1" "$2"
	[[ -z ${3-} ]] || printf '  %-8s   %s\n' '' "$3"
}

fine()
{
	finding ok "$1"
}

note()
{
	finding note "$@"
}

problem()
{
	finding PROBLEM "$@"
	problems=$((problems + 1))
}

# is_older VERSION VERSION
is_older()
{
	! printf '%s\n' "$2" "$1" | sort -CV
}

# check_programs LEVEL WHAT COMMAND...: COMMAND fills $lacking.
check_programs()
{
	local lacking=()

	"${@:3}"
	if ((${#lacking[@]})); then
		"$1" "missing: $2" "$(install_command "${lacking[@]}")"
	else
		fine "$2"
	fi
}

check_qemu()
{
	local version

	if ! version=$(qemu-system-x86_64 -version 2>/dev/null); then
		problem 'missing: QEMU' "$(install_command qemu-system-x86)"
		return
	fi
	[[ ! $version =~ [0-9]+\.[0-9]+ ]] || version=${BASH_REMATCH[0]}
	if is_older "$version" "$OLDEST_QEMU"; then
		note "QEMU $version is older than $OLDEST_QEMU, the oldest that has been run"
	else
		fine "QEMU $version"
	fi
}

check_kvm()
{
	local slow='so guests are emulated, which works but is slower'

	if kvm_usable; then
		fine KVM
	elif ! grep -qwE 'vmx|svm' /proc/cpuinfo; then
		note "no KVM: the CPU offers no virtualization, $slow"
	elif [[ -e /dev/kvm ]]; then
		note "no KVM: you may not use /dev/kvm, $slow" \
			"sudo usermod -aG $(stat -c %G /dev/kvm) $(id -un), and log in again"
	else
		note "no KVM: there is no /dev/kvm, $slow" \
			'sudo modprobe kvm_intel (or kvm_amd); give a container --device /dev/kvm'
	fi
}

# libibverbs finds its providers by these files.
check_providers()
{
	local type absent=()

	for type in "${ALL_TYPES[@]}"; do
		[[ -e /etc/libibverbs.d/${PROVIDER[$type]}.driver ]] || absent+=("$type")
	done
	if ((${#absent[@]} == ${#ALL_TYPES[@]})); then
		problem "missing: rdma-core's providers" "$(install_command ibverbs-providers ibverbs-utils)"
	elif ((${#absent[@]})); then
		note "this rdma-core has no provider for ${absent[*]}, so programs will not see those" \
			"use another type, or conda-forge's rdma-core: softhca run --rdma-core 65"
	else
		fine "rdma-core's providers, for every type"
	fi
}

check_user_space()
{
	check_providers
	check_programs note 'OpenSM, for the InfiniBand types' lacks opensm:opensm
}

examine_run()
{
	echo 'For "softhca run" and "softhca shell":'
	check_qemu
	check_kvm
	check_programs problem 'the programs that prepare a guest' lacks_guest_tools
	check_user_space
}

kernel_config()
{
	cat "/boot/config-$release" || cat "/lib/modules/$release/config" ||
		cat "/lib/modules/$release/build/.config" || zcat /proc/config.gz
}

check_kernel()
{
	local config option absent=()

	# Red Hat's kernels have newer interfaces than their numbers say.
	if [[ $release != *.el* ]] && is_older "${release%%-*}" "$OLDEST_LINUX"; then
		problem "Linux $release is older than $OLDEST_LINUX" \
			"install a newer kernel, or use 'softhca run', which brings its own"
	else
		fine "Linux $release"
	fi
	if ! config=$(kernel_config 2>/dev/null); then
		note "the kernel's options are unknown, since its configuration is not installed"
		return
	fi
	for option in "${KERNEL_OPTIONS[@]}"; do
		grep -q "^CONFIG_$option=[ym]" <<<"$config" || absent+=("CONFIG_$option")
	done
	if ((${#absent[@]})); then
		problem "the kernel was built without ${absent[*]}" \
			"install your distribution's generic kernel, or use 'softhca run'"
	else
		fine "the kernel's options"
	fi
}

has_module()
{
	[[ -d /sys/module/$1 ]] || modinfo -k "$release" "$1" &>/dev/null
}

check_modules()
{
	local build='in a clone: make && sudo make modules_install'

	if has_module ib_uverbs && has_module rdma_ucm; then
		fine 'the RDMA core'
	else
		problem "missing: the RDMA core's modules ib_uverbs and rdma_ucm" \
			"$(install_command "$(kernel_package modules "$release")")"
	fi
	if has_module softhca; then
		fine "softhca's modules"
	elif [[ -e /lib/modules/$release/build/Makefile ]]; then
		problem "missing: softhca's modules" "$build"
	else
		problem "missing: softhca's modules, and the headers to build them with" \
			"$(install_command "$(kernel_package headers "$release")"); then $build"
	fi
}

check_secure_boot()
{
	local variable=/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
	local key=/var/lib/dkms/mok.pub

	[[ $DISTRO != ubuntu ]] || key=/var/lib/shim-signed/mok/MOK.der
	# The value comes after four bytes of attributes.
	if [[ $(od -An -tu1 -j 4 -N 1 "$variable" 2>/dev/null) != *1 ]]; then
		fine 'Secure Boot is off'
	elif [[ -d /sys/module/softhca || $(mokutil --test-key "$key" 2>&1) == *'already enrolled'* ]]; then
		fine "Secure Boot is on, and trusts the modules' key"
	else
		problem "Secure Boot is on, and DKMS's key is not enrolled" \
			"install through DKMS, then: sudo mokutil --import $key, and reboot"
	fi
}

check_memlock()
{
	local limit

	limit=$(ulimit -l)
	if [[ $limit != unlimited ]] && ((limit < ENOUGH_MEMLOCK_KIB)); then
		note "programs may register only $limit KiB of memory (ulimit -l)" \
			"echo '* - memlock unlimited' | sudo tee /etc/security/limits.d/rdma.conf, and log in again"
	else
		fine 'the limit on locked memory'
	fi
}

# blocks_roce: the rules on stdin, as nft or iptables prints them, drop that port
# by its number, or drop all input and make no exception for it.
blocks_roce()
{
	local rules

	rules=$(cat)
	grep -qiE '\b4791\b.*\b(drop|reject)\b' <<<"$rules" && return
	! grep -qiE '\b4791\b.*\baccept\b' <<<"$rules" &&
		grep -qE 'hook input .*policy drop|^-P INPUT DROP|^-A INPUT -j (DROP|REJECT)' <<<"$rules"
}

check_firewall()
{
	local text='a firewall drops UDP port 4791, so other hosts cannot reach a device; nodes can'

	if firewall-cmd --state &>/dev/null; then
		if firewall-cmd --query-port=4791/udp &>/dev/null; then
			fine 'firewalld lets UDP port 4791 in'
		else
			note "$text" 'sudo firewall-cmd --permanent --add-port=4791/udp && sudo firewall-cmd --reload'
		fi
	elif ((EUID)); then
		note 'only root can see whether a firewall drops UDP port 4791' 'sudo softhca doctor up'
	elif iptables -S 2>/dev/null | blocks_roce; then
		if grep -qsx ENABLED=yes /etc/ufw/ufw.conf; then
			note "$text" 'sudo ufw allow 4791/udp'
		else
			note "$text" 'sudo iptables -I INPUT -p udp --dport 4791 -j ACCEPT'
		fi
	elif nft list ruleset 2>/dev/null | blocks_roce; then
		note "$text" "put 'udp dport 4791 accept' first in the input chain of 'sudo nft list ruleset'"
	else
		fine 'no firewall rule against UDP port 4791 was found'
	fi
}

examine_up()
{
	local release

	release=$(uname -r)
	echo "For \"softhca up\", in this machine's own kernel:"
	check_kernel
	check_modules
	check_secure_boot
	check_programs problem 'the programs that add devices and nodes' \
		lacks {ip,rdma}:iproute2 modprobe:kmod {nsenter,unshare,flock}:util-linux
	[[ ${operands[0]-} != up ]] || check_user_space
	check_memlock
	check_firewall
}

softhca_doctor()
{
	local problems=0 verdict

	parse_options '' "$@"
	operands=("${operands[@],,}")
	case ${operands[*]} in
	run | up)
		"examine_${operands[0]}"
		verdict=$problems
		;;
	'')	examine_run
		verdict=$problems
		echo
		examine_up
		;;
	*)	die "doctor takes 'run' or 'up', not '${operands[*]}'" ;;
	esac
	((verdict == 0))
}
