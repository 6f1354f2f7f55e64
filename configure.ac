AC_PREREQ([2.69])
AC_INIT([Weft], [0.1.0], [], [weft])

# Autoconf cleans up with `rm -f core ...`, which fails on our folder when building in the tree.
rm() {
    AS_IF([test "$1 $2" = "-f core" && test -d core], [shift 2; set -- -f "$@"])
    command rm "$@"
}

AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([include/weft/weft.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_PATH_PROG([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is needed (package protobuf-c-compiler)])])
PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c >= 1.3])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([OPENBLAS], [openblas])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([LIBARCHIVE], [libarchive])
PKG_CHECK_MODULES([PCRE2], [libpcre2-8])
PKG_CHECK_MODULES([UTF8PROC], [libutf8proc])
PKG_CHECK_MODULES([AUDIO], [sndfile soxr kissfft-float])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AM_CONDITIONAL([HOST_X86_64], [test "$host_cpu" = x86_64])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile core/weft.pc decoder/weft-decoder.pc])
AC_OUTPUT
