# SPDX-License-Identifier: GPL-2.0
#
# Builds $(O)/$(program) from $(sources), the harness and the profiles. Each C
# file registers its own cases or profile.

O ?= ../../build/tests/$(notdir $(CURDIR))
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-sign-compare
SHARED := ../harness

# The programs share the harness's objects.
shared := $(wildcard $(SHARED)/*.c $(SHARED)/profiles/*.c)
objects := $(patsubst $(SHARED)/%.c,$(dir $(O))harness/%.o,$(sort $(shared))) \
	$(patsubst %.c,$(O)/objects/%.o,$(sort $(sources)))
compile = $(CC) -std=gnu11 -D_GNU_SOURCE -I. -I$(SHARED) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/$(program): $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -lrdmacm -libverbs

$(O)/objects/%.o: %.c $(wildcard *.h $(SHARED)/*.h) $(MAKEFILE_LIST)
	@mkdir -p $(@D)
	$(compile)

$(dir $(O))harness/%.o: $(SHARED)/%.c $(wildcard $(SHARED)/*.h) $(SHARED)/harness.mk
	@mkdir -p $(@D)
	$(compile)

clean:
	rm -rf $(O)/$(program) $(O)/objects

.PHONY: clean
