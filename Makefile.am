ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/lib -I$(srcdir) \
	-DHL_BINDIR='"$(bindir)"' -DHL_LIBDIR='"$(libdir)"'
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

# Each folder's local.mk adds to these.
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
man_MANS =
dist_man_MANS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE README.md bootstrap docs

include lib/local.mk
include launcher/local.mk
include report/local.mk
include build-aux/packaging/local.mk
include tests/local.mk
