# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# DC between two devices: by each path, under loss and under strict=on, and with perftest.
# The arguments may pick some of strict, faults, perftest, paths, silence, netem and removal, in
# that order. Without any, only "make test-full" runs the first three and netem.
# types: mlx5 mlx5-ib
# quick: mlx5
# quick-debug: mlx5 -- removal
# kernel: any 6.12
# debug: mlx5
# timeout: 600

. tests/lib/faults.sh

RUN_SECONDS=300

# On Ethernet, c and d are across a veth, which only packets cross.
if [[ $TYPE == *-ib ]]; then
	add_subnet a "$TYPE" b "$TYPE"
else
	add_dummy a
	add_dummy b
	add_pair c "$TYPE" d "$TYPE"
fi

paths()
{
	tap direct=1 conform a b mlx5dc
	set_parameter direct 0
	tap direct=0 conform a b mlx5dc
	set_parameter direct 1
	if [[ $TYPE == *-ib ]]; then
		GID[a]=0 GID[b]=0
		tap 'with a GRH' conform a b mlx5dc/send mlx5dc/many_dcis_to_one_dct
		GID[a]='' GID[b]=''
	else
		tap veth conform c d mlx5dc
		use_address c "${ADDR6[c]}"
		use_address d "${ADDR6[d]}"
		tap IPv6 conform c d mlx5dc/send mlx5dc/read
	fi
}

strict()
{
	set_parameter strict on
	tap strict=on conform a b --quick mlx5dc
	set_parameter strict sample
	check 'no finding is an error' no_error_findings
}

silence()
{
	tap silence withstand a b dc
}

faults()
{
	local end name

	for end in a b; do
		for name in drop duplicate reorder; do
			fault "$end" "${name}_ppm" 20000
		done
	done
	tap 'injected faults' conform a b --lossy --quick mlx5dc
	check 'packets were dropped each way' test "$(statistic a injected_drops)" -gt 0 -a \
		"$(statistic b injected_drops)" -gt 0
	calm a
	calm b
}

netem()
{
	[[ $TYPE != *-ib ]] || return 0
	check 'on a clean link' rping_between c d
	impair c d
	tap netem conform c d --lossy --quick mlx5dc
	check 'netem has dropped packets' was_impaired c
}

connects()
{
	local before

	before=$(statistic a rx_dct_connect)
	"$@"
	(($(statistic a rx_dct_connect) > before))
}

perftest()
{
	local direct program

	for direct in 1 0; do
		set_parameter direct "$direct"
		for program in ib_{send,write,read,atomic}_bw ib_{send,write,read}_lat; do
			check "direct=$direct: $program -c DC" \
				connects exchange a b "$program" -c DC -F -n 50
		done
	done
	set_parameter direct 1
}

removal()
{
	check "the DCT's device goes" removes dc_requests_end b a "rdma link del ${DEV[b]}"
	check 'both ends go' removes dc_requests_end a a "rdma link del ${DEV[a]}"
}

if ((!$#)); then
	set -- paths silence removal
	[[ -z $FULL ]] || set -- strict faults perftest paths silence netem removal
fi
for part; do
	"$part"
done
