# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The verdict on a run, from its exit status and the TAP lines in its log.

EXPECTED_SKIPS=tests/expected-skips

skip_runs=() skip_results=() skip_reasons=()

read_expected_skips()
{
	local line rest

	while read -r line; do
		[[ $line && $line != '#'* ]] || continue
		[[ $line == *' | '*' | '?* ]] ||
			die "$EXPECTED_SKIPS: expected 'RUN | RESULT | REASON', not '$line'"
		rest=${line#* | }
		skip_runs+=("${line%% | *}")
		skip_results+=("${rest%% | *}")
		skip_reasons+=("${rest#* | }")
	done <"$EXPECTED_SKIPS"
}

# is_expected RUN RESULT REASON
is_expected()
{
	local i

	for i in "${!skip_runs[@]}"; do
		# shellcheck disable=SC2053 # they are patterns
		[[ $1 == ${skip_runs[i]} && $2 == ${skip_results[i]} && $3 == ${skip_reasons[i]} ]] &&
			return
	done
	return 1
}

# as_pattern TEXT: a pattern that matches this text alone, and holds no separator.
as_pattern()
{
	sed -E 's/[][\\*?|]/\\&/g; s/([+@!])\(/\1\\(/g' <<<"$1"
}

# reject_new_skips RUN LOG: print a failure for each skip that is not expected.
reject_new_skips()
{
	local line result reason run type

	while read -r line; do
		[[ $line =~ ^ok(\ [0-9]+)?(\ -)?\ *(.*)#\ [Ss][Kk][Ii][Pp]\ *(.*) ]]
		result=${BASH_REMATCH[3]% } reason=${BASH_REMATCH[4]}
		# A test without a type of its own may begin a result with one.
		run=$1 type=${result%%[ :]*}
		[[ $run == *' '*' '* ]] || ! is_in "$type" "$KNOWN_TYPES" || run=${run/ / $type }
		if [[ -z $reason ]]; then
			echo "not ok - $result: skipped without a reason"
		elif ! is_expected "$run" "$result" "$reason"; then
			echo "not ok - $result: a new skip. If it is right, add this to $EXPECTED_SKIPS:"
			echo "$run | $(as_pattern "$result") | $(as_pattern "$reason")"
		fi
	done < <(grep -aiE '^ok .*# skip' "$2")
}

# judge RUN STATUS LOG: add to the log the failures that the run has not reported itself.
judge()
{
	local verdict

	verdict=$(reject_new_skips "$1" "$3")
	if [[ -z $verdict ]] && ! grep -aqE '^not ok( |$)' "$3"; then
		if (($2)); then
			verdict="not ok - the run ended with status $2"
		elif ! grep -aiqP '^ok(?! - teardown: | .*# skip)( |$)' "$3"; then
			verdict='not ok - no real result: skips and the teardown do not count'
		fi
	fi
	[[ -z $verdict ]] || printf '\n%s\n' "$verdict" >>"$3"
}

# count_results LOG: print how many passed, failed and were skipped.
count_results()
{
	awk '/^not ok( |$)/ { failed++ }
		/^ok( |$)/ { if (tolower($0) ~ /# skip/) skipped++; else passed++ }
		END { print passed + 0, failed + 0, skipped + 0 }' "$1"
}
