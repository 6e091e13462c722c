# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# tests/run keeps its own rules. It runs mock tests here, in a tree of their own.
# types: none
# kernel: host

. tests/lib/check.sh

unset T TYPE KERNEL ARGS MINUTES V
SOURCE=$PWD

# new_tree: enter a repository with the runner, two types, and scripts that build nothing.
new_tree()
{
	local script

	cd "$(mktemp -d "$SOFTHCA_OUT/tree.XXXXXX")"
	export SOFTHCA_CACHE=$PWD/build/cache
	mkdir -p scripts tests/e2e drivers/hw/mock build
	cp -r "$SOURCE"/tests/{run,runner} tests
	cp "$SOURCE"/scripts/lib*.sh scripts
	for script in build install-packages lint; do
		printf '#!/bin/sh\n[ %s != lint ] || echo ok - lint\n' "$script" >"scripts/$script"
	done
	chmod +x scripts/*
	printf 'SOFTHCA_LINK_TYPE(type, "%s", &model, 0);\n' acme acme-ib >drivers/hw/mock/model.c
	echo /build/ >.gitignore
	: >tests/expected-skips
	git init -q
}

# mock NAME COMMAND...: a test on the host, which notes in build/ran that it ran.
mock()
{
	printf '%s\n' '# types: none' '# kernel: host' '' "echo $1 >>build/ran" "${@:2}" \
		>"tests/e2e/$1.sh"
}

commit()
{
	git add -A
	git -c user.name=mock -c user.email=mock@localhost -c commit.gpgsign=false \
		commit -q --no-verify --allow-empty -m mock
}

# ends STATUS SUMMARY [OPTION...]: tests/run ends like this.
ends()
{
	local status=0

	: >build/ran
	tests/run "${@:3}" &>build/output || status=$?
	cat build/output
	equal "$status: $(tail -n 1 build/output)" "$1: $2"
}

# ran [NAME...]: exactly these did, the last time.
ran()
{
	equal "$(xargs <build/ran)" "$*"
}

counts_results()
{
	mock a 'echo ok 1 - one' 'echo ok - two'
	ends 0 '3 passed, 0 failed'
	prints '^Runs to do: 2, in about [0-9]+ ' head -n 1 build/output
	prints '^\[2/2\] ok +a host' cat build/output
	mock b 'echo not ok - three' 'echo ok - four'
	mock c 'echo ok - five' 'exit 3'
	ends 1 '5 passed, 2 failed'
	printf '#!/bin/sh\necho not ok - lint\n' >scripts/lint
	ends 1 '4 passed, 3 failed'
}

needs_a_real_result()
{
	echo '* | * | *' >tests/expected-skips
	mock a
	mock b "echo 'ok - teardown: all is gone'"
	mock c "echo 'ok - one # SKIP no time'"
	ends 1 '2 passed, 3 failed'
	equal "$(grep -c 'no real result' build/output)" 3
}

rejects_new_skips()
{
	mock a 'echo ok - one' "echo 'ok 2 - b[0] | *(two) # SKIP no +(x) \\ here?'"
	ends 1 '2 passed, 1 failed'
	sed -n 's/^    \(a host | \)/\1/p' build/output >tests/expected-skips
	ends 0 '2 passed, 0 failed'
	prints '^1 skipped' cat build/output

	# The line holds for that run, that result and that reason only.
	cp tests/e2e/{a,b}.sh
	sed 's/two/three/' tests/e2e/b.sh >>tests/e2e/a.sh
	sed 's/here/there/' tests/e2e/b.sh >>tests/e2e/a.sh
	ends 1 '5 passed, 3 failed'
}

takes_the_type_from_a_result()
{
	echo '* acme * | * | why' >tests/expected-skips
	mock a 'echo ok - one' "echo 'ok - acme: two # SKIP why'" "echo 'ok - acme-ib two # SKIP why'"
	ends 1 '2 passed, 1 failed'
	prints '^ +a acme-ib host \| acme-ib two \| why$' cat build/output
}

wants_a_reason()
{
	echo '* | * | *' >tests/expected-skips
	mock a 'echo ok - one' "echo 'ok - two # skip'"
	ends 1 '2 passed, 1 failed'
	echo 'a host | two' >tests/expected-skips
	refuses 'RUN \| RESULT \| REASON' tests/run
}

resumes()
{
	mock a 'echo ok - one'
	mock b 'test -e build/mended && echo ok - two'
	mock c 'echo ok - three'
	commit
	MINUTES=0 ends 1 '2 passed, 0 failed' --full
	prints '^unfinished: 2 of 4' cat build/output
	ends 1 '3 passed, 1 failed' --full
	ran b c
	touch build/mended
	ends 0 '4 passed, 0 failed' --full
	ran b
	ends 0 '4 passed, 0 failed' --full
	ran
	ends 0 '4 passed, 0 failed'
	ran a b c
	commit
	ends 0 '4 passed, 0 failed' --full
	ran a b c
}

distrusts_a_dirty_tree()
{
	mock a 'echo ok - one'
	commit
	echo '# edited' >>tests/e2e/a.sh
	ends 0 '2 passed, 0 failed' --full
	git checkout -q .
	ends 0 '2 passed, 0 failed' --full
	ran a
	touch untracked
	ends 0 '2 passed, 0 failed' --full
	ran a
}

notices_an_edit()
{
	mock a 'echo ok - one' 'touch untracked'
	mock b 'echo ok - two' 'rm untracked'
	commit
	ends 0 '3 passed, 0 failed' --full
	ends 0 '3 passed, 0 failed' --full
	ran a b
}

# This lint passes only if a guest runs while it does.
lints_beside_guests()
{
	printf '# %s\n' 'types: none' 'kernel: 6.12' | tee tests/e2e/a.sh >tests/e2e/b.sh
	printf '%s\n' '#!/bin/sh' 'touch build/guest' 'echo ok - guest' >scripts/guest
	printf '%s\n' '#!/bin/sh' 'echo ok - lint' \
		"timeout 30 sh -c 'until test -e build/guest; do sleep 0.1; done'" >scripts/lint
	chmod +x scripts/guest
	ends 0 '3 passed, 0 failed'
}

selects()
{
	printf '# %s\n' 'types: roce ib' 'quick: acme-ib' 'kernel: 6.12 6.1' 'debug: acme' \
		'quick-debug: acme -- 5' >tests/e2e/a.sh
	equal "$(tests/run --list | xargs)" 'lint host a acme-ib 6.12'
	equal "$(tests/run --list --debug | xargs)" 'a acme debug'
	equal "$(TYPE=acme tests/run --list | xargs)" 'a acme 6.12'
	equal "$(T=a tests/run --list | xargs)" 'a acme 6.12 a acme-ib 6.12'
	equal "$(TYPE=Acme tests/run --list --full | xargs)" 'a acme 6.12 a acme 6.1 a acme debug'
	echo '# quik: no' >tests/e2e/a.sh
	refuses "unknown key 'quik'" tests/run --list
	echo '# quick: acne' >tests/e2e/a.sh
	refuses "unknown type 'acne'" tests/run --list
}

in_new_tree()
{
	new_tree
	"$@"
}

check 'results, exit statuses and lint are counted' in_new_tree counts_results
check 'a test with no real result fails' in_new_tree needs_a_real_result
check 'a new skip fails, and the line that is printed admits it' in_new_tree rejects_new_skips
check 'a skip on one of several types is listed for that type' in_new_tree takes_the_type_from_a_result
check 'a skip needs a reason' in_new_tree wants_a_reason
check 'the full suite resumes, for one commit' in_new_tree resumes
check 'a dirty tree neither reuses nor keeps results' in_new_tree distrusts_a_dirty_tree
check 'nothing is kept after an edit during a sitting' in_new_tree notices_an_edit
check 'guests do not wait for lint' in_new_tree lints_beside_guests
check 'headers choose the runs, and a misspelt one is refused' in_new_tree selects
((failures == 0))
