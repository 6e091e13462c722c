# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the arrays are for those who source this
# Reads the files "rows" and "subjects".

shopt -s extglob
ROWS=() SUBJECTS=()
declare -A NETWORK KERNELS WANTS HOW TABLE FACTOR TITLE BASELINE

read_tables()
{
	local name fields

	while IFS=';' read -ra fields; do
		fields=("${fields[@]##+([[:space:]])}" '')
		name=${fields[0]}
		[[ $name == [a-z]* ]] || continue
		ROWS+=("$name")
		NETWORK[$name]=${fields[1]} KERNELS[$name]=${fields[2]} WANTS[$name]=${fields[3]}
		HOW[$name]=${fields[4]} TABLE[$name]=${fields[5]} FACTOR[$name]=${fields[6]}
		TITLE[$name]=${fields[7]}
	done <"$1/rows"
	while read -ra fields; do
		name=${fields[0]-#}
		[[ $name != '#'* ]] || continue
		SUBJECTS+=("$name")
		BASELINE[$name]=${fields[1]#-}
	done <"$1/subjects"
}

read_tables "${BASH_SOURCE[0]%/*}"
