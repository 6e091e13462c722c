# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdma-core's own test suite: its vendor-neutral modules, or those in the arguments.
# pyverbs/TYPE lists the tests that must fail, each with the fault behind it.
# quick: irdma qedr mlx4
# timeout: 900

. tests/lib.sh

MLX4_MINIMUM=78
expected=$PWD/tests/e2e/pyverbs/$TYPE

# Turn unittest's verbose report into TAP. A test that gives no verdict has
# crashed or hung, and takes the rest of its module with it.
to_tap()
{
	awk -v list="$expected" '
		function report(verdict) {
			if (verdict ~ /^skipped/)
				print "ok - " test " # SKIP" substr(verdict, 8)
			else if (!(test in known))
				print (verdict == "ok" ? "ok - " : "not ok - ") test
			else if (verdict == "ok")
				print "not ok - " test " passes, but is listed as failing"
			else
				print "ok - " test " # SKIP it fails as listed:" known[test]
			test = ""
		}
		BEGIN {
			while ((getline <list) > 0)
				if (NF && !/^#/)
					known[$1] = substr($0, length($1) + 1)
		}
		/^test_[a-z0-9_A-Z]* \(/ {
			if (test) report("none")
			test = $2
			gsub(/^\((tests\.)?|\)$/, "", test)
		}
		test && match($0, /(^| \.\.\. )(ok$|FAIL$|ERROR$|skipped .*)/) {
			verdict = substr($0, RSTART)
			sub(/^ \.\.\. /, "", verdict)
			report(verdict)
		}
		/^======/ { details = 1 }
		/^Ran [0-9]+ test/ { details = 0; ended = 1 }
		details { print "# " $0 }
		END {
			if (test) report("none")
			else if (!ended) print "not ok - the suite did not run to its end"
		}'
}

add_dummy a
echo 64 2>/dev/null >/proc/sys/vm/nr_hugepages || true

# Debian ships the suite as documentation, mostly compressed.
cp -r /usr/share/doc/rdma-core/tests /run/tests
gunzip /run/tests/*.gz
rm /run/tests/test_{mlx5,efa,cuda}*
(($#)) || mapfile -t modules < <(basename -s .py /run/tests/test_*.py)

for module in "$@" "${modules[@]}"; do
	timeout -k 5 120 /usr/bin/python3 /run/tests/run_tests.py -v --dev "${DEV[a]}" \
		--gid "${GID[a]}" "$module" 2>&1 | tee -a "$SOFTHCA_OUT/report" | to_tap || true
done | tee /run/results

if [[ $TYPE == mlx4 ]] && (($# == 0)); then
	check "at least $MLX4_MINIMUM pass" \
		test "$(grep -c '^ok [^#]*$' /run/results)" -ge "$MLX4_MINIMUM"
fi
! grep -q '^not ok' /run/results || failures=$((failures + 1))
