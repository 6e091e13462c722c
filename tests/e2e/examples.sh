# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The commands of examples/README.md, run as they stand. The arguments may pick some of
# verbs, mpi and nvme.
# types: none
# kernel: host
# quick: no
# packages: mpi

. tests/lib/check.sh
. tests/lib/cache.sh

PATH=$PWD/scripts:$PATH
COPY=$SOFTHCA_OUT/examples

# example DIR TEXT: run the README's line with that text, and leave what it prints in $output.
example()
{
	local line

	line=$(grep -F -- "$2" examples/README.md | grep '^softhca run')
	output=$(cd "$COPY/$1" && timeout 300 bash -c "$line" 2>&1 </dev/null) && return
	echo "$output"
	return 1
}

# shows PATTERN...: $output has a line for each.
shows()
{
	local pattern

	for pattern; do
		prints "$pattern" echo "$output"
	done
}

verbs_on_one_device()
{
	example verbs 'run -- make check'
	shows '^ok - 3000001 bytes from softhca$' '^softhca: [a-z0-9_]+: sent 2\.[89] MiB'
}

verbs_on_two_nodes()
{
	example verbs SERVER=node2
	shows '^ok - 3000001 bytes from node2$' '^softhca: node2: qedr0: sent 2\.[89] MiB'
}

mpi_on_three_nodes()
{
	local n

	example mpi ./ring
	for n in 1 2 3; do
		shows "^rank $((n - 1)) on node$n: every byte" "^softhca: node$n: .* sent 4\.[0-9] MiB"
	done
}

nvme_in_one_kernel()
{
	example nvme ./target
	shows 'every byte read back matched' '^softhca: [a-z0-9_]+: sent 1[6-9]\.[0-9] MiB'
}

nvme_between_kernels()
{
	output=$(examples/nvme/two-guests 2>&1) || { echo "$output" && return 1; }
	shows 'every byte read back matched' '^eth0 received (8[4-9][0-9]{5}|9[0-9]{6}|[0-9]{8}) bytes'
}

(($#)) || set -- verbs mpi nvme
cp -r examples "$COPY"
check 'the programs build without a warning' make -s -C "$COPY/verbs" CFLAGS='-O2 -Wall -Wextra -Werror'
make -s -C "$COPY/mpi" CFLAGS='-O2 -Wall -Wextra -Werror'
scripts/build 6.12
take_turn
for part; do
	case $part in
	verbs)	check 'verbs, on one device' verbs_on_one_device
		check 'verbs, on two nodes' verbs_on_two_nodes ;;
	mpi)	check 'MPI, on three nodes' mpi_on_three_nodes ;;
	nvme)	check 'NVMe-oF, within one kernel' nvme_in_one_kernel ;;
	*)	echo "not ok - there is no example '$part'" && exit 1 ;;
	esac
done
# That script takes a turn of its own.
end_turn
[[ " $* " != *' nvme '* ]] || check 'NVMe-oF, between two kernels' nvme_between_kernels
((failures == 0))
