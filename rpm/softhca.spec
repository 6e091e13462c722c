# SPDX-License-Identifier: GPL-2.0

# That script runs only in a guest, under the busybox of its initramfs.
%global __brp_mangle_shebangs_exclude_from /guest-init$
%global __requires_exclude_from /guest-init$

Name:           softhca
Version:        0.1.0
Release:        1%{?dist}
Summary:        Run programs beside software RDMA adapters
License:        GPL-2.0-only
Source0:        softhca-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64
BuildRequires:  gcc make
# Guest kernels come from Debian's archive, through an apt state of the user's own.
Requires:       apt debian-keyring dpkg
Requires:       busybox cpio diffutils elfutils-libelf elfutils-libs findutils gawk gcc iproute
Requires:       kmod libibverbs make qemu-system-x86-core tar util-linux xz zstd
Recommends:     ccache libibverbs-utils librdmacm-utils opensm
Suggests:       softhca-dkms

%description
softhca adds RDMA devices that the unmodified providers of rdma-core drive as
they would real vendors' cards. They need no RDMA hardware.

This package holds the softhca command, which runs a program or a small cluster
in a throw-away guest with such devices, for any user.

%package dkms
Summary:        Software RDMA adapters with real vendors' user ABIs
BuildArch:      noarch
Requires:       dkms gcc make
Requires(posttrans): dkms
Requires(preun): dkms
Recommends:     iproute kernel-devel libibverbs

%description dkms
The source of softhca's kernel modules, which DKMS builds for each kernel whose
headers are installed.

%package umap
Summary:        Library for the mlnx_umap interface of softhca

%description umap
mlnx_umap is the interface through which Solaris maps the queues of Mellanox
adapters into a process. This package holds its library, and umap_pingpong.

%package umap-devel
Summary:        Development files for the mlnx_umap library
Requires:       softhca-umap%{?_isa} = %{version}-%{release}

%description umap-devel
The headers, the pkg-config file and the manual page of the mlnx_umap library.

%prep
%setup -q
grep -qx 'PACKAGE_VERSION="%{version}"' dkms.conf

%build
%set_build_flags
%make_build -C tools

%install
%make_install -C tools PREFIX=%{_prefix} LIBDIR=%{_libdir}
chmod 755 %{buildroot}%{_libdir}/libsofthca-umap.so.*.*
scripts/install %{buildroot}%{_prefix}
mkdir -p %{buildroot}%{_usrsrc}/softhca-%{version}
cp -r Kbuild Makefile dkms.conf drivers include %{buildroot}%{_usrsrc}/softhca-%{version}

# In an upgrade the old package's modules go first, and the new ones are built last.
%preun dkms
dkms remove softhca/%{version} --all || :

# DKMS says why it skips a kernel, and that must not fail the transaction.
%posttrans dkms
dkms add softhca/%{version} || :
for headers in /lib/modules/*/build/Makefile; do
	[ -e "$headers" ] || continue
	dkms install softhca/%{version} -k "$(echo "$headers" | cut -d / -f 4)" || :
done

%files
%license COPYING
%doc Documentation README.md examples
%{_bindir}/softhca
%{_datadir}/softhca/
%{_datadir}/bash-completion/completions/softhca
%{_mandir}/man1/softhca.1*

%files dkms
%license COPYING
%{_usrsrc}/softhca-%{version}/

%files umap
%license COPYING
%{_bindir}/umap_pingpong
%{_libdir}/libsofthca-umap.so.*
%{_mandir}/man1/umap_pingpong.1*

%files umap-devel
%{_includedir}/softhca/
%{_libdir}/libsofthca-umap.so
%{_libdir}/pkgconfig/softhca-umap.pc
%{_mandir}/man3/*.3*

%changelog
* Sat Dec 26 2026 The softhca maintainers <maintainers@softhca.example> - 0.1.0-1
- Package the command, the modules for DKMS, and the mlnx_umap library.
