# SPDX-License-Identifier: GPL-2.0
# Cases that need root, and a softhca device that they may break.

program := robustness
sources := $(wildcard support/*.c cases/*.c)
include ../harness/harness.mk
