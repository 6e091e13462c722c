# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/softhca and the libraries set variables
# softhca fault: words for the files of Documentation/faults.md

# shellcheck source=scripts/command/status.sh
. "$TOP/scripts/command/status.sh"

usage_fault()
{
	cat <<EOF
usage: softhca fault NODE|DEVICE FAULT
       softhca fault [clear]          show the faults that are on, or turn them all off

  drop P%, duplicate P%, reorder P%, corrupt P%
                       spoil that share of the packets that it sends
  delay TIME           delay each by up to 1s, such as 200us or 5ms
  seed N               restart the random sequence of those faults
  port down|up         take its port down, or bring it back
  qp QPN STATUS        fail that QP's next request, as with REM_ACCESS_ERR
  verb NAME N ERRNO    fail the Nth such call, as in: verb reg_mr 3 ENOMEM
  fatal                raise a device-fatal event
  clear                turn its faults off

"off" as the value turns one fault off.
EOF
}

# scale NUMBER DIGITS: set $value to the decimal NUMBER times 10 to the DIGITS, if
# that is whole and at most a million.
scale()
{
	local fraction

	[[ $1 == *[0-9]* && $1 =~ ^([0-9]{0,7})(\.([0-9]*))?$ ]] || return
	fraction=${BASH_REMATCH[3]}000000
	[[ ${fraction:$2} != *[1-9]* ]] || return
	value=$((10#0${BASH_REMATCH[1]}${fraction:0:$2}))
	((value <= 1000000))
}

# parse_fault WORD...: set $file and $value.
parse_fault()
{
	local text=${*:2}

	value=$text text=${text// /}
	case $1 in
	drop | duplicate | reorder | corrupt)
		file=$1_ppm
		[[ $text == off || $text == 0 ]] || { [[ $text == *% ]] && scale "${text%\%}" 4; } ||
			die "$1 takes a share from 0.0001% to 100%, not '$text'"
		;;
	delay)	file=delay_us
		case $text in
		off | 0)	;;
		*us)		scale "${text%us}" 0 ;;
		*ms)		scale "${text%ms}" 3 ;;
		*s)		scale "${text%s}" 6 ;;
		*)		false ;;
		esac || die "delay takes a time from 1us to 1s, with its unit, not '$text'"
		;;
	port)	file=port_down
		case $text in
		down)		value=1 ;;
		up | off)	value=0 ;;
		*)		die "port takes 'down' or 'up', not '$text'" ;;
		esac
		;;
	fatal)	file=fatal value=${text:-1} ;;
	seed)	file=seed ;;
	qp | verb)
		file=fail_$1 ;;
	*)	die "unknown fault '$1'; see 'softhca fault --help'" ;;
	esac
	[[ $value ]] || die "$1 needs a value; see 'softhca fault --help'"
}

# clear_faults DIR...
clear_faults()
{
	local dir file

	need_root 'clearing faults'
	for dir; do
		for file in "$dir"/faults/*; do
			! is_fault "$file" || echo off >"$file"
		done
	done
}

softhca_fault()
{
	local dir target file value

	parse_options '' "$@"
	set -- "${operands[@]}"
	find_devices
	((${#devices[@]})) || die "there is no softhca device here; see 'softhca --help'"
	if (($# == 0)); then
		for dir in "${devices[@]}"; do
			show_faults "$dir"
		done
		return
	elif [[ ${*,,} == clear ]]; then
		clear_faults "${devices[@]}"
		return
	fi

	find_target "$1"
	shift
	(($#)) || die "which fault? See 'softhca fault --help'"
	if [[ ${*,,} == clear ]]; then
		clear_faults "$target"
		return
	fi
	parse_fault "${@,,}"
	need_root 'setting a fault'
	echo "$value" 2>/dev/null >"$target/faults/$file" ||
		die "${target##*/} refuses '$*'; see 'softhca fault --help'"
}
