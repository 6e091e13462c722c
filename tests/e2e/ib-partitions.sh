# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A partition that is set in OpenSM admits its members, and nobody else.
# types: mlx4-ib
# timeout: 300

. tests/lib/guest.sh

# set_members MEMBERS: of the partition 0x12.
set_members()
{
	printf '%s\n' 'Default=0x7fff, ipoib: ALL=full;' "blue=0x12, ipoib: $1;" >/run/partitions
}

has_pkey()
{
	[[ $(port_file "$1" pkeys/1) == "$2" ]]
}

tables_are_set()
{
	equal "$(for end in a b c d; do port_file "$end" pkeys/1; done | xargs)" \
		'0x8012 0x0012 0x0012 0x0000'
}

# writes SERVER CLIENT INDEX: to a QP of the partition, with that P_Key of the client's.
writes()
{
	local program=(ib_write_bw -F -n 5 -u 10)

	converse "$1" "${program[@]}" -d "${DEV[$1]}" --pkey_index 1 -- \
		"$2" "${program[@]}" -d "${DEV[$2]}" --pkey_index "$3" 127.0.0.1
}

violations()
{
	from a smpquery portinfo "${LID[$1]}" 1 | field PkeyViolations
}

is_kept_out()
{
	local before

	before=$(violations "$1")
	refuses 'Failed status 12' writes "$@"
	(($(violations "$1") > before))
}

# add_child END ADDRESS: an IPoIB interface of the partition.
add_child()
{
	ip link add link "$(ipoib_of "$1")" name "blue-$1" type ipoib pkey 0x8012
	add_netns "$1" "ns-$1"
	use_ipoib "$1" "blue-$1" "$2"
}

for end in a b c d; do
	plug "$end"
done
set_members "${GUID[a]}=full, ${GUID[b]}=limited, ${GUID[c]}=limited"
start_manager a --Pconfig /run/partitions
await_active a b c d

check 'OpenSM fills the P_Key tables' tables_are_set
for direct in 0 1; do
	set_parameter direct "$direct"
	check "a member reaches a full member, direct=$direct" writes a b 1
	check "limited members do not reach each other, direct=$direct" is_kept_out b c 1
	check "a stranger's own P_Key is refused, direct=$direct" is_kept_out a d 0
done
check "so is a stranger's empty entry" is_kept_out a d 1

set_members "${GUID[a]}=full, ${GUID[b]}=limited"
kill -HUP "$MANAGER"
wait_for has_pkey c 0x0000
check 'a member that is taken out is refused' is_kept_out a c 1

modprobe ib_ipoib
add_child a 10.1.18.1
add_child b 10.1.18.2
check 'rdma_cm connects within the partition' rping_between a b
