# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A random mix of traffic, faults, kills and removals. Arguments: seconds, seed, and
# an expression that the types must match.
# types: none
# quick: no
# quick-debug: yes -- 60
# kernel: debug
# timeout: 900

. tests/lib/faults.sh

DURATION=${1:-600} SEED=${2:-1} TYPES=${3-}
EVENTS=12
RUN_SECONDS=300
VERBS=(open_device alloc_pd reg_mr create_cq create_srq create_qp modify_qp create_ah)
mapfile -t ROCE_TYPES < <(roce_types | grep -E "$TYPES")
mapfile -t IWARP_TYPES < <(iwarp_types | grep -E "$TYPES")
mapfile -t IB_TYPES < <(ib_types | grep -E "$TYPES")

# pick NAME CHOICE...: sets NAME. A subshell would not follow the seed.
pick()
{
	local index=$((2 + RANDOM % ($# - 1)))

	printf -v "$1" %s "${!index}"
}

# add_devices ROUND: sets a, b: one device, two in one namespace, two across a veth, or two in a
# subnet.
add_devices()
{
	local first second shape types=("${ROCE_TYPES[@]}")

	pick shape one two veth veth subnet
	[[ $shape != subnet ]] || ((${#IB_TYPES[@]})) || shape=veth
	[[ $shape != subnet ]] || types=("${IB_TYPES[@]}")
	# DC needs mlx5 at both ends, which chance would seldom give it.
	if (($1 % 3 == 1)) && [[ -z $TYPES ]]; then
		mapfile -t types < <(printf '%s\n' "${types[@]}" | grep ^mlx5)
	fi
	if [[ $shape != subnet ]] && ((${#IWARP_TYPES[@]} && ($1 % 3 == 2 || !${#types[@]}))); then
		types=("${IWARP_TYPES[@]}")
	fi
	pick first "${types[@]}"
	pick second "${types[@]}"
	a=a b=b
	case $shape in
	one)	add_dummy a "$first"; b=a ;;
	two)	add_dummy a "$first"; add_dummy b "$second" ;;
	veth)	add_pair a "$first" b "$second" ;;
	subnet)	add_subnet a "$first" b "$second" ;;
	esac
	echo "$shape ${KIND[$a]} ${KIND[$b]}" | tee /run/shape
}

fail_a_qp()
{
	local qpns qpn status

	pick status LOC_PROT_ERR REM_ACCESS_ERR RETRY_EXC_ERR WR_FLUSH_ERR GENERAL_ERR
	mapfile -t qpns < <(rdma resource show qp link "${DEV[$1]}/1" type RC | grep -oP 'lqpn \K\d+')
	pick qpn "${qpns[@]:-off}"
	# It may have gone since.
	fault "$1" fail_qp "$qpn $status" 2>/dev/null || true
}

disturb()
{
	local end event name value

	pick end "$a" "$b"
	pick event spoil spoil spoil delay calm calm fail_qp fail_verb port_down flap fatal direct doorbell
	echo "$end: $event"
	case $event in
	spoil)		pick name drop duplicate reorder corrupt
			pick value 1000 20000 20000 200000
			fault "$end" "${name}_ppm" "$value" ;;
	delay)		fault "$end" delay_us $((RANDOM % 5000)) ;;
	calm)		calm "$end" ;;
	fail_qp)	fail_a_qp "$end" ;;
	fail_verb)	pick name "${VERBS[@]}"
			fault "$end" fail_verb "$name $((1 + RANDOM % 3)) ENOMEM" ;;
	port_down)	fault "$end" port_down 1
			sleep "0.$((RANDOM % 8))"
			fault "$end" port_down 0 ;;
	flap)		at "$end" ip link set "${NETDEV[$end]}" down
			at "$end" ip link set "${NETDEV[$end]}" up ;;
	fatal)		fault "$end" fatal 1 ;;
	direct)		set_parameter direct $((RANDOM % 2)) ;;
	doorbell)	pick value auto poll
			set_parameter doorbell "$value" ;;
	esac
	sleep "0.$((RANDOM % 4))"
}

remove_one()
{
	local end how

	pick end "$a" "$b"
	pick how link netdev module
	echo "$end: removing its $how"
	case $how in
	link)	rdma link del "${DEV[$end]}" ;;
	netdev)	at "$end" ip link del "${NETDEV[$end]}" ;;
	module)	rmmod "$(modprobe -R "rdma-link-${KIND[$end]}")" ;;
	esac
	wait_for is_gone "${DEV[$end]}"
}

has_workers()
{
	[[ $(rdma resource show qp type RC) ]]
}

# This brings in the connection manager, and lasts until a fault ends it.
start_rping()
{
	[[ ${ADDR[$a]-} ]] || return 0
	serve "$a" rping -s -a "${ADDR[$a]}" -S 5000 -V
	start "$b" rping -c -a "${ADDR[$a]}" -I "${ADDR[$b]}" -S 5000 -V
}

# Not the QPs that faults have ended, but the devices, must be as good as new.
recovers()
{
	local end

	for end in "$a" "$b"; do
		calm "$end"
	done
	for end in "$a" "$b"; do
		wait_for port_is "$end" ACTIVE
		[[ -z ${ADDR[$end]-} ]] || use_address "$end" "${ADDR[$end]}"
	done
	withstand "$a" "$b" soak/recovered
}

round()
{
	local a b end traffic i

	RANDOM=$(($1 + 1000 * SEED)) subnets=0
	add_devices "$1"
	fault "$a" seed "$1"
	fault "$b" seed "$SEED"
	withstand "$a" "$b" -v --wait 30 --seed "$RANDOM" soak/traffic >/run/traffic &
	traffic=$!
	wait_for has_workers
	start_rping &>/run/load
	for ((i = 0; i < EVENTS; i++)); do
		disturb
	done
	recovers
	disturb
	disturb
	remove_one
	wait "$traffic" || fail "$(</run/traffic)"
	[[ ! ${MANAGER-} ]] || kill_manager
	grep -oP '\| \K\d+ checked.*' /run/traffic >>/run/totals
	[[ $(</run/load) != *mismatch* ]]
}

clear_away()
{
	local each

	for each in /sys/class/infiniband/*; do
		[[ ! -e $each ]] || rdma link del "${each##*/}" || wait_for is_gone "${each##*/}"
	done
	for each in d0 d1 v0a "$FABRIC"; do
		[[ ! -e /sys/class/net/$each ]] || ip link del "$each"
	done
	ip -all netns del
}

# Most requests must get through, or the faults have left nothing to check.
traffic_was_checked()
{
	awk -v types="$TYPES" '{ checked += $1; failed += $3; killed += $5; dc += $7 }
		END { printf "# %d transfers checked, %d of them on DC, %d failed, %d processes killed\n",
			     checked, dc, failed, killed
		      exit !(checked > failed && failed && killed && (dc || types)) }' /run/totals >/run/summary
}

touch /run/totals
for ((n = 1, deadline = SECONDS + DURATION; SECONDS < deadline; n++)); do
	check "round $n of seed $SEED" round "$n"
	echo "# $(</run/shape)"
	clear_away
done
check 'transfers were checked, failed and killed' traffic_was_checked
cat /run/summary
