# SPDX-License-Identifier: GPL-2.0
# What users type. Kbuild describes the modules, and scripts/ does the rest.

KDIR ?= /lib/modules/$(shell uname -r)/build
KBUILD = $(MAKE) $(if $(V),,-s) -C "$(KDIR)" M="$(CURDIR)"
# Kbuild skips depmod where the headers come without a System.map, as Debian's do.
RELEASE = $(shell cut -d '"' -f 2 "$(KDIR)/include/generated/utsrelease.h")

# Typed text reaches the scripts through the environment, unexpanded.
override CMD := $(value CMD)
export CMD ROUNDS T TYPE KERNEL RDMA_CORE ARGS FILES

.PHONY: modules modules_install kernel-headers clean help demo shell test test-full bench lint kunit fuzz
.PHONY: test-debug compile_commands.json tools tools_install deb rpm
.PHONY: install uninstall dist

modules: kernel-headers
	@echo "Building the modules for Linux $(RELEASE)."
	+@$(KBUILD) modules

modules_install: kernel-headers
	+$(KBUILD) modules_install
	depmod -b "$(INSTALL_MOD_PATH)/" $(RELEASE)

kernel-headers:
	@test -f "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install them, name others with KDIR=, or try 'make demo', which needs none."; \
		exit 2; } >&2

tools:
	+$(MAKE) -C tools

tools_install:
	+$(MAKE) -C tools install

PREFIX ?= /usr/local
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
install:
	@scripts/install "$$DESTDIR$$PREFIX"

uninstall:
	@scripts/install --remove "$$DESTDIR$$PREFIX"

dist:
	@scripts/install-packages demo
	@scripts/dist

deb:
	@scripts/install-packages deb
	@scripts/deb

rpm:
	@scripts/install-packages rpm
	@scripts/rpm

clean:
	rm -rf build dist compile_commands.json
	+if test -d tools; then $(MAKE) -C tools clean; fi
	+if test -f "$(KDIR)/Makefile"; then $(KBUILD) clean; fi

demo:
	@scripts/demo

shell:
	@scripts/shell

test:
	@tests/run

test-debug:
	@tests/run --debug

test-full:
	@tests/run --full

bench:
	@scripts/install-packages bench
	@tests/bench/run $$ARGS

kunit:
	@T=kunit tests/run

fuzz:
	@scripts/install-packages fuzz
	@tests/fuzz/run $$ARGS

lint:
	@scripts/install-packages lint
	@scripts/lint $$FILES

compile_commands.json:
	@scripts/install-packages test
	@scripts/compile-commands >$@.new && mv $@.new $@

define HELP
The softhca command, which is scripts/softhca in this clone:
  make install           install it; takes DESTDIR and PREFIX, as does make uninstall
  make dist              an archive in dist/, with which a host needs only QEMU and rdma-core
  make deb, make rpm     packages in dist/: the command, the modules for DKMS, and the tools

On this machine's kernel:
  make [KDIR=DIR]        build the modules
  make modules_install   install them
  make tools             build the mlnx_umap library and umap_pingpong
  make tools_install     install those; takes DESTDIR, PREFIX and LIBDIR
  make clean             remove what was built; cached kernels stay

In a throw-away guest, installing the Debian packages that are missing:
  make demo              add a device of each type and move data on it
  make shell             a prompt beside those devices; CMD='...' runs one command
  make test              lint, KUnit and a selection of end-to-end tests
  make test-debug        a selection on a kernel with KASAN and lockdep
  make test-full         every test on every type and kernel; it resumes where it stopped
  make bench             speed beside rxe; ARGS='ROW...' picks rows, ROUNDS=N how often
  make kunit             KUnit alone; ARGS=GLOB picks suites
  make fuzz              each fuzzer for FUZZ_SECONDS (600); ARGS=NAME picks one
  make lint              checkpatch, shellcheck, sparse and W=1; FILES='...' picks files
  make compile_commands.json   for clangd and other editors' tools

  T=NAME                 only this test from tests/e2e/; ARGS='...' goes to it
  TYPE=NAME              only this link type
  KERNEL=NAME            this guest kernel: 6.12, 6.1, backports, arm64, uml or debug
  V=1                    show each step of a build, and the output of each test
  MINUTES=N              start no further test after this long
  TIMEOUT=S              for make shell, the seconds that CMD may take (600)
  RDMA_CORE=N            for make shell, this rdma-core: 44, 56 or 65
endef

help:
	@: $(info $(HELP))
