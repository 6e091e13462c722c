# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# With no set-up, the log says why each request and each verb has failed.
# types: mlx4 mlx4-ib mlx5 qedr-iw
# quick: mlx4
# kernel: 6.12
# debug: mlx4
# quick-debug: mlx4

. tests/lib/strict.sh

add_subject a "$TYPE"
tap direct expose a a "$@" reason
set_parameter strict off
[[ $SOFTHCA_KERNEL == uml ]] || is_iwarp || tap strict=off expose a a off
set_parameter strict sample
[[ $TYPE != *-ib ]] && offers by-hand || exit 0
[[ ! -d /sys/kernel/debug/kprobes ]] || tap probed expose a a --quick "$@" address

add_pair b "$TYPE" c "$TYPE"
tc qdisc add dev "${NETDEV[b]}" root netem loss 100%
tap 'between namespaces' expose b c "$@" firewall
