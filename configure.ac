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
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_AWK
AC_PROG_CC
AC_PROG_MKDIR_P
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
PKG_CHECK_MODULES([DAEMON], [libmicrohttpd >= 0.9.75 gnutls zlib])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AM_CONDITIONAL([HOST_X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([HOST_AARCH64], [test "$host_cpu" = aarch64])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CXXFLAGS="-Wall -Wextra -Wshadow -Wvla -Wformat=2"
AS_IF([test "$enable_werror" = yes], [
    WARNING_CXXFLAGS="$WARNING_CXXFLAGS -Werror"
    NVCC_WARNINGS=--Werror=all-warnings
])
AC_SUBST([WARNING_CFLAGS], ["$WARNING_CXXFLAGS -Wstrict-prototypes -Wmissing-prototypes"])
AC_SUBST([WARNING_CXXFLAGS])
AC_SUBST([NVCC_WARNINGS])

AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
    [build the CUDA provider, with the toolkit in DIR (default: if a toolkit is found)])],
    [], [with_cuda=check])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [further flags for it])
AC_ARG_VAR([CUDA_TARGETS], [its flags for the GPUs to compile for (default: sm_75, sm_80, sm_90)])

# Sets the CUDA_ variables, or else cuda_problem. Only nvcc itself knows where its toolkit is.
find_cuda() {
    AS_CASE([$with_cuda],
        [yes | check], [cuda_path=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin],
        [cuda_path=$with_cuda/bin])
    AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
    cuda_problem="there is no nvcc in $cuda_path"
    test -n "$NVCC" || return

    cuda_version=$($NVCC --version | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p')
    CUDA_MAJOR=${cuda_version%%.*}
    cuda_problem="$NVCC is of release ${cuda_version:-unknown}; 12.5 or later would do"
    AS_VERSION_COMPARE([${cuda_version:-0}], [12.5], [return])

    cuda_steps=$($NVCC --dryrun -x cu /dev/null -o conftest 2>&1)
    CUDA_INCLUDEDIR=$(echo "$cuda_steps" | sed -n 's/^#. INCLUDES=.*"-I\(@<:@^"@:>@*\)".*/\1/p')
    CUDA_LIBDIR=$(echo "$cuda_steps" | sed -n 's/^#. LIBRARIES=.*"-L\(@<:@^"@:>@*\)".*/\1/p')
    test -d "$CUDA_LIBDIR" || CUDA_LIBDIR=${CUDA_LIBDIR%64}
    for cuda_file in "$CUDA_INCLUDEDIR/cublas_v2.h" "$CUDA_LIBDIR/libcudart_static.a"; do
        cuda_problem="the toolkit of $NVCC lacks $cuda_file"
        test -f "$cuda_file" || return
    done
    CUDA_LIBDIR=$(cd "$CUDA_LIBDIR" && pwd)

    cuda_problem="$NVCC cannot compile, perhaps for want of g++; see config.log"
    : >conftest.cu
    $NVCC $NVCCFLAGS -E conftest.cu >/dev/null 2>&AS_MESSAGE_LOG_FD || return
    cuda_problem=
}
cuda_problem="it was turned off"
AS_IF([test "$with_cuda" != no], [find_cuda])
AC_MSG_CHECKING([whether to build the CUDA provider])
AS_IF([test -z "$cuda_problem"], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no: $cuda_problem])
    AS_CASE([$with_cuda], [no | check], [], [AC_MSG_ERROR([--with-cuda: $cuda_problem])])
])
AM_CONDITIONAL([WITH_CUDA], [test -z "$cuda_problem"])
AC_SUBST([CUDA_MAJOR])
AC_SUBST([CUDA_INCLUDEDIR])
AC_SUBST([CUDA_LIBDIR])

# The front end runs once. Its PTX is assembled for each GPU, and kept for later ones.
: "${CUDA_TARGETS:=-arch=compute_75 -code=sm_75,sm_80,sm_90,compute_75}"

AC_CONFIG_FILES([Makefile core/weft.pc decoder/weft-decoder.pc])
AC_OUTPUT
