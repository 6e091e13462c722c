# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Another project can run a command beside a device, and learn how it went.
# types: none
# kernel: host

. tests/lib/check.sh

export TYPE=qedr KERNEL=uml

# exits STATUS COMMAND...
exits()
{
	local status=0

	"${@:2}" || status=$?
	equal "$status" "$1"
}

from_elsewhere()
{
	local shell=$PWD/scripts/shell

	mkdir "$SOFTHCA_OUT/a project"
	cd "$SOFTHCA_OUT/a project"
	echo 'exit 7' >'its tests'
	exits 7 "$shell" bash 'its tests'
}

# shellcheck disable=SC2016 # the guest's shell expands it
check 'make shell runs CMD beside the device' prints '^<qedr0>' \
	make shell CMD='echo "<$(ls /sys/class/infiniband)>"'
check 'make shell fails if CMD does' refuses 'Error 7' make shell CMD='exit 7'
check "scripts/shell keeps the directory, and the command's status" from_elsewhere
((failures == 0))
