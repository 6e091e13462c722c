# SPDX-License-Identifier: GPL-2.0
#
# make [O=dir] builds dir/conformance. Every C file in the three directories is
# linked in and registers its own cases or profile.

O ?= ../../build/conformance
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-sign-compare

sources := $(sort $(wildcard harness/*.c profiles/*.c cases/*.c))
objects := $(sources:%.c=$(O)/conformance-objects/%.o)

$(O)/conformance: $(objects)
	@echo "  LD      $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -lrdmacm -libverbs

$(O)/conformance-objects/%.o: %.c conformance.h profile.h Makefile
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

clean:
	rm -rf $(O)/conformance $(O)/conformance-objects

.PHONY: clean
