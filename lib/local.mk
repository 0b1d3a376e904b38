# What the launcher and the report tool share with the library.
noinst_LTLIBRARIES += %D%/libcommon.la
lib_libcommon_la_SOURCES =
include %D%/common/local.mk
lib_libcommon_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden

# Exceptions from operator new, and thread cancellation, pass through the hooks.
GUEST_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fasynchronous-unwind-tables -fno-plt

# All but the hooks, so that unit tests keep the real malloc.
noinst_LTLIBRARIES += %D%/libcore.la
lib_libcore_la_SOURCES =
lib_libheapline_la_SOURCES =
include %D%/base/local.mk
include %D%/bind/local.mk
include %D%/unwind/local.mk
include %D%/python/local.mk
include %D%/store/local.mk
include %D%/track/local.mk
include %D%/dump/local.mk
include %D%/control/local.mk
lib_libcore_la_CFLAGS = $(GUEST_CFLAGS)
lib_libcore_la_LIBADD = %D%/libcommon.la

lib_LTLIBRARIES += %D%/libheapline.la
include %D%/hooks/local.mk
include %D%/builtin/local.mk
include %D%/loading/local.mk
lib_libheapline_la_CFLAGS = $(GUEST_CFLAGS) -fno-builtin
lib_libheapline_la_LIBADD = %D%/libcore.la
# Lazy binding would enter the loader from inside a hook, and take kilobytes of stack.
# Sections are sorted for HL_LARGE_BSS in common/sys/compiler.h.
HOOKS_LDFLAGS = -avoid-version -Wl,-z,now -Wl,-z,nodelete \
	-Wl,--sort-section=name -Wl,--version-script=$(srcdir)/%D%/heapline.map
lib_libheapline_la_LDFLAGS = $(HOOKS_LDFLAGS) -Wl,-z,defs
EXTRA_lib_libheapline_la_DEPENDENCIES = %D%/heapline.map
EXTRA_DIST += %D%/heapline.map

include_HEADERS = %D%/heapline.h
dist_man_MANS += man/heapline.3 man/heapline-formats.5
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = %D%/heapline.pc

# Nothing links the library, so its .la file is of no use. But without it, libtool cannot uninstall.
install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)/libheapline.la'
uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/libheapline.so'
