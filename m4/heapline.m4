# HL_MISSING(WHAT, DEBIAN-PACKAGE, FEDORA-PACKAGE)
# Notes a missing dependency. HL_REPORT_MISSING names them all at once, so that one install is enough.
AC_DEFUN([HL_MISSING], [hl_missing="$hl_missing
  $1: install $2 (apt) or $3 (dnf)"])

AC_DEFUN([HL_REPORT_MISSING],
	[AS_IF([test -n "$hl_missing"], [AC_MSG_ERROR([missing dependencies:$hl_missing])])])

# HL_REQUIRE_MODULE(PREFIX, MODULE, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([HL_REQUIRE_MODULE], [PKG_CHECK_MODULES([$1], [$2], [], [HL_MISSING([$2], [$3], [$4])])])
