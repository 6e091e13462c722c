# SPDX-License-Identifier: GPL-2.0

program := gauge
sources := $(wildcard *.c)
include ../harness/harness.mk
