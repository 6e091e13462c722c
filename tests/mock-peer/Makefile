# SPDX-License-Identifier: GPL-2.0
# An iWARP peer on a TCP socket, and the cases that it plays.

program := mock-peer
sources := $(wildcard support/*.c cases/*.c)
include ../harness/harness.mk
