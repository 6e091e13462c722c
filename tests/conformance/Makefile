# SPDX-License-Identifier: GPL-2.0

program := conformance
sources := $(wildcard cases/*.c)
include ../harness/harness.mk
