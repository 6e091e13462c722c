# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # the nodes' shells expand these texts
# softhca up, on, status, fault and down, with the guest as the host.
# "make test-full", or the argument "all", adds 16 nodes.
# types: roce ib iwarp
# quick: mlx4-ib
# debug: mlx4
# timeout: 400

. tests/lib/guest.sh

PATH=$PWD/scripts:$PATH

as_user()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# All that "down" is to put back.
machine_state()
{
	printf '%s\n' /sys/class/{net,infiniband}/* /sys/devices/softhca/*.* /run/softhca/*
	ip netns
	rdma system
	cat /etc/hosts
	grep -c softhca /proc/mounts || true
	pgrep -r R,S,D opensm || true
}

is_as_before()
{
	[[ $(machine_state) == "$before" ]]
}

goes_down()
{
	softhca down
	wait_for is_as_before || diff <(echo "$before") <(machine_state)
}

stands_alone()
{
	local n device

	for n in 1 2; do
		device=$(softhca status | awk -v node="node$n" '$1 == node { print $2 }')
		softhca on "node$n" touch "/dev/shm/of-node$n"
		equal "$(softhca on "Node$n" sh -c 'hostname; hostname -i; ls /sys/class/infiniband
			ls /dev/shm; stat -fc %T /sys/kernel/debug' | xargs)" \
			"node$n 10.0.0.$n $device of-node$n debugfs"
	done
	equal "$(softhca on node2 softhca on node1 softhca on node2 ls /sys/class/infiniband)" "$device"
	equal "$(ls /sys/class/infiniband)" mine
}

keeps_the_callers_world()
{
	cd /etc
	equal "$(TOP=a file=b softhca on node1 softhca on node2 sh -c 'echo "$PWD $TOP $file $1"' sh '$c d')" \
		'/etc a b $c d'
	refuses "no node 'node3'; choose from node1 node2" softhca on node3 true
	refuses 'needs root' as_user softhca on node2 true
}

is_listening()
{
	[[ $(ip netns exec "$1" rdma resource show cm_id) == *LISTEN* ]]
}

# ping_between SERVER CLIENT
ping_between()
{
	softhca on "$1" timeout 60 rping -s -C 10 -S 20000 -V &
	wait_for is_listening "$1"
	completes_rounds 10 softhca on "$2" timeout 60 rping -c -a "$1" -C 10 -S 20000 -V -v
	wait $! || true
}

knows_its_neighbour()
{
	prints '^10.0.0.2 .*PERMANENT' softhca on node1 ip neighbour
}

shows_the_traffic()
{
	local row="$TYPE +(eth0|ib1) +10.0.0.2 +(GID [0-9]+|LID [0-9]+|-) +ACTIVE"

	prints "^node2 +[a-z0-9_]+ +$row +[0-9]+ +[0-9.]+ KiB +[0-9.]+ KiB" softhca status
	prints "^node2 +[a-z0-9_]+ +$row +\? +[0-9.]+ KiB" as_user softhca status
}

# at_node2 FILE
at_node2()
{
	cat /run/softhca/nodes/node2/sys/class/infiniband/*/"$1"
}

sets_faults()
{
	softhca fault node2 drop 2%
	softhca fault NODE2 Delay 1.5ms
	softhca fault node2 verb reg_mr 3 ENOMEM
	equal "$(at_node2 faults/drop_ppm) $(at_node2 faults/delay_us)" '20000 1500'
	prints '^node2 has the fault fail_verb: reg_mr 3' softhca fault
	refuses 'takes a share' softhca fault node2 drop 101%
	refuses 'takes a share' softhca fault node2 drop 2
	refuses 'refuses' softhca fault node2 qp 99999 REM_ACCESS_ERR
	refuses "no node or device 'node9'" softhca fault node9 fatal
	refuses 'needs root' as_user softhca fault clear
	softhca fault node2 port down
	prints DOWN at_node2 ports/1/state
	softhca fault clear
	equal "$(softhca fault)" ''
}

refuses_shared_mode()
{
	ip netns add other
	refuses 'exclusive mode, which it cannot enter while other network namespaces exist' \
		softhca up --type "$TYPE" --nodes 2
	ip netns del other
	wait_for is_as_before
}

works_without_nodes()
{
	prints "^- +[a-z0-9_]+ +$TYPE +[a-z0-9]+ +198\.1[89]\.[01]\.1 .* ACTIVE" softhca up --type "$TYPE"
	refuses 'a set-up already' softhca up
	goes_down
}

[[ $TYPE != *-ib ]] || busybox syslogd -O /run/syslog
# A device of the user's own is there throughout.
ip link add mine0 type dummy
rdma link add mine type irdma netdev mine0
before=$(machine_state)

check 'up without nodes' works_without_nodes
check 'up with two nodes' softhca up --type "${TYPE^^}" --nodes 2
check 'each node has its name, its address and one device' stands_alone
check 'on keeps the directory, environment and arguments' keeps_the_callers_world
check 'neighbours are known beforehand' knows_its_neighbour
check 'data crosses the switch' ping_between node2 node1
check 'status shows it, to any user' shows_the_traffic
check 'faults are set and cleared' sets_faults
check 'down removes all that up made, and nothing else' goes_down
if [[ $FULL || ${1-} == all ]]; then
	check 'up with 16 nodes' softhca up --type "$TYPE" --nodes 16
	check 'data goes from the ninth to the last' ping_between node16 node9
	check 'down with 16 nodes' goes_down
fi
check 'up refuses where it cannot have exclusive mode' refuses_shared_mode
