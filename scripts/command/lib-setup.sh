# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034 # shared with the other libraries
# Adds devices and nodes to the running kernel, be it a guest's or the host's.
# Programs start slowly under emulation, so ip gets its work in batches.

# shellcheck source=scripts/command/lib-types.sh
. "$TOP/scripts/command/lib-types.sh"
# shellcheck source=scripts/command/lib-state.sh
. "$TOP/scripts/command/lib-state.sh"

MTU=9000
READY_SECONDS=60

# For the devices that are on no node.
NETDEV_STEM=d ROCE_NETWORK=10.0 IPOIB_NETWORK=10.1.0

declare -A taken=()

# made KIND ARGUMENT: for "down".
made()
{
	echo "$*" >>"$STATE/undo"
}

# add_device TYPE NETDEV [NAMESPACE]: sets $device.
add_device()
{
	local n=0 error

	while :; do
		device=${STEM[$1]}$((n++))
		[[ ! -e /sys/class/infiniband/$device && -z ${taken[$device]-} ]] || continue
		taken[$device]=y
		error=$(LC_ALL=C ${3:+nsenter "--net=/run/netns/$3"} \
			rdma link add "$device" type "$1" netdev "$2" 2>&1) && break
		# That is how the RDMA core says that another namespace has the name.
		[[ $error == *'Too many open files in system'* ]] ||
			die "cannot add a device of the type $1: $error; dmesg or 'softhca doctor' may say why"
	done
	made device "$device"
}

# is_active DIR
is_active()
{
	local state

	read -r state <"$1/ports/1/state" && [[ $state == *ACTIVE ]]
}

# await_port DIR
await_port()
{
	within "$READY_SECONDS" is_active "$1" && return
	[[ ! -e $STATE/opensm ]] || tail "$STATE"/opensm/{output,log} >&2 || true
	die "the port of ${1##*/} does not become active"
}

# await_ethernet DIR
await_ethernet()
{
	await_port "$1"
	# An iWARP port has one GID, which is its MAC address.
	[[ $(<"$1/node_type") != *RNIC ]] || return 0
	within "$READY_SECONDS" find_ipv4_gid "$1" || die "${1##*/} gets no GID for its address"
}

# start_opensm DIR [NODE]: "made opensm" comes before the devices, so that it outlives
# them. Without a manager, each would wait seconds to leave its multicast groups.
start_opensm()
{
	local dir=$STATE/opensm gid environment=(PATH="$PATH" OSM_{CACHE,TMP}_DIR="$STATE/opensm")

	type -P opensm >/dev/null || die "InfiniBand needs opensm, and there is none here; see 'softhca doctor'"
	mkdir "$dir"
	: >"$dir/config"
	read -r gid <"$1/ports/1/gids/0"
	gid=${gid//:/}
	set -- "${2-}" opensm --config "$dir/config" --guid "0x${gid:16}" --log_file "$dir/log" -d 2
	if [[ $1 ]]; then
		on_node "$@"
	else
		with_environment "${@:2}"
	fi
	(cd / && exec setsid "${launch[@]}" </dev/null &>"$dir/output") &
	echo $! >"$dir/pid"
	disown
}

# find_ipoib DIR SYSFS: set $ipoib, if that /sys has the device's interface. Its
# address ends with the port's GUID.
find_ipoib()
{
	local gid netdev address

	read -r gid <"$1/ports/1/gids/0"
	gid=${gid//:/}
	for netdev in "$2"/class/net/*; do
		read -r address 2>/dev/null <"$netdev/address" || continue
		address=${address//:/} ipoib=${netdev##*/}
		[[ ${address:24} != "${gid:16}" ]] || return 0
	done
	return 1
}

load_infiniband()
{
	modprobe -a ib_umad ib_ipoib
	# udev may be about to rename an interface.
	[[ ! -d /run/udev ]] || udevadm settle || true
}

# add_ethernet_device TYPE N
add_ethernet_device()
{
	local netdev=$NETDEV_STEM$(($2 - 1)) address=$ROCE_NETWORK.$2.1

	[[ ! -e /sys/class/net/$netdev ]] || die "there is a netdev $netdev already"
	made netdev "$netdev"
	{
		echo "link add $netdev mtu $MTU up type dummy"
		echo "address add $address/24 dev $netdev"
		! has_ipv6 || echo "address add fd00:$2::1/64 dev $netdev nodad"
	} | ip -batch -
	add_device "$1" "$netdev"
	await_ethernet "/sys/class/infiniband/$device"
	echo "$device $1 $netdev $address" >>"$STATE/devices"
}

has_ipv6()
{
	local disabled

	read -r disabled 2>/dev/null </proc/sys/net/ipv6/conf/default/disable_ipv6 && ((!disabled))
}

# has_joined INTERFACE NAMESPACE: IPoIB has a carrier once it is in its broadcast group.
has_joined()
{
	[[ $(ip ${2:+-n "$2"} -brief link show "$1") == *LOWER_UP* ]]
}

# add_infiniband_devices TYPE...: each IPoIB interface but the first goes into a
# namespace, so that traffic between the addresses has to cross the switch.
add_infiniband_devices()
{
	local fabric=${NETDEV_STEM}-fabric type names=() n=0 dir namespace=''

	ip link add "$fabric" type dummy
	made netdev "$fabric"
	made opensm
	for type; do
		add_device "$type" "$fabric"
		names+=("$device")
	done
	load_infiniband
	start_opensm "/sys/class/infiniband/${names[0]}"
	for type; do
		dir=/sys/class/infiniband/${names[n++]}
		await_port "$dir"
		find_ipoib "$dir" /sys || die "${dir##*/} has no IPoIB interface"
		if ((n > 1)); then
			namespace=$type
			[[ ! -e /run/netns/$type ]] || namespace=${dir##*/}
			ip netns add "$namespace"
			made namespace "$namespace"
			ip link set "$ipoib" netns "$namespace"
		fi
		printf '%s\n' 'link set lo up' "address add $IPOIB_NETWORK.$n/24 dev $ipoib" \
			"link set $ipoib up" | ip ${namespace:+-n "$namespace"} -batch -
		within "$READY_SECONDS" has_joined "$ipoib" "$namespace" || die "$ipoib gets no carrier"
		echo "${dir##*/} $type $ipoib $IPOIB_NETWORK.$n $namespace" >>"$STATE/devices"
	done
}

add_plain_devices()
{
	local type infiniband=() n=0

	for type in "${types[@]}"; do
		if [[ $type == *-ib ]]; then
			infiniband+=("$type")
		else
			add_ethernet_device "$type" $((++n))
		fi
	done
	((${#infiniband[@]} == 0)) || add_infiniband_devices "${infiniband[@]}"
}

# set_up: a device for each of $types, or $nodes nodes that share them out. $STATE is empty.
set_up()
{
	: >"$STATE/devices"
	if [[ $nodes ]]; then
		# shellcheck source=scripts/command/lib-nodes.sh
		. "$TOP/scripts/command/lib-nodes.sh"
		add_nodes
	else
		add_plain_devices
	fi
}
