# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Another project can run a command beside a device, and learn how it went.
# types: none
# kernel: host

. tests/lib/check.sh
. tests/lib/command.sh

export TYPE=qedr KERNEL=uml

from_elsewhere()
{
	local shell=$PWD/scripts/shell

	mkdir "$SOFTHCA_OUT/a project"
	cd "$SOFTHCA_OUT/a project"
	echo 'exit 7' >'its tests'
	exits 7 "$shell" bash 'its tests'
}

scripts/build uml
take_turn
# shellcheck disable=SC2016 # the guest's shell expands it
check 'make shell runs CMD beside the device' prints '^<qedr0>' \
	make shell CMD='echo "<$(ls /sys/class/infiniband)>"'
check 'make shell fails if CMD does' refuses 'Error 7' make shell CMD='exit 7'
check "scripts/shell keeps the directory, and the command's status" from_elsewhere
check 'make demo moves checked data' prints '^qedr0: rping .* every byte matched' make demo
((failures == 0))
