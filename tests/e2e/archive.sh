# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An ordinary user unpacks the archive anywhere, and the command works from there.
# types: none
# kernel: host
# quick: no

. tests/lib/check.sh
. tests/lib/command.sh

NOBODY=65534

# The clone may be in a directory that only its owner can enter.
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
tar -xf "$(scripts/dist)" -C "$home"
mv "$home"/softhca-* "$home/moved here"
PROJECT=$home/project
SOFTHCA=(env -u SOFTHCA_CACHE -u XDG_CACHE_HOME HOME="$home" SHELL=/bin/bash "$home/moved here/bin/softhca")
if ((EUID == 0)); then
	OWNER=$NOBODY
	chown "$OWNER" "$home"
	SOFTHCA=(setpriv --reuid "$OWNER" --regid "$OWNER" --clear-groups "${SOFTHCA[@]}")
fi

make_project
take_turn
check 'doctor' doctor_is_content
check 'run behaves like running here' behaves_like_running_here
check 'run with nodes, on, fault and status' nodes_talk
check 'shell with InfiniBand nodes' gives_prompt
check 'nothing was fetched or built' equal "$(ls "$home/.cache/softhca")" snapshot
check 'up needs root' refuses 'up needs root' softhca up
((failures == 0))
