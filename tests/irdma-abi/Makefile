# SPDX-License-Identifier: GPL-2.0
O ?= ../../build/tests/irdma-abi
CFLAGS ?= -O2 -g

$(O)/irdma-abi: irdma-abi.c ../../include/uapi/softhca/irdma-abi.h
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -Wall -Wextra -I../../include/uapi $(CFLAGS) -o $@ $<
