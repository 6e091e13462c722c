# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The tree's Python programs pass ruff and mypy. Debian 12 has no ruff, so this needs micromamba.
# types: none
# quick: no
# kernel: host

. scripts/lib.sh
. tests/lib/check.sh

LINTERS=$CACHE/python-linters
PATH=$LINTERS/bin:$PATH

[[ -x $LINTERS/bin/ruff && -x $LINTERS/bin/mypy ]] ||
	micromamba create -qy -p "$LINTERS" -c conda-forge ruff mypy
for program in $(git grep -lE '^#!.*python3$'); do
	check "ruff: $program" ruff check --no-cache --select E,F,W,B --line-length 100 "$program"
	check "mypy: $program" mypy --cache-dir "$SOFTHCA_OUT" --check-untyped-defs \
		--ignore-missing-imports "$program"
done
((failures == 0))
