# One non-recursive build. Each part lists its own files in a fragment.

ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARNING_CFLAGS)

providerdir = $(libdir)/weft/providers
PROVIDER_LDFLAGS = -module -avoid-version -shared -Wl,--no-undefined

pkginclude_HEADERS = include/weft/weft.h include/weft/provider.h include/weft/edit.h
noinst_HEADERS = include/weft/private.h
doc_DATA = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg)
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
TESTS =
bin_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
pkgconfig_DATA =
provider_LTLIBRARIES =

include core/core.am
include providers/common/common.am
include providers/bf16-emulation/bf16-emulation.am
include providers/cpu-blas/cpu-blas.am
include providers/cuda/cuda.am
include decoder/decoder.am
include tools/tools.am
include tools/daemon/daemon.am
include etc/etc.am
include man/man.am
include examples/examples.am
include bench/bench.am

if HAVE_CMOCKA
AM_TESTS_ENVIRONMENT = \
	export WEFT_SOURCE_DIR='$(abs_top_srcdir)'; \
	export WEFT_BUILD_DIR='$(abs_top_builddir)'; \
	export WEFT_PROVIDER_PATH='$(abs_top_builddir)/providers/.libs:$(abs_top_builddir)/tests/plugins/.libs'; \
	unset WEFT_CONFIG;
include tests/abi/tests.am
include tests/core/tests.am
include tests/providers/tests.am
include tests/decoder/tests.am
include tests/fuzz/tests.am
include tests/tools/tests.am
include tests/stand-in/stand-in.am
else
check-local:
	@echo 'make check needs cmocka: install libcmocka-dev, and configure again' >&2; exit 1
endif

# Providers are opened with dlopen, and libtool's archives would only mislead.
install-data-hook:
	rm -f '$(DESTDIR)$(providerdir)'/*.la

# The folder may also hold other people's providers.
uninstall-hook:
	rm -f $(patsubst providers/%.la,'$(DESTDIR)$(providerdir)'/%.so,$(provider_LTLIBRARIES))

# The tarball gets every file that git tracks, and their list, from which it can make itself again.
dist-hook:
	(cd '$(srcdir)' && if test -f MANIFEST; then cat MANIFEST; else git ls-files; fi) \
		>'$(distdir)/MANIFEST'
	@test -s '$(distdir)/MANIFEST' || { echo 'git tracks no file in $(srcdir)' >&2; exit 1; }
	tar -C '$(srcdir)' -cf '$(distdir)/tracked.tar' -T - <'$(distdir)/MANIFEST'
	cd '$(distdir)' && tar -xf tracked.tar && rm tracked.tar
