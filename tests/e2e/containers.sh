# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Containers use devices by the two recipes of Documentation/containers.md, which are run
# as they stand. The ends of a veth stand in for two ports with a cable between them.
# types: irdma
# kernel: 6.12
# quick: no
# debug: no, that kernel has no control groups
# packages: containers
# timeout: 400

. tests/lib/guest.sh

RPING='-C 10 -S 20000 -V -a 10.0.1.1'
RUN_SECONDS=150

# The options before the manual's stand in for systemd, a disk and a registry. The image is
# a read-only view of the programs here, with its own /dev, /etc, /proc and /sys.
podman()
{
	local word words=()

	for word; do
		case $word in
		IMAGE)		words+=(--volume /usr:/usr:ro --rootfs /var/image) ;;
		COMMAND)	words+=(sh -c "ibv_devices >&2; exec rping -c -v $RPING") ;;
		*)		words+=("$word") ;;
		esac
	done
	timeout "$RUN_SECONDS" podman --root /run/storage --storage-driver vfs \
		--cgroup-manager cgroupfs --events-backend none "${words[@]}"
}

make_image()
{
	mkdir -p /var/image/etc
	cp -a /bin /lib /lib64 /var/image
	cp -a /etc/libibverbs.d /var/image/etc
}

# recipe HEADING: its first block of shell text.
recipe()
{
	sed -n "/^## $1/,/^\`\`\`\$/p" Documentation/containers.md | sed '1,/^```sh/d; $d'
}

follow()
{
	eval "$(recipe "$1")" 2>/run/errors || { cat /run/errors && return 1; }
}

# container_connects HEADING DEVICE: to a server of the host, seeing that device alone.
container_connects()
{
	# shellcheck disable=SC2086 # a list of options
	serve a rping -s $RPING
	completes_rounds 10 follow "$1"
	equal "$(grep -o 'irdma[0-9]' /run/errors)" "$2"
}

make_image
ip link add enp1s0 type veth peer name enp2s0
configure a enp1s0 1 1
ip link set enp2s0 up
add_device a irdma
check 'a container shares the device of the host' container_connects Shared irdma0
check 'a container has a device to itself' container_connects Alone irdma1
check 'the host cannot see that one' equal "$(ls /sys/class/infiniband)" irdma0
check 'its data has crossed the cable' \
	test "$(</sys/class/net/enp1s0/statistics/tx_bytes)" -gt $((10 * 20000))
ip netns exec box rdma link del irdma1
