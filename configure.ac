AC_PREREQ([2.69])
AC_INIT([heapline], [0.1.0])
AC_CONFIG_SRCDIR([lib/common/format/profile.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_ARG_VAR([CC_FOR_BUILD], [C compiler for the program that writes the man page while building])
AS_IF([test "$cross_compiling" = yes], [: "${CC_FOR_BUILD:=cc}"], [: "${CC_FOR_BUILD:=$CC}"])
AM_PROG_AR
LT_INIT([disable-static])
AC_C_BIGENDIAN([AC_MSG_ERROR([heapline needs a little-endian processor])])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install pkg-config (apt) or pkgconf (dnf)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [HL_MISSING([pkg-config], [pkg-config], [pkgconf])])

HL_REQUIRE_MODULE([POPT], [popt], [libpopt-dev], [popt-devel])
HL_REQUIRE_MODULE([INIH], [inih], [libinih-dev], [inih-devel])

AC_ARG_ENABLE([report],
	[AS_HELP_STRING([--disable-report], [build only the library and the launcher, as for compute nodes])])
AM_CONDITIONAL([BUILD_REPORT], [test "$enable_report" != no])
AS_IF([test "$enable_report" != no], [
	HL_REQUIRE_MODULE([DW], [libdw libelf], [libdw-dev], [elfutils-devel])
	HL_REQUIRE_MODULE([JANSSON], [jansson], [libjansson-dev], [jansson-devel])
	HL_REQUIRE_MODULE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
	HL_REQUIRE_MODULE([ZSTD], [libzstd >= 1.4.0], [libzstd-dev], [libzstd-devel])
	HL_REQUIRE_MODULE([PCRE2], [libpcre2-8], [libpcre2-dev], [pcre2-devel])

	# Debian keeps the header in a folder of its own, Fedora does not.
	AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [hl_demangle_h=yes; break])
	AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([IBERTY_LIBS], [-liberty])])
	AS_IF([test -z "$hl_demangle_h" || test -z "$IBERTY_LIBS"],
		[HL_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
])
HL_REPORT_MISSING

# Only `make check` needs these.
PKG_CHECK_MODULES([CHECK], [check], [hl_check=yes],
	[AC_MSG_WARN([`make check' needs Check: install check (apt) or check-devel (dnf)])])
AM_CONDITIONAL([HAVE_CHECK], [test "$hl_check" = yes])
AC_PATH_PROG([PYTHON], [python3], [], [/usr/bin$PATH_SEPARATOR$PATH])
AS_IF([test -z "$PYTHON"], [AC_MSG_WARN([`make check' and `make bench' need Python: install python3])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile lib/heapline.pc])
AC_OUTPUT
