# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for softhca. The options and the types come from its help.

_softhca_offer()
{
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "${COMP_WORDS[COMP_CWORD]#=}")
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
	local word=${COMP_WORDS[COMP_CWORD]} help n list='' option=''

	# Bash makes three words of --NAME=VALUE.
	for ((n = 2; n < COMP_CWORD; n++)); do
		case ${COMP_WORDS[n]} in
		=)		[[ $option ]] || option=${COMP_WORDS[n - 1]} ;;
		--strict)	option='' ;;
		--?*)		option=${COMP_WORDS[n]} ;;
		--)		_softhca_command $((n + 1)); return ;;
		*)		[[ $option ]] || { _softhca_command "$n"; return; }
				option='' ;;
		esac
	done
	if [[ $word == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 1]} word=''
	fi
	help=$("${COMP_WORDS[@]:0:2}" --help 2>/dev/null)
	case $option in
	--strict)	_softhca_offer off sample on ;;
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
	1:*)			_softhca_offer run shell up down on status fault log capture doctor --help --version ;;
	*:run | *:shell | *:up)	_softhca_options ;;
	2:on)			_softhca_offer "$(_softhca_names "$nodes")" ;;
	*:on)			_softhca_command 3 ;;
	2:fault)		_softhca_offer clear "$(_softhca_names "$nodes")" \
					"$(_softhca_names /sys/class/infiniband)" ;;
	3:fault)		_softhca_offer drop duplicate reorder corrupt delay seed port qp verb fatal clear ;;
	4:fault)		[[ ${COMP_WORDS[3]} != port ]] || _softhca_offer down up ;;
	*:log)			_softhca_offer --follow --json "$(_softhca_names "$nodes")" \
					"$(_softhca_names /sys/class/infiniband)" ;;
	*:capture)		[[ ${COMP_WORDS[COMP_CWORD]} != -* ]] || _softhca_offer --limit --help ;;
	2:doctor)		_softhca_offer run up ;;
	esac
}

complete -o default -F _softhca softhca
