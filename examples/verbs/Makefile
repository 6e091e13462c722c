# SPDX-License-Identifier: GPL-2.0
CFLAGS ?= -O2 -Wall -Wextra
LDLIBS := -lrdmacm -libverbs

fetch: fetch.c

check: fetch
	./check $(SERVER)

clean:
	rm -f fetch

.PHONY: check clean
