Name:           heapline
Version:        0.1.0
Release:        1%{?dist}
Summary:        Heap profiler that records the call stack of every allocation
# heapline-report is linked statically with libiberty.
License:        MIT AND LGPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  binutils-devel
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(check)
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libpcre2-8)
BuildRequires:  pkgconfig(libzstd) >= 1.4.0
BuildRequires:  pkgconfig(popt)
BuildRequires:  pkgconfig(zlib)
Suggests:       graphviz

%description
heapline costs little enough to leave on, and keeps a small file that is
still right after SIGKILL. Programs need no rebuild and no frame pointers.
It shows what held the heap at its peak, what leaked and what keeps growing,
for native programs, Python scripts and MPI jobs.

%prep
%autosetup

%build
%configure --disable-silent-rules
%make_build

%install
%make_install

%check
# The end-to-end tests need a browser, two MPIs and the npm registry.
%make_build check E2E_TESTS=

%files
%license LICENSE
%doc README.md docs
%{_bindir}/heapline
%{_bindir}/heapline-report
%{_libdir}/libheapline.so
%{_libdir}/pkgconfig/heapline.pc
%{_includedir}/heapline.h
%{_mandir}/man1/heapline.1*
%{_mandir}/man1/heapline-report.1*
%{_mandir}/man3/heapline.3*
%{_mandir}/man5/heapline-formats.5*
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/heapline
%{_datadir}/bash-completion/completions/heapline-report
%dir %{_datadir}/zsh
%dir %{_datadir}/zsh/site-functions
%{_datadir}/zsh/site-functions/_heapline
%{_datadir}/zsh/site-functions/_heapline-report

%changelog
* Sat Dec 26 2026 Heapline maintainers <maintainers@users.noreply.heapline.example> - 0.1.0-1
- First release.
