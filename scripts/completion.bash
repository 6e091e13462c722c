# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for softhca. The options and the types come from its help.

_softhca_offer()
{
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "${COMP_WORDS[COMP_CWORD]}")
}

# _softhca_command INDEX: the words from there on are another command's.
_softhca_command()
{
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif (($1 == COMP_CWORD)); then
		mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
	fi
}

_softhca_options()
{
	local word=${COMP_WORDS[COMP_CWORD]} help n list=''

	for ((n = 2; n < COMP_CWORD; n += 2)); do
		[[ ${COMP_WORDS[n]} != --?* ]] || continue
		[[ ${COMP_WORDS[n]} != -- ]] || n=$((n + 1))
		_softhca_command "$n"
		return
	done
	help=$("${COMP_WORDS[@]:0:2}" --help 2>/dev/null)
	case ${COMP_WORDS[COMP_CWORD - 1]} in
	--type)		[[ $word != *,* ]] || list=${word%,*},
			mapfile -t COMPREPLY < <(compgen -P "$list" -W \
				"$(sed -n 's/^ *(\(.*\))$/\1/p' <<<"$help" | tr -d ',;')" -- "${word##*,}") ;;
	--kernel)	_softhca_offer 6.12 6.1 backports arm64 debug uml host ;;
	--rdma-core)	_softhca_offer 56 65 ;;
	--share)	mapfile -t COMPREPLY < <(compgen -d -- "$word") ;;
	--?*)		;;
	*)		if [[ $word == -* || ${COMP_WORDS[1]} != run ]]; then
				_softhca_offer --help "$(grep -oE '^  --[a-z-]+' <<<"$help")"
			else
				_softhca_command "$COMP_CWORD"
			fi ;;
	esac
}

# _softhca_names DIR: of what is in it.
_softhca_names()
{
	compgen -G "$1/*" | sed 's|.*/||'
}

_softhca()
{
	local nodes=/run/softhca/nodes

	COMPREPLY=()
	case $COMP_CWORD:${COMP_WORDS[1]} in
	1:*)			_softhca_offer run shell up down on status fault doctor --help --version ;;
	*:run | *:shell | *:up)	_softhca_options ;;
	2:on)			_softhca_offer "$(_softhca_names "$nodes")" ;;
	*:on)			_softhca_command 3 ;;
	2:fault)		_softhca_offer clear "$(_softhca_names "$nodes")" \
					"$(_softhca_names /sys/class/infiniband)" ;;
	3:fault)		_softhca_offer drop duplicate reorder corrupt delay seed port qp verb fatal clear ;;
	4:fault)		[[ ${COMP_WORDS[3]} != port ]] || _softhca_offer down up ;;
	2:doctor)		_softhca_offer run up ;;
	esac
}

complete -o default -F _softhca softhca
