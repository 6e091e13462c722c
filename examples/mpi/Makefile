# SPDX-License-Identifier: GPL-2.0
MPICC ?= mpicc
CFLAGS ?= -O2 -Wall -Wextra

ring: ring.c
	$(MPICC) $(CFLAGS) $(LDFLAGS) -o $@ $<

clean:
	rm -f ring

.PHONY: clean
