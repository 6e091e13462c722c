# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib-setup.sh, which sources this, sets variables
# Nodes: namespaces with a host name, an address and one device each, on one switch.

# The switch has a namespace of its own, out of reach of the host's firewall.
SWITCH=softhca-switch
NODE_NETWORK=10.0.0

# In shared mode every node would see every device, and programs take the first.
enter_exclusive_mode()
{
	[[ $(</sys/module/ib_core/parameters/netns_mode) == Y ]] || return 0
	rdma system set netns exclusive 2>/dev/null ||
		die "nodes need the RDMA core's exclusive mode, which it cannot enter while other" \
			"network namespaces exist ('lsns -t net' and 'ip netns' list them). Remove" \
			"those, or boot with ib_core.netns_mode=0, or use 'softhca run'."
	made exclusive_mode
}

write_hosts()
{
	local n

	printf '%s localhost\n' 127.0.0.1 ::1
	for ((n = 1; n <= nodes; n++)); do
		echo "$NODE_NETWORK.$n node$n"
	done
}

# add_node NAME: all but its network. With an IPC namespace and a /dev/shm of its
# own, middleware cannot take the short cut of shared memory to another node.
add_node()
{
	local dir=$STATE/nodes/$1 mount

	: >"$dir/uts"
	: >"$dir/ipc"
	{
		echo "sysfs $dir/sys sysfs nosuid,nodev,noexec"
		for mount in kernel/{config,debug,tracing} fs/cgroup; do
			[[ ! -d /sys/$mount ]] || echo "/sys/$mount $dir/sys/$mount none bind"
		done
		echo "shm $dir/shm tmpfs nosuid,nodev"
	} >"$dir/fstab"
	# Without duplicate address detection, IPv6 addresses work at once.
	# shellcheck disable=SC2016 # for that shell
	nsenter --net="/run/netns/$1" unshare --uts="$dir/uts" --ipc="$dir/ipc" /bin/sh -ec '
		echo "$0" >/proc/sys/kernel/hostname
		[ ! -d /proc/sys/net/ipv6 ] || echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
		exec mount --no-mtab --all --fstab "$1"' "$1" "$dir/fstab"
}

# mac_of N: sets $mac, and $link_local to the address that the kernel derives from it.
mac_of()
{
	printf -v mac 02:00:00:00:00:%02x "$1"
	printf -v link_local fe80::ff:fe00:%x "$1"
}

# rdma_cm takes a neighbour of any namespace for its own if the netdev's index is
# the same, so no two are.
wire_ethernet()
{
	local n

	echo "link add switch mtu $MTU up type bridge"
	# This lets the direct path cross it, while nothing is in the way.
	echo 'link set switch alias softhca-direct'
	for ((n = 1; n <= nodes; n++)); do
		mac_of "$n"
		echo "link add node$n index $((2000 + n)) mtu $MTU master switch up type veth" \
			"peer name eth0 index $((1000 + n)) mtu $MTU address $mac netns node$n"
	done
}

# configure_ethernet N: the RDMA core misses an answer as quick as a veth's, and
# then sits out a timeout of seconds, so every neighbour is known beforehand.
configure_ethernet()
{
	local n

	printf '%s\n' 'link set lo up' "address add $NODE_NETWORK.$1/24 dev eth0" 'link set eth0 up'
	for ((n = 1; n <= nodes; n++)); do
		((n != $1)) || continue
		mac_of "$n"
		echo "neighbour add $NODE_NETWORK.$n lladdr $mac dev eth0 nud permanent"
		! has_ipv6 || echo "neighbour add $link_local lladdr $mac dev eth0 nud permanent"
	done
}

# add_node_device N NETDEV NAMESPACE: sets ${dirs[N]} to the device's place in sysfs.
add_node_device()
{
	add_device "${types[($1 - 1) % ${#types[@]}]}" "$2" "$3"
	dirs[$1]=$STATE/nodes/node$1/sys/class/infiniband/$device
	[[ $3 == "node$1" ]] || nsenter --net="/run/netns/$3" rdma dev set "$device" netns "node$1"
}

# is_up N
is_up()
{
	[[ $(<"$STATE/nodes/node$1/sys/class/net/${netdevs[$1]}/operstate") == up ]]
}

# await_nodes: until each of ${netdevs[@]} has a carrier.
await_nodes()
{
	local n

	for ((n = 1; n <= nodes; n++)); do
		within "$READY_SECONDS" is_up "$n" || die "${netdevs[n]} of node$n gets no carrier"
		echo "${dirs[n]##*/} ${types[(n - 1) % ${#types[@]}]} ${netdevs[n]} $NODE_NETWORK.$n"
	done >>"$STATE/devices"
}

connect_by_ethernet()
{
	local n dirs=() netdevs=()

	wire_ethernet | ip -n "$SWITCH" -batch -
	for ((n = 1; n <= nodes; n++)); do
		configure_ethernet "$n" | ip -n "node$n" -batch -
		add_node_device "$n" eth0 "node$n"
		netdevs[n]=eth0
	done
	await_nodes
	for ((n = 1; n <= nodes; n++)); do
		await_ethernet "${dirs[n]}"
	done
}

# introduce_ipoib N
introduce_ipoib()
{
	local n address

	for ((n = 1; n <= nodes; n++)); do
		((n != $1)) || continue
		read -r address <"$STATE/nodes/node$n/sys/class/net/${netdevs[n]}/address"
		echo "neighbour replace $NODE_NETWORK.$n lladdr $address dev ${netdevs[$1]} nud permanent"
	done
}

connect_by_infiniband()
{
	local n dirs=() netdevs=()

	ip -n "$SWITCH" link add switch type dummy
	made opensm
	for ((n = 1; n <= nodes; n++)); do
		add_node_device "$n" switch "$SWITCH"
	done
	# Only now, or each move of a device would make its interface anew.
	load_infiniband
	start_opensm "${dirs[1]}" node1
	for ((n = 1; n <= nodes; n++)); do
		await_port "${dirs[n]}"
		# Newer kernels make the interface in the device's namespace.
		! find_ipoib "${dirs[n]}" /sys || ip link set "$ipoib" netns "node$n"
		find_ipoib "${dirs[n]}" "$STATE/nodes/node$n/sys" || die "node$n has no IPoIB interface"
		# It keeps its name, since IPoIB's files in debugfs would clash if all were ib0.
		netdevs[n]=$ipoib
		printf '%s\n' 'link set lo up' "address add $NODE_NETWORK.$n/24 dev $ipoib" \
			"link set $ipoib up" | ip -n "node$n" -batch -
	done
	await_nodes
	for ((n = 1; n <= nodes; n++)); do
		introduce_ipoib "$n" | ip -n "node$n" -batch -
	done
}

add_nodes()
{
	local n node names=() dirs=()

	for ((n = 1; n <= nodes; n++)); do
		names+=("node$n")
		dirs+=("$STATE/nodes/node$n"/{sys,shm})
	done
	for node in "$SWITCH" "${names[@]}"; do
		[[ ! -e /run/netns/$node ]] || die "there is a network namespace $node already"
	done
	enter_exclusive_mode
	for node in "$SWITCH" "${names[@]}"; do
		made namespace "$node"
		echo "netns add $node"
	done | ip -batch -

	mount --make-private -t tmpfs -o mode=755,X-mount.mkdir softhca "$STATE/nodes"
	made mounts
	mkdir -p "${dirs[@]}"
	write_hosts >"$STATE/hosts"
	ln -s "$TOP/scripts/command/ssh" "$STATE/ssh"
	for node in "${names[@]}"; do
		add_node "$node"
	done
	if has_infiniband; then
		connect_by_infiniband
	else
		connect_by_ethernet
	fi
}
