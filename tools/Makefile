# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIR]   builds the mlnx_umap library and umap_pingpong, by default in umap/
# make install   honours DESTDIR and the directories below

O ?= umap
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
CFLAGS ?= -O2 -g

# The first number changes only when programs must be rebuilt.
VERSION := 1.0.0
LINK_NAME := libsofthca-umap.so
SONAME := $(LINK_NAME).$(firstword $(subst ., ,$(VERSION)))
LIBRARY := $(LINK_NAME).$(VERSION)

OWN_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -fPIC -pthread \
	-Iumap/include -I../include/uapi \
	-Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-unused-parameter

public_headers := umap/include/softhca/umap.h ../include/uapi/softhca/mlnx_umap.h
objects_of = $(patsubst umap/%.c,$(O)/%.o,$(sort $(wildcard umap/$(1)/*.c)))
library_objects := $(call objects_of,lib)
program_objects := $(call objects_of,pingpong)

all: $(O)/$(LINK_NAME) $(O)/umap_pingpong

$(O)/%.o: umap/%.c $(public_headers) $(wildcard umap/*/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/$(LIBRARY): $(library_objects) umap/lib/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -shared -Wl,-soname,$(SONAME) -Wl,--no-undefined \
		-Wl,--version-script,umap/lib/exports.map -o $@ $(library_objects)

$(O)/$(LINK_NAME): $(O)/$(LIBRARY)
	ln -sf $(LIBRARY) $(O)/$(SONAME)
	ln -sf $(SONAME) $@

# The library is linked in, so that the program runs where it was built.
$(O)/umap_pingpong: $(program_objects) $(library_objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(O)/umap_pingpong
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(O)/$(LIBRARY)
	cp -P $(O)/$(SONAME) $(O)/$(LINK_NAME) "$(DESTDIR)$(LIBDIR)"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/softhca" $(public_headers)
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" umap/man/*.1
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man3" umap/man/*.3
	for name in $$(grep -o 'umap_[a-z_]*' umap/lib/exports.map); do \
		ln -sf softhca-umap.3 "$(DESTDIR)$(MANDIR)/man3/$$name.3" || exit; done
	sed -e '/^#/d; s|@VERSION@|$(VERSION)|; s|@PREFIX@|$(PREFIX)|' \
		-e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' umap/softhca-umap.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/softhca-umap.pc"

clean:
	rm -f $(library_objects) $(program_objects) $(O)/$(LINK_NAME)* $(O)/umap_pingpong

.PHONY: all install clean
