# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What discovery code reads in sysfs is the card's, yet no PCI device appears.
# types: none
# kernel: 6.12 6.1

. tests/lib/guest.sh

# PCI vendor and device | hca_type | board_id | fw_ver | port rate | PCIe speed and lanes
declare -A CARDS=(
	[irdma]='0x8086 0x1592|E810|E810-C-QSFP|1.72|100 Gb/sec (4X EDR)|16.0 GT/s PCIe 16'
	[ocrdma]='0x10df 0x0720|OCe14000|Skyhawk|11.0.0.0|40 Gb/sec (4X QDR)|8.0 GT/s PCIe 8'
	[qedr]='0x1077 0x8070|FastLinQ QL8070 RoCE|QL41000|8.59.1.0|25 Gb/sec (1X EDR)|8.0 GT/s PCIe 8'
	[tavor]='0x15b3 0x5a44|MT23108|softhca|3.5.0|10 Gb/sec (4X SDR)|'
	[arbel]='0x15b3 0x6282|MT25208|softhca|5.3.0|20 Gb/sec (4X DDR)|2.5 GT/s PCIe 8'
	[mlx4]='0x15b3 0x1007|MT4103|MT_1090111023|2.42.5000|40 Gb/sec (4X QDR)|8.0 GT/s PCIe 8'
	[mlx5]='0x15b3 0x1017|MT4119|MT_0000000080|16.27.1016|100 Gb/sec (4X EDR)|8.0 GT/s PCIe 16'
)
declare -A DRIVERS=([irdma]=ice [ocrdma]=be2net [qedr]=qede [tavor]=ib_mthca [arbel]=ib_mthca
	[mlx4]=mlx4_core [mlx5]=mlx5_core)

# bus_link current|max
bus_link()
{
	[[ ! -e device/$1_link_speed ]] || echo "$(<"device/$1_link_speed") $(<"device/$1_link_width")"
}

describes_card()
{
	local card

	cd "/sys/class/infiniband/${DEV[$1]}"
	card="$(<device/vendor) $(<device/device)|$(<hca_type)|$(<board_id)|$(<fw_ver)"
	equal "$card|$(<ports/1/rate)|$(bus_link current)" "${CARDS[$1]}"
	equal "$(basename "$(readlink -e device/driver)")" "${DRIVERS[$1]}"
	equal "$(bus_link max)" "$(bus_link current)"
	equal "$(<device/class) $(<device/numa_node)" '0x020000 -1'
	equal "$(<device/local_cpulist)" "$(</sys/devices/system/cpu/online)"
	equal $((16#$(<device/local_cpus))) $(((1 << $(nproc)) - 1))
	equal "$(ls device/net)" "${NETDEV[$1]}"
	[[ device/net/${NETDEV[$1]} -ef /sys/class/net/${NETDEV[$1]} ]]
}

# udev loads drivers by a device's bus and uevent.
is_no_pci_device()
{
	local end

	equal "$(ls /sys/bus/pci/devices)" "$pci_devices"
	for end in "${!DEV[@]}"; do
		cd "/sys/class/infiniband/${DEV[$end]}/device"
		[[ ! -e subsystem ]]
		equal "$(<uevent)" ''
	done
}

follows_rename()
{
	ip link set "${NETDEV[mlx4]}" down
	ip link set "${NETDEV[mlx4]}" name renamed
	equal "$(ls "/sys/class/infiniband/${DEV[mlx4]}/device/net")" renamed
}

pci_devices=$(ls /sys/bus/pci/devices)
for type in $(roce_types); do
	add_dummy "$type" "$type"
	check "$type describes its card" describes_card "$type"
done
check 'none poses as a PCI device' is_no_pci_device
check 'device/net follows a rename' follows_rename
