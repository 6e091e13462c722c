# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # yq expands these texts
# The steps of the CI files work when they are run by hand, as their services would run them.
# The arguments may pick some of lint, jobs and image. lint needs micromamba, and image root.
# types: none
# kernel: host
# quick: no
# packages: ci

. tests/lib/check.sh
. tests/lib/cache.sh

WORKFLOW=.github/workflows/test.yml
export GITHUB_ACTION_PATH=$PWD RUNNER_TEMP=$SOFTHCA_OUT/temp
export GITHUB_OUTPUT=$SOFTHCA_OUT/output GITHUB_PATH=$SOFTHCA_OUT/path

# step NAME [DIR]: of the action.
step()
{
	local text

	text=$(yq -er --arg name "$1" '.runs.steps[] | select(.name == $name).run' action.yml)
	env -C "${2-.}" bash -e -o pipefail -c "$text" </dev/null
}

names_the_cache()
{
	step 'Name the cache'
	prints '^key=softhca-[a-z0-9_]+-[0-9a-f]{16}$' cat "$GITHUB_OUTPUT"
}

installs_once()
{
	step 'Install softhca'
	: >"$RUNNER_TEMP/softhca/mark"
	step 'Install softhca'
	test -e "$RUNNER_TEMP/softhca/mark"
}

keys_by_contents()
{
	local copy=$SOFTHCA_OUT/copy

	mkdir "$copy"
	cp -r Kbuild dkms.conf drivers include scripts "$copy"
	equal "$("$copy/scripts/ci" key)" "$(scripts/ci key)"
	echo >>"$copy/drivers/core/main.c"
	[[ $("$copy/scripts/ci" key) != "$(scripts/ci key)" ]]
}

spares_other_files()
{
	refuses 'has other files' scripts/ci install "$SOFTHCA_OUT/project"
	test -e "$SOFTHCA_OUT/project/fetch.c"
}

# With the inputs of our own workflow, and with nothing in the cache but what the action keeps.
runs_the_command()
{
	local variable input

	while read -r variable input; do
		export "$variable=$(yq -r --arg key "$input" '.jobs.action.steps[-1].with[$key] // ""' "$WORKFLOW")"
	done < <(yq -r '.runs.steps[-1].env | to_entries[] |
		"\(.key) \(.value | capture("inputs\\.(?<name>[a-z]+)").name)"' action.yml)
	export SOFTHCA_CACHE=$OWN_CACHE
	PATH=$(tail -n 1 "$GITHUB_PATH"):$PATH
	prints '^ok - 3000001 bytes from node2$' step 'Run in a guest' "$SOFTHCA_OUT/project"
	INPUT_RUN=$'false | true\necho went on' INPUT_NODES='' \
		refuses ': sent 0 B' step 'Run in a guest' "$SOFTHCA_OUT/project"
}

# It clones the last commit, and finds the action's directory as its cache.
gitlab_job_passes()
{
	ln -s "$RUNNER_TEMP/softhca" "$SOFTHCA_OUT/project/.softhca"
	git clone -q --bare --no-local . "$SOFTHCA_OUT/softhca.git"
	prints '^ok - 3000001 bytes' env -C "$SOFTHCA_OUT/project" TMPDIR="$RUNNER_TEMP" \
		SOFTHCA_CACHE="$OWN_CACHE" SOFTHCA_URL="file://$SOFTHCA_OUT/softhca.git" \
		bash -ec "$(yq -r '.rdma.script[]' examples/ci/gitlab.yml)" </dev/null
}

buildah()
{
	BUILDAH_ISOLATION=chroot command buildah --root "$SOFTHCA_OUT/storage" \
		--runroot "$SOFTHCA_OUT/runroot" "$@"
}

# A root of ours stands in for the registry's image. The build shares our kernel and ccache.
builds_image()
{
	local base path volumes=() dir

	base=$(buildah from scratch)
	buildah add -q "$base" "$(scripts/root bookworm)" /
	buildah commit -q --rm "$base" localhost/base
	for dir in kernel/6.12 ccache; do
		while read -r path; do
			volumes+=(--volume "$SHARED_CACHE/$dir:$path/$dir")
		done < <(printf '%s\n' "$SHARED_CACHE" /root/.cache/softhca | uniq)
	done
	buildah build --pull-never --build-arg BASE=localhost/base "${volumes[@]}" -t softhca .
}

image_runs()
{
	prints 'state:.*PORT_ACTIVE' buildah run --user 65534 --env HOME=/tmp \
		"$(buildah from --pull-never localhost/softhca)" softhca run --timeout 120 -- ibv_devinfo
}

test_lint()
{
	check 'actionlint' "$(scripts/root actionlint)/bin/actionlint" "$WORKFLOW" examples/ci/github.yml
}

test_jobs()
{
	mkdir "$RUNNER_TEMP"
	cp -r examples/verbs "$SOFTHCA_OUT/project"
	make -s -C "$SOFTHCA_OUT/project"
	check 'the action names its cache' names_the_cache
	check 'that name goes by the contents of the sources' keys_by_contents
	check 'the action installs softhca, and then finds it cached' installs_once
	check 'it replaces no directory but its own' spares_other_files
	take_turn
	check "it runs the workflow's command, and fails with a command" runs_the_command
	check 'the job for GitLab passes' gitlab_job_passes
	end_turn
}

test_image()
{
	scripts/build 6.12
	check 'the Containerfile builds' builds_image
	take_turn
	check 'an ordinary user runs a guest in that image' image_runs </dev/null
	end_turn
	buildah rm --all >/dev/null
	buildah rmi --all --force >/dev/null
}

(($#)) || set -- lint jobs image
for part; do
	"test_$part"
done
((failures == 0))
