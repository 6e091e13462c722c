# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the arrays are for those who source this
# InfiniBand subnets inside a guest. tests/lib/net.sh sources this.
#
# An end's GID stays empty, so programs address it by its LID.
declare -A LID GUID IPOIB
declare -A IPOIB_MTU=([datagram]=2044 [connected]=65520)

FABRIC=fabric		# the netdev whose switch ends are plugged into
managed=()		# the subnets of tests/lib/net.sh that have a manager

ib_types()
{
	link_types | grep -e '-ib$'
}

# port_file END FILE
port_file()
{
	echo "$(<"/sys/class/infiniband/${DEV[$1]}/ports/1/$2")"
}

# plug END [TYPE]: an adapter on END's netdev, or else on $FABRIC. Its port waits in INIT.
plug()
{
	local gid

	if [[ -z ${NETDEV[$1]-} ]]; then
		[[ -e /sys/class/net/$FABRIC ]] || ip link add "$FABRIC" type dummy
		NETDEV[$1]=$FABRIC
	fi
	KIND[$1]=${2:-$TYPE} GID[$1]=''
	DEV[$1]=$(free_name "${KIND[$1]}")
	at "$1" rdma link add "${DEV[$1]}" type "${KIND[$1]}" netdev "${NETDEV[$1]}"
	gid=$(port_file "$1" gids/0)
	gid=${gid//:/}
	GUID[$1]=0x${gid:16}
}

# allow_trunks END: its switch links up with those on its netdev's segment that do the same.
allow_trunks()
{
	echo 1 >"/sys/class/infiniband/${DEV[$1]}/ports/1/trunks"
}

# start_manager END [OPTION...]: OpenSM on END's port. Sets MANAGER. Call it outside "check".
start_manager()
{
	local dir=/run/opensm/$1

	modprobe ib_umad
	# Or OpenSM writes to the console.
	[[ -e /dev/log ]] || busybox syslogd -O /run/syslog
	mkdir -p "$dir"
	rm -f "$dir/log"
	OSM_CACHE_DIR=$dir OSM_TMP_DIR=$dir \
		opensm --guid "${GUID[$1]}" --log_file "$dir/log" -d 2 "${@:2}" &>"$dir/output" &
	MANAGER=$!
}

# kill_manager: for one whose adapter may have gone. OpenSM then logs errors without end, and
# on SIGTERM may cancel that thread while it holds the log's lock, and so never exit.
kill_manager()
{
	kill -KILL "$MANAGER" 2>/dev/null || true
	wait "$MANAGER" 2>/dev/null || true
}

# await_active END...: sets their LIDs.
await_active()
{
	local end

	for end; do
		if ! wait_for port_is "$end" ACTIVE; then
			tail -n 20 /run/opensm/*/{output,log} >&2
			return 1
		fi
		LID[$end]=$(($(port_file "$end" lid)))
	done
}

# add_subnet END TYPE [END TYPE...]: active adapters on $FABRIC, with OpenSM on the first.
add_subnet()
{
	local ends=()

	while (($#)); do
		plug "$1" "$2"
		ends+=("$1")
		shift 2
	done
	start_manager "${ends[0]}"
	await_active "${ends[@]}"
}

# from END PROGRAM [ARGUMENT...]: one of infiniband-diags, through END's port.
from()
{
	"$2" -C "${DEV[$1]}" -P 1 "${@:3}"
}

# field NAME: its value, in what one of them has printed.
field()
{
	sed -nE "s/^\s*$1:?\.+//p"
}

# is_known END: to the manager of the first active port.
is_known()
{
	[[ $(saquery) == *"${GUID[$1]}"* ]]
}

is_forgotten()
{
	local nodes

	nodes=$(saquery) && [[ $nodes != *"${GUID[$1]}"* ]]
}

# has_carrier END: IPoIB has joined its broadcast group.
has_carrier()
{
	[[ $(at "$1" ip -brief link show "${IPOIB[$1]}") == *LOWER_UP* ]]
}

# ipoib_of END: the name that the kernel gave to its IPoIB interface.
ipoib_of()
{
	ls "/sys/class/infiniband/${DEV[$1]}/device/net"
}

# use_ipoib END INTERFACE ADDRESS: move it to END's namespace, and bring it up.
use_ipoib()
{
	IPOIB[$1]=$2 ADDR[$1]=$3
	[[ -z ${NETNS[$1]-} ]] || ip link set "$2" netns "${NETNS[$1]}"
	at "$1" ip address add "$3/24" dev "$2"
	at "$1" ip link set "$2" up
	wait_for has_carrier "$1"
}

# add_ipoib END ADDRESS: sets IPOIB and ADDR.
add_ipoib()
{
	modprobe ib_ipoib
	ip link set "$(ipoib_of "$1")" name "ib-$1"
	use_ipoib "$1" "ib-$1" "$2"
}

# set_ipoib_mode END datagram|connected
set_ipoib_mode()
{
	at "$1" ip link set "${IPOIB[$1]}" type ipoib mode "$2"
	at "$1" ip link set "${IPOIB[$1]}" mtu "${IPOIB_MTU[$2]}"
}

# While a manager runs: without one, each adapter waits seconds to leave its groups.
remove_ipoib()
{
	[[ ! -d /sys/module/ib_ipoib ]] || rmmod ib_ipoib
}

# add_ib_device END TYPE: what add_device does for these types. The first end of
# a subnet gets its manager, and each trades its address 10.0.* for IPoIB's 10.1.*.
add_ib_device()
{
	local subnet host

	IFS=. read -r _ _ subnet host <<<"${ADDR[$1]}"
	plug "$1" "$2"
	allow_trunks "$1"
	if [[ -z ${managed[subnet]-} ]]; then
		start_manager "$1"
		managed[subnet]=y
	fi
	await_active "$1"
	add_ipoib "$1" "10.1.$subnet.$host"
}
