# SPDX-License-Identifier: GPL-2.0
# Wrong programs with their corrected twins. They need root, to read the log.

program := strict
sources := support.c $(wildcard cases/*.c)
include ../harness/harness.mk
