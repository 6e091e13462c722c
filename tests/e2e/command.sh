# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # the guest's shell expands these texts
# The softhca command runs a user's command as if here, and refuses bad input.
# "make test-full", or the argument "all", adds the slower checks.
# types: none
# kernel: host

. tests/lib/check.sh
. tests/lib/command.sh

refuses_bad_input()
{
	refuses "no type 'mlx9' here; choose from mlx5 mlx5-ib mlx4" softhca run --type mlx9 true
	refuses 'from 1 to 64' softhca run --nodes 65 true
	refuses 'from 1 to 64' softhca run --nodes 'a[$(false)]' true
	refuses 'cannot be mixed' softhca run --nodes 2 --type mlx4,mlx4-ib true
	refuses 'need as many nodes' softhca run --nodes 1 --type mlx4,qedr true
	refuses 'whole number' softhca run --timeout=1m true
	refuses 'not a directory' softhca run --share Makefile true
	refuses 'needs a /proc of its own' softhca run --share /proc true
	refuses 'needs a /etc of its own' softhca run --share /usr/../etc/ true
	refuses 'unknown option --typo' softhca run --typo mlx4 true
	refuses 'needs a value' softhca run --type
	refuses 'which command' softhca run
	refuses "unknown subcommand 'walk'" softhca walk
}

# Each option and subcommand of the help is in the man page.
is_documented()
{
	local page subcommand word

	page=$(sed 's/\\-/-/g' Documentation/softhca.1)
	for subcommand in $(softhca --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'); do
		prints "^usage: softhca $subcommand" softhca "$subcommand" --help
		for word in "softhca $subcommand" $(softhca "$subcommand" --help | grep -oE -- '--[a-z-]+'); do
			prints "$word" echo "$page"
		done
	done
}

# completions WORD...
completions()
{
	COMP_WORDS=("${SOFTHCA[0]}" "$@") COMP_CWORD=$#
	_softhca || true
	echo "${COMPREPLY[*]}"
}

completes()
{
	. scripts/completion.bash
	equal "$(completions s)" 'shell status'
	equal "$(completions run --t)" '--type --timeout'
	equal "$(completions up --type qedr,ta)" 'qedr,tavor qedr,tavor-ib'
	equal "$(completions run --nodes 2 -- ibv_devi | tr ' ' '\n' | sort -u | xargs)" 'ibv_devices ibv_devinfo'
	equal "$(completions fault node2 port d)" down
}

installs()
{
	local root=$SOFTHCA_OUT/root

	make -s install DESTDIR="$root" PREFIX=/usr
	prints '^  ok +QEMU' env -C / "$root/usr/bin/softhca" doctor run
	test -s "$root/usr/share/man/man1/softhca.1" -a -s "$root/usr/share/bash-completion/completions/softhca"
	make -s uninstall DESTDIR="$root" PREFIX=/usr
	equal "$(find "$root" ! -type d)" ''
}

ends_with_its_reader()
{
	equal "$(softhca run --timeout 120 -- sh -c 'while sleep 0.1; do echo line; done' | head -n 1
		echo "${PIPESTATUS[0]}")" $'line\n141'
}

make_project
check 'bad input is refused' refuses_bad_input
check 'the help and the man page agree' is_documented
check 'bash completes' completes
check 'make install and uninstall' installs
check 'doctor' doctor_is_content
scripts/build 6.12
scripts/build uml
take_turn
check 'run behaves like running here' behaves_like_running_here
check 'run with nodes, on, fault and status' nodes_talk --kernel uml
if [[ $FULL || ${1-} == all ]]; then
	check 'shell with InfiniBand nodes' gives_prompt
	check 'a timeout ends the guest' times_out
	check 'Ctrl-C ends the guest' ends_on_ctrl_c
	check 'a reader that leaves ends the guest' ends_with_its_reader
	check 'several run at once' several_run_at_once
fi
((failures == 0))
