# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# UCX's own mlx5 transports, which write WQEs and read CQEs without the provider. UCX is untuned.
# types: mlx5 mlx5-ib
# quick: no
# kernel: any 6.12
# debug: mlx5
# packages: middleware
# timeout: 600

. tests/lib/guest.sh

# agrees UCX_TLS TRANSPORT [ARGUMENT]: messages go by that transport, and UCX complains of nothing.
agrees()
{
	local output

	output=$(UCX_TLS=$1 timeout -k 5 "$RUN_SECONDS" /run/ucx-check "${@:3}" 2>&1) ||
		fail "$output"
	prints '^all agree$' echo "$output"
	prints "lane\[[0-9]\]: +[0-9]+:$2/${DEV[a]}:1.* am( |\$)" echo "$output"
	refuses '' grep -E 'UCX +(WARN|ERROR)' <<<"$output"
}

# counts COUNTER COMMAND...: UCP would fall back to messages, so see that the device did the work.
counts()
{
	local before

	before=$(port_file a "hw_counters/$1")
	"${@:2}"
	(($(port_file a "hw_counters/$1") > before))
}

# uct TRANSPORT TEST SIZE [OPTION...]: one of UCX's transports by itself.
uct()
{
	local test=(ucx_perftest -n 20 -w 2 -d "${DEV[a]}:1" -x "$1" -t "$2" -s "${@:3}")

	converse a "${test[@]}" -- a "${test[@]}" localhost
}

mlx5_transports()
{
	ucx_info -d | sed -n 's/.*Transport: \(.*mlx5\)/\1/p' | sort | xargs
}

prefix=$(dirname "$(command -v ucx_info)")/..
for program in ucx-check uct-atomics; do
	cc -O2 -Wall -Wextra -Werror -isystem "$prefix/include" -L "$prefix/lib" -o "/run/$program" \
		"tests/helpers/$program.c" -lucp -luct -lucs
done
echo "# $(ucx_info -v | grep -i version | head -n 1)"

add_dummy a
check 'UCX chooses rc_mlx5, and its data is right' counts rx_write_requests \
	counts rx_read_requests agrees ib rc_mlx5
check 'the data of ud_mlx5 is right' agrees ud_mlx5 ud_mlx5 messages
check 'the data of dc_mlx5 is right' counts rx_dct_connect counts rx_write_requests \
	counts rx_read_requests agrees dc_x dc_mlx5
set_parameter direct 0
check 'so is that of rc_mlx5, by packets' agrees rc_x rc_mlx5
check 'so is that of dc_mlx5, by packets' counts rx_dct_connect agrees dc_x dc_mlx5
set_parameter direct 1
for transport in rc_mlx5 dc_mlx5 ud_mlx5; do
	check "$transport: a header and a payload" uct "$transport" am_bw 1000 -D zcopy
done
for transport in rc_mlx5 dc_mlx5; do
	check "$transport: atomics" counts rx_atomic_requests prints '^atomics agree$' \
		timeout -k 5 "$RUN_SECONDS" env ${ATOMIC_SETTING:+"$ATOMIC_SETTING"} \
		/run/uct-atomics "${DEV[a]}" "$transport"
done
check 'UCX offers all three' prints '^dc_mlx5 rc_mlx5 ud_mlx5$' mlx5_transports
