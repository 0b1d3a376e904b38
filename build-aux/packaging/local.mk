# Each of these leaves its files in the build folder, with a .sha256 file for each. See docs/install.md.
PACKAGING = $(abs_srcdir)/%D%
PACKAGING_WORK = $(abs_builddir)/%D%/work

.PHONY: archive deb rpm clean-packaging

deb: dist
	$(PACKAGING)/make-deb $(distdir).tar.gz '$(PACKAGING_WORK)/deb' $(DEB_FLAGS)

rpm: dist
	$(PACKAGING)/make-rpm $(distdir).tar.gz '$(PACKAGING_WORK)/rpm' $(RPM_FLAGS)

if BUILD_REPORT
ARCHIVE_REPORT = $(report_heapline_report_OBJECTS) report/.libs/libreport.a
ARCHIVE_NEEDS = $(report_heapline_report_OBJECTS) report/libreport.la
endif
archive: dist $(ARCHIVE_NEEDS)
	+CC='$(CC)' CFLAGS='$(CFLAGS)' CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(LDFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' \
		CC_FOR_BUILD='$(CC_FOR_BUILD)' BUILD='$(build)' HOST='$(host)' SYSROOT='$(SYSROOT)' \
		WARNING_CFLAGS='$(WARNING_CFLAGS)' AR='$(AR)' STRIP='$(STRIP)' MAKE='$(MAKE)' \
		$(PACKAGING)/make-archive $(distdir).tar.gz '$(PACKAGING_WORK)/archive' $(ARCHIVE_REPORT)

clean-local: clean-packaging
clean-packaging:
	rm -rf '$(PACKAGING_WORK)'

EXTRA_DIST += %D%/common.sh %D%/make-archive %D%/make-deb %D%/make-rpm %D%/notices %D%/old_glibc.c \
	%D%/sysroot-cc \
	debian/changelog debian/control debian/copyright debian/heapline.docs debian/heapline.lintian-overrides \
	debian/heapline.triggers debian/rules debian/source/format \
	rpm/heapline.rpmlintrc rpm/heapline.spec
