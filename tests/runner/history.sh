# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What earlier sittings leave behind: how long each run took, and the full suite's passes.

DURATIONS=$CACHE/durations/$SUITE
PASSES=$TOP/build/passes

# Seconds on two CPUs without KVM: for a run that this machine has not timed yet, and for
# making a kernel that its cache lacks.
declare -A RUN_GUESS=([quick uml]=7 [quick]=14 [debug]=100 [full uml]=8 [full debug]=150 [full]=60)
declare -A KERNEL_GUESS=([uml]=330 [debug]=1200 [arm64]=300 [backports]=300 [6.12]=90 [6.1]=90)
MODULES_GUESS=15

# clean_commit: print the commit, if the tree is exactly that.
clean_commit()
{
	local changes

	[[ -e .git ]] && changes=$(git status --porcelain --untracked-files=normal) &&
		[[ -z $changes ]] && git rev-parse HEAD
}

# open_passes: from here on, passes of this commit are kept and reused. Sets COMMIT.
open_passes()
{
	if ! COMMIT=$(clean_commit); then
		say 'the tree is not a clean commit, so no result is reused or kept'
		return
	fi
	mkdir -p "$PASSES/$COMMIT"
	find "$PASSES" -mindepth 1 -maxdepth 1 ! -name "$COMMIT" -exec rm -r {} +
}

# has_passed LOG: the run of that log passed in an earlier sitting.
has_passed()
{
	[[ ${COMMIT-} && -f $PASSES/$COMMIT/${1##*/} ]]
}

# restore_pass LOG
restore_pass()
{
	cp "$PASSES/$COMMIT/${1##*/}" "$1"
}

# keep_pass LOG: an edit during a sitting may be in the modules even after it is undone,
# so nothing more is kept from then on.
keep_pass()
{
	[[ ${COMMIT-} && ! ${edited-} ]] || return 0
	if [[ $(clean_commit) != "$COMMIT" ]]; then
		say 'the tree has changed, so no further result is kept'
		edited=y
		return
	fi
	cp "$1" "$PASSES/$COMMIT/new"
	mv "$PASSES/$COMMIT/new" "$PASSES/$COMMIT/${1##*/}"
}

# keep_duration RUN SECONDS
keep_duration()
{
	mkdir -p "$DURATIONS"
	echo "$2" >"$DURATIONS/$1"
}

# estimate RUN...: print the seconds that they will take, with their builds.
estimate()
{
	local run kernel seconds total=0
	local -A used=()

	for run; do
		kernel=${run##* }
		used[$kernel]=y
		seconds=${RUN_GUESS[$SUITE $kernel]-${RUN_GUESS[$SUITE]}}
		[[ ! -s $DURATIONS/$run ]] || read -r seconds <"$DURATIONS/$run"
		total=$((total + seconds))
	done
	unset 'used[host]'
	for kernel in "${!used[@]}"; do
		[[ -f $CACHE/kernel/$kernel/stamp ]] || total=$((total + ${KERNEL_GUESS[$kernel]-0}))
		[[ -d build/$kernel ]] || total=$((total + MODULES_GUESS))
	done
	echo "$total"
}
