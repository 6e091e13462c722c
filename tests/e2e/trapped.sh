# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The conformance program on every RoCE type with trapped doorbells, which is what users get.
# The types share one guest and run side by side, which keeps each of its CPUs busy.
# types: none
# kernel: 6.12
# debug: no, conformance.sh runs there on each type
# timeout: 600

. tests/lib/guest.sh

# conformance.sh runs the other types with packets, on UML.
TRAPPED_ONLY=(ocrdma tavor arbel)
CASES=("$@")
CPUS=$(nproc)

# conform_all DIRECT TYPE...
conform_all()
{
	local direct=$1 type started=0

	shift
	set_parameter direct "$direct"
	for type; do
		((started++ < CPUS)) || wait -n
		{ conform "$type" "$type" --quick "${CASES[@]}" || echo 'not ok - the program failed'; } \
			&>"/run/$type.tap" &
	done
	# shellcheck disable=SC2046 # a list of numbers
	wait $(jobs -p)
	for type; do
		tap "$type direct=$direct" cat "/run/$type.tap"
	done
}

mapfile -t types < <(roce_types)
set_parameter doorbell trap
for type in "${types[@]}"; do
	add_dummy "$type" "$type"
done
conform_all 1 "${types[@]}"
conform_all 0 "${TRAPPED_ONLY[@]}"
