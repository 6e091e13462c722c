# SPDX-License-Identifier: GPL-2.0
#
# Installs tools/ under $(O)/prefix, and builds against that as a user would:
# the test programs, and the example in the manual.

O ?= $(abspath ../../build/tests/umap)
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes

prefix := $(O)/prefix
installed := $(prefix)/lib/pkgconfig/softhca-umap.pc
pkg_config := PKG_CONFIG_PATH=$(dir $(installed)) pkg-config softhca-umap
objects_of = $(patsubst %.c,$(O)/%.o,$(1))
tools_sources := ../../tools/Makefile ../../include/uapi/softhca/mlnx_umap.h \
	$(wildcard $(addprefix ../../tools/umap/,*.in */*.[ch13] */*.map include/*/*.h))
programs := $(addprefix $(O)/,umap-tests umap-load umap-example)

all: $(programs)

$(installed): $(tools_sources)
	$(MAKE) -C ../../tools install O=$(O)/tools PREFIX=$(prefix) DESTDIR= LIBDIR=$(prefix)/lib
	ln -sf prefix/bin/umap_pingpong $(O)

$(O)/umap-tests: $(call objects_of,main.c check.c end.c raw.c $(sort $(wildcard cases/*.c)))
$(O)/umap-load: $(call objects_of,load.c check.c end.c)
$(O)/umap-example: $(O)/example.o

$(programs):
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $$($(pkg_config) --libs) \
		-Wl,-rpath,$(prefix)/lib

$(O)/%.o: %.c $(wildcard *.h) $(installed)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) $(CFLAGS) $$($(pkg_config) --cflags) -c -o $@ $<

$(O)/example.o: ../../Documentation/umap.md $(installed)
	sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< | \
		$(CC) $(WARNINGS) -Werror $(CFLAGS) $$($(pkg_config) --cflags) -c -o $@ -x c -

.PHONY: all
