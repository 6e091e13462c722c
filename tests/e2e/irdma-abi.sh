# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The irdma module takes the short and the long requests of its providers, and refuses wrong ones.
# types: irdma x722

. tests/lib/guest.sh

add_dummy a
nodes=(/sys/class/infiniband/"${DEV[a]}"/device/infiniband_verbs/uverbs*)
tap abi irdma-abi "/dev/infiniband/${nodes[0]##*/}" "$TYPE"
